package format

// Restart drops the window, and reads on from the same source as if that began here.
func (b *Buffer) Restart() {
	if b.pooled == nil {
		return
	}
	b.discard(b.peeked)
	b.Data, b.Pos, b.base, b.keep, b.err = b.pooled[:0], 0, 0, -1, nil
	b.borrowed, b.own = false, nil
}
