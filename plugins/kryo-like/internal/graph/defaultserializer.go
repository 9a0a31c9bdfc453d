package graph

import "github.com/blockserde/blockserde/sdk/value"

// FieldFormat is how the default serializer writes the fields of an object, in the order of their names.
type FieldFormat uint8

// The formats. With the last two, a class's first object in a top-level value begins with the names of its fields.
const (
	// Positional is FieldSerializer's: the values alone.
	Positional FieldFormat = iota
	// Chunked is that of Kryo 4's CompatibleFieldSerializer: the same values, each in chunks.
	Chunked
	// Tagged is that of Kryo 5's: each value with its class.
	Tagged
)

// DefaultSerializer stands for the serializer that Kryo gives a class which has no other.
// It follows [Config.Fields] and [Config.Generics], and skips synthetic fields.
type DefaultSerializer struct{}

func (DefaultSerializer) Read(in *Input, c *Class)    { in.kryo.defaultSerializer().Read(in, c) }
func (DefaultSerializer) Write(out *Output, c *Class) { out.kryo.defaultSerializer().Write(out, c) }

func (k *Kryo) defaultSerializer() Serializer {
	if k.Fields == Positional {
		return FieldSerializer{}
	}
	return namedFields{}
}

func (k *Kryo) adoptDefault(c *Class) {
	c.Serializer = k.defaultSerializer()
	if k.Generics {
		c.parameters = typeParametersOf(c.Exact)
	}
	for i, slot := range c.Exact.Slots(value.ByName) {
		f := &c.Fields[i]
		f.skipped = f.Synthetic
		if k.Generics && f.missing == "" {
			f.generic = genericFieldOf(c.Exact, slot)
		}
	}
}

// Condense reads an object by the default serializer, and has condense append one value in its place.
// That gets the tokens of each field from next, which fails unless they are of the kind.
func (in *Input) Condense(c *Class, condense func(next func(value.Kind) *value.Reader)) {
	start, firstObject, firstPlaced := in.Tokens.Pos(), len(in.objects), len(in.placed)
	in.flattening++
	DefaultSerializer{}.Read(in, c)
	in.flattening--
	if in.Discarding() {
		return
	}
	end, r := in.Tokens.Pos(), &in.reread
	in.Tokens.Reread(r, start)
	r.Object()
	field := r.Pos()
	condense(func(k value.Kind) *value.Reader {
		r.Jump(field)
		r.Skip()
		field = r.Jump(in.Tokens.Deref(field))
		if r.Peek() != k {
			in.Corrupt("a %s holds %v where %v belongs", c.Name, r.Peek(), k)
		}
		return r
	})
	in.Tokens.Remove(start, end)
	removed := moves{tokenGraph: &tokenGraph{in: in}, start: start}
	removed.relocate(in.placed[firstPlaced:], firstObject)
}

// ImpliedFields writes an object as the default serializer does, though its fields have no tokens.
// None is null, and body writes that of each by its index.
func (out *Output) ImpliedFields(c *Class, body func(field int)) {
	format := out.kryo.Fields
	if format != Positional {
		out.listFields(c, c.Exact, c.Exact.Slots(value.ByName))
	}
	for i := range c.Fields {
		f := &c.Fields[i]
		write := func() {
			if format == Tagged {
				out.BeginInner(f.Type.Name)
			} else if f.Bare == value.Invalid {
				class := out.Named(f.Type.Name)
				out.Begin(class, class, NoToken)
			}
			body(i)
		}
		if format == Chunked {
			out.Chunked(write)
		} else {
			write()
		}
	}
}
