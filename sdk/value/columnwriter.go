package value

import (
	"slices"
	"sync"
)

// ColumnWriter builds the batches of columns of one stream. A record is in it whole or
// not at all: its producer appends to the columns, and then calls [ColumnWriter.EndRecord]
// or [ColumnWriter.Miss].
//
//	if columns.Wanted() {
//		if /* the record has been appended */ {
//			columns.EndRecord()
//			return
//		}
//		columns.Miss()
//	}
//	// hand on the columns so far, and write the record as tokens
type ColumnWriter struct {
	columns Columns
	tokens  *Writer
	records int
	count   int // of columns in the tree
	// spare has only the memory of an earlier stream's columns, the last column first.
	spare []Column

	// run counts the records since the last miss, and skip those that are yet to go as tokens.
	run, skip, backOff int
	// served counts the records since kinds were last forgotten, up to minServed.
	served, shapeBackOff int
}

// Each change between tokens and columns costs a batch, which pays only for a run of
// minRun records. After shorter runs, ever more records go as tokens without a try.
// So they do after each shape that has served too few to pay for its tables.
const (
	minRun     = 64
	minServed  = 512
	maxBackOff = 1 << 13
)

var columnWriters = sync.Pool{New: func() any { return new(ColumnWriter) }}

// NewColumnWriter returns the ColumnWriter of the stream that tokens writes. The roots
// are empty columns. Their tree may hold zero Columns, and keeps to the bounds of a batch.
func NewColumnWriter(tokens *Writer, roots []Column) *ColumnWriter {
	w := columnWriters.Get().(*ColumnWriter)
	w.columns = Columns{Roots: roots, rooms: rooms{wanted: true}}
	walk(roots, func(c *Column) {
		if c.Kind != Invalid {
			w.useSpare(c)
		}
	})
	w.Restart(tokens)
	return w
}

// Restart makes w that of another stream, with the roots that it was made with and its memory.
func (w *ColumnWriter) Restart(tokens *Writer) {
	w.Reset()
	w.forgetKinds()
	*w = ColumnWriter{columns: w.columns, count: w.count, spare: w.spare, tokens: tokens}
}

// Release gives w, which may be nil, and the memory of its columns to later streams.
// Neither may be used afterwards.
func (w *ColumnWriter) Release() {
	if w == nil {
		return
	}
	w.Reset()
	w.columns.leaveRoom()
	clear(w.spare)
	spare := w.spare[:0]
	walk(w.columns.Roots, func(c *Column) {
		if c.Kind != Invalid {
			spare = append(spare, Column{Nulls: c.Nulls, Ends: c.Ends, Data: c.Data})
		}
	})
	slices.Reverse(spare)
	*w = ColumnWriter{spare: spare}
	columnWriters.Put(w)
}

// useSpare gives a column without values the memory of the one that had its turn in an earlier stream.
func (w *ColumnWriter) useSpare(c *Column) {
	if last := len(w.spare) - 1; last >= 0 {
		spare := &w.spare[last]
		c.Nulls, c.Ends, c.Data = append(spare.Nulls, c.Nulls...), spare.Ends, spare.Data
		*spare, w.spare = Column{}, w.spare[:last]
	}
}

// forgetKinds takes back what AppendValue has added to the tree, which is empty, and reports whether there was any.
func (w *ColumnWriter) forgetKinds() (forgot bool) {
	w.columns.leaveRoom()
	w.count, w.columns.shape = 0, ""
	walk(w.columns.Roots, func(c *Column) {
		w.count++
		if c.learnt {
			*c, forgot = Column{Nulls: c.Nulls, Ends: c.Ends, Data: c.Data}, true
		}
	})
	return forgot
}

// Roots returns the columns of the records, or of keys and values. Pointers into their
// tree hold until a [ColumnWriter.Miss] drops the kinds that AppendValue has added.
func (w *ColumnWriter) Roots() []Column { return w.columns.Roots }

// Shape is [Columns.Shape]. [ColumnWriter.AppendValue] and [ColumnWriter.Miss] may change it.
func (w *ColumnWriter) Shape() string {
	if w.columns.shape == "" {
		walk(w.columns.Roots, func(c *Column) {
			if storages[c.Kind].class {
				c.classID = w.tokens.classID(c.Class)
			}
		})
		w.columns.shape = shapeOf(w.columns.Roots)
	}
	return w.columns.shape
}

// Len returns the number of whole records in the current batch.
func (w *ColumnWriter) Len() int { return w.records }

// Wanted reports whether the next record is worth trying. Call it once for each.
func (w *ColumnWriter) Wanted() bool {
	if w.skip == 0 {
		return true
	}
	w.skip--
	return false
}

// EndRecord keeps the record that has been appended.
func (w *ColumnWriter) EndRecord() { w.records++ }

// EndRecords keeps n records that have been appended a column at a time.
func (w *ColumnWriter) EndRecords(n int) { w.records += n }

// Miss takes back the record that was being appended, since it does not fit the columns.
func (w *ColumnWriter) Miss() {
	w.Truncate(w.records)
	w.backOff = nextBackOff(w.backOff, w.run+w.records >= minRun)
	w.run, w.skip = -w.records, w.backOff
	if w.records > 0 || w.backOff == 0 {
		return
	}
	if forgot := w.forgetKinds(); forgot { // they may be those of an odd record
		w.shapeBackOff = nextBackOff(w.shapeBackOff, w.served >= minServed)
		w.served, w.skip = 0, max(w.skip, w.shapeBackOff)
	}
}

func nextBackOff(last int, paid bool) int {
	if paid {
		return 0
	}
	return min(max(2*last, 4), maxBackOff)
}

// Truncate keeps the first n records of the current batch, and drops an unfinished one.
func (w *ColumnWriter) Truncate(n int) {
	w.records = n
	for i := range w.columns.Roots {
		w.columns.Roots[i].truncate(n)
	}
}

// Batch returns the records since the last Reset, valid until the next.
func (w *ColumnWriter) Batch() Batch {
	w.Shape()
	return Batch{Columns: &w.columns, Classes: w.tokens.classes, Order: w.tokens.order}
}

// Reset starts the next batch of the same stream.
func (w *ColumnWriter) Reset() {
	w.run, w.served = min(w.run+w.records, minRun), min(w.served+w.records, minServed)
	w.columns.changeRoom()
	w.Truncate(0)
	// Each column keeps memory for its largest share, and those can add up to many batches.
	const maxKept = 8 * ColumnBatchSize
	kept := 0
	walk(w.columns.Roots, func(c *Column) {
		kept += cap(c.Data) + cap(c.heap) + 4*(cap(c.Ends)+cap(c.Nulls))
		if kept > maxKept {
			c.Nulls, c.Ends, c.Data, c.part = nil, nil, nil, part{}
		}
	})
}

// AppendValue appends the next value of r to c, one of w's columns at the given depth, which
// is 0 for a root. A zero Column takes the value's kind and class. It reports false if the
// value does not fit, and the record is then to be taken back.
func (w *ColumnWriter) AppendValue(c *Column, depth int, r *Reader) bool {
	switch k := r.Peek(); k {
	case Null:
		r.Take(k)
		c.AppendNull()
		return true
	case Some, None, Seq, Map:
		return w.appendElements(c, depth, r)
	case Tuple, Object:
		return w.appendFields(c, depth, r)
	default:
		return w.appendScalar(c, depth, r) && !r.failed
	}
}

// fit reports whether c holds values like the given one, which it does if it has no kind yet.
func (w *ColumnWriter) fit(c *Column, depth int, k Kind, class *Class, children int) bool {
	if c.Kind != Invalid {
		// An object's class is its layout. Of any other, a stream may have several with one name.
		return c.Kind == k && len(c.Children) == children && (c.Class == class || k != Object && k != Enum && c.Class.Name == class.Name)
	}
	if children > 0 && depth+1 >= MaxColumnDepth || w.count+children > MaxColumns {
		return false
	}
	c.Kind, c.Class, c.Children, c.learnt = k, class, make([]Column, children), true
	w.useSpare(c)
	w.count, w.columns.shape = w.count+children, ""
	return true
}

func (w *ColumnWriter) appendScalar(c *Column, depth int, r *Reader) bool {
	var class *Class
	var content []byte
	k := r.Peek()
	switch k {
	case Bool, Byte, Char, Short, Int, Long, Float, Double, Date:
		content = r.token(k, storages[k].width)[:storages[k].width]
	case Time:
		token := r.token(k, 16)
		class, content = r.class(token), token[4:16]
	case String:
		content = r.StringBytes()
	case Bitmap:
		content = r.Bitmap()
	case Enum, Text:
		class, content = r.classAndBytes(k)
	case Array:
		return w.appendArray(c, depth, r)
	case Decimal:
		class, unscaled, scale := r.Decimal()
		if !w.fit(c, depth, k, class, 0) {
			return false
		}
		c.AppendDecimal(unscaled, scale)
		return true
	default:
		return false
	}
	if !w.fit(c, depth, k, class, 0) {
		return false
	}
	if storages[k].bytes {
		c.AppendBytes(content)
		return true
	}
	c.Data = append(c.Data, content...)
	c.Len++
	return true
}

func (w *ColumnWriter) appendArray(c *Column, depth int, r *Reader) bool {
	elem, elements := r.Array()
	if c.Kind == Invalid {
		c.Elem = elem
	}
	if c.Elem != elem || !w.fit(c, depth, Array, nil, 0) {
		return false
	}
	c.AppendBytes(elements)
	return true
}

func (w *ColumnWriter) appendElements(c *Column, depth int, r *Reader) bool {
	var class *Class
	k, n := r.Peek(), 0
	switch k {
	case None:
		r.Take(k)
		k = Some
	case Some:
		r.Take(k)
		n = 1
	default:
		class, n = r.container(k, uint64(storages[k].elements))
	}
	if r.failed || !w.fit(c, depth, k, class, storages[k].elements) {
		return false
	}
	for range n {
		if !w.appendToChildren(c, depth, r) {
			return false
		}
	}
	c.EndElements()
	return true
}

func (w *ColumnWriter) appendFields(c *Column, depth int, r *Reader) bool {
	var class *Class
	k, n := r.Peek(), 0
	if k == Tuple {
		n = r.Tuple()
	} else {
		class, n = r.container(k, 1)
	}
	if r.failed || !w.fit(c, depth, k, class, n) {
		return false
	}
	c.AppendObject()
	return w.appendToChildren(c, depth, r)
}

func (w *ColumnWriter) appendToChildren(c *Column, depth int, r *Reader) bool {
	for i := range c.Children {
		if !w.AppendValue(&c.Children[i], depth+1, r) {
			return false
		}
	}
	return true
}
