package kryo

import (
	"github.com/google/uuid"

	"github.com/blockserde/blockserde/sdk/value"
)

// nextText reads the text that class c is written from.
func (out *Output) nextText(c *class) []byte {
	if out.r.Peek() == value.String {
		return out.r.StringBytes()
	}
	out.expect(value.Text, c)
	_, text := out.r.Text()
	return text
}

// text is the codec of a class that is written as its toString. Kryo writes a
// CharSequence with its length even if it is short ASCII.
type text struct{ charSequence bool }

func (text) read(in *Input, c *class) {
	if s, ok := in.String(); ok {
		in.w.Text(c.literal, s)
	} else {
		in.w.Null()
	}
}

func (t text) write(out *Output, c *class) {
	if t.charSequence {
		out.countedText(out.nextText(c))
	} else {
		out.text(out.nextText(c))
	}
}

// utf8String is the codec of Spark's UTF8String.
type utf8String struct{}

func (utf8String) read(in *Input, c *class) {
	in.w.Text(c.literal, string(in.Bytes(in.count(in.Fixed32()))))
}

func (utf8String) write(out *Output, c *class) {
	s := out.nextText(c)
	out.Fixed32(out.count(len(s)))
	out.Bytes(s)
}

// uuidCodec is the codec of java.util.UUID: its two halves.
type uuidCodec struct{}

func (uuidCodec) read(in *Input, c *class) {
	var id uuid.UUID
	be.PutUint64(id[:8], uint64(in.Long(false)))
	be.PutUint64(id[8:], uint64(in.Long(false)))
	in.w.Text(c.literal, id.String())
}

func (uuidCodec) write(out *Output, c *class) {
	s := out.nextText(c)
	id, err := uuid.ParseBytes(s)
	if err != nil {
		out.refuse("%.80q is not a UUID", s)
	}
	out.Long(int64(be.Uint64(id[:8])), false)
	out.Long(int64(be.Uint64(id[8:])), false)
}
