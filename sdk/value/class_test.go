package value_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/sdk/value"
)

func TestSlotsFollowEachSerializersOrder(t *testing.T) {
	number, text := value.Primitive(value.Int), value.Type{Name: value.StringClass}
	root := &value.Class{Name: "Root", Fields: []value.Field{{Name: "m", Type: number}}}
	parent := &value.Class{
		Name: "Parent", Super: root, Flags: value.Serializable | value.WritesObject,
		Fields: []value.Field{{Name: "a", Type: text}},
	}
	child := &value.Class{
		Name: "Child", Super: parent, Flags: value.Serializable,
		Fields: []value.Field{{Name: "a", Type: text}, {Name: "z", Type: number}, {Name: "Z", Type: text}},
	}
	for order, want := range map[value.Order]string{
		value.AsDeclared:      "Root.m Parent.a Parent.@ Child.a Child.z Child.Z",
		value.ByName:          "Child.Z Child.a Parent.a Root.m Child.z",
		value.PrimitivesFirst: "Parent.a Parent.@ Child.z Child.Z Child.a",
	} {
		var names []string
		for _, slot := range child.Slots(order) {
			name := "@"
			if slot.Field != nil {
				name = slot.Field.Name
			}
			names = append(names, slot.Owner.Name+"."+name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("order %d: %s, want %s", order, got, want)
		}
	}
}

func TestTypes(t *testing.T) {
	long, text := value.Primitive(value.Long), value.Type{Name: value.StringClass}
	for _, c := range []struct {
		value.Type
		descriptor, text string
		kind             value.Kind
	}{
		{long, "J", "long", value.Long},
		{value.Box(value.Char), "Ljava/lang/Character;", "java.lang.Character", value.Char},
		{value.ArrayOf(long), "[J", "long[]", value.Array},
		{value.ArrayOf(value.ArrayOf(text)), "[[Ljava/lang/String;", "string[][]", value.Seq},
		{value.TupleOf(long, text), "Lscala/Tuple2;", "tuple(long,string)", value.Tuple},
		{value.Type{Name: "java.util.Map", Args: []value.Type{text, {}}}, "Ljava/util/Map;", "java.util.Map<string,any>", value.Map},
	} {
		parsed, ok := value.ParseDescriptor(c.descriptor)
		if c.Descriptor() != c.descriptor || c.String() != c.text || c.Kind() != c.kind || !ok || parsed.Name != c.Name {
			t.Errorf("%s: %s, %s, %s, parsed as %s", c.text, c.Descriptor(), c.String(), c.Kind(), parsed.Name)
		}
	}
	for _, bad := range []string{"", "[", "L;", "X", "II", "La"} {
		if _, ok := value.ParseDescriptor(bad); ok {
			t.Errorf("%q passes as a descriptor", bad)
		}
	}
}

func TestParseWire(t *testing.T) {
	got, err := value.ParseWire("long, repeat(utf, optional(object)), bytes")
	want := []value.Step{
		{Kind: value.Long},
		{Kind: value.Int, Group: []value.Step{{Kind: value.String}, {Kind: value.Bool, Group: []value.Step{{Kind: value.Object}}}}},
		{Kind: value.Array},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v\n%s", err, diff)
	}
	for _, bad := range []string{"", "int,", "int int", "repeat", "repeat()", "repeat(int", "int)", strings.Repeat("repeat(", 100)} {
		if _, err := value.ParseWire(bad); err == nil {
			t.Errorf("%q passes as a wire shape", bad)
		}
	}
}

func FuzzParseWire(f *testing.F) {
	f.Add("long, repeat(utf, optional(object)), bytes")
	f.Fuzz(func(t *testing.T, shape string) {
		if steps, err := value.ParseWire(shape); (err == nil) == (len(steps) == 0) {
			t.Errorf("%d steps with the error %v", len(steps), err)
		}
	})
}
