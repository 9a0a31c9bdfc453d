// Package format holds what the parsers and writers of formats share. A [Buffer] gives a
// parser its input, in memory that follows the bytes received and never a length that they
// claim. The packages below it know Java's text, its times and the internals of collections.
package format

import (
	"io"
	"slices"
	"sync"

	"github.com/blockserde/blockserde/sdk/value"
)

const (
	initialSize = 64 << 10
	// maxAhead bounds a read that was not asked for, so that a parser comes back to
	// Fill, where it checks its limits, however wide the window is.
	maxAhead = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([initialSize]byte) }}

// Buffer is a window on an input. A parser reads Data[Pos:] directly, and calls
// Fill when that is too short. The window grows with the bytes that arrive, not
// with those asked for, so a false length costs nothing.
//
// On a [Peeker], the window is the source's own buffer wherever the bytes that are
// needed lie there together. So a parser does not write to Data.
type Buffer struct {
	Data []byte
	Pos  int

	reader  io.Reader
	inPlace // if the reader is a Peeker
	pooled  *[initialSize]byte
	base    int64 // the offset of Data[0]
	keep    int64 // the first offset to keep, or -1
	err     error
}

// NewBuffer returns a Buffer on r.
func NewBuffer(r io.Reader) Buffer {
	pooled := buffers.Get().(*[initialSize]byte)
	return Buffer{Data: pooled[:0], reader: r, inPlace: inPlace{source: AsPeeker(r)}, pooled: pooled, keep: -1}
}

// BufferOf returns a Buffer on bytes that are at hand, the first of which has the given
// offset. To read past them is the error end.
func BufferOf(data []byte, offset int64, end error) Buffer {
	return Buffer{Data: data, base: offset, keep: -1, err: end}
}

// Release gives the Buffer's memory to later ones, and ends its input.
func (b *Buffer) Release() {
	b.discard(b.peeked)
	if b.pooled != nil {
		buffers.Put(b.pooled)
	}
	*b = Buffer{base: b.Offset(), keep: -1, err: io.ErrClosedPipe}
}

// Idle gives the Buffer's memory to others until the next Fill, if all of it has been read. A
// stream that may never be asked again, or may wait for long, then holds none.
func (b *Buffer) Idle() {
	if b.Pos == len(b.Data) && b.source == nil && b.pooled != nil && cap(b.Data) == initialSize {
		buffers.Put(b.pooled)
		b.dropped(b.Pos)
		b.Data, b.pooled, b.keep = nil, nil, -1
	}
}

// Offset returns the offset of the next byte in the input.
func (b *Buffer) Offset() int64 { return b.base + int64(b.Pos) }

// Buffered returns the number of bytes that can be read without waiting.
func (b *Buffer) Buffered() int { return len(b.Data) - b.Pos }

// Keep holds the bytes from the current offset on in the window until the next
// Keep, so that Rewind can return to them.
func (b *Buffer) Keep() { b.keep = b.Offset() }

// Rewind moves to an offset that is in the window.
func (b *Buffer) Rewind(offset int64) { b.Pos = int(offset - b.base) }

// Fill makes Data[Pos:] at least n bytes long. It may move the bytes, and so
// change Pos. An input that ends first is io.ErrUnexpectedEOF.
func (b *Buffer) Fill(n int) error {
	if len(b.Data)-b.Pos >= n {
		return nil
	}
	return b.fill(n)
}

// Next reads n bytes, which are valid until the next Fill.
func (b *Buffer) Next(n int) ([]byte, error) {
	if err := b.Fill(n); err != nil {
		return nil, err
	}
	b.Pos += n
	return b.Data[b.Pos-n : b.Pos], nil
}

// Begin waits for the first byte of an item, and returns io.EOF if the input
// ends before it.
func (b *Buffer) Begin() error {
	if err := b.Fill(1); err != nil {
		return b.err
	}
	return nil
}

func (b *Buffer) fill(n int) error {
	for b.Buffered() < n {
		if b.err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return io.ErrUnexpectedEOF
		}
		if b.err != nil {
			return b.err
		}
		if b.source != nil {
			b.err = b.peek(n)
			continue
		}
		b.makeRoom(n)
		room := b.Data[len(b.Data):][:min(cap(b.Data)-len(b.Data), max(n-b.Buffered(), maxAhead))]
		got, err := ReadSome(func() (int, error) { return b.reader.Read(room) })
		b.Data, b.err = b.Data[:len(b.Data)+got], err
	}
	return nil
}

// makeRoom leaves some of the window free, on the way to n bytes after Pos. It
// moves bytes only when that frees a good part of as many, so that reading stays linear.
func (b *Buffer) makeRoom(n int) {
	if b.pooled == nil {
		b.pooled = buffers.Get().(*[initialSize]byte)
		b.Data = b.pooled[:0]
	}
	spent := b.spent()
	live, missing := slices.Clip(b.Data[spent:]), n-b.Buffered()
	switch {
	case spent >= len(live):
		b.Data = append(b.Data[:0], live...)
	case cap(b.Data)-len(b.Data) >= initialSize/4:
		return
	case spent >= len(live)/4:
		b.Data = append(b.Data[:0], live...)
	case len(live) <= maxAhead:
		b.Data = append(make([]byte, 0, 2*len(live)), live...)
	case missing > maxAhead && missing <= 3*len(live):
		// Enough of a long item has come to believe its length.
		b.Data = append(value.Grow([]byte(nil), len(live)+missing), live...)
	default:
		b.Data = value.Grow(live, initialSize)
	}
	b.dropped(spent)
}

// spent returns the number of bytes at the window's start that are no longer needed.
func (b *Buffer) spent() int {
	if b.keep >= 0 {
		return int(b.keep - b.base)
	}
	return b.Pos
}

// dropped records that Data has lost its first n bytes.
func (b *Buffer) dropped(n int) {
	b.Pos -= n
	b.base += int64(n)
}
