package record

import (
	"io"
	"sync"

	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// window is the source of a Stepper's readers. It keeps the bytes from the next value's
// start on, since a reader reads ahead.
type window struct {
	source io.Reader
	err    error // that the source has ended with

	bytes       []byte
	pooled      *[windowSize]byte // where they lie, if they do
	base        int64             // the offset of bytes[0]
	start, next int               // in bytes: of the next value, and of what the reader gets next
	// portion bounds a read. It starts small, so that frequent changes of type copy little.
	portion int
}

const minPortion, minRoom, windowSize = 256, 2 << 10, 64 << 10

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

func (w *window) isEmpty() bool { return w.start == len(w.bytes) }

// release gives the memory of an empty window to others, unless it has grown for large values.
func (w *window) release() {
	if w.pooled != nil {
		windows.Put(w.pooled)
		w.bytes, w.pooled, w.base, w.start, w.next = nil, nil, w.base+int64(w.start), 0, 0
	}
}

func (w *window) Read(p []byte) (int, error) {
	if w.next == len(w.bytes) {
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p[:min(len(p), w.portion)], w.bytes[w.next:])
	w.next += n
	w.portion = min(2*w.portion, windowSize)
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
	if cap(w.bytes)-len(w.bytes) < minRoom {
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

// makeRoom drops the values that have been read. The window follows the size of the next one.
func (w *window) makeRoom() {
	live := w.bytes[w.start:]
	size, room := max(2*len(live), windowSize), w.bytes[:0]
	switch {
	case cap(room) >= size && cap(room) <= 4*size:
	case size == windowSize:
		w.pooled = windows.Get().(*[windowSize]byte)
		room = w.pooled[:0]
	default:
		w.pooled, room = nil, value.Grow([]byte(nil), size)
	}
	room = append(room, live...)
	w.bytes, w.base = room, w.base+int64(w.start)
	w.start, w.next = 0, max(w.next-w.start, 0)
}
