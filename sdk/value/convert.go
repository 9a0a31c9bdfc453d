package value

// Columns take no positions in their stream, and no reference leads into them or past
// them. As tokens they get positions from convertedBase on, which no stream reaches.
const convertedBase Pos = 1 << 62

// conversion is the state of a [Reader] that has read columns as tokens.
type conversion struct {
	tokens  []byte
	cursors []Cursor
	// While active, otherBase is the stream's position. Otherwise it is the next one for columns.
	active    bool
	otherBase Pos
	held      bool // the stream's
}

// LoadValues is [Reader.Load] for a part of a batch of columns: the next n values of a cursor,
// which become top-level values. It lets a consumer leave the rarer kinds to its code for tokens.
func (r *Reader) LoadValues(b Batch, c *Cursor, n int) {
	r.releaseBatch()
	tokens := r.converted.tokens[:0]
	for range n {
		tokens = c.appendTokens(tokens)
	}
	r.loadConverted(b, tokens)
}

// LoadApart is [Reader.Load] for tokens that, like columns, take no positions in the stream and hold no references.
func (r *Reader) LoadApart(b Batch) {
	r.releaseBatch()
	r.loadConverted(b, append(r.converted.tokens[:0], b.Data...))
}

func (r *Reader) loadColumns(b Batch) {
	roots := b.Columns.Roots
	if len(r.converted.cursors) != len(roots) {
		r.converted.cursors = make([]Cursor, len(roots))
	}
	cursors, tokens := r.converted.cursors, r.converted.tokens[:0]
	for i := range cursors {
		cursors[i].Reset(&roots[i])
	}
	for range b.Columns.Len() {
		for i := range cursors {
			tokens = cursors[i].appendTokens(tokens)
		}
	}
	r.loadConverted(b, tokens)
}

func (r *Reader) loadConverted(b Batch, tokens []byte) {
	c := &r.converted
	if !c.active {
		c.active, c.held, r.held = true, r.held, false
		r.batchBase, c.otherBase = max(c.otherBase, convertedBase), r.batchBase
		r.history.reset()
	}
	c.tokens, b.Data, b.Columns = tokens, tokens, nil
	r.batch, r.scope = b, r.batchBase
	r.start()
}

// resumeTokens goes back to the stream's own positions.
func (r *Reader) resumeTokens() {
	c := &r.converted
	c.active, r.held = false, c.held
	r.batchBase, c.otherBase = c.otherBase, r.batchBase
	r.scope = r.batchBase
}
