package kryomode

import (
	"bytes"
	"hash/maphash"
	"math"
	"slices"

	"github.com/blockserde/blockserde/plugins/unsafe-row/unsaferow"
	"github.com/blockserde/blockserde/sdk/value"
)

// What things cost, in bits.
const (
	// usualKindCost is for the first value of a kind at a place, and rareKindCost for one
	// that is seldom a record, but that stray bytes often are.
	usualKindCost = 4
	rareKindCost  = 6
	// nullRecordCost comes on top for each record that is null, which is what a zero reads as.
	nullRecordCost = 3
	// mixedRecordsCost comes on top for each further kind of record.
	mixedRecordsCost = 8
	// wrongTypeCost is for a record that is not of the type that the user gave.
	wrongTypeCost = 16
	digitCost     = 3
	// surprise is the cost from which a number is more noise than pattern.
	surprise = 4
)

// These bound the work and memory that a large record takes.
const (
	maxPlaces  = 1 << 10
	maxNumbers = 1 << 13
)

// symbol is what sort of value a token is.
type symbol struct {
	kind, elem value.Kind
	class      *value.Class
	arity      int
}

// kindSet has kinds of token, and those of arrays' elements.
type kindSet uint64

func kindsOf(kind, elem value.Kind) kindSet { return 1<<kind | 1<<32<<elem }

// place is a position in the records, such as the second field of the values.
type place struct {
	depth    int
	total    float64
	counts   map[symbol]float64
	follows  map[[2]symbol]float64
	previous symbol
	numbers  map[value.Kind]*series
	children map[child]*place
}

type child struct {
	of    symbol
	index int
}

func newPlace() *place {
	return &place{
		counts: map[symbol]float64{}, follows: map[[2]symbol]float64{},
		numbers: map[value.Kind]*series{}, children: map[child]*place{},
	}
}

// cost returns the bits that it takes to say which symbol comes next, given how often
// each has come at all, and after the one before.
func (p *place) cost(s symbol) float64 {
	const novelty = 0.25
	first := math.Exp2(-usualKindCost)
	if s.kind <= value.Short {
		first = math.Exp2(-rareKindCost)
	}
	overall := (p.counts[s] + novelty*first) / (p.total + novelty)
	pair := [2]symbol{p.previous, s}
	probability := (p.follows[pair] + overall) / (max(p.counts[p.previous]-1, 0) + 1)
	p.follows[pair]++
	p.counts[s]++
	p.total++
	p.previous = s
	return -math.Log2(probability)
}

// model adds up the cost of a stream's values.
type model struct {
	types []value.Type
	// roots are the places of the records, or of the keys and the values.
	roots    []*place
	sorts    [2][]value.Kind // of the records at each root
	overflow *place
	places   int
	numbers  int
	open     []container
	texts    []textNote

	cost   float64
	digest maphash.Hash
	// values counts the top-level ones and nulls those of them, tokens all, and surprises the costly numbers.
	values, nulls, tokens, surprises int
	// gaps counts the records that are a null after a null.
	gaps       int
	endsInNull bool
	// kinds are those that have come. The numbers of the settled ones cost nothing, so that they leave room for others.
	kinds, settled kindSet
	// absent counts the fields that the bytes do not hold.
	absent int
	// Of the numbers, scaled are even bytes and shorts that are multiples of 256, and
	// outlandish are huge or tiny floats.
	scaled, outlandish int
	// hasNumbers is what skim finds.
	hasNumbers bool
	// isChecked tells that an object which checks itself has come, and isSound that the first has passed.
	isChecked, isSound bool
}

// container is a value whose children are being read.
type container struct {
	place      *place
	symbol     symbol
	next, size int
	// period is the number of places that its children take in turn.
	period int
}

var digestSeed = maphash.MakeSeed()

func newModel(pairs bool, types []value.Type) *model {
	m := &model{types: types, roots: []*place{newPlace()}, overflow: newPlace()}
	if pairs {
		m.roots = append(m.roots, newPlace())
	}
	m.digest.SetSeed(digestSeed)
	return m
}

// record reads one top-level value.
func (m *model) record(r *value.Reader) {
	position, kind := m.values%len(m.roots), r.Peek()
	if kind == value.Null {
		m.cost += nullRecordCost
		m.nulls++
		m.gaps += count(m.endsInNull)
	}
	m.endsInNull = kind == value.Null
	if sort := sortOf(kind); kind != value.Null && !slices.Contains(m.sorts[position], sort) {
		m.cost += mixedRecordsCost * float64(min(len(m.sorts[position]), 1))
		m.sorts[position] = append(m.sorts[position], sort)
	}
	if position < len(m.types) && !fits(kind, m.types[position]) {
		m.cost += wrongTypeCost
	}
	m.values++
	m.open = m.open[:0]
	m.token(r, m.roots[position])
	for len(m.open) > 0 && r.Err() == nil {
		c := &m.open[len(m.open)-1]
		at := m.childOf(c.place, child{c.symbol, c.next % c.period})
		c.next++
		if c.next == c.size {
			m.open = m.open[:len(m.open)-1]
		}
		m.token(r, at)
	}
}

// skim reads one top-level value, and only notes its kinds, and whether it has a token of numbers.
func (m *model) skim(r *value.Reader) {
	m.values++
	for left := 1; left > 0 && r.Err() == nil; left-- {
		kind := r.Peek()
		m.kinds |= kindsOf(kind, 0)
		switch {
		case kind == value.Array:
			elem, _ := r.Array()
			m.kinds |= kindsOf(kind, elem)
			m.hasNumbers = m.hasNumbers || elem.Width() > 1
			continue
		case kind.Width() > 1, kind == value.Decimal, kind == value.Time, kind == value.Date, kind == value.Bitmap, kind == value.Text:
			m.hasNumbers = true
		}
		left += r.SkipToken()
	}
}

// sortOf returns one kind for those that the values of one type have.
func sortOf(kind value.Kind) value.Kind {
	if kind == value.None {
		return value.Some
	}
	return kind
}

// fits judges only by types whose name tells their kind.
func fits(kind value.Kind, t value.Type) bool {
	want := t.Kind()
	if !want.IsPrimitive() && want != value.String && want != value.Array && want != value.Tuple {
		return true
	}
	return kind == want || kind == value.Null && !t.IsPrimitive()
}

func (m *model) childOf(parent *place, c child) *place {
	known := parent.children[c]
	if known == nil && m.places == maxPlaces {
		return m.overflow
	}
	if known == nil {
		const usualDepth = 3 // a wrong mode tends to nest what follows into what came before
		known = newPlace()
		known.depth = parent.depth + 1
		m.cost += float64(min(max(known.depth-usualDepth, 0), usualKindCost))
		parent.children[c] = known
		m.places++
	}
	return known
}

func (m *model) token(r *value.Reader, at *place) {
	s := symbol{kind: r.Peek()}
	children, period, before := 0, 1, m.cost
	switch s.kind {
	case value.Char, value.Short, value.Int, value.Long, value.Float, value.Double:
		m.number(at, s.kind, r.Bits(s.kind))
	case value.String:
		text := r.StringBytes()
		m.text(text)
		m.noteText(text, m.cost-before)
	case value.Array:
		var elements []byte
		s.elem, elements = r.Array()
		m.array(at, s.elem, elements)
		if s.elem == value.Byte {
			m.noteText(elements, m.cost-before)
		}
	case value.Seq:
		s.class, children = r.Seq()
		m.cost += countCost(children)
	case value.Map:
		s.class, children = r.Map()
		m.cost += countCost(children)
		children, period = 2*children, 2
	case value.Object:
		if !m.isChecked && unsaferow.ChecksItself(r.PeekClass()) {
			m.isChecked, m.isSound = true, unsaferow.IsSound(r)
		}
		var slots []value.Slot
		s.class, slots = r.Object()
		children, period = len(slots), len(slots)
		m.digest.WriteString(s.class.Name)
	default:
		children = m.otherToken(r, at, &s)
		s.arity, period = children, children
	}
	m.tokens++
	m.kinds |= kindsOf(s.kind, s.elem)
	m.cost += at.cost(s)
	if children > 0 {
		m.open = append(m.open, container{place: at, symbol: s, size: children, period: period})
	}
}

func (m *model) otherToken(r *value.Reader, at *place, s *symbol) (children int) {
	var content []byte
	switch s.kind {
	case value.Decimal:
		var scale int32
		s.class, content, scale = r.Decimal()
		m.number(at, value.Int, uint64(scale))
	case value.Time:
		var seconds int64
		var nanos int32
		s.class, seconds, nanos = r.Time()
		m.number(at, value.Long, uint64(seconds))
		m.number(at, value.Int, uint64(nanos))
	case value.Date:
		m.number(at, value.Long, uint64(r.Date()))
	case value.Bitmap:
		content = r.Bitmap()
	case value.Text:
		s.class, content = r.Text()
		m.cost += digitCost * float64(len(content)) // most such text spells out numbers
		return 0
	case value.Bool, value.Byte, value.Enum, value.Ref, value.ClassName:
		m.cost += usualKindCost
		return r.SkipToken()
	case value.Absent:
		m.absent++
		return r.SkipToken()
	default:
		return r.SkipToken()
	}
	m.cost += rawCost(content)
	return 0
}

func (m *model) number(at *place, kind value.Kind, number uint64) {
	if m.settled&kindsOf(kind, kind) != 0 {
		return
	}
	if m.numbers >= maxNumbers {
		m.cost += float64(4 * kind.Width())
		return
	}
	if number != 0 {
		m.numbers++
	}
	if number != 0 && (kind == value.Short && number%256 == 0 || kind == value.Byte && number%2 == 0) {
		m.scaled++
	}
	if isOutlandish(kind, number) {
		m.outlandish++
	}
	if at.numbers[kind] == nil {
		at.numbers[kind] = new(series)
	}
	isNew := at.numbers[kind].seen[number] == 0
	cost := at.numbers[kind].cost(kind, number)
	m.cost += cost
	if isNew && cost > surprise {
		m.surprises++
	}
}

func (m *model) array(at *place, elem value.Kind, elements []byte) {
	width := elem.Width()
	m.cost += countCost(len(elements) / width)
	// Zeros do not count against maxNumbers, so that a sparse array shows its other numbers.
	for zeros := 0.0; len(elements) > 0 && m.numbers < maxNumbers; elements = elements[width:] {
		if number := elementAt(elements, elem); number != 0 {
			m.number(at, elem, number)
			zeros = 0
		} else {
			zeros++
			m.cost += 2 / zeros
		}
	}
	m.cost += float64(4 * len(elements))
}

// elementAt returns the first of an array's elements as [value.Reader.Bits] would.
func elementAt(elements []byte, elem value.Kind) (number uint64) {
	width := elem.Width()
	for i := range width {
		number |= uint64(elements[i]) << (8 * i)
	}
	if unused := 64 - 8*width; elem == value.Short || elem == value.Int {
		return uint64(int64(number<<unused) >> unused)
	}
	return number
}

// text charges for control characters, which is what a reference marker reads as.
func (m *model) text(text []byte) {
	const letterCost, controlCost = 6, 16
	m.cost += countCost(len(text))
	for _, c := range text {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			m.cost += controlCost
		} else {
			m.cost += letterCost
		}
	}
}

func countCost(n int) float64 { return 1 + math.Log2(float64(n+1)) }

// rawCost is the cost of bytes that nothing explains, among which zeros are common.
func rawCost(b []byte) float64 {
	zeros := bytes.Count(b, []byte{0})
	return float64(zeros + 8*(len(b)-zeros))
}

func (m *model) isOutlandish() bool { return 2*m.outlandish > m.numbers }

// isUniform reports whether the records are of one kind, which passes the test. Nulls
// may stand among them, except among primitives.
func (m *model) isUniform(test func(value.Kind) bool) bool {
	for i, root := range m.roots {
		sorts, hasNulls := m.sorts[i], root.counts[symbol{kind: value.Null}] > 0
		if len(sorts) != 1 || !test(sorts[0]) || hasNulls && sorts[0].IsPrimitive() {
			return false
		}
	}
	return true
}
