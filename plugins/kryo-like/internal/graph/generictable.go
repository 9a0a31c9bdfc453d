package graph

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// Tables take a [GenericSeq] whose elements are of one class and not null, since only then is its header
// the same in each record. They leave any other to the general path.

// noNullFollows ends the header that names the class of the elements.
const noNullFollows = "\x00"

func headerEnd(noNulls bool) string {
	if noNulls {
		return ""
	}
	return noNullFollows
}

// placesOfEntries returns those of the keys and values in a [GenericMap] at p, if a table can take them.
func (r *resolver) placesOfEntries(p place, noNulls bool) (key, val place, ok bool) {
	entry, err := r.declareEntries(p.arguments, p.bindings, noNulls)
	for i := range entry {
		entry[i].notNull = entry[i].notNull && entry[i].class != nil
	}
	key, val = r.kryo.declaring(p.inner(), entry[0]), r.kryo.declaring(p.inner(), entry[1])
	return key, val, err == nil && !key.tokensOnly && !val.tokensOnly
}

func (r *readCompiler) genericMap(column *value.Column, p place, noNulls bool, next *readStep) readStep {
	key, val, ok := r.in.placesOfEntries(p, noNulls)
	if !ok {
		return readStep{}
	}
	loop, isNew := r.sharedLoop(loopKey{column: column, noNulls: noNulls}, next)
	if isNew {
		loop.element = r.value(&column.Children[0], key, r.value(&column.Children[1], val, &readStep{op: readNextElement, loop: loop}))
	}
	return readStep{op: readLength, loop: loop}
}

func (r *readCompiler) genericSeq(column *value.Column, p place, noNulls bool, next *readStep) readStep {
	d, err := r.in.declareElements(p.arguments, p.bindings)
	isDeclared := d.class != nil
	if !isDeclared {
		d.class = r.elementClass(&column.Children[0])
	}
	d.notNull = true
	elements := r.in.kryo.declaring(p.inner(), d)
	switch {
	case err != nil || elements.tokensOnly:
		return readStep{}
	case d.class == nil:
		return readStep{op: readFlaggedLength, loop: &readLoop{after: next}, next: giveUp}
	case isDeclared && noNulls:
		return readStep{op: readLength, loop: r.loop(column, elements, false, next)}
	}
	s := readStep{op: readFlaggedLength, flag: !isDeclared, loop: r.loop(column, elements, false, next)}
	s.next = s.loop.element
	if !isDeclared {
		header := readStep{readRun: constantRun(string(d.class.tag) + headerEnd(noNulls)), next: s.next}
		s.next = r.afterName(header, p.inner(), d.class, giveUp, knownName, newName)
	}
	return s
}

// elementClass returns the likeliest class of the values in a column, or nil.
func (r *readCompiler) elementClass(column *value.Column) *Class {
	if column.Class != nil {
		return r.in.classLike(column.Class.Name)
	}
	if classes := r.classes(column, place{}); len(classes) > 0 {
		return classes[0]
	}
	return nil
}

// flaggedLength does the op of that name, as [readTable.rareOp] does others.
func (s *readStep) flaggedLength(word uint64, at int) (int, *readStep) {
	flag, length, size := wire.ShortFlagged(word)
	if size == 0 || length == 0 || length > value.MaxColumnValues || flag != (s.flag && length > 1) {
		return at, nil
	}
	n := int(length - 1)
	appendCount(s.column, n)
	s.loop.left = n - 1
	if n == 0 {
		return at + size, s.loop.after
	}
	return at + size, s.next
}

func (t *writeTable) genericMap(v site, c *Class, noNulls bool) *writeStep {
	key, val, ok := t.out.placesOfEntries(v.place, noNulls)
	if !ok {
		return nil
	}
	s, children := t.guarded(v, t.headed(v, writeLength, c)), v.cursor.Children
	s.loop = &writeLoop{after: v.after}
	s.loop.element = t.value(site{key, &children[0], t.value(site{val, &children[1], &writeStep{op: writeNextElement, loop: s.loop}})})
	return s.complete()
}

func (t *writeTable) genericSeq(v site, c *Class, noNulls bool) *writeStep {
	d, err := t.out.declareElements(v.arguments, v.bindings)
	child, isDeclared := &v.cursor.Children[0], d.class != nil
	if !isDeclared {
		d.class = t.elementClass(child.Column())
	}
	d.notNull = true
	elements := t.out.kryo.declaring(v.inner(), d)
	if err != nil || noNulls || d.class == nil || elements.tokensOnly || t.isNullable(child) {
		return nil
	}
	s := t.guarded(v, t.headed(v, writeFlaggedLength, c))
	s.flag, s.loop = !isDeclared, t.loop(v, elements, false)
	s.next = s.loop.element
	if !isDeclared {
		header := writeStep{writeRun: writeRun{template: string(d.class.tag) + noNullFollows}, next: s.next}
		if d.class.tag == nil {
			header.opening = &opening{named: d.class}
		}
		s.next = header.complete()
	}
	return s.complete()
}

// elementClass returns the class that all values of a column are written as, or nil.
func (t *writeTable) elementClass(column *value.Column) *Class {
	if column.Kind != value.Seq && column.Kind != value.Map {
		return t.out.classOf(column.Head())
	}
	if c := t.out.ClassOf(column.Class, column.Kind); c.Concrete == nil && !c.hasStandIn {
		return c
	}
	return nil
}
