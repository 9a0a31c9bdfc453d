package library

import (
	"github.com/google/uuid"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// nextText reads the text that class c is written from.
func nextText(out *graph.Output, c *graph.Class) []byte {
	if out.Tokens.Peek() == value.String {
		return out.Tokens.StringBytes()
	}
	out.Expect(value.Text, c)
	_, text := out.Tokens.Text()
	return text
}

// text is the serializer of a class that is written as its toString. Kryo writes a
// CharSequence with its length even if it is short ASCII.
type text struct{ charSequence bool }

func (text) Read(in *graph.Input, c *graph.Class) {
	if s, ok := in.String(); ok {
		in.Tokens.Text(c.Exact, s)
	} else {
		in.Tokens.Null()
	}
}

func (t text) Write(out *graph.Output, c *graph.Class) {
	if t.charSequence {
		out.CountedText(nextText(out, c))
	} else {
		out.Text(nextText(out, c))
	}
}

// utf8String is the serializer of Spark's UTF8String.
type utf8String struct{}

func (utf8String) Read(in *graph.Input, c *graph.Class) {
	in.Tokens.Text(c.Exact, string(in.Bytes(in.Count(in.Fixed32()))))
}

func (utf8String) Write(out *graph.Output, c *graph.Class) {
	s := nextText(out, c)
	out.Fixed32(out.Count(len(s)))
	out.Bytes(s)
}

// uuidSerializer is the serializer of java.util.UUID: its two halves.
type uuidSerializer struct{}

func (uuidSerializer) Read(in *graph.Input, c *graph.Class) {
	appendUUID(in, c, in.Long(false), in.Long(false))
}

func (uuidSerializer) Write(out *graph.Output, c *graph.Class) {
	high, low := nextUUID(out, c)
	out.Long(high, false)
	out.Long(low, false)
}

func appendUUID(in *graph.Input, c *graph.Class, high, low int64) {
	var id uuid.UUID
	be.PutUint64(id[:8], uint64(high))
	be.PutUint64(id[8:], uint64(low))
	in.Tokens.Text(c.Exact, id.String())
}

func nextUUID(out *graph.Output, c *graph.Class) (high, low int64) {
	s := nextText(out, c)
	id, err := uuid.ParseBytes(s)
	if err != nil {
		out.Unsupported("%.80q is not a UUID", s)
	}
	return int64(be.Uint64(id[:8])), int64(be.Uint64(id[8:]))
}
