package kryo

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// ClassSerializer translates between one value's tokens and the body that a Kryo
// Serializer gives it. Its class, its reference marker and null are taken care
// of. One ClassSerializer serves many streams at once.
type ClassSerializer interface {
	// Write takes exactly one value from r.
	Write(out *Output, r *value.Reader) error
	// Read appends exactly one value to w. It may be called again for the same bytes.
	Read(in *Input, w *value.Writer) error
}

// custom runs a [ClassSerializer] as a serializer of the graph.
type custom struct{ serializer ClassSerializer }

func (s custom) Read(in *graph.Input, c *graph.Class) {
	if in.Facade == nil {
		in.Facade = &Input{in}
	}
	start := in.Tokens.Pos()
	if err := s.serializer.Read(in.Facade.(*Input), in.Tokens); err != nil {
		in.Fail(err)
	}
	if in.Tokens.Pos() == start {
		in.Fail(sdk.ErrFailed.Errorf("the serializer of %s read no value", c.Name))
	}
}

func (s custom) Write(out *graph.Output, c *graph.Class) {
	if out.Facade == nil {
		out.Facade = &Output{out}
	}
	start := out.Tokens.Pos()
	if err := s.serializer.Write(out.Facade.(*Output), &out.Tokens); err != nil {
		out.Fail(err)
	}
	if out.Tokens.Pos() == start {
		out.Fail(sdk.ErrFailed.Errorf("the serializer of %s took no value", c.Name))
	}
}

// Input is Kryo's Input, as a [ClassSerializer] sees it. Its methods follow the
// stream's encoding, safe or unsafe. They return no errors: at bad or missing
// input they end the serializer's call with a panic that the decoder recovers.
type Input struct{ graph *graph.Input }

// Bytes reads n bytes, like readBytes. They are valid until the next call, and
// must not be changed.
func (in *Input) Bytes(n int) []byte { return in.graph.Bytes(n) }

// Byte reads a byte, like readByte.
func (in *Input) Byte() byte { return in.graph.Byte() }

// Bool reads a boolean, like readBoolean.
func (in *Input) Bool() bool { return in.graph.Bool() }

// Unsafe reports whether numbers of fixed width are little-endian, not big-endian.
// They are in the unsafe encoding, and in Kryo 5.
func (in *Input) Unsafe() bool { return !in.graph.IsBigEndian() }

// Fixed16 reads two bytes, like readShort and readChar.
func (in *Input) Fixed16() int16 { return in.graph.Fixed16() }

// Fixed32 reads four bytes, like readInt() and, as their bits, readFloat.
func (in *Input) Fixed32() int32 { return in.graph.Fixed32() }

// Fixed64 reads eight bytes, like readLong() and, as their bits, readDouble.
func (in *Input) Fixed64() int64 { return in.graph.Fixed64() }

// VarInt reads a number that is a varint in both encodings, like readVarInt(true).
func (in *Input) VarInt() uint32 { return in.graph.VarInt() }

// Int reads an int, like readInt(optimizePositive).
func (in *Input) Int(optimizePositive bool) int32 { return in.graph.Int(optimizePositive) }

// Long reads a long, like readLong(optimizePositive).
func (in *Input) Long(optimizePositive bool) int64 { return in.graph.Long(optimizePositive) }

// String reads a string, like readString, and reports whether it is not null.
func (in *Input) String() (string, bool) { return in.graph.String() }

// Value reads a value with its class, like readClassAndObject, and appends its tokens.
func (in *Input) Value() { in.graph.Value() }

// Output is Kryo's Output, as a [ClassSerializer] sees it. Its methods follow the
// stream's encoding, safe or unsafe. They return no errors: at a value that
// cannot be written they end the serializer's call with a panic that the encoder
// recovers.
type Output struct{ graph *graph.Output }

// Bytes writes b, like writeBytes.
func (out *Output) Bytes(b []byte) { out.graph.Bytes(b) }

// Byte writes a byte, like writeByte.
func (out *Output) Byte(b byte) { out.graph.Byte(b) }

// Bool writes a boolean, like writeBoolean.
func (out *Output) Bool(v bool) { out.graph.Bool(v) }

// Unsafe reports whether numbers of fixed width are little-endian, not big-endian.
// They are in the unsafe encoding, and in Kryo 5.
func (out *Output) Unsafe() bool { return !out.graph.IsBigEndian() }

// Fixed16 writes two bytes, like writeShort and writeChar.
func (out *Output) Fixed16(v int16) { out.graph.Fixed16(v) }

// Fixed32 writes four bytes, like writeInt(v) and, from its bits, writeFloat.
func (out *Output) Fixed32(v int32) { out.graph.Fixed32(v) }

// Fixed64 writes eight bytes, like writeLong(v) and, from its bits, writeDouble.
func (out *Output) Fixed64(v int64) { out.graph.Fixed64(v) }

// VarInt writes a varint in both encodings, like writeVarInt(v, true).
func (out *Output) VarInt(v uint32) { out.graph.VarInt(v) }

// Int writes an int, like writeInt(v, optimizePositive).
func (out *Output) Int(v int32, optimizePositive bool) { out.graph.Int(v, optimizePositive) }

// Long writes a long, like writeLong(v, optimizePositive).
func (out *Output) Long(v int64, optimizePositive bool) { out.graph.Long(v, optimizePositive) }

// String writes a string, like writeString. Its null is the byte 0x80.
func (out *Output) String(s string) { out.graph.String(s) }

// Value writes the next value of the tokens with its class, like writeClassAndObject.
func (out *Output) Value() { out.graph.Value() }
