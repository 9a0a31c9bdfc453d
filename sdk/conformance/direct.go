package conformance

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// direct holds an [sdk.DirectEncoder] to the bytes of tokens.
func direct(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	probe, err := f.serializer.NewEncoder(io.Discard, f.stream)
	if err := offers[sdk.DirectEncoder](probe, err, "encoder is no sdk.DirectEncoder"); err != nil {
		return err
	}
	check := func(k harness[record], contents ...[]record) error {
		return cmp.Or(
			k.forAll(directLikeTokens(k, false), contents...),
			during("with values begun and cancelled in between", k.forAll(directLikeTokens(k, true), contents...)),
		)
	}
	return cmp.Or(check(k, f.medium(15)), eachKind(k, func(k harness[record], of kind, records []record) error {
		return check(k, of.runs(k.Info, records)...)
	}))
}

func directLikeTokens(k harness[record], cancels bool) func([]record) error {
	f := k.driver.(*serializerDriver)
	return func(content []record) error {
		const pastAReset = 120
		content = content[:min(len(content), pastAReset)]
		want, err := f.writeEach(content, nil)
		if isRefusal(err) {
			return nil
		}
		if err != nil {
			return during("with tokens", err)
		}
		got, err := f.writeEach(content, &pieces{cancels: cancels})
		if err != nil || bytes.Equal(got, want) {
			return during("piece by piece", err)
		}
		at := commonStart(got, want, func(a, b byte) bool { return a == b })
		return fmt.Errorf("pieces are written as other bytes than tokens, from byte %d on\npieces: %s\ntokens: %s",
			at, clip(showBytes(got[at:])), clip(showBytes(want[at:])))
	}
}

// writeEach writes one record at a time: in pieces where it can, unless p is nil.
func (f *serializerDriver) writeEach(content []record, p *pieces) ([]byte, error) {
	var out sink
	encoder, err := f.serializer.NewEncoder(&out, f.stream)
	if err != nil {
		return nil, err
	}
	tokens := value.NewWriter(f.order)
	if p != nil {
		p.encoder, p.out, p.tokens, p.maxSize = encoder.(sdk.DirectEncoder), &out, tokens, f.stream.Limits.ColumnRecordSize()
		p.root.place = p.encoder.Root()
	}
	for i := 0; i < len(content) && err == nil; i++ {
		done := false
		if p != nil && p.root.place != nil {
			if p.cancels {
				p.write(content[len(content)-1-i], 1+i%7)
			}
			const mixed = 5 // so that batches come in between
			if i%mixed != mixed-1 {
				done = p.write(content[i], -1)
			}
			err = p.err
		}
		if !done && err == nil {
			err = send(encoder, tokens, content[i])
		}
	}
	err = cmp.Or(err, encoder.Close())
	return out.data, err
}

// pieces hands records to a DirectEncoder as a host does, though it takes them from their tokens.
type pieces struct {
	cancels bool
	encoder sdk.DirectEncoder
	out     *sink
	root    directPlace
	maxSize int
	tokens  *value.Writer
	r       value.Reader
	// left is the number of pieces after which a value is broken off, unless it is negative.
	left int
	err  error
}

// directPlace keeps the emitters of a place.
type directPlace struct {
	place    sdk.DirectPlace
	emitters map[value.Head]*directEmitter
}

type directEmitter struct {
	sdk.Emitter
	within []directPlace
}

// write reports whether the encoder has taken a record. Unless count is negative, it
// cancels the record after at most that many pieces.
func (p *pieces) write(r record, count int) bool {
	start := p.tokens.Pos()
	defer p.tokens.Truncate(start)
	r.put(p.tokens)
	for p.tokens.Reread(&p.r, start); p.r.Peek() != value.Invalid; p.r.SkipToken() {
		if k := p.r.Peek(); k == value.Ref || k == value.Scope || p.tokens.Len() > p.maxSize {
			return false
		}
	}
	p.tokens.Reread(&p.r, start)
	p.left = count
	p.encoder.Begin()
	p.value(&p.root, 0)
	if p.left >= 0 {
		p.encoder.Cancel()
		return false
	}
	data, ok := p.encoder.End()
	if ok {
		p.out.data = append(p.out.data, data...)
	}
	return ok
}

func (p *pieces) value(at *directPlace, depth int) {
	if p.left == 0 {
		return
	}
	p.left--
	start := p.r.Pos()
	if p.r.Peek() == value.Null {
		p.r.Skip()
		at.place.Null()
		return
	}
	if depth < value.MaxColumnDepth && p.emit(at, depth) {
		return
	}
	p.tokens.Reread(&p.r, start)
	p.r.Skip()
	b, base := p.tokens.Batch(), p.tokens.Pos()-value.Pos(p.tokens.Len())
	b.Data = b.Data[start-base : p.r.Pos()-base]
	at.place.Tokens(b)
}

// emit hands over the next value, if the place has an emitter for it.
func (p *pieces) emit(at *directPlace, depth int) bool {
	h, n := value.Head{Kind: p.r.Peek()}, 1
	switch k := h.Kind; {
	case k.IsPrimitive():
		return callWith(at.emitter(h).Primitive, p.r.Bits(k))
	case k == value.String:
		return p.text(at.emitter(h).String, string(p.r.StringBytes()))
	case k == value.Array:
		elem, elements := p.r.Array()
		return callWith(at.emitter(value.Head{Kind: k, Elem: elem}).Array, elements)
	case k == value.Time:
		class, seconds, nanos := p.r.Time()
		write := at.emitter(value.Head{Kind: k, Class: class}).Time
		if write != nil {
			write(seconds, nanos)
		}
		return write != nil
	case k == value.Tuple:
		h.Parts = p.r.Tuple()
	case k == value.Object:
		class, slots := p.r.Object()
		h.Class, h.Parts = class, len(slots)
	case k == value.Seq:
		h.Class, n = p.r.Seq()
		h.Parts = 1
	case k == value.Map:
		h.Class, n = p.r.Map()
		h.Parts = 2
	default:
		return false
	}
	return p.container(at.emitter(h), h, n, depth)
}

// container hands over n groups of values: the slots of an object, or the elements of a collection.
func (p *pieces) container(e *directEmitter, h value.Head, n, depth int) bool {
	switch {
	case e.Open == nil:
		return false
	case len(e.Places) != h.Parts:
		p.err = fmt.Errorf("the emitter of a %v has %d places, not %d", h.Kind, len(e.Places), h.Parts)
		return false
	case h.Kind == value.Seq || h.Kind == value.Map:
		e.Open(n)
	default:
		e.Open(h.Parts)
	}
	for i := range n * h.Parts {
		p.value(&e.within[i%h.Parts], depth+1)
	}
	if e.Close != nil && p.left != 0 {
		e.Close()
	}
	return true
}

func (p *pieces) text(write func(string) bool, s string) bool {
	if write == nil {
		return false
	}
	isValid := utf8.ValidString(s)
	if write(s) != isValid {
		p.err = fmt.Errorf("the emitter of strings reports %t for %s", !isValid, clip(strconv.Quote(s)))
	}
	if !isValid {
		p.left = 0
	}
	return true
}

func callWith[T any](write func(T), v T) bool {
	if write != nil {
		write(v)
	}
	return write != nil
}

func (at *directPlace) emitter(h value.Head) *directEmitter {
	e := at.emitters[h]
	if e == nil {
		e = &directEmitter{Emitter: at.place.Emitter(h)}
		for _, place := range e.Places {
			e.within = append(e.within, directPlace{place: place})
		}
		if at.emitters == nil {
			at.emitters = map[value.Head]*directEmitter{}
		}
		at.emitters[h] = e
	}
	return e
}
