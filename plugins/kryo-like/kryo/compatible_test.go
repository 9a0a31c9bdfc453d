package kryo

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// changed returns a sample whose reader's version of a class has lost the fields in lost, and gained an int and a string.
func changed(t *testing.T, name, class string, lost ...string) plainSample {
	s := findPlain(t, name)
	s.stream.Classes = model(t, func(c *value.Class) {
		if c.Name == golden.KryoModel+class {
			c.Fields = slices.DeleteFunc(c.Fields, func(f value.Field) bool { return slices.Contains(lost, f.Name) })
			c.Fields = append(c.Fields,
				value.Field{Name: "age", Type: value.Primitive(value.Int)}, value.Field{Name: "note", Type: value.Type{Name: value.StringClass}})
		}
	})
	return s
}

func modelJSON(text string) string { return strings.ReplaceAll(text, "$", golden.KryoModel) + "\n" }

func TestCompatibleFieldsComeAndGo(t *testing.T) {
	for _, mode := range []string{"kryo4/%.refs", "kryo4/%.norefs", "kryo5/%.refs", "kryo5/%.norefs"} {
		name := func(c string) string { return strings.Replace(mode, "%", c, 1) + "-compatible" }
		s := changed(t, name("point"), "Point", "x")
		s.wantJSON(t, s.Bytes, modelJSON(`{"@class":"$Point","y":-4}`))
		s = changed(t, name("chain"), "Node", "label")
		s.wantJSON(t, s.Bytes, modelJSON(`{"@class":"$Node","next":{"@class":"$Node","next":null}}`))
		s = changed(t, name("order"), "Order", "lines", "tax", "sizes", "placed", "customer", "color")
		s.wantJSON(t, s.Bytes, modelJSON(`{"@class":"$Order","counts":{"count 1":1},"id":1000,"tags":["tag 0"],"total":9.75}`))

		s = changed(t, name("chain"), "Node")
		if again, err := s.exact().transcode(s.Bytes, s.exact()); err != nil || !bytes.Equal(again, s.Bytes) {
			t.Errorf("%v: an exact stream gives %x, %v", s, again, err)
		}
	}
}

func TestALostFieldNeverShiftsValues(t *testing.T) {
	// The second field refers to the object in the first.
	s := changed(t, "kryo4/sharing.refs-compatible", "Pair", "first")
	_, err := s.json(s.Bytes)
	wantError(t, err, sdk.ErrUnsupported, "has since lost", "class path")

	s = changed(t, "kryo5/sharing.refs-compatible", "Pair", "first")
	got, err := s.json(s.Bytes)
	if want := modelJSON(`{"@class":"$Pair","second":{"@class":"$Point","x":1,"y":2}}`); err != nil || !strings.Contains(got, want) {
		t.Errorf("got %s, %v", got, err)
	}

	// Nothing tells whether the elements of the lost List<String> go with their class.
	s = changed(t, "kryo5/order.norefs-compatible", "Order", "tags")
	_, err = s.json(s.Bytes)
	wantError(t, err, sdk.ErrUnknownClass, "--classpath")
}

func TestAFieldOfAnotherTypeIsAnError(t *testing.T) {
	for name, fault := range map[string]sdk.Fault{"kryo4/order.refs-compatible": sdk.ErrCorrupt, "kryo5/order.refs-compatible": sdk.ErrUnsupported} {
		s := findPlain(t, name)
		s.stream.Classes = model(t, func(c *value.Class) {
			if i := slices.IndexFunc(c.Fields, func(f value.Field) bool { return f.Name == "total" }); i >= 0 {
				c.Fields[i].Type = value.Primitive(value.Float)
			}
		})
		_, err := s.json(s.Bytes)
		wantError(t, err, fault, `"total"`)
	}
}

func TestCompatibleWithoutTheJar(t *testing.T) {
	var read []string
	for _, s := range plainSamples(t) {
		if !strings.HasSuffix(s.Mode, "compatible") {
			continue
		}
		want, _ := s.json(s.Bytes)
		bare := s.rig
		bare.stream.Classes = nil
		got, err := bare.json(s.Bytes)
		if err != nil {
			continue
		}
		read = append(read, s.String())
		// Only the class tells which fields are hidden or synthetic.
		if diff := golden.DiffJSON([]byte(want), []byte(got)); diff != "" && s.Case != "hidden-field" && s.Case != "inner-class" {
			t.Errorf("%v: %.300s", s, diff)
		}
		if again, err := bare.exact().transcode(s.Bytes, bare.exact()); err != nil || !bytes.Equal(again, s.Bytes) {
			t.Errorf("%v: an exact stream gives %.200x, %v", s, again, err)
		}
	}
	for _, name := range strings.Fields("point.refs primitives.norefs chain.norefs cycle.refs atomics.norefs") {
		if !slices.Contains(read, "kryo5/"+name+"-compatible") {
			t.Errorf("%s needs the jar", name)
		}
	}
}
