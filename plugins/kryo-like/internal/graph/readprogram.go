package graph

import (
	"slices"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// readProgram is the steps of a [readTable]. Each value has a chain of steps, one for each way
// in which it may begin, and the last of them leaves it to the general path. So a program
// stays right while its columns grow, and compiling it again only makes it faster.
type readProgram struct {
	first *readStep
	flat  flatReader
	shape string
}

const (
	// maxMet bounds the classes that a column has steps for.
	maxMet = 8
	// inputPerStep is the input to read for each step before compiling again, which keeps the work linear.
	inputPerStep = 16
)

// giveUp ends the chains from which the general path cannot go on.
var giveUp = &readStep{op: readNoFurther}

// prepare compiles the program if that is due, and reports whether there is one.
func (t *readTable) prepare() bool {
	roots, offset := t.columns.Roots(), t.in.Src.Offset()
	if t.first == nil && t.columns.Len() == 0 {
		return false
	}
	if t.first != nil && !t.isDue() {
		return true
	}
	c := readCompiler{readTable: t}
	t.first = &readStep{op: readEndOfRecord}
	for i := len(roots) - 1; i >= 0; i-- {
		if needsForgetting(roots, i) {
			t.first = &readStep{op: readEndOfValue, next: t.first}
		}
		t.first = c.value(&roots[i], place{}, t.first)
	}
	t.flat, t.shape = flatReaderOf(t.first, t.flat.segments), t.columns.Shape()
	t.outdated, t.compileAt = false, offset+int64(c.steps*inputPerStep)
	return true
}

// isDue reports whether the program is to be compiled again.
func (t *readTable) isDue() bool {
	return t.in.Src.Offset() >= t.compileAt && (t.outdated || t.shape != t.columns.Shape())
}

// meet notes the class of the collection or tuple at a position, which has no step.
func (t *readTable) meet(s *readStep, at int) {
	in, column := t.in, s.column
	if kind := column.Kind; kind != value.Seq && kind != value.Map && kind != value.Tuple || s.place.declared != nil || s.place.tokensOnly {
		return
	}
	names := len(in.names)
	in.Src.Pos = at
	c := in.Class()
	in.names = in.names[:names]
	if met := t.met[column]; c != nil && len(met) < maxMet && !includes(met, c) {
		if t.met == nil {
			t.met = map[*value.Column][]*Class{}
		}
		t.met[column], t.outdated = append(met, c), true
	}
}

// meetNull notes that a column of boxes has nulls. Its numbers then end a run, which a null would break.
func (t *readTable) meetNull(c *value.Column) {
	if t.nullable == nil {
		t.nullable = map[*value.Column]bool{}
	}
	t.nullable[c], t.outdated = true, true
}

func includes(classes []*Class, c *Class) bool {
	return slices.ContainsFunc(classes, func(other *Class) bool { return other.Name == c.Name })
}

// readCompiler makes steps from the last to the first, so that each knows its next one.
type readCompiler struct {
	*readTable
	steps int
	loops map[loopKey]*readLoop
}

// loopKey tells the collections that can share the steps of their elements.
type loopKey struct {
	column         *value.Column
	declared       *Class
	pairs, noNulls bool
}

// step makes a step. If that is only a run, one that does it and the next step at once is tried before it.
func (r *readCompiler) step(s readStep) *readStep {
	r.complete(&s)
	if s.op != readRunOnly || !s.canPrecede(&s.next.readRun) {
		return &s
	}
	both := *s.next
	both.readRun, both.naming, both.otherwise = s.then(both.readRun), s.naming, &s
	r.complete(&both)
	return &both
}

func (r *readCompiler) complete(s *readStep) {
	r.steps++
	s.size = uint8(len(s.template))
	s.lastProbe, s.probes = s.compileProbes()
}

// value returns the chain of steps for a value of the column.
func (r *readCompiler) value(column *value.Column, p place, next *readStep) *readStep {
	chain := r.step(readStep{op: readAsTokens, column: column, place: &p, next: next})
	switch {
	case p.tokensOnly || p.isBare() && p.field.Bare != column.Kind:
		return chain
	case p.isBare():
		return r.primitive("", column, p, next, chain)
	}
	null := readStep{readRun: constantRun(r.in.kryo.null(p.declared)), op: readNull, column: column, next: next, otherwise: chain}
	if column.Kind.IsPrimitive() && !r.nullable[column] {
		null.op = readFirstNull
	}
	if !p.notNull {
		chain = r.step(null)
	}
	for _, c := range slices.Backward(r.classes(column, p)) {
		if c != nil && r.in.kryo.allows(c) {
			chain = r.valueOf(c, column, p, next, chain)
		}
	}
	return chain
}

// classes returns those that the values of a column are likely to have, the likeliest first.
func (r *readCompiler) classes(column *value.Column, p place) []*Class {
	switch k := r.in.kryo; {
	case p.declared != nil:
		return []*Class{p.declared}
	case column.Kind == value.Some:
		return []*Class{k.byKind[value.Some], k.byKind[value.None]}
	case column.Kind == value.Array:
		return []*Class{k.arrays[column.Elem]}
	case column.Kind == value.String || column.Kind == value.Date || column.Kind.IsPrimitive():
		return []*Class{k.byKind[column.Kind]}
	case column.Class != nil && column.Kind != value.Seq && column.Kind != value.Map:
		return []*Class{r.in.classLike(column.Class.Name)}
	}
	met, size := r.met[column], len(column.Children)
	if tuples := r.in.kryo.tuples; column.Kind == value.Tuple && size > 0 && size <= len(tuples) && !includes(met, tuples[size-1]) {
		return append(slices.Clip(met), tuples[size-1])
	}
	return met
}

// classLike returns the class that the stream has read under a name, or nil.
func (in *Input) classLike(name string) *Class {
	if id, ok := in.kryo.Registry.ID(name); ok && id < denseIDs {
		return in.dense.byID[id].Load()
	}
	return in.local[name]
}

// valueOf puts the steps for the values of class c before a chain, if a table can read those.
func (r *readCompiler) valueOf(c *Class, column *value.Column, p place, next, chain *readStep) *readStep {
	if c.Primitive != value.Invalid {
		if c.Primitive != column.Kind {
			return chain
		}
		return r.primitive(r.in.kryo.head(p, c), column, p, next, chain)
	}
	body := r.body(c, column, p, next)
	if body.next == nil && body.loop == nil {
		return chain
	}
	body.class, body.column = c, column
	return r.object(body, p, next, chain)
}

// object puts the steps for a body and its head before a chain, with one for references to it.
func (r *readCompiler) object(body readStep, p place, next, chain *readStep) *readStep {
	c := body.class
	body.readRun = constantRun(r.in.kryo.head(p, c)).then(body.readRun)
	if c.tracked {
		body.objects = 1
		if c.Singleton || body.op == readString {
			reference := readStep{readRun: constantRun(p.tag(c)), op: readReference, class: c, column: body.column, next: next}
			chain = r.afterName(reference, p, c, chain, knownName)
		}
	}
	return r.afterName(body, p, c, chain, knownName, newName)
}

// afterName puts a step before a chain. If class c goes by name at p, it does so for each way of naming it.
func (r *readCompiler) afterName(s readStep, p place, c *Class, chain *readStep, namings ...naming) *readStep {
	if !p.isNamed(c) {
		namings = []naming{unnamed}
	}
	for _, n := range namings {
		named := s
		if n != unnamed {
			named.readRun = nameRun(c, n).then(s.readRun)
		}
		if len(named.template) <= maxRunSize {
			named.naming, named.otherwise = n, chain
			chain = r.step(named)
		}
	}
	return chain
}

func (r *readCompiler) primitive(head string, column *value.Column, p place, next, chain *readStep) *readStep {
	k, kind := r.in.kryo, column.Kind
	s := readStep{readRun: constantRun(head), width: uint8(kind.Width()), column: column, next: next, otherwise: chain}
	switch {
	case k.isVarint(p, kind):
		s.op, s.zigzag = readVarint, p.encoding() == wire.ZigZag
	case k.IsBigEndian() && kind.Width() > 1:
		s.op = readBigEndian
	case head != "" && r.nullable[column]:
		s.op, s.headSize = readBox, uint8(len(head))
	default:
		s.readRun = s.then(numberRun(column))
	}
	return r.step(s)
}

// body returns the step for the body of an object of class c. It leads nowhere if a table cannot read that.
func (r *readCompiler) body(c *Class, column *value.Column, p place, next *readStep) readStep {
	kind, outline := column.Kind, c.outline()
	sameName := column.Class != nil && column.Class.Name == c.Semantic.Name
	container := readRun{containers: []*value.Column{column}}
	switch s := c.Serializer; {
	case kind == value.String && s == stringSerializer{}:
		return readStep{op: readString, headSize: uint8(len(r.in.kryo.head(p, c))), next: next}
	case kind == value.Array && s == primitiveArray(column.Elem):
		return readStep{op: readArray, next: next}
	case kind == value.Enum && s == enum{} && c.Exact == column.Class:
		return readStep{op: readEnum, next: next}
	case c.scalar(kind) != nil && (column.Class == nil || column.Class.Name == c.Exact.Name):
		return readStep{op: readScalar, scalar: c.scalar(kind), next: next}
	case kind == value.Some && outline.Kind == value.None:
		return readStep{op: readNone, next: next}
	case kind == value.Some && outline.Kind == value.Some:
		return readStep{op: readSome, next: r.values(column.Children, p.inner(), next)}
	case kind == value.Tuple && s == Tuple(len(column.Children)):
		return readStep{readRun: container, next: r.values(column.Children, p.inner(), next)}
	case kind == value.Tuple && outline.Kind == value.Tuple:
		return readStep{readRun: container, next: r.unboxed(c, column.Children, p, next)}
	case kind == value.Object && s == FieldSerializer{} && c.Exact == column.Class && !c.acceptsNull() && !c.Singleton:
		for i := range slices.Backward(column.Children) {
			next = r.value(&column.Children[i], r.in.placeOfField(p, c, &c.Fields[i]), next)
		}
		return readStep{readRun: container, next: next}
	case kind == value.Seq && s == objectArray{} && sameName && !c.Element.Unknown():
		return readStep{op: readLength, loop: r.loop(column, r.in.kryo.placeOfElements(p, c.Element), false, next)}
	case kind == value.Seq && outline.Kind == kind && outline.Generic && sameName:
		return r.genericSeq(column, p, outline.NoNulls, next)
	case kind == value.Map && outline.Kind == kind && outline.Generic && sameName:
		return r.genericMap(column, p, outline.NoNulls, next)
	case kind == outline.Kind && sameName:
		count := readStep{op: readCount, loop: r.loop(column, p.inner(), outline.Pairs, next)}
		if r.in.Unsafe && !outline.VarintCount {
			count.width = 4
		}
		return count
	}
	return readStep{}
}

// values returns the steps for a value of each column in turn.
func (r *readCompiler) values(columns []value.Column, p place, next *readStep) *readStep {
	for i := len(columns) - 1; i >= 0; i-- {
		next = r.value(&columns[i], p, next)
	}
	return next
}

// unboxed returns the steps for the fields of a specialised tuple, or nil if the columns are of other kinds.
func (r *readCompiler) unboxed(c *Class, columns []value.Column, p place, next *readStep) *readStep {
	left := len(columns)
	for i := len(c.Fields) - 1; i >= 0; i-- {
		f := &c.Fields[i]
		if f.Bare == value.Invalid {
			next = r.step(readStep{readRun: constantRun(r.in.kryo.null(nil)), next: next, otherwise: giveUp})
			continue
		}
		left--
		if left < 0 || columns[left].Kind != f.Bare {
			return nil
		}
		next = r.primitive("", &columns[left], r.in.placeOfField(p, c, f), next, giveUp)
	}
	if left > 0 {
		return nil
	}
	return next
}

// loop returns the loop over the elements of a collection, which then goes on to next.
func (r *readCompiler) loop(column *value.Column, p place, pairs bool, next *readStep) *readLoop {
	loop, isNew := r.sharedLoop(loopKey{column, p.declared, pairs, p.notNull}, next)
	if isNew {
		loop.element = r.values(column.Children, p, &readStep{op: readNextElement, loop: loop})
		if pairs {
			loop.element = r.entry(p, loop.element)
		}
	}
	return loop
}

// sharedLoop returns the one loop of a key that goes on to next. A new one lacks its element.
func (r *readCompiler) sharedLoop(key loopKey, next *readStep) (loop *readLoop, isNew bool) {
	loop = r.loops[key]
	if loop != nil && loop.after == next {
		return loop, false
	}
	if r.loops == nil {
		r.loops = map[loopKey]*readLoop{}
	}
	r.loops[key] = &readLoop{after: next}
	return r.loops[key], true
}

// entry returns the step for the tuple around a key and its value.
func (r *readCompiler) entry(p place, key *readStep) *readStep {
	k := r.in.kryo
	if len(k.tuples) < 2 || k.tuples[1].Serializer != Tuple(2) || !k.allows(k.tuples[1]) {
		return giveUp
	}
	return r.object(readStep{class: k.tuples[1], next: key}, p, key, giveUp)
}
