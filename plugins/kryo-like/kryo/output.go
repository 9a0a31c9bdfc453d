package kryo

import (
	"encoding/binary"
	"math"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Output is Kryo's Output, as a [ClassSerializer] sees it. Its methods follow the
// stream's encoding, safe or unsafe. They return no errors: at a value that
// cannot be written they end the serializer's call with a panic that the encoder
// recovers.
type Output struct {
	r value.Reader
	workspace
	mode
	exact  bool
	limits value.Limits
	resolver

	start int // of the current top-level value in buf
	depth int
	// expanded counts the bytes of tokens that the value has read again.
	expanded int
	// jumps is the number of open jumps, and jumped tells that the value has
	// made one, so that a token may turn out to be written already.
	jumps  int
	jumped bool

	// static is the declared type of the token at staticAt.
	static   *value.Type
	staticAt value.Pos

	byToken   map[*value.Class]*class
	lastToken *value.Class
	lastClass *class
}

func (out *Output) fail(err error) {
	if malformed := out.r.Err(); malformed != nil {
		err = malformed
	}
	panic(failure{sdk.At(-1, err)})
}

func (out *Output) refuse(format string, args ...any) {
	out.fail(sdk.ErrUnsupported.Errorf(format, args...))
}

func (out *Output) check(limit value.Limit, n int, things string) {
	if n > limit.Max {
		out.fail(limit.Check(n, things))
	}
}

// expect checks that the next token is of the kind that class c is written from.
func (out *Output) expect(k value.Kind, c *class) {
	if out.r.Peek() != k {
		out.refuse("class %s is written from %v, not from %v", c.name, k, out.r.Peek())
	}
}

// Bytes writes b, like writeBytes.
func (out *Output) Bytes(b []byte) { out.buf = append(out.buf, b...) }

// Byte writes a byte, like writeByte.
func (out *Output) Byte(b byte) { out.buf = append(out.buf, b) }

// Bool writes a boolean, like writeBoolean.
func (out *Output) Bool(v bool) {
	if v {
		out.Byte(1)
	} else {
		out.Byte(0)
	}
}

// Unsafe reports whether numbers of fixed width are little-endian, not big-endian.
func (out *Output) Unsafe() bool { return out.unsafe }

// Fixed16 writes two bytes, like writeShort and writeChar.
func (out *Output) Fixed16(v int16) {
	if out.unsafe {
		out.buf = le.AppendUint16(out.buf, uint16(v))
	} else {
		out.buf = be.AppendUint16(out.buf, uint16(v))
	}
}

// Fixed32 writes four bytes, like writeInt(v) and, from its bits, writeFloat.
func (out *Output) Fixed32(v int32) {
	if out.unsafe {
		out.buf = le.AppendUint32(out.buf, uint32(v))
	} else {
		out.buf = be.AppendUint32(out.buf, uint32(v))
	}
}

// Fixed64 writes eight bytes, like writeLong(v) and, from its bits, writeDouble.
func (out *Output) Fixed64(v int64) {
	if out.unsafe {
		out.buf = le.AppendUint64(out.buf, uint64(v))
	} else {
		out.buf = be.AppendUint64(out.buf, uint64(v))
	}
}

// VarInt writes a varint in both encodings, like writeVarInt(v, true).
func (out *Output) VarInt(v uint32) { out.buf = binary.AppendUvarint(out.buf, uint64(v)) }

// Int writes an int, like writeInt(v, optimizePositive).
func (out *Output) Int(v int32, optimizePositive bool) {
	switch {
	case out.unsafe:
		out.Fixed32(v)
	case optimizePositive:
		out.VarInt(uint32(v))
	default:
		out.VarInt(uint32(v<<1 ^ v>>31))
	}
}

// Long writes a long, like writeLong(v, optimizePositive).
func (out *Output) Long(v int64, optimizePositive bool) {
	if out.unsafe {
		out.Fixed64(v)
		return
	}
	if !optimizePositive {
		v = v<<1 ^ v>>63
	}
	rest := uint64(v)
	for i := 0; i < 8 && rest >= 0x80; i++ {
		out.Byte(byte(rest) | 0x80)
		rest >>= 7
	}
	out.Byte(byte(rest))
}

// The safe encoding has one NaN of each width, as floatToIntBits does.
const (
	floatNaN  = 0x7fc00000
	doubleNaN = 0x7ff8000000000000
)

func (out *Output) float(v float32) {
	if v != v && !out.unsafe {
		out.Fixed32(floatNaN)
		return
	}
	out.Fixed32(int32(math.Float32bits(v)))
}

func (out *Output) double(v float64) {
	if v != v && !out.unsafe {
		out.Fixed64(doubleNaN)
		return
	}
	out.Fixed64(int64(math.Float64bits(v)))
}

// primitive writes the next token, which is of kind k, bare.
func (out *Output) primitive(k value.Kind, w width) {
	switch k {
	case value.Bool:
		out.Bool(out.r.Bool())
	case value.Byte:
		out.Byte(byte(out.r.Byte()))
	case value.Char:
		out.Fixed16(int16(out.r.Char()))
	case value.Short:
		out.Fixed16(out.r.Short())
	case value.Float:
		out.float(out.r.Float())
	case value.Double:
		out.double(out.r.Double())
	case value.Int:
		if w == fixed || out.unsafe {
			out.Fixed32(out.r.Int())
		} else {
			out.Int(out.r.Int(), w == positive)
		}
	default:
		if w == fixed || out.unsafe {
			out.Fixed64(out.r.Long())
		} else {
			out.Long(out.r.Long(), w == positive)
		}
	}
}

// count checks a number of elements.
func (out *Output) count(n int) int32 {
	out.check(out.limits.ArrayLength, n, "elements")
	return int32(n)
}
