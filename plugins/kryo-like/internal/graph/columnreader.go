package graph

import (
	"errors"
	"sync"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// columnReader fills batches of columns. Its table takes the records that it can. Any other
// is read as tokens, which find every error, and then joins the columns if it fits them.
type columnReader struct {
	readTable
	roots int
	ready bool // the source never waits
}

const (
	// stretch is the input that the table reads before the size of the columns is looked at.
	stretch = 32 << 10
	// maxBatchInput keeps a batch to value.MaxColumnValues, since each value takes a byte.
	maxBatchInput = value.MaxColumnValues / 2
	// maxRepeated is the size up to which a shared string is repeated. A longer one keeps
	// its reference, so that a consumer can print it once.
	maxRepeated = 128
)

var columnReaders = sync.Pool{New: func() any { return new(columnReader) }}

func newColumnReader(in *Input, stream sdk.Stream) *columnReader {
	r := columnReaders.Get().(*columnReader)
	r.columns = value.NewColumnWriter(in.Tokens, make([]value.Column, stream.Columns))
	r.in, r.roots, r.ready, r.maxRecord = in, stream.Columns, stream.Ready, stream.Limits.ColumnRecordSize()
	return r
}

// release gives the reader's memory to a later stream.
func (r *columnReader) release() {
	r.columns.Release()
	segments := r.flat.segments[:0]
	clear(segments[:cap(segments)])
	*r = columnReader{readTable: readTable{repeatables: r.repeatables[:0]}}
	r.flat.segments = segments
	columnReaders.Put(r)
}

// read reads the next batch, and waits only for its first record. A record that does not
// fit ends the batch, and stays in the Input's tokens, as does the key before an error.
func (r *columnReader) read() error {
	in := r.in
	r.columns.Reset()
	r.taken = 0
	for r.taken < maxBatchInput {
		room := value.ColumnBatchSize - r.columns.Batch().Size()
		if room < stretch/2 {
			break
		}
		if r.take(min(room, stretch)) {
			continue
		}
		in.Src.Keep()
		in.MustNotWait = r.columns.Len() > 0 && !r.ready
		if r.shortBy > 0 && !in.MustNotWait && in.Src.Fill(in.Src.Buffered()+r.shortBy) == nil {
			continue
		}
		joined, err := r.readAsTokens()
		if !joined {
			return err
		}
	}
	return nil
}

// readAsTokens reads a record by the general path, and reports whether it has joined the columns.
func (r *columnReader) readAsTokens() (joined bool, err error) {
	in := r.in
	start, firstToken, values := in.Src.Offset(), in.Tokens.Pos(), in.values
	size := func() int { return max(int(in.Src.Offset()-start), in.Tokens.Len()) }
	for i := 0; i < r.roots && err == nil && size() <= r.maxRecord; i++ {
		err = r.readValue()
	}
	switch {
	case errors.Is(err, wire.ErrWouldWait):
		in.Src.Rewind(start)
		in.Tokens.Truncate(firstToken)
		in.values = values
		return false, nil
	case err != nil:
		return false, err
	case size() > r.maxRecord || !r.join(r.columns.Roots(), firstToken):
		r.miss()
		return false, nil
	}
	r.columns.EndRecord()
	r.taken += size()
	in.Tokens.Truncate(firstToken)
	return true, nil
}

func (r *columnReader) readValue() error {
	in := r.in
	if in.Src.Buffered() == 0 && in.MustNotWait {
		return wire.ErrWouldWait
	}
	if err := in.Src.Begin(); err != nil {
		return err
	}
	return in.tryValues(in.topLevelValue)
}

// join appends the tokens from first on to the roots, and reports whether they fit.
func (r *columnReader) join(roots []value.Column, first value.Pos) bool {
	tokens := r.in.Tokens
	end := tokens.Pos()
	defer tokens.Truncate(end)
	if !r.repeatStrings(first) || int(tokens.Pos()-end) > r.maxRecord {
		return false
	}
	r.taken += int(tokens.Pos() - end)
	tokens.Reread(&r.in.reread, end)
	for i := range roots {
		if !r.columns.AppendValue(&roots[i], 0, &r.in.reread) {
			return false
		}
	}
	return true
}

// repeatStrings appends a copy of the tokens from first on, in which each reference has given
// way to its short string. It reports false at a reference to anything else, whose identity counts.
func (r *columnReader) repeatStrings(first value.Pos) bool {
	w, tokens := r.in.Tokens, &r.in.reread
	end := w.Pos()
	w.Reread(tokens, first)
	for tokens.Pos() < end && int(w.Pos()-end) <= r.maxRecord {
		if tokens.Peek() != value.Ref {
			w.Copy(tokens)
			continue
		}
		back := tokens.Jump(tokens.Ref())
		if tokens.Peek() != value.String {
			return false
		}
		text := tokens.StringBytes()
		if len(text) > maxRepeated {
			return false
		}
		w.StringBytes(text)
		tokens.Jump(back)
	}
	return tokens.Err() == nil
}

// miss takes back a record. The table goes too if the columns that it points to have.
func (r *columnReader) miss() {
	shape := r.columns.Shape()
	r.columns.Miss()
	if r.columns.Shape() != shape {
		r.first, r.met, r.nullable = nil, nil, nil
	}
}
