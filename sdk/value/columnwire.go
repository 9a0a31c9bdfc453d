package value

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/blockserde/blockserde/internal/mem"
)

// Between processes, columns are these parts. The last two have the columns in the order of [walk].
// All numbers are uint32.
//
//	head   the number of roots, of records, of columns, and of numbers in the index
//	data   the Data of the columns, in any order and with any gaps
//	shape  for each column: kind + 256 × an Array's element kind, class, number of Children
//	index  for each column: the offset of its Data in the batch, the number of nulls, Nulls, Ends
const (
	headSize      = 4 * 4
	shapeItemSize = 3 * 4
)

func shapeOf(roots []Column) string {
	var shape []byte
	walk(roots, func(c *Column) {
		shape = le.AppendUint32(shape, uint32(c.Kind)|uint32(c.Elem)<<8)
		shape = le.AppendUint32(le.AppendUint32(shape, c.classID), uint32(len(c.Children)))
	})
	return string(shape)
}

func (c *Columns) sizes() (numbers, data int) {
	walk(c.Roots, func(c *Column) {
		numbers += 2 + len(c.Nulls) + len(c.Ends)
		data += len(c.Data)
	})
	return numbers, data
}

// Size returns the number of bytes that [Columns.Append] appends.
func (c *Columns) Size() int {
	numbers, data := c.sizes()
	return headSize + len(c.shape) + 4*numbers + data
}

// Append appends the columns in the form that passes between processes.
func (c *Columns) Append(b []byte) []byte {
	return c.appendRest(slices.Grow(b, c.Size())[:len(b)+headSize], len(b), nil)
}

// appendRest completes the batch at b[start:], which has the place for its head, and the Data that lies in room.
func (c *Columns) appendRest(b []byte, start int, room []byte) []byte {
	copiedAt := len(b) - start
	walk(c.Roots, func(c *Column) {
		if !c.liesIn(room) {
			b = append(b, c.Data...)
		}
	})
	b = append(b, c.shape...)
	index := len(b)
	walk(c.Roots, func(c *Column) {
		offset := c.offset
		if !c.liesIn(room) {
			offset, copiedAt = copiedAt, copiedAt+len(c.Data)
		}
		b = binary.NativeEndian.AppendUint32(b, uint32(offset))
		b = binary.NativeEndian.AppendUint32(b, uint32(len(c.Nulls)))
		b = append(append(b, mem.Image(c.Nulls)...), mem.Image(c.Ends)...)
	})
	if !mem.LittleEndian {
		SwapBytes(Int, b[index:])
	}
	records := 0
	if len(c.Roots) > 0 {
		records = c.Len()
	}
	for i, n := range [...]int{len(c.Roots), records, len(c.shape) / shapeItemSize, (len(b) - index) / 4} {
		le.PutUint32(b[start+4*i:], uint32(n))
	}
	return b
}

// ColumnParser is the reverse of [Columns.Append], for one stream. Its zero value is ready.
//
// It copies all but the columns' Data before it checks it. So the columns stay sound
// though another process changes the bytes, and reading them gives wrong values at worst.
type ColumnParser struct {
	columns Columns
	index   []uint32

	// data is the batch that is being parsed, up to its shape.
	data []byte
	// What is left of that batch:
	shape         string
	numbers       []uint32
	values, bytes int
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: columns: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Parse returns b with the columns that its Data holds, which must have the given number
// of roots. They are valid until the next call, and for as long as that Data is.
func (p *ColumnParser) Parse(b Batch, roots int) (Batch, error) {
	if len(b.Data) < headSize {
		return Batch{}, malformed("the head is cut")
	}
	head := [headSize]byte(b.Data)
	records, shapeSize, indexSize := uint64(le.Uint32(head[4:])), shapeItemSize*uint64(le.Uint32(head[8:])), 4*uint64(le.Uint32(head[12:]))
	switch found := le.Uint32(head[:]); {
	case found == 0 || int64(found) != int64(roots):
		return Batch{}, malformed("%d roots in a stream of %d", found, roots)
	case records == 0 || records > MaxColumnValues:
		return Batch{}, malformed("%d records", records)
	case shapeSize > shapeItemSize*MaxColumns || shapeSize+indexSize > uint64(len(b.Data)-headSize) || indexSize > 4*(2*MaxColumns+MaxColumnValues):
		return Batch{}, malformed("a shape of %d bytes and an index of %d, in a batch of %d", shapeSize, indexSize, len(b.Data))
	}
	dataEnd := len(b.Data) - int(shapeSize+indexSize)
	rest := b.Data[dataEnd:]
	if p.columns.shape == "" || p.columns.shape != string(rest[:shapeSize]) {
		if err := p.setShape(string(rest[:shapeSize]), roots, &b); err != nil {
			return Batch{}, err
		}
	}
	p.index = slices.Grow(p.index[:0], int(indexSize/4))[:indexSize/4]
	copy(mem.Image(p.index), rest[shapeSize:])
	if !mem.LittleEndian {
		SwapBytes(Int, mem.Image(p.index))
	}
	p.data, p.numbers, p.values, p.bytes = b.Data[:dataEnd], p.index, MaxColumnValues, dataEnd-headSize
	if err := p.fillAll(p.columns.Roots, int(records)); err != nil {
		return Batch{}, err
	}
	if len(p.numbers) > 0 {
		return Batch{}, malformed("%d numbers are left over", len(p.numbers))
	}
	b.Data, b.Frozen, b.Columns = nil, nil, &p.columns
	return b, nil
}

func (p *ColumnParser) setShape(shape string, roots int, b *Batch) error {
	p.columns, p.shape = Columns{}, shape
	tree, err := p.tree(uint32(roots), 0, b)
	switch {
	case err != nil:
		return err
	case p.shape != "":
		return malformed("the shape has columns that belong to no root")
	}
	p.columns = Columns{Roots: tree, shape: shape}
	return nil
}

// tree takes n columns from the shape.
func (p *ColumnParser) tree(n uint32, depth int, b *Batch) ([]Column, error) {
	if n > 0 && depth >= MaxColumnDepth || uint64(n)*shapeItemSize > uint64(len(p.shape)) {
		return nil, malformed("the shape is cut, or has more than %d levels", MaxColumnDepth)
	}
	columns := make([]Column, n)
	for i := range columns {
		if len(p.shape) < shapeItemSize {
			return nil, malformed("the shape is cut")
		}
		item := mem.Bytes(p.shape)
		p.shape = p.shape[shapeItemSize:]
		c, children := &columns[i], le.Uint32(item[8:])
		c.Kind, c.Elem, c.classID = Kind(item[0]), Kind(item[1]), le.Uint32(item[4:])
		err := c.resolve(children, b)
		if err == nil {
			c.Children, err = p.tree(children, depth+1, b)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// resolve finds the column's class, and checks that its kind has that many children.
func (c *Column) resolve(children uint32, b *Batch) error {
	s := storages[c.Kind]
	if s == (storage{}) && c.Kind != Invalid || c.Kind == Array && !c.Elem.IsPrimitive() {
		return malformed("no column holds a %v", c.Kind)
	}
	if s.class {
		if uint64(c.classID) >= uint64(len(b.Classes)) || b.Classes[c.classID] == nil {
			return malformed("the stream has no class %d", c.classID)
		}
		c.Class = b.Classes[c.classID]
	}
	want := s.elements
	if c.Kind == Object {
		want = len(c.Class.Slots(b.Order))
	}
	if c.Kind != Tuple && int64(children) != int64(want) {
		return malformed("a %v has %d children for %d", c.Kind, children, want)
	}
	return nil
}

func (p *ColumnParser) fillAll(columns []Column, n int) error {
	for i := range columns {
		if err := p.fill(&columns[i], n); err != nil {
			return err
		}
	}
	return nil
}

// fill gives c its n values.
func (p *ColumnParser) fill(c *Column, n int) error {
	p.values -= n
	if p.values < 0 {
		return malformed("more than %d values", MaxColumnValues)
	}
	if len(p.numbers) < 2 || uint64(p.numbers[1]) > uint64(len(p.numbers)-2) {
		return malformed("the index is cut")
	}
	offset, nulls := p.numbers[0], int(p.numbers[1])
	c.Len, c.Nulls, p.numbers = n, p.numbers[2:2+nulls], p.numbers[2+nulls:]
	if !areIndexes(c.Nulls, n) || c.Kind == Invalid && nulls != n {
		return malformed("the nulls of a %v are not among its %d values, in order", c.Kind, n)
	}
	s, present := &storages[c.Kind], n-nulls
	inner, size := present, present*s.width
	if s.bytes || s.elements > 0 {
		if present > len(p.numbers) {
			return malformed("the index is cut")
		}
		c.Ends, p.numbers = p.numbers[:present], p.numbers[present:]
		if !c.endsFit() {
			return malformed("the ends of a %v do not fit its kind, or are out of order", c.Kind)
		}
		inner = lastEnd(c.Ends)
	}
	if s.bytes {
		size = inner
	}
	// Columns that overlap would make more values than the batch has bytes for.
	p.bytes -= size
	if p.bytes < 0 || uint64(offset)+uint64(size) > uint64(len(p.data)) {
		return malformed("the data is cut")
	}
	// The capacity is left, so that a short value can be moved as a block.
	c.Data = p.data[offset:][:size]
	return p.fillAll(c.Children, inner)
}

// areIndexes reports whether the numbers ascend, and lie below n.
func areIndexes(numbers []uint32, n int) bool {
	next := int64(0)
	for _, number := range numbers {
		if int64(number) < next {
			return false
		}
		next = int64(number) + 1
	}
	return next <= int64(n)
}

// endsFit reports whether each value has a size that its kind allows.
func (c *Column) endsFit() bool {
	// A size that is out of order, or too small, has its top bit set.
	var least, forbidden uint32 = 0, 1 << 31
	switch c.Kind {
	case Some:
		forbidden = ^uint32(1)
	case Array:
		forbidden |= uint32(c.Elem.Width() - 1)
	case Decimal:
		least = scaleSize
	}
	var sizes, ends, start uint32
	for _, end := range c.Ends {
		sizes |= end - start - least
		ends |= end
		start = end
	}
	return sizes&forbidden == 0 && ends < 1<<30
}
