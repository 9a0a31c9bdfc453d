package value

import "github.com/blockserde/blockserde/internal/mem"

// Restart begins another stream, whose positions start from 0. The class table goes on, so
// that neither side has to learn it again.
func (w *Writer) Restart() {
	w.Reset()
	w.base = 0
}

// Restart is the Reader's side of [Writer.Restart]. It also forgets a failure.
func (r *Reader) Restart() {
	if r.failed || r.converted.active || r.converted.otherBase != 0 {
		kept := r.converted.tokens
		*r = Reader{slots: r.slots}
		if cap(kept) <= BatchSize {
			r.converted.tokens = kept
		}
		return
	}
	if r.batch.Data != nil || r.data != nil {
		r.data, r.batch.Data, r.batch.Frozen = nil, nil, nil
	}
	r.next, r.base, r.batchBase, r.scope, r.held = 0, 0, 0, 0, false
	if r.history.size > 0 || r.history.dropped {
		r.history.reset()
	}
}

// Update makes an earlier batch of the Writer, or a zero one, its current [Writer.Batch]. It keeps
// the History. For a stream of small batches that costs less.
func (w *Writer) Update(b *Batch) {
	if mem.Start(b.Data) == mem.Start(w.data) && cap(b.Data) == cap(w.data) && len(b.Classes) == len(w.classes) &&
		cap(w.data) <= maxReused && b.Order == w.order {
		b.Data = b.Data[:len(w.data)]
		return
	}
	history := b.History
	*b = w.Batch()
	b.History = history
}

// Classes returns the length of the class table, which a Writer that is restarted keeps.
func (w *Writer) Classes() int { return len(w.classes) }
