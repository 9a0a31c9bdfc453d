package detect

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/plugins/unsafe-row/guess"
	"github.com/blockserde/blockserde/plugins/unsafe-row/spill"
	"github.com/blockserde/blockserde/plugins/unsafe-row/unsaferow"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/kind"
)

// Each row of a SQL shuffle follows its size: a big-endian int32, and a multiple of 8.
const (
	RowPrefixSize = 4
	rowWordSize   = 8
)

// spillWriter is the class in Spark that writes a SQL spill.
const spillWriter = "org.apache.spark.util.collection.unsafe.sort.UnsafeSorterSpillWriter"

// ErrNoSchema refuses the records of rows whose columns are not given. [NoSchema] says it to the user.
var ErrNoSchema = errors.New("no schema")

// NoSchema returns the refusal of the rows that r holds, with the number of columns that the first of them have.
func NoSchema(r io.Reader, limits value.Limits) error {
	const enoughRows = 16
	var g guess.Guesser
	rows := 0
	_ = EachRow(r, limits, func(row []byte) error { // the rows before any damage serve
		g.AddRow(row)
		rows++
		if rows == enoughRows {
			return io.EOF
		}
		return nil
	})
	return fault.At(sdk.ErrUnsupported, "serializer", 0, "%s", unsaferow.NoSchema(g.Columns()))
}

// HasSchema reports whether the types are those of SQL rows.
func (d *Detector) HasSchema() bool { return len(d.Types) == 1 && d.Types[0].Name == value.RowClass }

// objectTypes returns the types for a serializer of objects, which has no use for a schema.
func (d *Detector) objectTypes() []value.Type {
	if d.HasSchema() {
		return nil
	}
	return d.Types
}

// chooseRows reports whether a stream is a SQL spill or, where rows are expected, the bare rows
// of a SQL shuffle. If it is neither, any rows are objects in a serializer's stream.
func (d *Detector) chooseRows(ctx context.Context, c Content) (_ Choice, isRows bool, _ error) {
	choice := Choice{Bytes: c.Reader}
	if d.Source.Kind.Content != kind.Records || len(d.objectTypes()) > 0 {
		return choice, false, nil
	}
	if d.isSpill(c.Head) && (d.HasSchema() || !d.isPlainKryo(ctx)) {
		choice.Serializer.Class, choice.IsSpill = spillWriter, true
		if !d.HasSchema() {
			choice.Assumptions = rowsWithoutSchema(c).Assumptions
		}
		return choice, true, nil
	}
	// No stream of Java's begins with a zero, and one of Kryo's only with a null.
	startsAsRows := len(c.Head) == 0 || c.Head[0] == 0 || len(c.Head) >= RowPrefixSize && c.Head[0] < 0x80 && c.Head[3]%rowWordSize == 0 && d.Source.HoldsPairs()
	if (d.HasSchema() || d.ExpectsRows) && d.Source.HoldsPairs() && beginsWithPickle(c.Head) {
		choice.HoldsObjects = true
		return choice, false, fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset,
			"it is the shuffle of a PySpark RDD, which holds pickles and no SQL rows; leave out --schema")
	}
	if !d.HasSchema() {
		return rowsWithoutSchema(c), d.ExpectsRows && startsAsRows, nil
	}
	configured, _, err := d.configured(ctx, d.Types)
	choice.Serializer.Class = configured.Name
	return choice, startsAsRows || d.Source.HoldsPairs() || configured.Name != config.UnsafeRowSerializer, err
}

// beginsWithPickle looks for a framed pickle in Kryo's first record. A row of any likely size begins with a zero instead.
func beginsWithPickle(head []byte) bool {
	const keyAndFrame = 24
	return framedPickleAt(head[:min(len(head), keyAndFrame)]) > 0 && head[0] != 0
}

// framedPickleAt returns the offset in b at which one of protocol 5, or else of 4, begins, or -1.
func framedPickleAt(b []byte) int {
	if at := bytes.Index(b, []byte("\x80\x05\x95")); at >= 0 {
		return at
	}
	return bytes.Index(b, []byte("\x80\x04\x95"))
}

// failsAsRows reports whether bytes that were read as a SQL shuffle's begin with no row's size, or with one of 16 MiB or more.
func (d *Detector) failsAsRows(a Attempt) bool {
	wasRows := (d.HasSchema() || d.ExpectsRows) && !a.Choice.HoldsObjects && !a.Choice.IsSpill && (a.Codec != "" || !LooksRandom(a.Content))
	return wasRows && len(a.Content) >= RowPrefixSize && (a.Content[3]%rowWordSize != 0 || a.Content[0] != 0 && !isMisfit(a.Err) && !errors.Is(a.Err, sdk.ErrLimit))
}

func rowsWithoutSchema(c Content) Choice {
	return Choice{
		Serializer: host.Serializer{Class: config.UnsafeRowSerializer}, Bytes: c.Reader, LacksSchema: true,
		Assumptions: []string{"the bytes are framed as SQL rows are; what the rows hold is checked only with --schema"},
	}
}

// isSpill asks more of the sizes in a stream that is not named as a SQL spill is, or whose count could be Kryo's id of a class.
func (d *Detector) isSpill(head []byte) bool {
	const enoughRecords = 3
	isNamed := d.Source.Block.Kind() == host.KindTempLocal
	if !isNamed && !d.Source.IsUnnamed() {
		return false
	}
	records, isWhole := spill.Follow(head)
	switch {
	case len(head) < 2*RowPrefixSize:
		return isNamed && isWhole
	case records == 0:
		return false
	case binary.BigEndian.Uint32(head[RowPrefixSize:]) == 0: // as the null bits of a shuffle's row may be
		return isNamed && !looksLikeRows(head)
	case isWhole || records >= enoughRecords:
		return true
	default:
		// Kryo's null is a zero too, but what follows it seldom makes a size below 16 MiB.
		return head[0] == 0 && (isNamed || !looksLikeRows(head) && (head[RowPrefixSize] == 0 || d.HasSchema()))
	}
}

// isMisfit reports whether the reader of rows has found one to be other than the schema says.
func isMisfit(err error) bool {
	cause, ok := errors.AsType[*sdk.Error](err)
	return ok && strings.HasSuffix(cause.Message, unsaferow.WrongSchemaHint)
}

// looksLikeEmptyRows reports whether b holds nothing but the sizes of rows without columns, as for a count.
func looksLikeEmptyRows(b []byte) bool {
	return len(b) >= RowPrefixSize && len(bytes.TrimLeft(b, "\x00")) == 0
}

// looksLikeRows reports whether b begins with the size of a row, and the next size
// follows that row.
func looksLikeRows(b []byte) bool {
	for rows := 0; ; rows++ {
		if len(b) < RowPrefixSize {
			return rows > 0
		}
		size := binary.BigEndian.Uint32(b)
		if size < 2*rowWordSize || size%rowWordSize != 0 || size >= 1<<24 {
			return false
		}
		b = b[min(RowPrefixSize+int(size), len(b)):]
	}
}

// CountRows follows the sizes of rows to the end of r, and returns the number of whole ones.
func CountRows(r io.Reader) (rows int64, err error) {
	err = eachSize(r, func(in *bufio.Reader, size int) error {
		_, err := in.Discard(size)
		if err == nil {
			rows++
		}
		return err
	})
	return rows, err
}

// EachRow visits the rows that r holds, until visit fails. A row is valid until the next.
func EachRow(r io.Reader, limits value.Limits, visit func(row []byte) error) error {
	var row bytes.Buffer
	return eachSize(r, func(in *bufio.Reader, size int) error {
		if err := limits.RecordSize.Check(size, "bytes in a row"); err != nil {
			return err
		}
		if whole, err := in.Peek(min(size, in.Size())); err == nil && len(whole) == size {
			_, _ = in.Discard(size)
			return visit(whole)
		}
		row.Reset()
		if _, err := io.CopyN(&row, in, int64(size)); err != nil {
			return err
		}
		return visit(row.Bytes())
	})
}

// eachSize reads the size of each row, and has take read the row.
func eachSize(r io.Reader, take func(in *bufio.Reader, size int) error) error {
	in := bufio.NewReaderSize(r, 32<<10)
	for offset := int64(0); ; {
		prefix, err := in.Peek(RowPrefixSize)
		if len(prefix) == 0 && err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return nil
		}
		var size uint32
		if err == nil {
			size = binary.BigEndian.Uint32(prefix)
			if size > math.MaxInt32-RowPrefixSize || size%rowWordSize != 0 {
				return fault.At(sdk.ErrCorrupt, "serializer", offset, "%d is not the size of a row, which is a multiple of 8", int32(size))
			}
			_, _ = in.Discard(RowPrefixSize)
			err = take(in, int(size))
		}
		if err == io.EOF { //nolint:errorlint // a wrapped one is the error of another layer
			err = fault.At(sdk.ErrTruncated, "serializer", offset, "the input ends within a row")
		}
		if err != nil {
			return err
		}
		offset += RowPrefixSize + int64(size)
	}
}
