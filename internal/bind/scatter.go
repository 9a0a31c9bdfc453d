package bind

import (
	"math"
	"reflect"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// Scatter copies records into columns, by steps compiled from their putters. It takes only
// what the putters would write without a reference or an error, and leaves any other
// record to them whole. So it has no errors of its own.
type Scatter struct {
	*value.ColumnWriter
	scatterPlan
	pool *sync.Pool

	e      *Encoding
	record mem.Address
	// size is about the bytes of the batch, and limit what the current record may take it to.
	size, limit, recordSize int
	tokens                  value.Reader
}

// scatterKey is all that a Scatter's steps depend on.
type scatterKey struct {
	record reflect.Type
	roots  [2]*putter
	rows   bool
}

// NewScatter returns a Scatter of the variable record, or nil if its type gains nothing
// by columns. With two values to a record, it is a struct of the key and the value.
func NewScatter(e *Encoding, declared value.Type, record reflect.Value, values int) *Scatter {
	key, roots := scatterKey{record: record.Type(), rows: e.Rows}, rootsOf(record.Type(), values)
	for i, root := range roots {
		var f *failure
		key.roots[i], f = e.plans.putterFor(root.Type, declared, e.w.Order())
		if f != nil {
			return nil
		}
	}
	pool, ok := e.plans.scatters.Load(key)
	if !ok {
		pool, _ = e.plans.scatters.LoadOrStore(key, new(sync.Pool))
	}
	s, ok := pool.(*sync.Pool).Get().(*Scatter)
	if !ok {
		columns := make([]value.Column, values)
		s = &Scatter{scatterPlan: compileScatter(key, roots, columns), pool: pool.(*sync.Pool)}
		s.ColumnWriter = value.NewColumnWriter(e.w, columns)
	}
	if s.onlyTokens {
		s.pool.Put(s)
		return nil
	}
	s.Restart(e.w)
	s.e, s.record, s.size, s.recordSize = e, mem.AddressOf(record), 0, e.columnRecordSize
	return s
}

// rootsOf returns the types and places of a record's top-level values.
func rootsOf(record reflect.Type, values int) []reflect.StructField {
	if values == 1 {
		return []reflect.StructField{{Type: record}}
	}
	return []reflect.StructField{record.Field(0), record.Field(1)}
}

// Release gives the Scatter and its memory to later streams.
func (s *Scatter) Release() {
	s.Restart(nil)
	s.e, s.record, s.tokens = nil, mem.Address{}, value.Reader{}
	s.pool.Put(s)
}

// Size returns about the bytes of the current batch.
func (s *Scatter) Size() int { return s.size }

// Reset starts the next batch.
func (s *Scatter) Reset() {
	s.ColumnWriter.Reset()
	s.size = 0
}

// Append copies what the record's variable holds now, and reports whether it did.
func (s *Scatter) Append() bool {
	if !s.Wanted() {
		return false
	}
	before := s.size
	s.limit = before + s.recordSize
	ok := s.take(s.fixedSize) && s.run(s.steps, s.record)
	s.e.endRecord()
	if !ok {
		s.size = before
		s.Miss()
		return false
	}
	s.EndRecord()
	return true
}

// take counts n more bytes of the record, and reports whether it is still small enough.
func (s *Scatter) take(n int) bool {
	s.size += n
	return s.size <= s.limit
}

func (s *Scatter) run(steps []scatterStep, base mem.Address) bool {
	for i := range steps {
		step := &steps[i]
		at, c, ok := base.Add(step.offset), step.column, true
		switch step.action {
		case scatter8:
			c.Append8(*mem.At[uint8](at))
		case scatter16:
			c.Append16(*mem.At[uint16](at))
		case scatter32:
			c.Append32(*mem.At[uint32](at))
		case scatter64:
			c.Append64(*mem.At[uint64](at))
		case scatterNarrowed:
			n := *mem.At[int64](at)
			c.Append32(uint32(n))
			ok = n == int64(int32(n))
		case scatterUnsigned:
			n := unsignedAt(at, step.stride)
			c.Append64(n)
			ok = n <= math.MaxInt64
		case scatterString:
			ok = s.text(c, *mem.At[string](at))
		case scatterTime:
			t := mem.At[time.Time](at)
			c.AppendTime(t.Unix(), int32(t.Nanosecond()))
			ok = !s.e.Rows || t.Nanosecond()%1e3 == 0
		case scatterObject:
			c.AppendObject()
		case scatterPointer:
			ok = s.pointer(step, *mem.At[mem.Address](at))
		case scatterOption:
			ok = !*mem.At[bool](at.Add(step.valid)) || s.run(step.inner, at)
			c.EndElements()
		case scatterNullable:
			if *mem.At[bool](at.Add(step.valid)) {
				ok = s.run(step.inner, at)
			} else {
				c.AppendNull()
			}
		case scatterSlice, scatterArray:
			ok = s.slice(step, *mem.At[mem.Slice](at))
		case scatterMap:
			ok = s.entries(step, at)
		case scatterNotNull:
			ok = len(c.Nulls) == 0 && (c.Kind != value.Some || !s.e.Rows) // in a row, None is null
		case scatterTokens:
			ok = s.viaTokens(step, at)
		}
		if !ok {
			return false
		}
	}
	return true
}

func unsignedAt(at mem.Address, size uintptr) uint64 {
	switch size {
	case 2:
		return uint64(*mem.At[uint16](at))
	case 4:
		return uint64(*mem.At[uint32](at))
	default:
		return *mem.At[uint64](at)
	}
}

func (s *Scatter) pointer(step *scatterStep, to mem.Address) bool {
	if to.IsNil() {
		step.column.AppendNull()
		return true
	}
	return (step.plan == nil || s.e.isFirstUse(identity{address: to, plan: step.plan})) && s.run(step.inner, to)
}

func (s *Scatter) slice(step *scatterStep, slice mem.Slice) bool {
	c := step.column
	if slice.Elements.IsNil() {
		c.AppendNull()
		return true
	}
	if slice.Len > s.recordSize || !s.take(slice.Len*step.fixedSize) || slice.Len > 0 && !s.e.isFirstUse(identity{slice.Elements, slice.Len, step.plan}) {
		return false
	}
	if step.action == scatterArray {
		c.Data = append(c.Data, slice.Elements.Bytes(slice.Len*step.fixedSize)...)
		c.EndBytes()
		return true
	}
	for i := range uintptr(slice.Len) {
		if !s.run(step.inner, slice.Elements.Add(i*step.stride)) {
			return false
		}
	}
	c.EndElements()
	return true
}

// text appends a string, and reports whether the serializer is sure to take it.
func (s *Scatter) text(c *value.Column, text string) bool {
	if !s.take(len(text)) {
		return false
	}
	start, isASCII := len(c.Data), false
	if len(text) <= mem.ShortSize && cap(c.Data)-start >= mem.ShortSize {
		isASCII = mem.MoveShort((*[mem.ShortSize]byte)(c.Data[start:start+mem.ShortSize]), text)
		c.Data = c.Data[:start+len(text)]
	} else {
		c.Data = append(c.Data, text...)
	}
	c.EndBytes()
	return isASCII || s.e.Rows || utf8.ValidString(text)
}

// viaTokens has the putter write a value of a rarer type, and moves its tokens to the column.
func (s *Scatter) viaTokens(step *scatterStep, at mem.Address) bool {
	e := s.e
	f := e.try(step.plan, at.Value(step.goType), s.limit-s.size)
	ok := f == nil && s.take(int(e.w.Pos()-e.start))
	if ok {
		e.w.Reread(&s.tokens, e.start)
		ok = s.AppendValue(step.column, step.depth, &s.tokens)
	}
	e.w.Truncate(e.start)
	return ok
}
