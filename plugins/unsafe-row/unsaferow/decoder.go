package unsaferow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// decoder reads one stream. A batch holds only whole rows, and once it has one, it does not wait for input.
type decoder struct {
	rowReader
	in     format.Buffer
	schema *dataType
	// rewriter, in an exact stream, tells whether a row's tokens give its bytes.
	rewriter *rowWriter
	ended    bool
	err      error

	// columns is nil if all rows are read as tokens.
	columns *value.ColumnWriter
	// maxColumnRow is the size of the largest row that goes in columns.
	maxColumnRow int
	ready        bool // the input never waits
	damaged      bool // tokens take the rows up to the damage, and report it
}

// useColumns has rows read as columns, if the schema is within the bounds of a batch.
func (d *decoder) useColumns(ready bool) {
	roots := []value.Column{d.schema.column()}
	if count, depth := treeSize(roots); count <= value.MaxColumns && depth <= value.MaxColumnDepth {
		d.columns, d.maxColumnRow, d.ready = value.NewColumnWriter(d.w, roots), d.limits.ColumnRecordSize(), ready
	}
}

func treeSize(columns []value.Column) (count, depth int) {
	for i := range columns {
		inner, levels := treeSize(columns[i].Children)
		count, depth = count+1+inner, max(depth, 1+levels)
	}
	return count, depth
}

func (d *decoder) Decode() (value.Batch, error) {
	if d.w == nil {
		return value.Batch{}, io.ErrClosedPipe
	}
	d.w.Reset()
	if d.columns != nil && !d.damaged && d.err == nil && !d.ended {
		if b := d.decodeColumns(); b.Columns != nil {
			return b, nil
		}
	}
	for d.err == nil && (d.w.Len() == 0 || d.w.Len() < value.BatchSize && d.rowIsBuffered()) {
		d.err = d.record()
	}
	return d.w.Batch(), d.err
}

// maxBatchInput bounds the rows of a batch of columns. A value takes at least a byte of
// its row, so they keep to [value.MaxColumnValues] even with a last run of the largest size.
const maxBatchInput = value.MaxColumnValues / 2

// decodeColumns returns the next rows as columns, or no batch if what comes next is for tokens.
func (d *decoder) decodeColumns() (b value.Batch) {
	r := columnReaders.Get().(*columnReader)
	defer r.release()
	columns := d.columns
	columns.Reset()
	for start := d.in.Offset(); d.in.Offset()-start < maxBatchInput; {
		if !d.rowIsBuffered() && (b.Columns != nil && !d.ready || !d.awaitRow()) {
			break
		}
		size := r.findRun(d.in.Data[d.in.Pos:], d.maxColumnRow)
		if size == 0 {
			break
		}
		if !r.structs(d.schema, &columns.Roots()[0], r.rows) {
			columns.Truncate(columns.Len())
			d.damaged = true
			break
		}
		columns.EndRecords(len(r.rows))
		d.in.Pos += size
		b = columns.Batch()
		if b.Columns.Size() >= value.ColumnBatchSize {
			break
		}
	}
	return b
}

// awaitRow waits for the next row, if that is one for columns. The input keeps any error for later.
func (d *decoder) awaitRow() bool {
	if d.in.Fill(prefixSize) != nil {
		return false
	}
	size := binary.BigEndian.Uint32(d.in.Data[d.in.Pos:])
	return size%wordSize == 0 && uint64(size) <= uint64(d.maxColumnRow) && d.in.Fill(prefixSize+int(size)) == nil
}

func (d *decoder) Close() error {
	if d.w != nil {
		d.w.Release()
		d.in.Release()
		d.columns.Release()
		d.w, d.columns = nil, nil
	}
	return nil
}

func (d *decoder) rowIsBuffered() bool {
	n := d.in.Buffered() - prefixSize
	return n >= 0 && uint64(binary.BigEndian.Uint32(d.in.Data[d.in.Pos:])) <= uint64(n)
}

func (d *decoder) record() error {
	offset := d.in.Offset()
	if err := d.in.Begin(); err != nil {
		return err
	}
	if d.ended {
		return sdk.ErrCorrupt.At(offset, "bytes follow the mark of the stream's end")
	}
	prefix, err := d.in.Next(prefixSize)
	if err != nil {
		return sdk.At(offset, err)
	}
	size := binary.BigEndian.Uint32(prefix)
	if size == endMark {
		d.ended = true
		if d.rewriter != nil {
			d.w.Note(endNote, 0)
		}
		return nil
	}
	if size > math.MaxInt32 || size%wordSize != 0 {
		return sdk.ErrCorrupt.At(offset, "%d is not the size of a row, which is a multiple of 8; did Spark SQL write this?", int32(size))
	}
	if err := d.limits.RecordSize.Check(int(size), "bytes in a row"); err != nil {
		return sdk.At(offset, err)
	}
	row, err := d.in.Next(int(size))
	if errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, sdk.ErrTruncated) {
		return sdk.ErrTruncated.At(offset, "the input ends after %d of a row's %d bytes", d.in.Buffered(), size)
	}
	if err != nil {
		return err
	}
	return d.emit(row, offset)
}

func (d *decoder) emit(row []byte, offset int64) error {
	start := d.w.Pos()
	d.start = start
	f := d.row(d.schema, row)
	if f == nil {
		f = exceeds(d.limits.RecordSize, int(d.w.Pos()-start), "bytes of tokens for a row")
	}
	if f != nil {
		d.w.Truncate(start)
		return f.at(offset)
	}
	if d.rewriter != nil && !d.rewrites(row, start) {
		d.w.Truncate(start)
		d.w.Note(bytesNote, 1)
		d.w.Array(value.Byte, row)
	}
	return nil
}

// rewrites reports whether the batch's tokens from start on give row again.
func (d *decoder) rewrites(row []byte, start value.Pos) bool {
	w := d.rewriter
	d.w.Reread(&w.r, start)
	w.out = w.out[:0]
	return w.r.More() && w.record() == nil && bytes.Equal(w.out[prefixSize:], row)
}
