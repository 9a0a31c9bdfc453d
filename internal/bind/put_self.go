package bind

import (
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

// selfWriter writes the custom data of a jvm.Externalizable.
type selfWriter struct {
	steps   []value.Step
	objects dynamic
}

func (s *selfWriter) put(e *Encoding, v reflect.Value) *failure {
	if e.trying {
		return fail(errOnlyTokens)
	}
	self, f := selfOf(v)
	if f != nil {
		return f
	}
	out, start := &output{wireCursor: newWireCursor(s.steps), e: e, objects: &s.objects}, e.w.Pos()
	e.w.Data(0)
	if f := out.finish(self.WriteExternal(out)); f != nil {
		return f
	}
	e.w.SetCount(start, out.items)
	return nil
}

func selfOf(v reflect.Value) (jvm.Externalizable, *failure) {
	if !v.CanInterface() {
		return nil, failf("the parent %v writes itself, so it must be exported", v.Type())
	}
	return as[jvm.Externalizable](pointerTo(v)), nil
}

// output implements jvm.ObjectOutput.
type output struct {
	wireCursor
	e       *Encoding
	objects *dynamic
	items   int
}

// raw starts an item that is written bare, if the shape allows it.
func (o *output) raw(k value.Kind) bool {
	if !o.step(k) {
		return false
	}
	o.items++
	o.e.w.Raw()
	return true
}

func writeRaw[T any](o *output, k value.Kind, write func(*value.Writer, T), x T) {
	if o.raw(k) {
		write(o.e.w, x)
	}
}

func (o *output) WriteInt8(x int8)       { writeRaw(o, value.Byte, (*value.Writer).Byte, x) }
func (o *output) WriteChar(x jvm.Char)   { writeRaw(o, value.Char, (*value.Writer).Char, uint16(x)) }
func (o *output) WriteInt16(x int16)     { writeRaw(o, value.Short, (*value.Writer).Short, x) }
func (o *output) WriteInt64(x int64)     { writeRaw(o, value.Long, (*value.Writer).Long, x) }
func (o *output) WriteFloat32(x float32) { writeRaw(o, value.Float, (*value.Writer).Float, x) }
func (o *output) WriteFloat64(x float64) { writeRaw(o, value.Double, (*value.Writer).Double, x) }

func (o *output) WriteUTF(x string) {
	o.fail(o.e.checkText(x))
	writeRaw(o, value.String, (*value.Writer).String, x)
}

func (o *output) WriteBool(x bool) {
	writeRaw(o, value.Bool, (*value.Writer).Bool, x)
	o.optional(x)
}

func (o *output) WriteInt32(x int32) {
	writeRaw(o, value.Int, (*value.Writer).Int, x)
	o.repeat(int(x))
}

func (o *output) WriteBytes(b []byte) {
	o.fail(exceeded(o.e.arrayLength, len(b), "elements"))
	if o.raw(value.Array) {
		o.e.w.Int(int32(len(b)))
		o.items++
		o.e.w.Raw()
		o.e.w.Array(value.Byte, b)
	}
}

func (o *output) WriteObject(x any) {
	if o.step(value.Object) {
		o.items++
		o.failed = o.objects.putAny(o.e, x)
	}
}
