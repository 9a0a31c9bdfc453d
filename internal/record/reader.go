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

// Reader turns a stream's bytes into values of any types. A target is replaced whole, or else
// left as it was. The Reader holds nothing but memory, and so need not be closed.
type Reader struct {
	stream     sdk.Decoder
	err        error // that has ended the stream
	neverWaits bool
	// end is the offset of the last value's end once the stream has ended, if the serializer tells it.
	end      int64
	hasEnd   bool
	history  value.Limit
	cursor   Cursor
	decoding *bind.Decoding
	scratch  scratch

	// batch is the last one, while it has columns of which some records are yet to be taken.
	batch value.Batch
	taken int
	ahead gathered
}

// gathered is the records that have been made of columns ahead of their turn, for the last target's type.
type gathered struct {
	goType    reflect.Type
	gather    *bind.Gather // nil if the type cannot be read
	records   reflect.Value
	next, end int
}

// batchSize is small since a caller may stop at the last value. The stream then
// never ends, and its batches are garbage and not the next stream's.
const batchSize = 8 << 10

// NewReader starts a stream. The serializer learns layouts from the binder's roots, and none from the targets.
func NewReader(format *Format, binder *bind.Binder, source io.Reader) *Reader {
	r := &Reader{history: format.Limits.Share(), neverWaits: stage.NeverWaits(source)}
	r.cursor.Batches, r.decoding = r, binder.NewDecoding(&r.cursor.Tokens, format.Limits)
	job := stage.Job{Serializer: format.Serializer, Stream: format.stream(binder, binder.ForReading())}
	job.Stream.Columns, job.Stream.BatchSize = ColumnsOf(job, 1), batchSize
	r.stream, r.err = stage.Decode(context.Background(), job, source)
	return r
}

// ColumnsOf returns the [sdk.Stream.Columns] of a job whose records have n values each.
func ColumnsOf(job stage.Job, n int) int {
	s := &job.Stream
	if n < 1 || n > 2 || !job.Serializer.Info().Columns || s.Exact || s.Single || s.Limits.ColumnRecordSize() == 0 {
		return 0
	}
	return n
}

// Next implements [Batches].
func (r *Reader) Next() (batch value.Batch, err error) {
	if r.err == nil {
		batch, r.err = r.stream.Decode()
	}
	if batch.Size() > 0 {
		batch.History = r.history
		return batch, nil
	}
	if r.stream != nil {
		r.end, r.hasEnd = stage.OffsetOf(r.stream)
		r.close()
	}
	return batch, r.err
}

func (r *Reader) close() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}

// More reports whether the stream has another value, or an error, before its end.
func (r *Reader) More() bool {
	for r.batch.Columns == nil && !r.cursor.Tokens.More() {
		batch, ok := r.cursor.NextBatch()
		switch {
		case !ok:
			return r.cursor.Err != nil
		case batch.Columns != nil:
			r.batch, r.taken = batch, 0
		default:
			r.cursor.Tokens.Load(batch)
		}
	}
	return true
}

// Read reads the next value into target. One that does not fit is skipped; any other
// error is final. At the stream's end it is io.EOF.
func (r *Reader) Read(target reflect.Value) (err error) {
	switch {
	case !r.More():
		return io.EOF
	case r.cursor.Err != nil:
		return r.cursor.Err
	case r.batch.Columns != nil && r.takeGathered(target):
	default:
		err = r.scratch.deliver(target, r.decoding.DecodeInto(r.scratch.like(target)))
	}
	// After the last value the serializer's memory goes back to its pools, though no call may follow.
	if r.err != nil || r.neverWaits {
		r.More()
	}
	return err
}

// takeGathered sets target from the columns, or else leaves the rest of them in the tokens.
func (r *Reader) takeGathered(target reflect.Value) bool {
	a := &r.ahead
	if a.next == a.end {
		r.gatherAs(target.Type())
	}
	if a.next == a.end || a.goType != target.Type() {
		r.cursor.LoadRest(r.batch, r.taken)
		r.batch, a.next = value.Batch{}, a.end
		return false
	}
	target.Set(a.records.Index(a.next))
	a.next++
	r.taken++
	if r.taken == r.batch.Columns.Len() {
		r.batch = value.Batch{}
	}
	return true
}

func (r *Reader) gatherAs(t reflect.Type) {
	a := &r.ahead
	if t != a.goType {
		n := GatherLength(t, r.batch)
		*a = gathered{goType: t, records: reflect.MakeSlice(reflect.SliceOf(t), n, n)}
		if r.decoding.CanRead(t) {
			a.gather = bind.NewGather(r.decoding, a.records, 1, false)
		}
	}
	if a.gather != nil {
		a.next, a.end = 0, a.gather.Fill(r.batch, r.taken)
	}
}

// GatherLength returns how many records of a type to make at once, in a stream that begins with the batch.
func GatherLength(record reflect.Type, first value.Batch) int {
	const least = 64 // keeps a short first batch from slowing a long stream
	return min(bind.RecordsAtOnce(record), max(first.Columns.Len(), least))
}

// scratch is a variable that takes a value until it is whole, and is zero otherwise.
type scratch struct {
	goType   reflect.Type
	variable reflect.Value
}

// like returns the variable, as one of the target's type.
func (s *scratch) like(target reflect.Value) reflect.Value {
	if t := target.Type(); t != s.goType {
		*s = scratch{t, reflect.New(t).Elem()}
	}
	return s.variable
}

// deliver moves the value to the target, unless reading it has failed.
func (s *scratch) deliver(target reflect.Value, err error) error {
	if err == nil {
		target.Set(s.variable)
	}
	s.variable.SetZero()
	return err
}
