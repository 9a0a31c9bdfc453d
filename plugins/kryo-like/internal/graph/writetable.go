package graph

import (
	"encoding/binary"
	"slices"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// writeTable takes batches of one shape straight from their columns to bytes. Those are
// the bytes that the general path gives the same values, to which it leaves the rarer kinds.
type writeTable struct {
	out   *Output
	types []value.Type
	shape string
	roots []value.Cursor

	first *writeStep
	flat  flatWriter
	// unguarded lists the columns whose steps expect no null, and nullable has those that have had one.
	unguarded []*value.Cursor
	nullable  map[*value.Cursor]bool

	batch  value.Batch
	states []segmentState
	// written counts the batch's records, and objects those of the current top-level value.
	written, objects int
}

// writeStep writes a run of bytes, and then does an op.
type writeStep struct {
	writeRun
	op       writeOp
	kind     value.Kind // of the op's primitive, or of its array's elements
	encoding wire.IntEncoding
	flag     bool // of the op's count, unless that is 0
	// size and start are those of the template: start has its first bytes.
	size  int
	start [wire.HalfWindow]byte

	next   *writeStep
	cursor *value.Cursor
	class  *Class
	place  *place
	loop   *writeLoop
	scalar Scalar
	// singleton is set if the class has just one object. An enum has constants instead.
	singleton *singleton
	constants map[string]constant
	forms     *collectionForms
	// none is the step for an empty option.
	none *writeStep
}

// writeLoop goes round the elements of a collection.
type writeLoop struct {
	left           int
	element, after *writeStep
}

type constant struct {
	ordinal   int
	singleton *singleton
}

type writeOp uint8

const (
	writeRunOnly writeOp = iota
	writeEndOfRecord
	writeEndOfValue
	writeBox    // a number of a fixed width, in a column that has had nulls
	writeString // the last that a flat record has
	writeNextElement
	writeOption
	writeNone
	writeCollection // picks the step for the class that the size calls for
	writeCount
	writeVarintCount
	writeLength
	writeFlaggedLength // goes on to the next step before the first element
	writeSafe          // a primitive in the safe encoding
	writeArray
	writeEnum
	writeScalar
	writeAsTokens
)

// load starts on a batch, which has the table's shape. It borrows the memory of some states.
func (t *writeTable) load(b value.Batch, states []segmentState) {
	t.batch, t.written = b, 0
	for i := range t.roots {
		t.roots[i].Reset(&b.Columns.Roots[i])
	}
	if t.first == nil || slices.ContainsFunc(t.unguarded, hasNulls) {
		t.compile()
	}
	t.states = t.flat.start(states)
}

func hasNulls(c *value.Cursor) bool { return len(c.Column().Nulls) > 0 }

// unload lets go of the batch's memory, and returns that of the states.
func (t *writeTable) unload() []segmentState {
	states := t.states
	t.batch, t.states = value.Batch{}, nil
	for i := range states {
		states[i].data, states[i].ends, states[i].nulls = nil, nil, nil
	}
	for i := range t.roots {
		t.roots[i].Release()
	}
	return states
}

// left returns the number of the batch's records that are yet to be written.
func (t *writeTable) left() int { return t.batch.Columns.Len() - t.written }

// write writes one record or more to an empty output, until that has size bytes.
func (t *writeTable) write(size int) {
	if len(t.states) == 0 {
		t.run(size)
		return
	}
	for t.left() > 0 && len(t.out.Buf) < size {
		t.writeGroup(size)
	}
}

// run goes through the steps until the batch ends, or a record does at size bytes or later.
func (t *writeTable) run(size int) {
	records := t.batch.Columns.Len()
	buf, at := whole(t.out.Buf)
	for s := t.first; ; {
		if o := s.opening; o != nil {
			if o.guard != nil && o.guard.Null() {
				buf, at = whole(append(buf[:at], o.null...))
				s = o.after
				continue
			}
			if o.named != nil {
				buf, t.out.names = appendName(buf[:at], t.out.names, o.named)
				buf, at = whole(buf)
			}
		}
		if s.firstName != nil {
			t.out.names = append(t.out.names, s.firstName)
		}
		if at > len(buf)-len(window{}) {
			buf, at = whole(slices.Grow(buf[:at], len(window{})))
		}
		w := (*window)(buf[at : at+len(window{})])
		*(*[len(s.start)]byte)(w[:]) = s.start
		if s.size > len(s.start) {
			copy(w[:], s.template)
		}
		for i := range s.numbers {
			switch n := &s.numbers[i]; n.width {
			case 8:
				le.PutUint64(w[n.offset:], n.cursor.Uint64())
			case 4:
				le.PutUint32(w[n.offset:], n.cursor.Uint32())
			case 1:
				w[n.offset] = min(n.cursor.Uint8(), n.maxByte)
			default:
				le.PutUint16(w[n.offset:], n.cursor.Uint16())
			}
		}
		t.objects += s.objects
		at += s.size

		switch s.op {
		case writeRunOnly:
		case writeString:
			text := s.cursor.Bytes()
			n := len(text)
			if wire.IsShort(n) && cap(text) >= wire.ShortWindow {
				to, from := w.short(uint8(s.size)), (*[wire.ShortWindow]byte)(text[:wire.ShortWindow])
				tops := wire.PutHalf(to[:], from[:], n)
				if n > wire.HalfWindow {
					tops |= wire.PutHalf(to[wire.HalfWindow:], from[wire.HalfWindow:], n-wire.HalfWindow)
				}
				if tops == 0 {
					to[n-1] = from[n-1] | wire.TopBit
					at += n
					break
				}
			}
			t.out.Buf = buf[:at]
			t.out.Text(text)
			buf, at = whole(t.out.Buf)
		case writeEndOfRecord:
			t.endValue()
			t.written++
			if t.written == records || at >= size {
				t.out.Buf = buf[:at]
				return
			}
			s = t.first
			continue
		case writeEndOfValue:
			t.endValue()
		case writeCount, writeVarintCount, writeLength:
			s.loop.left = s.cursor.Count()
			at += t.putCount(w, s)
			fallthrough
		case writeNextElement:
			loop := s.loop
			loop.left--
			s = loop.element
			if loop.left < 0 {
				s = loop.after
			}
			continue
		case writeFlaggedLength:
			n := s.cursor.Count()
			at += len(wire.AppendFlagged(w[s.size:s.size], s.flag && n > 0, uint32(n+1)))
			s.loop.left = n - 1
			if n == 0 {
				s = s.loop.after
				continue
			}
		case writeBox:
			le.PutUint64(w.short(uint8(s.size))[:], nextBits(s.cursor, s.kind))
			at += s.kind.Width()
		case writeSafe:
			at += t.out.PutSafe(w.short(uint8(s.size))[:], s.kind, s.encoding, nextBits(s.cursor, s.kind))
		case writeOption:
			if s.cursor.Count() == 0 {
				s = s.none
				continue
			}
		case writeNone:
			if t.isRepeat(s.singleton) {
				at += t.putReference(w, s, s.singleton)
			}
		case writeCollection:
			s = t.formOf(s.forms, s.cursor.PeekCount())
			continue
		case writeEnum:
			at += t.putConstant(w, s)
		default:
			t.out.Buf = buf[:at]
			t.writeBody(s)
			buf, at = whole(t.out.Buf)
		}
		s = s.next
	}
}

// whole returns all the memory of an output, and the position of its end.
func whole(buf []byte) (_ []byte, end int) { return buf[:cap(buf)], len(buf) }

func (t *writeTable) endValue() {
	t.objects = 0
	t.out.endValue()
}

// isRepeat reports whether the last object is a singleton that has been written before. If it is new, it notes its index.
func (t *writeTable) isRepeat(only *singleton) bool {
	if only == nil {
		return false
	}
	if only.inValue == t.out.values {
		return true
	}
	only.inValue, only.index = t.out.values, t.objects-1
	return false
}

// The next three go on after a step's run in the window, and return the number of bytes that they add.

// putReference turns the marker that ends the run into a reference.
func (t *writeTable) putReference(w *window, s *writeStep, target *singleton) int {
	t.objects--
	return binary.PutUvarint(w[s.size-1:], uint64(target.index+firstIndex)) - 1
}

func (t *writeTable) putConstant(w *window, s *writeStep) int {
	name := s.cursor.Bytes()
	c, ok := s.constants[string(name)]
	if !ok {
		c = constant{t.out.ordinal(s.class.Exact, name), t.singleton(s.class, string(name))}
		s.constants[string(name)] = c
	}
	if t.isRepeat(c.singleton) {
		return t.putReference(w, s, c.singleton)
	}
	return binary.PutUvarint(w[s.size:], uint64(c.ordinal+1))
}

func (t *writeTable) putCount(w *window, s *writeStep) int {
	if t.isRepeat(s.singleton) {
		return t.putReference(w, s, s.singleton)
	}
	n := s.loop.left
	switch s.op {
	case writeCount:
		le.PutUint32(w[s.size:], uint32(n))
		return 4
	case writeLength:
		n++
	}
	return binary.PutUvarint(w[s.size:], uint64(n))
}

// nextBits reads a primitive.
func nextBits(c *value.Cursor, kind value.Kind) uint64 {
	switch kind {
	case value.Long, value.Double:
		return c.Uint64()
	case value.Int, value.Float:
		return uint64(c.Uint32())
	case value.Short, value.Char:
		return uint64(c.Uint16())
	case value.Byte:
		return uint64(c.Uint8())
	default:
		return uint64(min(c.Uint8(), 1))
	}
}

// writeBody does an op by means of the Output.
func (t *writeTable) writeBody(s *writeStep) {
	switch s.op {
	case writeArray:
		t.out.Array(s.kind, s.cursor.Bytes())
	case writeScalar:
		s.scalar.WriteColumn(t.out, s.class, s.cursor)
	default:
		t.asTokens(s)
	}
}

// asTokens writes one value by the general path.
func (t *writeTable) asTokens(s *writeStep) {
	t.out.Tokens.LoadValues(t.batch, s.cursor, 1)
	t.objects = t.out.valueAt(s.place, t.objects)
}
