package library

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// condensed is a [view] for a class that goes by the default serializer, whose format the settings decide.
type condensed struct {
	semanticRead  func(in *graph.Input, c *graph.Class, next nextField)
	semanticWrite func(out *graph.Output, c *graph.Class)
}

// nextField returns the tokens of an object's next field, which are of the kind.
type nextField = func(value.Kind) *value.Reader

func (s condensed) Read(in *graph.Input, c *graph.Class) {
	if in.Exact {
		graph.DefaultSerializer{}.Read(in, c)
		return
	}
	in.Condense(c, func(next nextField) { s.semanticRead(in, c, next) })
}

func (s condensed) Write(out *graph.Output, c *graph.Class) {
	if out.Tokens.Peek() == value.Object {
		graph.DefaultSerializer{}.Write(out, c)
		return
	}
	s.semanticWrite(out, c)
}

func readUUIDFields(in *graph.Input, c *graph.Class, next nextField) {
	low := next(value.Long).Long()
	appendUUID(in, c, next(value.Long).Long(), low)
}

func writeUUIDFields(out *graph.Output, c *graph.Class) {
	high, low := nextUUID(out, c)
	out.ImpliedFields(c, func(field int) { out.Long([]int64{low, high}[field], false) })
}

func readURIFields(in *graph.Input, c *graph.Class, next nextField) {
	uri := next(value.String).StringBytes()
	in.Expand(len(uri))
	in.Tokens.Text(c.Exact, string(uri))
}

func writeURIFields(out *graph.Output, c *graph.Class) {
	uri := nextText(out, c)
	out.ImpliedFields(c, func(int) { out.Text(uri) })
}

func readBitSetFields(in *graph.Input, c *graph.Class, next nextField) {
	_, words := next(value.Array).Array()
	appendMembers(in, c, words)
}

func refuseBitSet(out *graph.Output, c *graph.Class) {
	out.Unsupported("Kryo 4 reads any %s back as an empty one; write its members as a list, or use kryo5", c.Name)
}

const patternFields = "flags:int pattern:java.lang.String"

// pattern is the serializer of java.util.regex.Pattern by its fields.
type pattern struct{ graph.DefaultSerializer }

func (p pattern) Write(out *graph.Output, c *graph.Class) {
	out.Expect(value.Object, c)
	if len(out.Tokens.PeekClass().Fields) == len(c.Fields) { // and so the string may be shared
		p.DefaultSerializer.Write(out, c)
		return
	}
	expression, flags := nextPattern(out, c)
	out.ImpliedFields(c, func(field int) {
		if c.Fields[field].Bare == value.Int {
			out.Int(flags, false)
		} else {
			out.String(expression)
		}
	})
}

// nextPattern also takes the layout that the class path gives the class, which is Spark's and has no flags.
func nextPattern(out *graph.Output, c *graph.Class) (expression string, flags int32) {
	switch slots := out.OpenObject(c); {
	case c.HasFields(slots):
		out.Expect(value.Int, c)
		flags = out.Tokens.Int()
	case len(slots) != 1:
		out.Unsupported("a %s has the fields flags and pattern", c.Name)
	}
	return nextString(out, c), flags
}

// nextString reads a string in a field of class c, which is empty if it is null.
func nextString(out *graph.Output, c *graph.Class) (s string) {
	out.AtTarget(func() {
		if k := out.Tokens.Peek(); k == value.Null || k == value.Absent {
			out.Tokens.Take(k)
			return
		}
		out.Expect(value.String, c)
		s = string(out.Tokens.StringBytes())
	})
	return s
}
