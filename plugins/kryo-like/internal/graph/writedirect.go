package graph

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// directValue is the state of the value that the host is handing over piece by piece.
type directValue struct {
	// objects counts those that references can name. The Output learns of them only if tokens come.
	objects int
	refused bool
}

// Root implements [sdk.DirectEncoder].
func (e *encoder) Root() sdk.DirectPlace {
	if e.err != nil || e.out.Exact || e.out.kryo.Fields != Positional || len(e.types) > 1 {
		return nil
	}
	root := &directPlace{e: e}
	if len(e.types) > 0 {
		root.static = &e.types[0]
	}
	return root
}

// Begin implements [sdk.DirectEncoder]. Between two values the encoder holds no bytes.
func (e *encoder) Begin() { e.direct = directValue{} }

// End implements [sdk.DirectEncoder].
func (e *encoder) End() (data []byte, ok bool) {
	out := &e.out
	data = out.Buf
	if e.direct.refused || len(data) > e.maxValueSize {
		e.Cancel()
		return nil, false
	}
	out.Buf = out.Buf[:0]
	out.endValue()
	return data, true
}

// Cancel implements [sdk.DirectEncoder].
func (e *encoder) Cancel() {
	out := &e.out
	out.Buf = out.Buf[:0]
	out.endValue()
	if e.direct.refused { // a failure leaves its calls open
		out.depth, out.jumps, out.open, out.scope = 0, 0, nil, typeScope{}
		out.DropChunks()
	}
}

// try runs a piece that may fail, unless an earlier one has.
func (e *encoder) try(piece func()) {
	e.direct.refused = e.direct.refused || wire.Try(piece) != nil
}

// directPlace implements [sdk.DirectPlace].
type directPlace struct {
	place
	e *encoder
}

func (p *directPlace) Null() {
	out := &p.e.out
	if p.tokensOnly || p.notNull || p.isBare() {
		p.e.direct.refused = true
		return
	}
	out.Buf = append(out.Buf, out.kryo.null(p.declared)...)
}

func (p *directPlace) Tokens(b value.Batch) {
	e := p.e
	e.try(func() {
		e.out.Tokens.LoadApart(b)
		e.direct.objects = e.out.valueAt(&p.place, e.direct.objects)
	})
}

func (p *directPlace) Emitter(h value.Head) (emitter sdk.Emitter) {
	// A class that cannot be written is no fault until a value has it.
	_ = wire.Try(func() {
		switch {
		case p.tokensOnly:
		case p.isBare() && p.field.Bare == h.Kind:
			emitter.Primitive = p.e.out.NumberWriter(h.Kind, p.encoding())
		case p.isBare():
		case h.Kind == value.Seq || h.Kind == value.Map:
			emitter = p.collection(h)
		default:
			emitter = p.single(h)
		}
	})
	return emitter
}

// A prefix is what precedes the body of each new value of one class at one place.
type prefix struct {
	// named is the class if its name, or that name's index, comes first.
	named *Class
	// word begins with the constant bytes, of which there are size.
	word          uint64
	size, objects int
}

func (p *directPlace) prefixOf(c *Class) *prefix {
	k := p.e.out.kryo
	if !k.allows(c) {
		p.e.out.Fail(k.unregistered(c))
	}
	head := k.head(p.place, c)
	made := &prefix{word: word(head), size: len(head)}
	if p.isNamed(c) {
		made.named = c
	}
	if c.tracked {
		made.objects = 1
	}
	return made
}

func (e *encoder) begin(p *prefix) {
	if p.named != nil {
		e.out.name(p.named)
	}
	e.direct.objects += p.objects
	e.out.Word(p.word, p.size)
}

// single is [writeTable.single] for an emitter.
func (p *directPlace) single(h value.Head) (emitter sdk.Emitter) {
	e, out := p.e, &p.e.out
	c := out.classAt(p.place, h)
	if c == nil || c.Singleton {
		return emitter
	}
	prefix := p.prefixOf(c)
	switch kind, body := h.Kind, c.Serializer; {
	case kind.IsPrimitive():
		number := out.NumberWriter(kind, p.encoding())
		emitter.Primitive = func(bits uint64) {
			e.begin(prefix)
			number(bits)
		}
	case kind == value.String && prefix.named == nil:
		emitter.String = func(s string) bool {
			e.direct.objects += prefix.objects
			return out.ValidText(prefix.word, prefix.size, s)
		}
	case kind == value.Array && body == primitiveArray(h.Elem):
		elem := h.Elem
		emitter.Array = func(elements []byte) {
			e.begin(prefix)
			out.Array(elem, elements)
		}
	case kind == value.Time:
		if times, ok := c.scalar(kind).(TimeWriter); ok {
			emitter.Time = func(seconds int64, nanos int32) {
				e.begin(prefix)
				e.try(func() { times.WriteTime(out, c, seconds, nanos) })
			}
		}
	case kind == value.Tuple && body == Tuple(h.Parts):
		emitter.Open = func(int) { e.begin(prefix) }
		emitter.Places = e.places(h.Parts, func(int) place { return p.inner() })
	case kind == value.Object && body == FieldSerializer{} && c.describes(h):
		emitter.Open = func(int) { e.begin(prefix) }
		emitter.Places = e.places(h.Parts, func(i int) place { return out.placeOfField(p.place, c, &c.Fields[i]) })
	}
	return emitter
}

func (e *encoder) places(n int, at func(i int) place) []sdk.DirectPlace {
	places := make([]sdk.DirectPlace, n)
	for i := range places {
		places[i] = &directPlace{at(i), e}
	}
	return places
}

// collection returns the emitter of a collection whose class and header do not depend on its elements.
func (p *directPlace) collection(h value.Head) (emitter sdk.Emitter) {
	e, out := p.e, &p.e.out
	c := out.collectionAt(p.place, h)
	if c == nil || c.Singleton || p.declared == nil && c.Concrete != nil {
		return emitter
	}
	prefix, parts := p.prefixOf(c), [2]place{p.inner(), p.inner()}
	emitter.Open = func(n int) {
		e.begin(prefix)
		out.Length(n)
	}
	ok := true
	switch outline := c.outline(); {
	case h.Kind == value.Seq && c.Serializer == objectArray{}:
		parts[0], ok = out.kryo.placeOfElements(p.place, c.Element), !c.Element.Unknown()
	case h.Kind != outline.Kind || outline.Pairs || outline.Generic && h.Kind == value.Seq:
		ok = false
	case outline.Generic:
		parts[0], parts[1], ok = out.placesOfEntries(p.place, outline.NoNulls)
	default:
		isFixed := out.Unsafe && !outline.VarintCount
		emitter.Open = func(n int) {
			e.begin(prefix)
			if isFixed {
				out.Word(uint64(n), 4)
			} else {
				out.VarInt(uint32(n))
			}
		}
	}
	if !ok {
		return sdk.Emitter{}
	}
	emitter.Places = e.places(h.Parts, func(i int) place { return parts[i] })
	return emitter
}
