package wire

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Output is Kryo's Output, and the tokens that it is made from. It only appends to Buf.
type Output struct {
	Tokens value.Reader
	Buf    []byte
	Encoding
	Limits value.Limits
	// Scratch is free for any use between two writes.
	Scratch []byte
	chunks  chunks
}

// Fail ends the value with an error, or with the one that broke its tokens.
func (out *Output) Fail(err error) {
	if malformed := out.Tokens.Err(); malformed != nil {
		err = malformed
	}
	panic(failure{sdk.At(-1, err)})
}

// Unsupported ends a value that Kryo's bytes cannot hold.
func (out *Output) Unsupported(format string, args ...any) {
	out.Fail(sdk.ErrUnsupported.Errorf(format, args...))
}

// Check holds a number of things to a limit.
func (out *Output) Check(limit value.Limit, n int, things string) {
	if n > limit.Max {
		out.Fail(limit.Check(n, things))
	}
}

// Bytes writes b, like writeBytes.
func (out *Output) Bytes(b []byte) { out.Buf = append(out.Buf, b...) }

// Byte writes a byte, like writeByte.
func (out *Output) Byte(b byte) { out.Buf = append(out.Buf, b) }

// Bool writes a boolean, like writeBoolean.
func (out *Output) Bool(v bool) {
	if v {
		out.Byte(1)
	} else {
		out.Byte(0)
	}
}

// Fixed16 writes two bytes, like writeShort and writeChar.
func (out *Output) Fixed16(v int16) { out.number(value.Short, Fixed, uint64(v)) }

// Fixed32 writes four bytes, like writeInt(v) and, from its bits, writeFloat.
func (out *Output) Fixed32(v int32) { out.number(value.Int, Fixed, uint64(v)) }

// Fixed64 writes eight bytes, like writeLong(v) and, from its bits, writeDouble.
func (out *Output) Fixed64(v int64) { out.number(value.Long, Fixed, uint64(v)) }

// VarInt writes a varint in both encodings, like writeVarInt(v, true).
func (out *Output) VarInt(v uint32) {
	if v < TopBit {
		out.Byte(byte(v))
		return
	}
	start := len(out.Buf)
	out.Buf = binary.AppendUvarint(out.Buf, uint64(v))
	out.KeepWhole(start, len(out.Buf)-start)
}

// Flagged writes a flagged varint, like writeVarIntFlag.
func (out *Output) Flagged(flag bool, v uint32) {
	start := len(out.Buf)
	out.Buf = AppendFlagged(out.Buf, flag, v)
	out.KeepWhole(start, len(out.Buf)-start)
}

// AppendFlagged appends a flagged varint.
func AppendFlagged(dst []byte, flag bool, v uint32) []byte {
	first := byte(v) & (moreBit - 1)
	if flag {
		first |= flagBit
	}
	if v < moreBit {
		return append(dst, first)
	}
	return binary.AppendUvarint(append(dst, first|moreBit), uint64(v>>6))
}

// Int writes an int, like writeInt(v, optimizePositive).
func (out *Output) Int(v int32, optimizePositive bool) {
	out.number(value.Int, varint(optimizePositive), uint64(v))
}

// Long writes a long, like writeLong(v, optimizePositive).
func (out *Output) Long(v int64, optimizePositive bool) {
	out.number(value.Long, varint(optimizePositive), uint64(v))
}

func varint(optimizePositive bool) IntEncoding {
	if optimizePositive {
		return Positive
	}
	return ZigZag
}

// Primitive writes the next token, which is of kind k, bare.
func (out *Output) Primitive(k value.Kind, w IntEncoding) { out.number(k, w, out.Tokens.Bits(k)) }

// number writes a primitive of kind k, from the low bytes of v.
func (out *Output) number(k value.Kind, w IntEncoding, v uint64) {
	end, size := len(out.Buf), k.Width()
	if room := out.room(MaxNumberSize); out.Unsafe {
		le.PutUint64(room, v)
	} else {
		size = out.PutSafe(room, k, w, v)
	}
	out.Buf = out.Buf[:end+size]
	out.KeepWhole(end, size)
}

// Word writes the low size bytes of a word, the lowest first.
func (out *Output) Word(word uint64, size int) {
	out.Buf = le.AppendUint64(out.Buf, word)
	out.Buf = out.Buf[:len(out.Buf)-8+size]
}

// NumberWriter returns what writes a primitive of kind k outside any chunks, as an [sdk.Emitter] gets it.
func (out *Output) NumberWriter(k value.Kind, w IntEncoding) func(uint64) {
	switch size := k.Width(); {
	case out.Unsafe || size == 1:
		return func(v uint64) { out.Word(v, size) }
	case (k == value.Int || k == value.Long) && w == ZigZag:
		// An int with its sign extended has the zigzag of that long.
		return func(v uint64) {
			size := putVarint(out.room(MaxNumberSize), v<<1^uint64(int64(v)>>63))
			out.Buf = out.Buf[:len(out.Buf)+size]
		}
	default:
		return func(v uint64) { out.number(k, w, v) }
	}
}

// room returns the n bytes after Buf, which it has the capacity to take in.
func (out *Output) room(n int) []byte {
	if cap(out.Buf)-len(out.Buf) < n {
		out.Buf = slices.Grow(out.Buf, n)
	}
	return out.Buf[len(out.Buf) : len(out.Buf)+n]
}

// MaxNumberSize is that of the longest varint.
const MaxNumberSize = 9

// The safe encoding has one NaN of each width, as floatToIntBits does.
const (
	floatNaN  = 0x7fc00000
	doubleNaN = 0x7ff8000000000000
)

func safeFloat(v uint32) uint32 {
	if f := math.Float32frombits(v); f != f {
		return floatNaN
	}
	return v
}

func safeDouble(v uint64) uint64 {
	if math.IsNaN(math.Float64frombits(v)) {
		return doubleNaN
	}
	return v
}

// PutSafe puts a primitive of kind k into dst in the safe encoding, from the low bytes of v,
// and returns its size. It may overwrite MaxNumberSize bytes.
func (e *Encoding) PutSafe(dst []byte, k value.Kind, w IntEncoding, v uint64) (size int) {
	switch {
	case k == value.Long && w == ZigZag:
		return putVarint(dst, v<<1^uint64(int64(v)>>63))
	case k == value.Int && w == ZigZag:
		return putVarint(dst, uint64(uint32(v)<<1^uint32(int32(v)>>31)))
	case k == value.Long && w == Positive:
		return putVarint(dst, v)
	case k == value.Int && w == Positive:
		return putVarint(dst, uint64(uint32(v)))
	case k == value.Double:
		v = safeDouble(v)
	case k == value.Float:
		v = uint64(safeFloat(uint32(v)))
	}
	size = k.Width()
	le.PutUint64(dst, e.ordered(v, size))
	return size
}

// ordered returns the little-endian word that begins with the bytes of a number of this width, in the safe encoding.
func (e *Encoding) ordered(v uint64, width int) uint64 {
	if e.LittleEndian {
		return v
	}
	return bits.ReverseBytes64(v << ((64 - 8*width) & 63))
}

// putVarint is the reverse of [ShortVarint]. A ninth byte carries eight bits.
func putVarint(dst []byte, v uint64) (size int) {
	size = min((bits.Len64(v|1)+6)/7, MaxNumberSize)
	word := v&0x000000000fffffff | v&0x00fffffff0000000<<4
	word = word&0x00003fff00003fff | word&0x0fffc0000fffc000<<2
	word = word&0x007f007f007f007f | word&0x3f803f803f803f80<<1
	le.PutUint64(dst, word|topBits>>(8*uint(MaxNumberSize-size)))
	dst[8] = byte(v >> 56)
	return size
}

// Count checks a number of elements.
func (out *Output) Count(n int) int32 {
	out.Check(out.Limits.ArrayLength, n, "elements")
	return int32(n)
}

// Zero writes the zero of the primitive k.
func (out *Output) Zero(k value.Kind, w IntEncoding) {
	size := k.Width()
	if (k == value.Int || k == value.Long) && w != Fixed && !out.Unsafe {
		size = 1
	}
	out.Buf = append(out.Buf, make([]byte, size)...)
}
