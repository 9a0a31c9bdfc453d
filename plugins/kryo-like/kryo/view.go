package kryo

import (
	"strings"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// view is the codec of a class that an exact stream shows as its fields, and a
// semantic stream as what it means.
type view struct {
	show func(in *Input, c *class)
	// build is nil if only another class is written for that meaning.
	build func(out *Output, c *class)
}

func (v view) read(in *Input, c *class) {
	if in.exact {
		object{}.read(in, c)
		return
	}
	v.show(in, c)
}

func (v view) write(out *Output, c *class) {
	if v.build == nil || out.r.Peek() == value.Object {
		object{}.write(out, c)
		return
	}
	v.build(out, c)
}

// wrapper returns the spec of a class that means what its first part holds.
func wrapper(list string) spec {
	return wrapperShownBy(list, func(in *Input, _ *class, f *field) { in.field(f) })
}

// adapter returns the spec of what asJava or asScala makes. It shows its first part
// as a collection of the family, since one of that part's class would not fit its place.
func adapter(list, family string) spec {
	s := wrapperShownBy(list, func(in *Input, c *class, _ *field) {
		in.within(c, nil, func(inner *class) {
			adapted, start := *inner, in.w.Len()
			adapted.semantic = c.semantic
			adapted.read(in, &adapted)
			if k := value.Kind(in.w.Batch().Data[start]); k != value.Seq && k != value.Map {
				in.fail(sdk.ErrUnsupported.Errorf("a %s wraps a %s that is no plain collection; "+
					"only an exact stream (--typed) can show it", c.name, inner.name))
			}
		})
	})
	s.family = family
	return s
}

func wrapperShownBy(list string, show func(in *Input, c *class, wrapped *field)) spec {
	all := parts(list)
	wrapped, _, _ := strings.Cut(string(all[0]), ":")
	return spec{parts: all, codec: view{show: func(in *Input, c *class) {
		for i := range c.fields {
			if f := &c.fields[i]; f.Name == wrapped {
				show(in, c, f)
			} else {
				in.discardField(f)
			}
		}
	}}}
}
