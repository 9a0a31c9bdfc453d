package decode

import (
	"errors"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// errMiss ends the reading of a scope that cannot go in columns.
var errMiss = errors.New("the scope does not fit the columns")

// A gatherer puts whole scopes in columns, since any record may refer to any value since the
// last reset. It keeps a scope's bytes until its end. At anything that columns cannot hold, and at
// any error, it takes the scope back, to be read as tokens. So no byte is read more than three times.
//
// Its bounds are on weight: the bytes read, and those that references and conversions add.
// No value weighs less than a byte.
type gatherer struct {
	// columns is nil in a stream that has only tokens.
	columns  *value.ColumnWriter
	compiled table
	reader   value.Reader // of the tokens of a value that the table leaves to the general path
	ready    bool         // the source never waits

	// turn tells which root the next top-level value belongs to.
	turn int
	// gathering tells that a scope is being read into columns, and declined that the next is not to be.
	gathering, declined bool

	added                        int64 // the weight beyond the bytes read
	batchWeight                  int64
	recordLimit, scopeLimit, end int64 // end is the weight that the current record must not pass
}

// maxScopeWeight leaves half of a batch's values to the scopes before the last.
const maxScopeWeight = value.MaxColumnValues / 2

func (d *decoder) startColumns(s sdk.Stream) {
	// The graph takes up to 48 bytes for one of the stream.
	const graphBytes = 64
	d.ready, d.recordLimit = s.Ready, int64(s.Limits.ColumnRecordSize())
	d.scopeLimit = int64(min(maxScopeWeight, s.Limits.Share().Max/graphBytes))
	if s.Columns > 0 && !s.Exact && d.recordLimit > 0 {
		d.columns = value.NewColumnWriter(d.out, make([]value.Column, s.Columns))
	}
}

func (d *decoder) weight() int64 { return d.in.Offset() + d.added }

// inputFrom returns the input from an offset of the current scope on.
func (d *decoder) inputFrom(offset int64) []byte {
	return d.in.Data[d.in.Pos-int(d.in.Offset()-offset):]
}

func (d *decoder) hasColumns() bool { return d.columns != nil && d.columns.Len() > 0 }

// wantsColumns reports whether a scope and a record start here, and are worth a try.
// Each record that goes as tokens counts against the back-off.
func (d *decoder) wantsColumns() bool {
	return d.columns != nil && d.turn == 0 && d.columns.Wanted() &&
		!d.scoped && !d.declined && d.started && !d.ended && !d.exception
}

// gatherBatch fills a batch of columns, which stays empty if the next scope goes as tokens.
func (d *decoder) gatherBatch() {
	d.batchWeight = 0
	for d.err == nil && !d.isFull() {
		if !d.gatherScope() {
			return
		}
	}
}

func (d *decoder) isFull() bool {
	return d.batchWeight >= maxScopeWeight ||
		d.batchWeight >= int64(d.columnBatchSize) && d.columns.Batch().Size() >= d.columnBatchSize
}

// gatherScope appends one scope, or as many as it takes to end with a whole record.
func (d *decoder) gatherScope() bool {
	d.in.Keep()
	offset, weight, records, pos := d.in.Offset(), d.weight(), d.columns.Len(), d.out.Pos()
	d.hasValues = !d.ready && records > 0
	d.out.Scope() // so that no value has the position 0
	d.firstPos, d.gathering = d.out.Pos(), true
	whole := d.readScope(weight + d.scopeLimit)
	d.out.Truncate(pos)
	d.gathering = false
	d.forget()
	if whole {
		d.batchWeight += d.weight() - weight
		return true
	}
	isWaiting := errors.Is(d.err, errWait)
	// Values in hand do not wait for the rest of their scope.
	d.declined = !isWaiting || d.turn > 0 || d.columns.Len() > records
	d.err, d.aborted, d.turn = nil, false, 0
	d.in.Rewind(offset)
	d.columns.Truncate(records)
	if !isWaiting {
		d.columns.Miss()
		d.compiled = table{}
	}
	return false
}

// readScope reports whether it has reached the end of a scope. If that is the end of
// the input, it leaves the reason in d.err.
func (d *decoder) readScope(end int64) bool {
	if d.compiled.roots == nil {
		d.compiled.roots = stepsOf(d.columns.Roots(), 0)
	}
	for {
		d.start = d.in.Offset()
		if d.turn == 0 {
			d.end = min(end, d.weight()+d.recordLimit)
		}
		if d.in.Buffered() == 0 && !d.more() {
			if d.err != nil || d.turn > 0 {
				return false
			}
			d.failAtEnd()
			return true
		}
		switch d.in.Data[d.in.Pos] {
		case wire.Reset:
			d.in.Pos++
			d.forget()
		case wire.Header[0]:
			d.header()
		default:
			if !d.gatherValue() {
				return false
			}
			continue
		}
		if d.err != nil || d.turn == 0 || d.weight() > d.end {
			return d.err == nil && d.turn == 0
		}
	}
}

// gatherValue appends one top-level value.
func (d *decoder) gatherValue() bool {
	d.work = 0
	if d.run(d.compiled.roots[d.turn:d.turn+1]) != done || d.weight() > d.end || len(d.nodes) > d.limits.References.Max {
		return false
	}
	d.hasValues = !d.ready
	d.passTurn()
	if d.turn == 0 {
		d.columns.EndRecord()
	}
	return true
}

func (d *decoder) passTurn() {
	d.turn++
	if d.turn >= len(d.columns.Roots()) {
		d.turn = 0
	}
}

// miss ends the scope's reading into columns, if that is under way.
func (d *decoder) miss() {
	if d.gathering && d.err == nil {
		d.err = errMiss
	}
}
