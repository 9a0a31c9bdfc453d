package record

import (
	"reflect"
	"sync"

	"github.com/blockserde/blockserde/internal/bind"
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
func (s *Single) IsCurrent() bool {
	return s.binder.ForReading() == s.classes && s.binder.Size() <= s.size
}

// Append appends the stream of v to dst.
func (s *Single) Append(dst []byte, v reflect.Value) (_ []byte, err error) {
	w, ok := s.writers.Get().(*Writer)
	if !ok {
		w, err = NewWriter(&s.format, s.binder)
		if err != nil {
			return nil, err
		}
	}
	dst, err = w.appendStream(dst, v)
	if len(w.tokens.Batch().Classes) <= maxKeptClasses {
		s.writers.Put(w)
	}
	if err != nil {
		return nil, err
	}
	return dst, nil
}

// Read replaces target with the one value that data holds, or else leaves it as it was.
func (s *Single) Read(data []byte, target reflect.Value) error {
	r := s.borrowReader()
	r.in.first = data
	err := r.deliver(target, r.cursor.Only(r.decoding, r.scratchFor(target), len(data)))
	s.returnReader(r)
	return err
}

func (s *Single) borrowReader() *Reader {
	if r, ok := s.readers.Get().(*Reader); ok {
		return r
	}
	return NewReader(&s.format, s.binder, nil, nil)
}

func (s *Single) returnReader(r *Reader) {
	if r.restart() {
		s.readers.Put(r)
	}
}
