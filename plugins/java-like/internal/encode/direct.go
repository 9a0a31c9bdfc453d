package encode

import (
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// Root implements [sdk.DirectEncoder].
func (s *stream) Root() sdk.DirectPlace {
	if s.e == nil || s.e.Exact {
		return nil
	}
	return &place{e: s.e}
}

// Begin implements [sdk.DirectEncoder].
func (s *stream) Begin() {
	e := s.e
	e.start, e.firstHandle = len(e.out.Bytes), e.out.Handles
}

// End implements [sdk.DirectEncoder].
func (s *stream) End() (data []byte, ok bool) {
	e := s.e
	if !e.isSound() || len(e.out.Bytes)-e.start > e.Limits.RecordSize.Max || e.out.Handles > maxHandles {
		s.Cancel()
		return nil, false
	}
	e.count++
	e.records++
	e.resetIfDue()
	data = e.out.Bytes
	e.out.Bytes = e.out.Bytes[:0]
	return data, true
}

// Cancel implements [sdk.DirectEncoder].
func (s *stream) Cancel() {
	e := s.e
	e.takeBack(e.firstHandle)
	e.out.Bytes, e.block, e.err, e.path = e.out.Bytes[:e.start], e.block[:0], nil, nil
}

// place implements [sdk.DirectPlace].
type place struct {
	e *encoder
	// field is set if the values are in one, and bare if that holds a primitive.
	field *value.Field
	bare  value.Kind
	depth int
}

func (p *place) Null() {
	if p.bare != value.Invalid {
		p.e.fail(value.ErrMalformed)
	}
	p.e.out.Byte(wire.Null)
}

func (p *place) Tokens(b value.Batch) {
	e := p.e
	e.in.LoadApart(b)
	e.hasTokens = true
	e.in.More()
	e.beginTokens()
	e.depth = p.depth
	e.fieldValue(p.field, p.bare)
	e.depth = 0
}

func (p *place) Emitter(h value.Head) (emitter sdk.Emitter) {
	e := p.e
	if p.bare != value.Invalid {
		if h.Kind == p.bare {
			emitter.Primitive = e.bareEmitter(h.Kind)
		}
		return emitter
	}
	switch kind := h.Kind; {
	case kind.IsPrimitive():
		emitter.Primitive = func(bits uint64) { e.box(kind, canonical(kind, bits)) }
	case kind == value.String:
		emitter.String = e.out.ValidText
	case kind == value.Array && h.Elem.IsPrimitive():
		elem, width := h.Elem, h.Elem.Width()
		emitter.Array = func(elements []byte) {
			e.startValue(wire.Array, &e.arrayStarts[elem])
			e.out.Int(len(elements) / width)
			e.elements(elem, elements)
		}
	case kind == value.Time:
		class := h.Class.Name
		emitter.Time = func(seconds int64, nanos int32) { e.instant(noToken, class, seconds, nanos) }
	default:
		// A class that cannot be written is no fault until a value has it.
		earlier := e.err
		e.err = nil
		if made := p.container(h); e.err == nil {
			emitter = made
		}
		e.err = earlier
	}
	return emitter
}

func (e *encoder) bareEmitter(kind value.Kind) func(bits uint64) {
	switch kind {
	case value.Long:
		return func(bits uint64) { e.out.Long(int64(bits)) }
	case value.Int:
		return func(bits uint64) { e.out.Int(int(bits)) }
	case value.Double:
		return func(bits uint64) { e.out.Long(int64(oneDoubleNaN(bits))) }
	case value.Bool, value.Byte:
		return func(bits uint64) { e.out.Byte(byte(bits)) }
	default:
		return func(bits uint64) { e.out.Primitive(kind, canonical(kind, bits)) }
	}
}

// container returns the emitter of an object that has only fields, or of a collection that
// writes its elements in their order.
func (p *place) container(h value.Head) (emitter sdk.Emitter) {
	e := p.e
	var slots []value.Slot
	switch {
	case h.Kind == value.Tuple && h.Parts >= 1 && h.Parts <= value.MaxTuple && slices.IsSorted(tupleOrders[h.Parts]):
		class := e.Known.Tuples[h.Parts]
		emitter.Open = func(int) { e.out.Start(wire.Object, class) }
	case h.Kind == value.Object && !h.Class.Is(value.IsModule):
		slots = h.Class.Slots(value.PrimitivesFirst)
		if len(slots) == h.Parts && !slices.ContainsFunc(slots, isCustom) {
			start := &e.resolve(h.Class, asObject).start
			emitter.Open = func(int) { e.startValue(wire.Object, start) }
		}
	case h.Kind == value.Seq || h.Kind == value.Map:
		emitter = e.collectionEmitter(&collection{name: h.Class.Name, width: h.Parts}, h.Class)
	}
	if emitter.Open == nil {
		return emitter
	}
	places, kinds := make([]place, h.Parts), primitivesOf(slots)
	emitter.Places = make([]sdk.DirectPlace, h.Parts)
	for i := range places {
		places[i], emitter.Places[i] = place{e: e, depth: p.depth + 1}, &places[i]
		if i < len(slots) {
			places[i].field, places[i].bare = slots[i].Field, kinds[i]
		}
	}
	return emitter
}

func (e *encoder) collectionEmitter(c *collection, token *value.Class) (emitter sdk.Emitter) {
	if c.isArray() {
		start := &e.resolve(token, asArray).start
		emitter.Open = func(n int) {
			e.startValue(wire.Array, start)
			e.out.Int(n)
		}
		return emitter
	}
	known := e.framing(c, token)
	f := known.frame
	// An Ordering is chosen by the first key's token.
	if f == nil || f.hasTuples(c) || f.factory == spark.ByOrdering {
		return emitter
	}
	c.name = known.name
	emitter.Open = func(n int) {
		c.size = n
		e.startValue(wire.Object, &known.start)
		e.beforeElements(f, c)
	}
	emitter.Close = func() { e.afterElements(f) }
	return emitter
}
