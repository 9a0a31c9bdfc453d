package record

import (
	"io"
	"reflect"
	"sync"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxKeptClasses bounds the class table that one stream hands on to the next, since
// data and generic values can bring classes without end.
const maxKeptClasses = 256

// Single writes and reads streams of one value of one Go type. Opening a stream costs many times
// what a small value does, so it keeps open ones and restarts them: they remember layouts and
// plans, and nothing of any value. It is safe for concurrent use.
type Single struct {
	format Format
	binder *bind.Binder
	// classes and size are the binder's when the Single was made, the latter with room to grow.
	classes *bind.Classes
	size    int

	writers, readers sync.Pool
}

// NewSingle returns the Single for a binder's one root.
func NewSingle(format Format, binder *bind.Binder) (*Single, error) {
	if _, err := binder.Types(); err != nil {
		return nil, err
	}
	const minSize = 8 << 10
	return &Single{format: format, binder: binder, classes: binder.ForReading(), size: max(2*binder.Size(), minSize)}, nil
}

// Size returns the bytes under which a cache is to hold the Single.
func (s *Single) Size() int { return s.size }

// IsCurrent reports whether the Single may serve on: no type has been registered
// since it was made, and its plans have not outgrown its Size.
func (s *Single) IsCurrent() bool { return s.classes.IsCurrent(s.size) }

// Append appends the stream of v to dst.
func (s *Single) Append(dst []byte, v reflect.Value) ([]byte, error) {
	w := s.borrowWriter()
	dst, err := w.appendStream(dst, v)
	if w.isWorthKeeping() {
		s.writers.Put(w)
	}
	return dst, err
}

func (s *Single) borrowWriter() *Writer {
	if w, ok := s.writers.Get().(*Writer); ok {
		return w
	}
	return NewWriter(&s.format, s.binder)
}

func (w *Writer) isWorthKeeping() bool { return w.tokens.Classes() <= maxKeptClasses }

// Series appends one goroutine's single values. It has no end at which to give an open stream
// back, so it keeps one only once a Single has served it long enough to pay for opening another.
// Its zero value is ready.
type Series struct {
	single *Single
	served int     // values in a row, by single
	writer *Writer // of single, or nil
}

const longSeries = 256

// Append is [Single.Append].
func (r *Series) Append(s *Single, dst []byte, v reflect.Value) ([]byte, error) {
	if s != r.single {
		*r = Series{single: s}
	}
	if r.served < longSeries {
		r.served++
		return s.Append(dst, v)
	}
	if r.writer == nil || !r.writer.isWorthKeeping() {
		r.writer = s.borrowWriter()
	}
	return r.writer.appendStream(dst, v)
}

// Read replaces target with the one value that data holds, or else leaves it as it was.
func (s *Single) Read(data []byte, target reflect.Value) error {
	r, err := s.borrowReader(data, nil)
	if err != nil {
		return err
	}
	err = r.scratch.deliver(target, r.cursor.Only(r.decoding, r.scratch.like(target), len(data)))
	s.returnReader(r)
	return err
}

// singleReader is the state of a stream that a Single reads.
type singleReader struct {
	decoder  stage.InlineDecoder
	cursor   Cursor
	decoding *bind.Decoding
	scratch  scratch
	classes  int // in the stream's table
}

// Next implements [Batches].
func (r *singleReader) Next() (value.Batch, error) {
	err := r.decoder.Decode()
	r.classes = max(r.classes, len(r.decoder.Batch.Classes))
	if r.decoder.HasEnded() {
		r.cursor.end = r.cursor.Tokens.Pos() + value.Pos(len(r.decoder.Batch.Data))
	}
	return r.decoder.Batch, err
}

// borrowReader returns an open stream of the bytes first, and then those of rest if that is not nil.
func (s *Single) borrowReader(first []byte, rest io.Reader) (*singleReader, error) {
	r, ok := s.readers.Get().(*singleReader)
	if !ok {
		r = new(singleReader)
		r.cursor.Batches, r.decoding = r, s.binder.NewDecoding(&r.cursor.Tokens, s.format.Limits)
	}
	r.decoder.Input.First, r.decoder.Input.Rest, r.cursor.end = first, rest, 0
	if r.decoder.IsOpen() {
		return r, nil
	}
	stream := s.format.stream(s.binder, s.classes)
	stream.Ready = s.format.Single
	return r, r.decoder.Open(s.format.Serializer, stream)
}

func (s *Single) returnReader(r *singleReader) {
	if r.cursor.Err != nil || r.classes > maxKeptClasses {
		r.decoder.Close()
	} else if r.decoder.Restart() {
		r.decoding.Restart()
		s.readers.Put(r)
	}
}
