package record

import (
	"bytes"
	"errors"
	"io"
	"reflect"

	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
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
//
// Once a type has come often in a row, the bytes at hand are read as one run, in columns. A run
// reports no error of the serializer's: the value at which it stops is read by itself again.
type Stepper struct {
	window window
	single *Single // of the last value
	// reader is borrowed from single, and began at the offset base. It is nil during a run.
	reader *singleReader
	base   int64

	run   *Reader // which began at the window's start
	taken int     // from the run
	// streak counts the values of one type in a row, and minStreak how many come before a run.
	streak, minStreak int
}

// A run costs as much to open as some dozen values do to read.
const firstMinStreak, minRunSize = 16, 4 << 10

// NewStepper starts a stream of the bytes first and then those of rest.
func NewStepper(first []byte, rest io.Reader) *Stepper {
	return &Stepper{window: window{source: rest, bytes: first}, minStreak: firstMinStreak}
}

// More reports whether the stream has another value, or an error, before its end.
func (s *Stepper) More() bool {
	if s.run != nil && s.runGoesOn() {
		return true
	}
	w := &s.window
	return !w.isEmpty() || w.fill() != io.EOF //nolint:errorlint // only the bare value is a clean end
}

// Read reads the next value into target, which is of the Single's type. One that does not fit is
// skipped. One that the serializer cannot read stays next, for a target that knows its classes.
// At the stream's end the error is io.EOF.
func (s *Stepper) Read(single *Single, target reflect.Value) error {
	if single != s.single {
		s.changeTo(single)
	}
	if !s.More() {
		return io.EOF
	}
	if s.run != nil {
		s.taken++
		err := s.run.Read(target)
		if s.run.stream == nil && !s.runGoesOn() && s.window.isEmpty() {
			s.idle()
		}
		return err
	}
	if err := s.step(); err != nil {
		s.streak = 0
		return err
	}
	r, w := s.reader, &s.window
	err := r.scratch.deliver(target, r.decoding.DecodeInto(r.scratch.like(target)))
	s.streak++
	switch left := w.bytes[w.start:]; {
	case len(left) == 0:
		s.idle()
	case s.streak >= s.minStreak && len(left) >= minRunSize:
		s.release()
		s.run, s.taken = NewReader(&single.format, single.binder, bytes.NewReader(left)), 0
	}
	return err
}

func (s *Stepper) changeTo(single *Single) {
	if s.run != nil && s.runGoesOn() {
		s.endRun()
		s.minStreak *= 4
	}
	s.release()
	s.single, s.streak = single, 0
}

// runGoesOn reports whether the run has another value, and else ends it.
func (s *Stepper) runGoesOn() bool {
	if s.run.More() && s.run.cursor.Err == nil {
		return true
	}
	s.endRun()
	return false
}

// endRun moves the window past the values that have been taken. Only a run that has
// reached its end knows where that is; of any other they are read again.
func (s *Stepper) endRun() {
	run, w := s.run, &s.window
	s.run = nil
	run.close()
	if run.hasEnd {
		w.start = min(w.start+int(run.end), len(w.bytes))
		return
	}
	for range s.taken {
		if s.step() == nil {
			s.reader.cursor.Tokens.Skip()
		}
	}
}

// step leaves the reader's tokens at the next value, and the window after it.
func (s *Stepper) step() (err error) {
	if s.reader == nil {
		s.base = s.window.rewind()
		reader, err := s.single.borrowReader(nil, &s.window)
		if err != nil {
			return s.locate(err)
		}
		s.reader = reader
	}
	end, err := s.reader.step()
	if err != nil {
		s.reader.cursor.Err = err
		s.release()
		return s.locate(err)
	}
	s.window.skipTo(s.base + end)
	return nil
}

func (s *Stepper) release() {
	if s.reader != nil {
		s.single.returnReader(s.reader)
		s.reader = nil
	}
}

// idle gives all memory back once the bytes at hand have been read, since no call need follow.
func (s *Stepper) idle() {
	s.release()
	s.window.release()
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
