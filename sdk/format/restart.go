package format

// Restart drops the window, and reads on from the same source as if that began here.
func (b *Buffer) Restart() {
	if b.reader == nil {
		return
	}
	b.discard(b.peeked)
	if b.pooled != nil { // and else it is idle
		b.Data = b.pooled[:0]
	}
	b.Pos, b.base, b.keep, b.err = 0, 0, -1, nil
	b.borrowed, b.own = false, nil
}
