package format

import "io"

// minBridge is the least that is copied of a Peeker's buffer, to finish an item that began in its last one.
const minBridge = 4 << 10

// Peeker is a source that can be read in place. Its methods are those of [bufio.Reader].
// A class's source in a plugin's process is one.
type Peeker interface {
	Peek(n int) ([]byte, error)
	Discard(n int) (int, error)
	Buffered() int
	Size() int
}

// AsPeeker returns r as a Peeker, or nil if it is none or its buffer is too small to pay.
func AsPeeker(r io.Reader) Peeker {
	if p, ok := r.(Peeker); ok && p.Size() >= initialSize {
		return p
	}
	return nil
}

// inPlace is how a Buffer stands to a Peeker. The window's last bytes are the first of the
// source's buffer, or copies of them, and are discarded there only when the window moves on.
type inPlace struct {
	source   Peeker
	peeked   int    // the number of those bytes
	borrowed bool   // the window is the source's buffer
	own      []byte // the Buffer's memory meanwhile
}

func (p *inPlace) discard(n int) {
	if n > 0 {
		_, _ = p.source.Discard(n) // they are buffered, so it cannot fail
		p.peeked -= n
	}
}

// Available returns the number of bytes that [Buffer.Fill] can give without waiting:
// those in the window, and those that the source is known to hold beyond it.
func (b *Buffer) Available() int {
	if b.source == nil {
		return b.Buffered() + BytesAtHand(b.reader)
	}
	return b.Buffered() + b.source.Buffered() - b.peeked
}

// BytesAtHand returns the number of bytes that r gives without waiting, if it has a method BytesAtHand that tells, and else 0.
func BytesAtHand(r io.Reader) int {
	if counted, ok := r.(interface{ BytesAtHand() int }); ok {
		return counted.BytesAtHand()
	}
	return 0
}

// peek brings more of the source into the window, on the way to n bytes after Pos.
func (b *Buffer) peek(n int) error {
	if b.peeked == b.source.Buffered() {
		b.copyWindow()
		b.discard(b.peeked)
		if _, err := b.source.Peek(1); err != nil {
			return err
		}
	}
	spent := b.spent()
	live := len(b.Data) - spent
	if live <= b.peeked {
		b.discard(b.peeked - live)
	}
	buffered, err := b.source.Peek(b.source.Buffered())
	switch {
	case err != nil:
		return err
	case len(buffered) <= b.peeked:
		return io.ErrNoProgress
	case live == b.peeked:
		b.borrow(buffered[:min(len(buffered), live+max(n-b.Buffered(), maxAhead))])
		b.dropped(spent)
	default:
		b.makeRoom(n)
		fresh := buffered[b.peeked:]
		size := min(len(fresh), cap(b.Data)-len(b.Data), max(n-b.Buffered(), min(b.peeked, maxAhead), minBridge))
		b.Data = append(b.Data, fresh[:size]...)
		b.peeked += size
	}
	return nil
}

// borrow makes the start of the source's buffer the window.
func (b *Buffer) borrow(buffered []byte) {
	if !b.borrowed {
		b.own = b.Data[:0]
	}
	b.Data, b.peeked, b.borrowed = buffered[:len(buffered):len(buffered)], len(buffered), true
}

// copyWindow moves what is still needed out of the source's buffer, before that changes.
func (b *Buffer) copyWindow() {
	if b.borrowed {
		spent := b.spent()
		b.Data, b.borrowed, b.own = append(b.own, b.Data[spent:]...), false, nil
		b.dropped(spent)
	}
}
