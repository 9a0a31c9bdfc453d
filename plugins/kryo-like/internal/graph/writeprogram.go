package graph

import (
	"cmp"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// site is the values that steps are being made for. Steps are made from the last to the first,
// so that each knows its next one. Where a value would be an error, its column gets the step
// for the general path, which reports that if the column ever has such a value.
type site struct {
	place
	cursor *value.Cursor
	// after is the step that follows a whole value.
	after *writeStep
}

// compile makes the steps for the batch that has been loaded.
func (t *writeTable) compile() {
	t.first, t.unguarded = &writeStep{op: writeEndOfRecord}, nil
	for i := len(t.roots) - 1; i >= 0; i-- {
		if needsForgetting(t.batch.Columns.Roots, i) {
			t.first = &writeStep{op: writeEndOfValue, next: t.first}
		}
		var p place
		if len(t.types) > 0 {
			p.static = &t.types[i%len(t.types)]
		}
		t.first = t.value(site{p, &t.roots[i], t.first})
	}
	t.flat = flatWriterOf(t.first)
}

// complete returns a finished step. If that is only a run, it takes in the next one where it can.
func (s writeStep) complete() *writeStep {
	if s.op == writeRunOnly && s.canPrecede(&s.next.writeRun) {
		run := s.then(s.next.writeRun)
		s = *s.next
		s.writeRun = run
	}
	s.size = len(s.template)
	copy(s.start[:], s.template)
	return &s
}

// value returns the first step for a value.
func (t *writeTable) value(v site) *writeStep {
	return v.orTokens(func() *writeStep {
		switch kind := v.cursor.Column().Kind; {
		case v.tokensOnly || v.notNull && t.isNullable(v.cursor):
			return nil
		case v.isBare():
			return t.bare(v)
		case kind == value.Seq || kind == value.Map:
			return t.collection(v)
		case kind == value.Some:
			return t.option(v)
		default:
			return t.single(v)
		}
	})
}

// orTokens returns the step that compile does, or that of the general path if it fails or returns nil.
func (v site) orTokens(compile func() *writeStep) (s *writeStep) {
	if wire.Try(func() { s = compile() }) != nil || s == nil {
		return &writeStep{op: writeAsTokens, cursor: v.cursor, place: new(v.place), next: v.after}
	}
	return s
}

// values returns the steps for a value of each cursor in turn.
func (t *writeTable) values(cursors []value.Cursor, p place, after *writeStep) *writeStep {
	for i := len(cursors) - 1; i >= 0; i-- {
		after = t.value(site{p, &cursors[i], after})
	}
	return after
}

// isNullable reports whether a column has had a null. If not, the table is compiled again when it gets one.
func (t *writeTable) isNullable(c *value.Cursor) bool {
	if t.nullable[c] {
		return true
	}
	if !hasNulls(c) {
		t.unguarded = append(t.unguarded, c)
		return false
	}
	if t.nullable == nil {
		t.nullable = map[*value.Cursor]bool{}
	}
	t.nullable[c] = true
	return true
}

// guarded returns a step that begins a value, and so sees to null.
func (t *writeTable) guarded(v site, s writeStep) writeStep {
	if t.isNullable(v.cursor) {
		s.opening = cmp.Or(s.opening, new(opening))
		s.opening.guard, s.opening.null, s.opening.after = v.cursor, t.out.kryo.null(v.declared), v.after
	}
	return s
}

// headed returns a step whose run is what precedes the body of a new value of class c.
func (t *writeTable) headed(v site, op writeOp, c *Class) writeStep {
	k := t.out.kryo
	if !k.allows(c) {
		t.out.Fail(k.unregistered(c))
	}
	s := writeStep{op: op, class: c, cursor: v.cursor, next: v.after}
	s.template = k.head(v.place, c)
	if c.tracked {
		s.objects = 1
	}
	switch {
	case !v.isNamed(c):
	case v.depth == 0 && len(c.encodedName) < maxRunSize/2:
		tag, _ := appendName(nil, nil, c)
		s.firstName, s.template = c, string(tag)+s.template
	default:
		s.opening = &opening{named: c}
	}
	return s
}

func (t *writeTable) bare(v site) *writeStep {
	if v.field.Bare != v.cursor.Column().Kind || t.isNullable(v.cursor) {
		return nil
	}
	return t.primitive(v, writeStep{cursor: v.cursor, next: v.after})
}

// primitive completes a step with the number that follows its head.
func (t *writeTable) primitive(v site, s writeStep) *writeStep {
	s.kind = v.cursor.Column().Kind
	switch {
	case !t.out.Unsafe && s.kind.Width() > 1:
		s.op, s.encoding = writeSafe, v.encoding()
	case t.nullable[v.cursor]:
		s.op = writeBox
	default:
		s.addNumber(v.cursor)
	}
	return s.complete()
}

// singleton returns the entry of a singleton, or nil if that is written in full each time.
func (t *writeTable) singleton(c *Class, name string) *singleton {
	if !c.Singleton || !c.tracked {
		return nil
	}
	return t.out.singleton(c, name)
}

// single returns the step for a column whose values have one class, or nil.
func (t *writeTable) single(v site) *writeStep {
	column, children := v.cursor.Column(), v.cursor.Children
	c := t.out.classAt(v.place, column.Head())
	if c == nil {
		return nil
	}
	s := t.guarded(v, t.headed(v, writeRunOnly, c))
	switch kind, body := column.Kind, c.Serializer; {
	case kind.IsPrimitive():
		return t.primitive(v, s)
	case kind == value.String:
		s.op = writeString
	case kind == value.Array && body == primitiveArray(column.Elem):
		s.op, s.kind = writeArray, column.Elem
	case kind == value.Enum && body == enum{} && column.Class.Name == c.Name:
		s.op, s.constants = writeEnum, map[string]constant{}
	case c.scalar(kind) != nil:
		s.op, s.scalar = writeScalar, c.scalar(kind)
	case kind == value.Tuple && body == Tuple(len(children)):
		s.next = t.values(children, v.inner(), v.after)
	case kind == value.Object && body == FieldSerializer{} && !c.Singleton && c.describes(column.Head()):
		for i := len(children) - 1; i >= 0; i-- {
			s.next = t.value(site{t.out.placeOfField(v.place, c, &c.Fields[i]), &children[i], s.next})
		}
	default:
		return nil
	}
	return s.complete()
}

// describes reports whether the objects with a head have the class's name and fields.
func (c *Class) describes(h value.Head) bool {
	return h.Class.Name == c.Name && h.Parts == len(c.Fields) && c.HasFields(h.Class.Slots(value.ByName))
}

func (t *writeTable) option(v site) *writeStep {
	some, none := t.out.ClassOfKind(value.Some), t.out.ClassOfKind(value.None)
	if v.declared != nil || some == nil || none == nil || some.outline().Kind != value.Some || none.outline().Kind != value.None {
		return nil
	}
	full, empty := t.headed(v, writeRunOnly, some), t.headed(v, writeNone, none)
	full.next, empty.singleton = t.values(v.cursor.Children, v.inner(), v.after), t.singleton(none, "")
	return t.guarded(v, writeStep{op: writeOption, cursor: v.cursor, next: full.complete(), none: empty.complete()}).complete()
}

// collectionForms has the steps for the classes that one column's collections are written as.
// Each is made when a collection first needs it.
type collectionForms struct {
	site
	classOf BySize
	// small goes by the size plus one, so that null comes first.
	small  [64]*writeStep
	byName map[formKey]*writeStep
	// loops go by whether the elements are pairs.
	loops map[bool]*writeLoop
}

type formKey struct {
	class       string
	hasElements bool
}

func (t *writeTable) collection(v site) *writeStep {
	out, loops := t.out, map[bool]*writeLoop{}
	c := out.collectionAt(v.place, v.cursor.Column().Head())
	switch {
	case c == nil:
		return nil
	case v.declared != nil:
		return t.form(v, c, true, loops)
	}
	switch picker := c.Concrete.(type) {
	case nil:
		return t.form(v, c, true, loops)
	case BySize:
		forms := &collectionForms{site: v, classOf: picker, byName: map[formKey]*writeStep{}, loops: loops}
		forms.small[0] = &writeStep{writeRun: writeRun{opening: &opening{guard: v.cursor, null: out.kryo.null(nil), after: v.after}}}
		return &writeStep{op: writeCollection, cursor: v.cursor, forms: forms}
	}
	return nil
}

// formOf returns the step for a collection of n elements, or for null if n is -1.
func (t *writeTable) formOf(forms *collectionForms, n int) *writeStep {
	if n+1 < len(forms.small) && forms.small[n+1] != nil {
		return forms.small[n+1]
	}
	return t.findForm(forms, n)
}

func (t *writeTable) findForm(forms *collectionForms, n int) *writeStep {
	key := formKey{forms.classOf(n), n > 0}
	form := forms.byName[key]
	if form == nil {
		form = forms.orTokens(func() *writeStep { return t.form(forms.site, t.out.Named(key.class), key.hasElements, forms.loops) })
		forms.byName[key] = form
	}
	if n+1 < len(forms.small) {
		forms.small[n+1] = form
	}
	return form
}

// form returns the step for the collections of class c, which may have elements or not, or nil.
func (t *writeTable) form(v site, c *Class, hasElements bool, loops map[bool]*writeLoop) *writeStep {
	kind, outline := v.cursor.Column().Kind, c.outline()
	switch {
	case kind == value.Seq && c.Serializer == objectArray{}:
		return t.array(v, c)
	case kind != outline.Kind || c.Singleton && hasElements:
		return nil
	case outline.Generic && kind == value.Seq:
		return t.genericSeq(v, c, outline.NoNulls)
	case outline.Generic:
		return t.genericMap(v, c, outline.NoNulls)
	}
	s := t.guarded(v, t.headed(v, writeVarintCount, c))
	if t.out.Unsafe && !outline.VarintCount {
		s.op = writeCount
	}
	if loops[outline.Pairs] == nil {
		loops[outline.Pairs] = t.loop(v, v.inner(), outline.Pairs)
	}
	s.loop, s.singleton = loops[outline.Pairs], t.singleton(c, "")
	return s.complete()
}

// array returns the step for the arrays of objects of class c, or nil.
func (t *writeTable) array(v site, c *Class) *writeStep {
	element := c.Element
	if element.Unknown() {
		// As in elementLike, the elements may describe their class.
		described := t.out.classOf(v.cursor.Children[0].Column().Head())
		if described == nil {
			return nil
		}
		element = t.out.Named(value.ObjectClass)
		if described.Name == c.Element.Name {
			element = described
		}
	}
	s := t.guarded(v, t.headed(v, writeLength, c))
	s.loop = t.loop(v, t.out.kryo.placeOfElements(v.place, element), false)
	return s.complete()
}

// loop returns the loop over the elements of a collection, which stand at p.
func (t *writeTable) loop(v site, p place, pairs bool) *writeLoop {
	loop := &writeLoop{after: v.after}
	loop.element = t.values(v.cursor.Children, p, &writeStep{op: writeNextElement, loop: loop})
	if pairs {
		loop.element = t.headed(site{place: p, after: loop.element}, writeRunOnly, t.out.TupleClass(2)).complete()
	}
	return loop
}
