package stage

import (
	"io"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// This file passes on the SDK's optional interfaces. They work only on a stream that
// runs a linked serializer and no codec.

// IsLinked reports whether an instance lives in this process.
func IsLinked(i Instance) bool {
	_, ok := i.(*instance)
	return ok
}

// Restart does as [sdk.Restarter] says with an [Encoder] or a decoder. If it reports false,
// the stream is to be closed.
func Restart(stream io.Closer) bool {
	switch s := stream.(type) {
	case *encoder:
		return s.restart(s.restarter)
	case *decoder:
		return s.restart(s.restarter)
	}
	return false
}

func (l *layer) restart(stream sdk.Restarter) (ok bool) {
	if l.err == io.EOF { //nolint:errorlint // call keeps it bare
		l.err = nil
	}
	if stream == nil || l.call(func() error { ok = stream.Restart(); return nil }) != nil {
		return false
	}
	l.usage.In, l.usage.Out, l.drained, l.peeked = 0, 0, false, 0
	return ok
}

// Resume does as [sdk.Resumer] says, and reports whether the stream goes on.
func Resume(stream Encoder) bool {
	e, ok := stream.(*encoder)
	if !ok || e.outerErr != nil {
		return false
	}
	resumer, ok := e.stream.(sdk.Resumer)
	if !ok {
		return false
	}
	e.err = nil
	return e.call(func() error { resumer.Resume(); return nil }) == nil
}

// CanStep reports whether [Step] works on a decoder.
func CanStep(stream sdk.Decoder) bool {
	d, ok := stream.(*decoder)
	return ok && d.stepper != nil
}

// Step does as [sdk.Stepper] says.
func Step(stream sdk.Decoder) (b value.Batch, end int64, err error) {
	d := stream.(*decoder)
	err = d.call(func() (err error) {
		b, end, err = d.stepper.Step()
		return err
	})
	b.Order = d.instance.info.Order
	return b, end, err
}
