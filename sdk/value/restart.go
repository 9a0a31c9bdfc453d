package value

// Restart begins another stream, whose positions start from 0. The class table goes on, so
// that neither side has to learn it again.
func (w *Writer) Restart() {
	w.Reset()
	w.base = 0
}

// Restart is the Reader's side of [Writer.Restart]. It also forgets a failure.
func (r *Reader) Restart() {
	if r.failed || r.converted.tokens != nil {
		*r = Reader{slots: r.slots}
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

// Classes returns the length of the class table, which a Writer that is restarted keeps.
func (w *Writer) Classes() int { return len(w.classes) }
