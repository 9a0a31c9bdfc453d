package wire

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format/jtext"
	"github.com/blockserde/blockserde/sdk/value"
)

var be = binary.BigEndian

// Output appends pieces of the grammar. It writes a descriptor or a field's type
// in full once between resets, and as a reference from then on.
type Output struct {
	Bytes []byte
	// Handles counts the handles given out since the last reset.
	Handles int
	// Err is the first text that could not be written.
	Err error

	descriptors
	scratch []byte
}

// Handle gives out the next handle.
func (o *Output) Handle() int {
	o.Handles++
	return o.Handles - 1
}

// Byte appends one byte.
func (o *Output) Byte(b byte) { o.Bytes = append(o.Bytes, b) }

// Short appends two bytes.
func (o *Output) Short(n uint16) { o.Bytes = append(o.Bytes, byte(n>>8), byte(n)) }

// Int appends four bytes.
func (o *Output) Int(n int) {
	u := uint32(n) // the compiler joins only an unsigned number's bytes into one store
	o.Bytes = append(o.Bytes, byte(u>>24), byte(u>>16), byte(u>>8), byte(u))
}

// Long appends eight bytes.
func (o *Output) Long(n int64) {
	u := uint64(n) // as in Int
	o.Bytes = append(o.Bytes, byte(u>>56), byte(u>>48), byte(u>>40), byte(u>>32), byte(u>>24), byte(u>>16), byte(u>>8), byte(u))
}

// Primitive appends the low bytes of bits, as many as the kind has.
func (o *Output) Primitive(kind value.Kind, bits uint64) {
	unused := 8 - kind.Width()
	o.Long(int64(bits << (8 * uint(unused) % 64)))
	o.Bytes = o.Bytes[:len(o.Bytes)-unused]
}

// Reference appends a reference.
func (o *Output) Reference(handle int) {
	h := uint32(FirstHandle + handle)
	o.Bytes = append(o.Bytes, Reference, byte(h>>24), byte(h>>16), byte(h>>8), byte(h))
}

// Modified returns s in modified UTF-8, valid until the next call.
func (o *Output) Modified(s []byte) []byte {
	if IsUnmodified(s) {
		return s
	}
	var err error
	o.scratch, _, err = jtext.Encode(o.scratch[:0], s, jtext.TwoByteNUL)
	if o.Err == nil {
		o.Err = err
	}
	return o.scratch
}

// UTF appends modified UTF-8 after its 16-bit length, like writeUTF.
func (o *Output) UTF(modified []byte) {
	if len(modified) > math.MaxUint16 && o.Err == nil {
		o.Err = sdk.ErrUnsupported.Errorf("a name or writeUTF holds at most 65535 bytes, not %d", len(modified))
	}
	o.Bytes = append(be.AppendUint16(o.Bytes, uint16(len(modified))), modified...)
}

// String appends modified UTF-8 as a string object, and returns its handle.
func (o *Output) String(modified []byte) int {
	n := len(modified)
	if n > math.MaxUint16 {
		return o.LongString(modified)
	}
	o.Bytes = append(append(o.Bytes, String, byte(n>>8), byte(n)), modified...)
	return o.Handle()
}

// Text appends a string of the data model as a string object, and returns its handle.
func (o *Output) Text(s []byte) int {
	const headSize = 3
	room := o.Bytes[len(o.Bytes):cap(o.Bytes)]
	if len(s) > ShortText || cap(s) < ShortText || len(room) < headSize+ShortText ||
		!MoveASCII((*TextBlock)(room[headSize:]), (*TextBlock)(s[:ShortText]), len(s)) {
		return o.String(o.Modified(s))
	}
	room[0], room[1], room[2] = String, 0, byte(len(s))
	o.Bytes = o.Bytes[:len(o.Bytes)+headSize+len(s)]
	return o.Handle()
}

// ValidText is [Output.Text] if s is valid UTF-8, and reports whether it is.
func (o *Output) ValidText(s string) bool {
	const headSize = 3
	end := len(o.Bytes)
	if cap(o.Bytes)-end >= headSize+jtext.ShortSize {
		room := (*[headSize + jtext.ShortSize]byte)(o.Bytes[end : end+headSize+jtext.ShortSize])
		room[0], room[1], room[2] = String, 0, byte(len(s))
		if jtext.MoveShort((*[jtext.ShortSize]byte)(room[headSize:]), s) {
			o.Bytes = o.Bytes[:end+headSize+len(s)]
			o.Handles++
			return true
		}
	}
	return o.anyValidText(s)
}

func (o *Output) anyValidText(s string) bool {
	switch text := []byte(s); {
	case IsUnmodified(text):
		o.String(text)
	case utf8.ValidString(s):
		o.String(o.Modified(text))
	default:
		return false
	}
	return true
}

// ShortString is [Output.String] in one move of a block, and reports whether modified is
// short and both it and Bytes have the capacity for that.
func (o *Output) ShortString(modified []byte) bool {
	const headSize = 3
	room := o.Bytes[len(o.Bytes):cap(o.Bytes)]
	if len(modified) > ShortText || cap(modified) < ShortText || len(room) < headSize+ShortText {
		return false
	}
	block := TextBlock(modified[:ShortText]) // through a variable, it is no call of memmove
	*(*TextBlock)(room[headSize:]) = block
	room[0], room[1], room[2] = String, 0, byte(len(modified))
	o.Bytes = o.Bytes[:len(o.Bytes)+headSize+len(modified)]
	o.Handles++
	return true
}

// LongString is [Output.String] with a 64-bit length.
func (o *Output) LongString(modified []byte) int {
	o.Byte(LongString)
	o.Long(int64(len(modified)))
	o.Bytes = append(value.Grow(o.Bytes, len(modified)), modified...)
	return o.Handle()
}

// Block appends one piece of block data, with a 32-bit length if it is long.
func (o *Output) Block(data []byte, long bool) {
	if long || len(data) > math.MaxUint8 {
		o.Byte(LongBlock)
		o.Int(len(data))
	} else {
		o.Bytes = append(o.Bytes, Block, byte(len(data)))
	}
	o.Bytes = append(o.Bytes, data...)
}

// Start appends a value's type code and class, and returns the value's handle.
func (o *Output) Start(tag byte, c *value.Class) (handle int) {
	if known, ok := o.Described(c); ok {
		return o.StartKnown(tag, known)
	}
	o.Byte(tag)
	o.Descriptor(c)
	return o.Handle()
}

// StartKnown is [Output.Start] for a class whose descriptor has the given handle.
func (o *Output) StartKnown(tag byte, descriptor int) (handle int) {
	h := uint32(FirstHandle + descriptor)
	o.Bytes = append(o.Bytes, tag, Reference, byte(h>>24), byte(h>>16), byte(h>>8), byte(h))
	return o.Handle()
}
