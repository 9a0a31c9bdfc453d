package record

import (
	"context"
	"io"
	"reflect"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Reader turns bytes into values. A target is replaced whole, or else left as it was. The
// Reader holds nothing but memory, and so need not be closed.
type Reader struct {
	job      stage.Job
	history  value.Limit
	in       input
	stream   sdk.Decoder // nil until it is needed
	err      error       // that has ended the stream
	cursor   Cursor
	decoding *bind.Decoding
	// scratch takes a value until it is whole, and is zero otherwise.
	scratch reflect.Value
	classes int // in the stream's table
}

// input is the serializer's source: some bytes, and then a reader if there is one.
type input struct {
	first []byte
	rest  io.Reader
}

func (in *input) Read(p []byte) (int, error) {
	switch {
	case len(in.first) > 0:
		n := copy(p, in.first)
		in.first = in.first[n:]
		return n, nil
	case in.rest != nil:
		return in.rest.Read(p)
	default:
		return 0, io.EOF
	}
}

// NewReader starts a stream of the bytes first and then those of rest. Its values may be of any
// types, but the serializer learns layouts only from the binder's roots.
func NewReader(format *Format, binder *bind.Binder, first []byte, rest io.Reader) *Reader {
	types, _ := binder.Types() // reading a faulty type reports it
	r := &Reader{job: format.job(types, binder.ForReading()), history: format.Limits.Share(), in: input{first, rest}}
	r.cursor.Batches, r.decoding = r, binder.NewDecoding(&r.cursor.Tokens, format.Limits)
	return r
}

func (r *Reader) open() error {
	if r.stream == nil && r.err == nil {
		r.stream, r.err = r.job.Serializer.Provider().Decode(context.Background(), r.job, &r.in)
	}
	return r.err
}

// Next implements [Batches].
func (r *Reader) Next() (batch value.Batch, err error) {
	if r.open() == nil {
		batch, r.err = r.stream.Decode()
	}
	return batch, r.check(&batch)
}

// check returns nil if a batch has tokens, and else why it has none.
func (r *Reader) check(batch *value.Batch) error {
	r.classes = max(r.classes, len(batch.Classes))
	switch {
	case batch.Columns != nil:
		r.err = sdk.ErrFailed.Errorf("%s gave columns in a stream that takes none", r.job.Serializer.Info().Name)
	case len(batch.Data) > 0:
		batch.History = r.history
		return nil
	}
	return r.err
}

// More reports whether the stream has another value, or an error, before its end.
func (r *Reader) More() bool {
	if r.cursor.More() {
		return true
	}
	r.close()
	return r.cursor.Err != nil
}

// Read reads the next value into target. One that does not fit is skipped; any other
// error is final. At the stream's end it is io.EOF.
func (r *Reader) Read(target reflect.Value) error {
	switch {
	case !r.More():
		return io.EOF
	case r.cursor.Err != nil:
		return r.cursor.Err
	default:
		return r.deliver(target, r.decoding.DecodeInto(r.scratchFor(target)))
	}
}

func (r *Reader) scratchFor(target reflect.Value) reflect.Value {
	if !r.scratch.IsValid() || r.scratch.Type() != target.Type() {
		r.scratch = reflect.New(target.Type()).Elem()
	}
	return r.scratch
}

// deliver moves the value from the scratch to the target, unless reading it has failed.
func (r *Reader) deliver(target reflect.Value, err error) error {
	if err == nil {
		target.Set(r.scratch)
	}
	r.scratch.SetZero()
	return err
}

// restart makes the Reader as good as new and reports true, or else closes it.
func (r *Reader) restart() bool {
	r.in = input{}
	if r.cursor.Err != nil || r.classes > maxKeptClasses || !stage.Restart(r.stream) {
		r.close()
		return false
	}
	r.err = nil
	r.decoding.Restart()
	return true
}

func (r *Reader) close() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}
