package stage

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/blockserde/blockserde/sdk/format"
)

// layerIO is the layer as its class sees it: the source or the destination. It counts the
// bytes and notes the first error, after which it passes on nothing.
type layerIO layer

// asSource returns the class's source, which is a [format.Peeker] if the layer's is.
func (l *layer) asSource() io.Reader {
	if format.AsPeeker(l.source) != nil {
		return peekingIO{(*layerIO)(l)}
	}
	return (*layerIO)(l)
}

// asDestination returns the class's destination, which offers its buffer if the layer's does.
func (l *layer) asDestination() io.Writer {
	if _, ok := l.destination.(bufferedWriter); ok {
		return bufferedIO{(*layerIO)(l)}
	}
	return (*layerIO)(l)
}

func (t *layerIO) usable() error {
	if t.outerErr == nil {
		t.outerErr = t.ctx.Err()
	}
	return t.outerErr
}

// exclude takes the time since start off the layer's own.
func (t *layerIO) exclude(start time.Time) { t.usage.Time -= t.now().Sub(start) }

func (t *layerIO) now() time.Time { return (*layer)(t).now() }

func (t *layerIO) Read(p []byte) (int, error) {
	if err := t.usable(); err != nil || len(p) == 0 {
		return 0, err
	}
	defer t.exclude(t.now())
	n, err := format.ReadSome(func() (int, error) { return t.source.Read(p) })
	t.noteInput(n, err)
	t.peeked -= n
	return n, err
}

// BytesAtHand is for [format.BytesAtHand].
func (t *layerIO) BytesAtHand() int { return format.BytesAtHand(t.source) }

// noteInput records that the source has shown its next n bytes, and then err.
func (t *layerIO) noteInput(n int, err error) {
	t.usage.In += int64(max(n-t.peeked, 0))
	t.peeked = max(t.peeked, n)
	t.drained = err == io.EOF //nolint:errorlint // only the bare value is a clean end
	if !t.drained {
		t.outerErr = err
	}
}

func (t *layerIO) Write(p []byte) (int, error) {
	if err := t.usable(); err != nil {
		return 0, err
	}
	defer t.exclude(t.now())
	n, err := WriteFull(t.destination, p)
	t.usage.Out += int64(n)
	t.outerErr = err
	return n, err
}

// WriteFull is w.Write with an error for a short write, should w give none.
func WriteFull(w io.Writer, p []byte) (int, error) {
	n, err := w.Write(p)
	if err == nil && n != len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}

// peekingIO is a source that is read in place.
type peekingIO struct{ *layerIO }

func (t peekingIO) peeker() format.Peeker { return t.source.(format.Peeker) }
func (t peekingIO) Size() int             { return t.peeker().Size() }
func (t peekingIO) Buffered() int         { return t.peeker().Buffered() }

func (t peekingIO) Peek(n int) ([]byte, error) {
	if n < 0 {
		return nil, bufio.ErrNegativeCount
	}
	if err := t.usable(); err != nil {
		return nil, err
	}
	defer t.exclude(t.now())
	p, err := t.peeker().Peek(n)
	if errors.Is(err, bufio.ErrBufferFull) { // the class asked for too much, and may go on
		t.noteInput(len(p), nil)
	} else {
		t.noteInput(len(p), err)
	}
	return p, err
}

func (t peekingIO) Discard(n int) (int, error) {
	if n < 0 {
		return 0, bufio.ErrNegativeCount
	}
	if n <= t.peeked { // which cannot wait or fail, and so may follow an error
		t.peeked -= n
		return t.peeker().Discard(n)
	}
	if err := t.usable(); err != nil {
		return 0, err
	}
	defer t.exclude(t.now())
	n, err := t.peeker().Discard(n)
	t.noteInput(n, err)
	t.peeked -= n
	return n, err
}

// bufferedWriter is a destination that can be written in place, as a bufio.Writer can.
type bufferedWriter interface{ AvailableBuffer() []byte }

type bufferedIO struct{ *layerIO }

func (t bufferedIO) AvailableBuffer() []byte {
	if t.usable() != nil {
		return nil
	}
	return t.destination.(bufferedWriter).AvailableBuffer()
}
