package library

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// optional is the serializer of OptionalInt and its kin: a boolean and, if that is
// true, the number.
type optional struct{}

func (optional) Read(in *graph.Input, c *graph.Class) {
	in.Tokens.Object(c.Exact, len(c.Fields))
	number, isPresent := &c.Fields[1], in.Bool()
	in.Tokens.Bool(isPresent)
	if isPresent {
		in.Field(number)
	} else {
		in.Zero(number.Bare)
	}
}

func (optional) Write(out *graph.Output, c *graph.Class) {
	out.OpenFields(c)
	out.Expect(value.Bool, c)
	isPresent := out.Tokens.Bool()
	out.Bool(isPresent)
	if isPresent {
		out.Field(c, &c.Fields[1])
	} else {
		out.Tokens.Skip()
	}
}
