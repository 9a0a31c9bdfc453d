package wire

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// Input is Kryo's Input, and the tokens that are made of it. It waits for bytes only
// while MustNotWait is false, and holds each top-level value to the limits as it comes.
type Input struct {
	Src    format.Buffer
	Tokens *value.Writer
	Encoding
	Limits value.Limits
	// Advice follows each report of corrupt or truncated input.
	Advice string

	// Start is where the current top-level value begins in Src.
	Start int64
	// Complete is the length of the batch before that value.
	Complete int
	// MustNotWait turns a wait into [ErrWouldWait].
	MustNotWait bool
	// Scratch is free for any use between two reads.
	Scratch []byte
}

// ErrWouldWait abandons a value whose bytes have not all arrived, so that the
// values before it need not wait for them.
var ErrWouldWait = errors.New("kryo: the value needs more input")

// Fail ends the value with an error at the current offset.
func (in *Input) Fail(err error) { panic(failure{sdk.At(in.Src.Offset(), err)}) }

// Corrupt reports bytes that no writer with this stream's settings makes. Kryo
// has no header, so other settings are as likely a cause as damage.
func (in *Input) Corrupt(format string, args ...any) {
	in.Fail(sdk.ErrCorrupt.Errorf("%s; %s", fmt.Sprintf(format, args...), in.Advice))
}

// Check holds a number of things to a limit.
func (in *Input) Check(limit value.Limit, n int, things string) {
	if n > limit.Max {
		in.Fail(limit.Check(n, things))
	}
}

// CheckSize holds the current value, with n more bytes of it, to its limit.
func (in *Input) CheckSize(n int64) {
	size := max(in.Src.Offset()-in.Start+n, int64(in.Tokens.Len()-in.Complete))
	if size > int64(in.Limits.RecordSize.Max) {
		in.Fail(&value.LimitError{Limit: in.Limits.RecordSize, Found: int(min(size, math.MaxInt)), Things: "bytes in a record"})
	}
	in.CheckTokens()
}

// CheckTokens runs at each fill, and wherever few bytes can become many tokens.
func (in *Input) CheckTokens() {
	firstToken := in.Tokens.Pos() - value.Pos(in.Tokens.Len()-in.Complete)
	if err := in.Tokens.Check(firstToken, &in.Limits); err != nil {
		in.Fail(err)
	}
}

// fill waits for n bytes. It keeps those of the current value, which may be read again.
func (in *Input) fill(n int) {
	if in.MustNotWait {
		panic(failure{ErrWouldWait})
	}
	in.CheckSize(int64(n))
	err := in.Src.Fill(n)
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is the error of another layer
		err = sdk.ErrTruncated.At(in.Start, "the input ends after %d bytes of the value that starts here; %s",
			in.Src.Offset()+int64(in.Src.Buffered())-in.Start, in.Advice)
	}
	if errors.Is(err, ErrEndOfChunks) {
		in.Corrupt("a field's value goes on past its chunks")
	}
	if err != nil {
		panic(failure{err})
	}
}

// Bytes reads n bytes, like readBytes. They are valid until the next call, and
// must not be changed.
func (in *Input) Bytes(n int) []byte {
	if uint(n) > uint(in.Src.Buffered()) {
		if n < 0 {
			in.Corrupt("a length is %d", n)
		}
		in.fill(n)
	}
	start := in.Src.Pos
	in.Src.Pos += n
	return in.Src.Data[start : start+n : start+n]
}

// Byte reads a byte, like readByte.
func (in *Input) Byte() byte {
	if in.Src.Pos >= len(in.Src.Data) {
		in.fill(1)
	}
	in.Src.Pos++
	return in.Src.Data[in.Src.Pos-1]
}

// Bool reads a boolean, like readBoolean.
func (in *Input) Bool() bool {
	b := in.Byte()
	if b > 1 {
		in.Src.Pos--
		in.Corrupt("a boolean is %d", b)
	}
	return b == 1
}

// Fixed16 reads two bytes, like readShort and readChar.
func (in *Input) Fixed16() int16 {
	v := le.Uint16(in.Bytes(2))
	if in.IsBigEndian() {
		v = bits.ReverseBytes16(v)
	}
	return int16(v)
}

// Fixed32 reads four bytes, like readInt() and, as their bits, readFloat.
func (in *Input) Fixed32() int32 {
	v := le.Uint32(in.Bytes(4))
	if in.IsBigEndian() {
		v = bits.ReverseBytes32(v)
	}
	return int32(v)
}

// Fixed64 reads eight bytes, like readLong() and, as their bits, readDouble.
func (in *Input) Fixed64() int64 {
	v := le.Uint64(in.Bytes(8))
	if in.IsBigEndian() {
		v = bits.ReverseBytes64(v)
	}
	return int64(v)
}

// VarInt reads a number that is a varint in both encodings, like readVarInt(true).
func (in *Input) VarInt() uint32 {
	var v uint32
	for shift := 0; ; shift += 7 {
		b := in.Byte()
		if shift == 28 && b > 0x0f {
			in.Corrupt("a varint has more than 32 bits")
		}
		in.checkShortest(b, shift)
		v |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
}

// A flagged varint has the flag and six bits in its first byte, and the other bits in a varint after it.
const (
	flagBit = TopBit
	moreBit = 0x40
)

// Flagged reads a flagged varint, like readVarIntFlag.
func (in *Input) Flagged() (flag bool, v int64) {
	first := in.Byte()
	v = int64(first & (moreBit - 1))
	if first&moreBit != 0 {
		v |= int64(in.VarInt()) << 6
	}
	return first&flagBit != 0, v
}

// ShortFlagged is [ShortVarint] for a flagged one.
func ShortFlagged(word uint64) (flag bool, v uint64, size int) {
	flag, v = word&flagBit != 0, word&(moreBit-1)
	if word&moreBit == 0 {
		return flag, v, 1
	}
	rest, size := ShortVarint(word>>8 | TopBit<<56)
	if size == 0 {
		return false, 0, 0
	}
	return flag, v | rest<<6, 1 + size
}

// ShortVarint returns the varint that the bytes of a little-endian word begin with, and
// its size. That is 0 if it does not end there, or is longer than its number needs.
func ShortVarint(word uint64) (v uint64, size int) {
	if word&TopBit == 0 {
		return word & 0x7f, 1
	}
	size = bits.TrailingZeros64(^word&topBits)/8 + 1
	if size > 8 || byte(word>>(8*size-8)) == 0 {
		return 0, 0
	}
	// The groups of seven bits close ranks: in pairs, in fours, and all eight.
	v = word & (1<<(8*size) - 1)
	v = v&0x007f007f007f007f | v&0x7f007f007f007f00>>1
	v = v&0x00003fff00003fff | v&0x3fff00003fff0000>>2
	return v&0x000000000fffffff | v&0x0fffffff00000000>>4, size
}

// checkShortest refuses a varint that ends in a needless zero. No writer makes one, but
// the bytes of a fixed-width number may read so.
func (in *Input) checkShortest(b byte, shift int) {
	if b == 0 && shift > 0 {
		in.Corrupt("a varint is longer than its number needs")
	}
}

// Int reads an int, like readInt(optimizePositive).
func (in *Input) Int(optimizePositive bool) int32 {
	if in.Unsafe {
		return in.Fixed32()
	}
	v := in.VarInt()
	if optimizePositive {
		return int32(v)
	}
	return int32(v>>1) ^ -int32(v&1)
}

// Long reads a long, like readLong(optimizePositive).
func (in *Input) Long(optimizePositive bool) int64 {
	if in.Unsafe {
		return in.Fixed64()
	}
	var v uint64
	for shift := 0; ; shift += 7 {
		b := in.Byte()
		in.checkShortest(b, shift)
		if shift == 56 { // the ninth byte carries eight bits
			v |= uint64(b) << shift
			break
		}
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			break
		}
	}
	if optimizePositive {
		return int64(v)
	}
	return int64(v>>1) ^ -int64(v&1)
}

// Count checks a number of elements.
func (in *Input) Count(n int32) int {
	if n < 0 {
		in.Corrupt("a count is %d", n)
	}
	in.Check(in.Limits.ArrayLength, int(n), "elements")
	return int(n)
}

// Primitive reads a bare primitive as a token.
func (in *Input) Primitive(k value.Kind, w IntEncoding) {
	switch k {
	case value.Bool:
		in.Tokens.Bool(in.Bool())
	case value.Byte:
		in.Tokens.Byte(int8(in.Byte()))
	case value.Char:
		in.Tokens.Char(uint16(in.Fixed16()))
	case value.Short:
		in.Tokens.Short(in.Fixed16())
	case value.Float:
		in.Tokens.Float(math.Float32frombits(uint32(in.Fixed32())))
	case value.Double:
		in.Tokens.Double(math.Float64frombits(uint64(in.Fixed64())))
	case value.Int:
		if w == Fixed || in.Unsafe {
			in.Tokens.Int(in.Fixed32())
		} else {
			in.Tokens.Int(in.Int(w == Positive))
		}
	default:
		if w == Fixed || in.Unsafe {
			in.Tokens.Long(in.Fixed64())
		} else {
			in.Tokens.Long(in.Long(w == Positive))
		}
	}
}
