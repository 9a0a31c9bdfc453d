package record

import (
	"errors"
	"io"
	"reflect"

	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// CanStep reports whether the serializer's decoders are [sdk.Stepper]s.
func (f *Format) CanStep() bool {
	var probe stage.InlineDecoder
	defer probe.Close()
	return probe.Open(f.Serializer, sdk.Stream{Limits: f.Limits}) == nil && probe.CanStep()
}

// Stepper reads each value of a stream under the layouts of its own target, as bytes
// without field names need. When the type changes, another reader goes on from the last value's end.
type Stepper struct {
	window window
	single *Single // that the reader is borrowed from
	reader *singleReader
	base   int64 // the offset at which the reader began
}

// NewStepper starts a stream of the bytes first and then those of rest.
func NewStepper(first []byte, rest io.Reader) *Stepper {
	return &Stepper{window: window{source: rest, bytes: first}}
}

// More reports whether the stream has another value, or an error, before its end.
func (s *Stepper) More() bool {
	w := &s.window
	if w.start < len(w.bytes) || w.fill() != io.EOF { //nolint:errorlint // only the bare value is a clean end
		return true
	}
	s.release()
	return false
}

// Read reads the next value into target, which is of the Single's type. One that does not fit is
// skipped. One that the serializer cannot read stays next, for a target that knows its classes.
// At the stream's end the error is io.EOF.
func (s *Stepper) Read(single *Single, target reflect.Value) error {
	if !s.More() {
		return io.EOF
	}
	if single != s.single {
		s.release()
		s.base = s.window.rewind()
		reader, err := single.borrowReader(nil, &s.window)
		if err != nil {
			return s.locate(err)
		}
		s.single, s.reader = single, reader
	}
	r := s.reader
	end, err := r.step()
	if err != nil {
		r.cursor.Err = err
		s.release()
		return s.locate(err)
	}
	s.window.skipTo(s.base + end)
	err = r.scratch.deliver(target, r.decoding.DecodeInto(r.scratch.like(target)))
	// What may be the last value gives the reader back, since no call need follow.
	if s.window.start == len(s.window.bytes) {
		s.release()
	}
	return err
}

func (s *Stepper) release() {
	if s.single != nil {
		s.single.returnReader(s.reader)
		s.single, s.reader = nil, nil
	}
}

// locate makes the offset of a serializer's error one of the whole stream.
func (s *Stepper) locate(err error) error {
	damage, ok := errors.AsType[*sdk.Error](err)
	if !ok || damage.Offset < 0 || errors.Is(err, s.window.err) {
		return err
	}
	located := *damage
	located.Offset += s.base
	return &located
}

// step leaves the tokens at the next value, and returns where its bytes end.
func (r *singleReader) step() (end int64, err error) {
	tokens := &r.cursor.Tokens
	if tokens.More() || tokens.Err() != nil {
		return 0, value.ErrMalformed
	}
	end, err = r.decoder.Step()
	if err != nil {
		return 0, err
	}
	r.classes = max(r.classes, len(r.decoder.Batch.Classes))
	tokens.Load(r.decoder.Batch)
	if !tokens.More() {
		return 0, value.ErrMalformed
	}
	return end, nil
}

// window is the source of a Stepper's readers. It keeps the bytes from the next value's
// start on, since a reader reads ahead.
type window struct {
	source io.Reader
	err    error // that the source has ended with

	bytes       []byte
	base        int64 // the offset of bytes[0]
	start, next int   // in bytes: of the next value, and of what the reader gets next
	// portion bounds a read. It starts small, so that frequent changes of type copy little.
	portion int
}

const (
	minPortion, maxPortion = 256, 64 << 10
	minWindow              = 4 << 10
)

func (w *window) Read(p []byte) (int, error) {
	if w.next == len(w.bytes) {
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p[:min(len(p), w.portion)], w.bytes[w.next:])
	w.next += n
	w.portion = min(2*w.portion, maxPortion)
	return n, nil
}

// rewind has the next read begin with the next value, and returns that one's offset.
func (w *window) rewind() int64 {
	w.next, w.portion = w.start, minPortion
	return w.base + int64(w.start)
}

func (w *window) skipTo(offset int64) { w.start = min(max(int(offset-w.base), w.start), w.next) }

// fill adds some bytes, or returns why there are none.
func (w *window) fill() error {
	if w.err != nil {
		return w.err
	}
	if cap(w.bytes)-len(w.bytes) < minWindow/2 {
		w.makeRoom()
	}
	var n int
	n, w.err = format.ReadSome(func() (int, error) { return w.source.Read(w.bytes[len(w.bytes):cap(w.bytes)]) })
	w.bytes = w.bytes[:len(w.bytes)+n]
	if n > 0 {
		return nil
	}
	return w.err
}

// makeRoom drops the values that have been read. The window follows the size of the next one, and
// grows a little with the stream, so that a long one takes few reads.
func (w *window) makeRoom() {
	live := w.bytes[w.start:]
	size := max(2*len(live), min(int(w.base)+len(w.bytes), maxPortion), minWindow)
	room := w.bytes[:0]
	if cap(room) < size || cap(room) > 4*size {
		room = value.Grow([]byte(nil), size)
	}
	w.bytes, w.base = append(room, live...), w.base+int64(w.start)
	w.start, w.next = 0, w.next-w.start
}
