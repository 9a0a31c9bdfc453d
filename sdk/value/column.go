package value

import "github.com/blockserde/blockserde/internal/mem"

// Column holds the values at one place in many records, all of one kind and class
// but for nulls. A null takes no room in Ends, Data or Children.
//
//	Kind                                Ends        Data                 Children
//	a primitive, Date, Time                         as in their tokens
//	String, Enum, Text, Bitmap, Array   of bytes    the bytes
//	Decimal                             of bytes    scale, then number
//	Seq, Some                           of values                        the elements
//	Map                                 of entries                       keys, values
//	Object, Tuple                                                        one for each slot
//
// [None] is a Some without an element. No other kind has a column. The zero Column
// holds only nulls, until [ColumnWriter.AppendValue] gives it a kind.
type Column struct {
	Kind Kind
	// Elem is the kind of an Array's elements.
	Elem Kind
	// Class is set for the kinds whose tokens have one.
	Class *Class
	// Len counts the values, nulls included.
	Len int
	// Nulls lists the indexes of the null values, in ascending order.
	Nulls []uint32
	// Ends tells where each other value ends in Data or in the Children.
	Ends     []uint32
	Data     []byte
	Children []Column

	classID uint32
	learnt  bool // its kind came from tokens
	part
}

// storage is how the values of a kind lie in a column.
type storage struct {
	width    int  // of each value in Data
	bytes    bool // Ends point into Data
	elements int  // the number of Children that Ends point into
	fields   bool // each of the Children has a value for each of the column's
	class    bool
}

var storages = [256]storage{
	Bool: {width: 1}, Byte: {width: 1}, Char: {width: 2}, Short: {width: 2},
	Int: {width: 4}, Long: {width: 8}, Float: {width: 4}, Double: {width: 8},
	Date: {width: 8}, Time: {width: 12, class: true},
	String: {bytes: true}, Array: {bytes: true}, Bitmap: {bytes: true},
	Enum: {bytes: true, class: true}, Text: {bytes: true, class: true}, Decimal: {bytes: true, class: true},
	Some: {elements: 1}, Seq: {elements: 1, class: true}, Map: {elements: 2, class: true},
	Tuple: {fields: true}, Object: {fields: true, class: true},
}

// scaleSize is the size of the scale that a Decimal's bytes begin with.
const scaleSize = 4

// AppendNull appends null.
func (c *Column) AppendNull() {
	c.Nulls = append(c.Nulls, uint32(c.Len))
	c.Len++
}

// Append8 appends a Bool or a Byte.
func (c *Column) Append8(v uint8) {
	c.Data = append(c.Data, v)
	c.Len++
}

// Append16 appends a Char or a Short.
func (c *Column) Append16(v uint16) {
	c.Data = append(c.Data, byte(v), byte(v>>8))
	c.Len++
}

// Append32 appends an Int, or the bits of a Float.
func (c *Column) Append32(v uint32) {
	c.Data = append(c.Data, byte(v), byte(v>>8), byte(v>>16), byte(v>>24))
	c.Len++
}

// Append64 appends a Long, a Date, or the bits of a Double.
func (c *Column) Append64(v uint64) {
	c.Data = append(c.Data, byte(v), byte(v>>8), byte(v>>16), byte(v>>24), byte(v>>32), byte(v>>40), byte(v>>48), byte(v>>56))
	c.Len++
}

// AppendTime appends a Time; nanos is below one second.
func (c *Column) AppendTime(seconds int64, nanos int32) {
	c.Data = le.AppendUint32(le.AppendUint64(c.Data, uint64(seconds)), uint32(nanos))
	c.Len++
}

// AppendDecimal appends unscaled × 10^-scale.
func (c *Column) AppendDecimal(unscaled []byte, scale int32) {
	c.Data = append(le.AppendUint32(c.Data, uint32(scale)), unscaled...)
	c.EndBytes()
}

// AppendBytes appends a copy of b as one value, and returns the copy, which the caller
// may change in place until the next value. It may read b up to its capacity.
func (c *Column) AppendBytes(b []byte) []byte {
	start := len(c.Data)
	if data, ok := mem.AppendShort(c.Data, b); ok {
		c.Data = c.Data[:len(data)] // the same array, so no write barrier
	} else {
		c.Data = append(c.Data, b...)
	}
	c.EndBytes()
	return c.Data[start:]
}

// EndBytes ends a value whose bytes the caller has appended to Data.
func (c *Column) EndBytes() {
	c.Ends = append(c.Ends, uint32(len(c.Data)))
	c.Len++
}

// EndElements ends a Seq, Map or option whose elements the caller has appended to the Children.
func (c *Column) EndElements() {
	c.Ends = append(c.Ends, uint32(c.Children[0].Len))
	c.Len++
}

// AppendObject appends an Object or a Tuple. The caller appends a value to each of the Children.
func (c *Column) AppendObject() { c.Len++ }

// truncate keeps the first n values. What follows them may be unfinished.
func (c *Column) truncate(n int) {
	nulls := len(c.Nulls)
	for nulls > 0 && int(c.Nulls[nulls-1]) >= n {
		nulls--
	}
	c.Len, c.Nulls = n, c.Nulls[:nulls]
	s, present := &storages[c.Kind], n-nulls
	inner := present
	if s.bytes || s.elements > 0 {
		c.Ends = c.Ends[:present]
		inner = lastEnd(c.Ends)
	}
	if s.bytes {
		c.Data = c.Data[:inner]
	} else {
		c.Data = c.Data[:present*s.width]
	}
	for i := range c.Children {
		c.Children[i].truncate(inner)
	}
}

func lastEnd(ends []uint32) int {
	if len(ends) == 0 {
		return 0
	}
	return int(ends[len(ends)-1])
}

// walk visits the columns and all within them, each before its Children.
func walk(columns []Column, visit func(*Column)) {
	for i := range columns {
		visit(&columns[i])
		walk(columns[i].Children, visit)
	}
}

// Columns are the records of a [Batch] that holds no tokens.
type Columns struct {
	// Roots has one column for records, and two for keys and values.
	Roots []Column
	shape string
	rooms
}

// Len returns the number of records.
func (c *Columns) Len() int { return c.Roots[0].Len }

// Shape is equal for those batches of a stream that have the same tree of kinds and
// classes, so it tells when a table that was compiled from the tree still holds.
func (c *Columns) Shape() string { return c.shape }

// The bounds of a batch of columns.
const (
	// MaxColumns bounds the columns in the tree, and MaxColumnDepth its levels.
	MaxColumns     = 1 << 12
	MaxColumnDepth = 16
	// MaxColumnValues bounds the values in all of its columns together.
	MaxColumnValues = 1 << 20
	// ColumnBatchSize is the size at which it is worth handing on.
	ColumnBatchSize = 128 << 10
)

// ColumnRecordSize returns the size up to which a record cannot reach any limit, whether
// that is its stored bytes, or its bytes in columns plus one for each value. Only such
// records go in columns, so tokens alone are held to limits. It is 0 if none may.
func (l Limits) ColumnRecordSize() int {
	// A value may take this many bytes, objects and levels in another form.
	const bytes, objects, levels = 64, 4, 4
	if l.Depth.Max < levels*MaxColumnDepth {
		return 0
	}
	return min(2*ColumnBatchSize, l.RecordSize.Max/bytes, l.Expansion.Max/bytes, l.ArrayLength.Max, l.References.Max/objects)
}
