// Package source buffers the input of a parser, and counts its offset.
package source

import (
	"errors"
	"io"
	"sync"
)

const (
	initialSize = 64 << 10
	// maxEmptyReads is how often a reader may return nothing before it counts as stuck.
	maxEmptyReads = 100
)

var buffers = sync.Pool{New: func() any { return new([initialSize]byte) }}

// Buffer is a window on an input. A parser reads Data[Pos:] directly, and calls
// Fill when that is too short. The window grows with the bytes that arrive, not
// with those asked for, so a false length costs nothing.
type Buffer struct {
	Data []byte
	Pos  int

	reader io.Reader
	pooled *[initialSize]byte
	base   int64 // the offset of Data[0]
	keep   int64 // the first offset to keep, or -1
	err    error
}

// New returns a Buffer on r.
func New(r io.Reader) Buffer {
	pooled := buffers.Get().(*[initialSize]byte)
	return Buffer{Data: pooled[:0], reader: r, pooled: pooled, keep: -1}
}

// Release gives the Buffer's memory to later ones, and ends its input.
func (b *Buffer) Release() {
	if b.pooled != nil {
		buffers.Put(b.pooled)
	}
	*b = Buffer{base: b.Offset(), keep: -1, err: io.ErrClosedPipe}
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
	for empty := 0; b.Buffered() < n; {
		if b.err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return io.ErrUnexpectedEOF
		}
		if b.err != nil {
			return b.err
		}
		b.makeRoom()
		var got int
		got, b.err = b.reader.Read(b.Data[len(b.Data):cap(b.Data)])
		b.Data = b.Data[:len(b.Data)+got]
		if empty++; got > 0 {
			empty = 0
		} else if empty == maxEmptyReads {
			b.err = errors.Join(b.err, io.ErrNoProgress)
		}
	}
	return nil
}

// makeRoom leaves a quarter of the window free. It moves bytes only when that
// frees as many as it moves, so that reading stays linear.
func (b *Buffer) makeRoom() {
	spent := b.Pos
	if b.keep >= 0 {
		spent = int(b.keep - b.base)
	}
	live := b.Data[spent:]
	switch {
	case spent >= len(live):
		b.Data = append(b.Data[:0], live...)
	case cap(b.Data)-len(b.Data) < cap(b.Data)/4:
		b.Data = append(make([]byte, 0, max(2*len(live), cap(b.Data))), live...)
	default:
		return
	}
	b.Pos -= spent
	b.base += int64(spent)
}
