package stage

import (
	"io"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// The inline streams run a linked serializer for one small value at a time, where a layer's
// context and counters would cost more than the value. Their errors are a layer's. They also
// pass on the SDK's optional interfaces.

// IsLinked reports whether an instance lives in this process, as an inline stream needs.
func IsLinked(i Instance) bool {
	_, ok := i.(*instance)
	return ok
}

// InlineEncoder is a serializer's stream into memory. Its zero value is closed.
type InlineEncoder struct {
	// Bytes is what the serializer appends to.
	Bytes []byte

	instance  *instance
	stream    sdk.Encoder
	restarter sdk.Restarter // the stream again, if it is one
	// batch is the last one, of which mostly only the length changes. Making one anew stalls the processor.
	batch value.Batch
}

// inlineOutput is an InlineEncoder as its class sees it.
type inlineOutput InlineEncoder

func (o *inlineOutput) Write(p []byte) (int, error) {
	o.Bytes = Append(o.Bytes, p)
	return len(p), nil
}

// Append is append for the bytes of a small value, which come in one piece.
func Append(dst, p []byte) []byte {
	if dst != nil {
		return append(dst, p...)
	}
	// This costs less than growing from nothing.
	first := make([]byte, len(p))
	copy(first, p)
	return first
}

// IsOpen reports whether the encoder has a stream.
func (e *InlineEncoder) IsOpen() bool { return e.stream != nil }

// Open starts a stream of a linked serializer.
func (e *InlineEncoder) Open(serializer Instance, s sdk.Stream) error {
	e.instance, e.batch = serializer.(*instance), value.Batch{History: s.Limits.Share()}
	return e.run(func() error {
		stream, err := e.instance.serializer.NewEncoder((*inlineOutput)(e), s)
		if err == nil {
			e.stream = stream
			e.restarter, _ = stream.(sdk.Restarter)
		}
		return err
	})
}

func (e *InlineEncoder) run(work func() error) error {
	if err := protect(work); err != nil {
		return e.instance.attribute(-1, err)
	}
	return nil
}

// Encode writes the Writer's batch. If that is the stream's last, it ends the stream, and stays open
// if the serializer can restart. After a failure comes Resume or Abort.
func (e *InlineEncoder) Encode(tokens *value.Writer, isLast bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = e.Panicked(cause)
		}
	}()
	tokens.Update(&e.batch)
	err = e.stream.Encode(e.batch)
	if cap(e.batch.Data) > value.BatchSize {
		e.batch.Data, e.batch.Frozen = nil, nil
	}
	switch {
	case err != nil:
		return e.instance.attribute(-1, err)
	case isLast:
		return e.Finish()
	}
	return nil
}

// Direct returns the open stream if it is an [sdk.DirectEncoder], and else nil. Its
// caller does the rest of Encode's work: it ends a stream with Finish, and a panic with Panicked.
func (e *InlineEncoder) Direct() sdk.DirectEncoder {
	direct, _ := e.stream.(sdk.DirectEncoder)
	return direct
}

// Finish ends the stream, and stays open if the serializer can restart.
func (e *InlineEncoder) Finish() error {
	if e.restarter != nil && e.restarter.Restart() {
		return nil
	}
	stream := e.stream
	e.stream = nil
	return e.run(stream.Close)
}

// Panicked releases the stream, and returns the error for its panic.
func (e *InlineEncoder) Panicked(cause any) error {
	e.Abort()
	return e.instance.attribute(-1, panicked(cause))
}

// Resume does as [sdk.Resumer] says, and reports whether the stream goes on.
func (e *InlineEncoder) Resume() bool {
	resumer, ok := e.stream.(sdk.Resumer)
	return ok && e.run(func() error { resumer.Resume(); return nil }) == nil
}

// Abort releases the stream, and drops what that writes.
func (e *InlineEncoder) Abort() {
	if stream, kept := e.stream, e.Bytes; stream != nil {
		e.stream, e.Bytes = nil, nil
		_ = protect(stream.Close)
		e.Bytes = kept
	}
}

// Input is a source of some bytes, and then of a reader if there is one.
type Input struct {
	First []byte
	Rest  io.Reader

	offset int64
	err    error // of Rest, unless that has only ended
}

// NeverWaits is for [NeverWaits].
func (in *Input) NeverWaits() bool { return in.Rest == nil || NeverWaits(in.Rest) }

// BytesAtHand is for [format.BytesAtHand].
func (in *Input) BytesAtHand() int { return len(in.First) + format.BytesAtHand(in.Rest) }

func (in *Input) Read(p []byte) (n int, err error) {
	switch {
	case len(in.First) > 0:
		n = copy(p, in.First)
		in.First = in.First[n:]
	case in.Rest != nil:
		n, err = in.Rest.Read(p)
		if err != nil && err != io.EOF {
			in.err = err
		}
	}
	in.offset += int64(n)
	if in.Rest == nil && len(in.First) == 0 {
		err = io.EOF
	}
	return n, err
}

// InlineDecoder is a serializer's stream of tokens from an [Input]. Its zero value is closed.
type InlineDecoder struct {
	Input Input
	// Batch is what the last call gave. It is empty if that was an error.
	Batch value.Batch

	instance *instance
	stream   sdk.Decoder
	// These are the stream again, if it is one.
	restarter sdk.Restarter
	stepper   sdk.Stepper
	history   value.Limit
	err       error // that has ended the stream
}

// IsOpen reports whether the decoder has a stream.
func (d *InlineDecoder) IsOpen() bool { return d.stream != nil }

// Open starts a stream of a linked serializer.
func (d *InlineDecoder) Open(serializer Instance, s sdk.Stream) error {
	d.instance, d.history, d.err = serializer.(*instance), s.Limits.Share(), nil
	err := protect(func() error {
		stream, err := d.instance.serializer.NewDecoder(&d.Input, s)
		if err == nil {
			d.stream = stream
			d.restarter, _ = stream.(sdk.Restarter)
			d.stepper, _ = stream.(sdk.Stepper)
		}
		return err
	})
	if err != nil {
		return d.attribute(err)
	}
	return nil
}

func (d *InlineDecoder) attribute(err error) error {
	if d.Input.err != nil {
		return d.Input.err
	}
	return d.instance.attribute(d.Input.offset, err)
}

// Decode reads the next batch. It returns io.EOF, or the error that has ended the stream, if there is none.
func (d *InlineDecoder) Decode() (err error) {
	defer d.finish(&err)
	_, stuck := format.ReadSome(func() (int, error) {
		if d.err != nil {
			d.Batch.Data = nil
			return 0, io.EOF
		}
		d.Batch, d.err = d.stream.Decode()
		return d.Batch.Size(), nil
	})
	if stuck == io.ErrNoProgress { //nolint:errorlint // ReadSome returns it bare
		d.err = errNoProgress
	}
	return nil
}

// HasEnded reports whether the stream ends cleanly after the Batch.
func (d *InlineDecoder) HasEnded() bool {
	return d.err == io.EOF && d.Input.err == nil //nolint:errorlint // only the bare value is a clean end
}

// CanStep reports whether the stream is an [sdk.Stepper].
func (d *InlineDecoder) CanStep() bool { return d.stepper != nil }

// Step is Decode for one value, and returns where that ends in the input.
func (d *InlineDecoder) Step() (end int64, err error) {
	defer d.finish(&err)
	d.Batch.Data = nil
	if d.err == nil {
		d.Batch, d.err = d.stepper.Step()
		end = d.stepper.Offset()
	}
	return end, nil
}

// finish completes the Batch, or else sets the error that stands in its place.
func (d *InlineDecoder) finish(err *error) {
	if cause := recover(); cause != nil {
		d.Batch.Data, d.err = nil, panicked(cause)
	}
	switch {
	case d.Batch.Columns != nil:
		d.Batch, d.err = value.Batch{}, sdk.ErrFailed.Errorf("it gave columns in a stream that takes none")
	case len(d.Batch.Data) > 0:
		d.Batch.Order, d.Batch.History = d.instance.info.Order, d.history
		return
	case d.err == nil:
		d.err = errNoProgress
	case d.HasEnded():
		*err = io.EOF
		return
	}
	*err = d.attribute(d.err)
}

// Restart lets go of the input, and does as [sdk.Restarter] says. If it reports false, the decoder is closed.
func (d *InlineDecoder) Restart() (ok bool) {
	defer func() {
		if recover() != nil || !ok {
			d.Close()
		}
	}()
	ok = d.stream != nil && d.restarter != nil && (d.err == nil || d.err == io.EOF) && d.restarter.Restart() //nolint:errorlint // as above
	d.Input, d.Batch.Data, d.Batch.Frozen, d.err = Input{}, nil, nil, nil
	return ok
}

// Close releases the stream.
func (d *InlineDecoder) Close() {
	if stream := d.stream; stream != nil {
		d.stream = nil
		_ = protect(stream.Close)
	}
}
