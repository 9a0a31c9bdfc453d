package bind

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/internal/contract"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// canName reports whether the type may be a collection of the kind. A class that
// the data model does not know is for the serializer to judge.
func canName(as value.Type, k value.Kind) bool {
	return as.Kind() == k || as.Kind() == value.Object && !hasColumns(as)
}

// listWriter writes a slice or an array.
type listWriter struct {
	plan  *putter
	class *value.Class
	elem  *putter
	kind  value.Kind // of a primitive array's elements
	image bool       // the slice's memory is that array's
	rules collectionRules
	run   cellRun
}

func (c *compiler) putList(plan *putter, t reflect.Type, as value.Type) (putFunc, *failure) {
	if as.Kind() != value.Array && !canName(as, value.Seq) {
		return nil, nil
	}
	elem, f := c.putter(t.Elem(), as.Arg(0))
	l := &listWriter{plan: plan, class: c.arrayClass(t, as), elem: elem, rules: c.rulesOf(as.Name, value.Seq)}
	l.run = elem.cellRun(t.Elem())
	if as.Kind() == value.Array {
		l.kind = as.Arg(0).Kind()
		l.image = c.imageKind(t) == l.kind
	}
	plan.shortcut, plan.readsOnly = l, t.Kind() == reflect.Slice || elem.readsOnly
	return l.put, f.at("[]")
}

func (l *listWriter) put(e *Encoding, v reflect.Value) *failure {
	var first mem.Address // nil for an array without an address
	var n int
	if v.Kind() == reflect.Slice {
		if done, f := e.sharedSlice(v, l.plan); done {
			return f
		}
		slice := mem.At[mem.Slice](mem.Data(v))
		first, n = slice.Elements, slice.Len
	} else {
		n = v.Len()
		if v.CanAddr() {
			first = mem.Data(v)
		}
	}
	start := e.w.Pos()
	if f := e.enterCollection(n); f != nil {
		return f
	}
	if l.image {
		if elements := e.w.Array(l.kind, first.Bytes(n*int(l.run.size))); !mem.LittleEndian {
			value.SwapBytes(l.kind, elements)
		}
		return e.leave()
	}
	if l.kind == value.Invalid {
		e.w.Seq(l.class, n)
	}
	if rules := l.rules.in(e.Rows); rules.ChecksKeys() {
		return l.putChecked(e, v, *rules)
	}
	if f := l.putElements(e, v, first, n); f != nil {
		return f
	}
	if l.kind != value.Invalid {
		e.w.Pack(start, l.kind)
	}
	return e.leave()
}

func (l *listWriter) putElements(e *Encoding, v reflect.Value, first mem.Address, n int) *failure {
	if first.IsNil() {
		for i := range n {
			if f := l.elem.put(e, v.Index(i)); f != nil {
				return f.atIndex(i)
			}
		}
		return nil
	}
	for done := 0; done < n; done += len(l.run.cells) {
		if i, f := e.putCells(l.run.cells[:min(n-done, len(l.run.cells))], l.run.at(first, done)); f != nil {
			return f.atIndex(done + i)
		}
	}
	return nil
}

// putChecked writes the elements of a collection that does not take every one.
func (l *listWriter) putChecked(e *Encoding, v reflect.Value, rules contract.Rules) *failure {
	checks := e.beginChecks(rules, v.Type().Elem())
	for i := range v.Len() {
		pos := e.w.Pos()
		if f := checks.key(e, pos, l.elem.put(e, v.Index(i))); f != nil {
			return f.atIndex(i)
		}
	}
	return checks.end(e)
}

// mapWriter writes a Go map as a map, or its keys as a set.
type mapWriter struct {
	plan       *putter
	class      *value.Class
	key, value *putter
	// keys and values are the types of slices that hold the entries for sorting.
	keys, values     reflect.Type
	keyRun, valueRun cellRun
	entrySize        uintptr
	rules            collectionRules
	// distinct tells that Go's keys are the JVM's: never null, and equal only if they are in Go.
	distinct bool
	// marshaler is set if the keys are written by one, whose results then give their order.
	marshaler *marshaler
}

func (c *compiler) putMap(plan *putter, t reflect.Type, as value.Type) (put putFunc, f *failure) {
	isSet := c.category(t) == catSet
	switch {
	case hasColumns(as) && t.Key().Kind() == reflect.String:
		return c.putMapAsRow(t, as)
	case isSet && !canName(as, value.Seq), !isSet && !canName(as, value.Map):
		return nil, nil
	}
	m := &mapWriter{plan: plan, class: &value.Class{Name: as.Name}, keys: reflect.SliceOf(t.Key()), values: reflect.SliceOf(t.Elem())}
	m.entrySize = t.Key().Size() + t.Elem().Size() + 8
	m.key, f = c.putter(t.Key(), as.Arg(0))
	if f == nil && !isSet {
		m.value, f = c.putter(t.Elem(), as.Arg(1))
	}
	m.keyRun = m.key.cellRun(t.Key())
	if m.value != nil {
		m.valueRun = m.value.cellRun(t.Elem())
	}
	m.rules = c.rulesOf(as.Name, value.Map)
	if isSet {
		m.rules = c.rulesOf(as.Name, value.Seq)
	}
	if keys := c.marshaler(t.Key()); keys.writes(as.Arg(0)) && keys.Writes(t.Key()) {
		m.marshaler = keys
	}
	m.distinct = m.key.kind != value.Invalid && m.key.kind != value.Float && m.key.kind != value.Double
	plan.shortcut, plan.readsOnly = m, true
	return m.put, f.at("[]")
}

func (m *mapWriter) put(e *Encoding, v reflect.Value) *failure {
	if done, f := e.shared(v, m.plan); done {
		return f
	}
	n := v.Len()
	if f := e.enterCollection(n); f != nil {
		return f
	}
	entries := e.entriesFor(m, n)
	order := m.sorted(entries, v)
	if m.value == nil {
		e.w.Seq(m.class, len(order))
	} else {
		e.w.Map(m.class, len(order))
	}
	var checks checks
	if rules := m.rules.in(e.Rows); !m.distinct || rules.ChecksValues() {
		checks = e.beginChecks(*rules, m.keys.Elem())
		checks.Unordered = true
	} else if m.value != nil {
		return m.putEntries(e, entries, order)
	}
	for place, i := range order {
		pos := e.w.Pos()
		if f := checks.key(e, pos, m.keyRun.putOne(e, entries.firstKey, i)); f != nil {
			return f.atKeyOf(place)
		}
		if m.value == nil {
			continue
		}
		pos = e.w.Pos()
		if f := checks.value(e, pos, m.valueRun.putOne(e, entries.firstValue, i)); f != nil {
			return f.atKey(entries.keys.Index(i), place)
		}
	}
	return checks.end(e)
}

// putEntries writes the entries of a map that takes every one.
func (m *mapWriter) putEntries(e *Encoding, entries *mapEntries, order []int) *failure {
	for place, i := range order {
		if _, f := e.putCells(m.keyRun.cells[:1], m.keyRun.at(entries.firstKey, i)); f != nil {
			return f.atKeyOf(place)
		}
		if _, f := e.putCells(m.valueRun.cells[:1], m.valueRun.at(entries.firstValue, i)); f != nil {
			return f.atKey(entries.keys.Index(i), place)
		}
	}
	return e.leave()
}

// sorted loads the entries of v, and returns their indexes in the order of the keys.
func (m *mapWriter) sorted(entries *mapEntries, v reflect.Value) []int {
	keys, order := entries.keys, entries.load(v)
	switch {
	case m.marshaler != nil:
		slices.SortFunc(order, m.marshaler.compare(keys.Slice(0, len(order))))
	case len(order) < 2: // in order already
	case m.keyRun.cells[0].op == cellString:
		text := func(i int) string { return *mem.At[string](m.keyRun.at(entries.firstKey, i)) }
		slices.SortFunc(order, func(i, j int) int { return strings.Compare(text(i), text(j)) })
	default:
		slices.SortFunc(order, func(i, j int) int { return compareKeys(keys.Index(i), keys.Index(j)) })
	}
	return order
}

// compareKeys orders two values of one type. Pointers have no order that would
// hold from one run to the next.
func compareKeys(a, b reflect.Value) (order int) {
	switch k := a.Kind(); {
	case k == reflect.String:
		return strings.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case k == reflect.Bool:
		return compareBools(a.Bool(), b.Bool())
	case k == reflect.Struct:
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = compareKeys(a.Field(i), b.Field(i))
		}
	case k == reflect.Array:
		for i := 0; i < a.Len() && order == 0; i++ {
			order = compareKeys(a.Index(i), b.Index(i))
		}
	case k == reflect.Interface && (a.IsNil() || b.IsNil()):
		return compareBools(!a.IsNil(), !b.IsNil())
	case k == reflect.Interface && a.Elem().Type() == b.Elem().Type():
		return compareKeys(a.Elem(), b.Elem())
	case k == reflect.Interface:
		return strings.Compare(a.Elem().Type().String(), b.Elem().Type().String())
	}
	return order
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// putMapAsRow writes a map's entries as the columns of their names. A column
// without an entry is null.
func (c *compiler) putMapAsRow(t reflect.Type, row value.Type) (putFunc, *failure) {
	class, columns := rowClass(row), map[string]bool{}
	slots := class.Slots(c.order)
	keys, plans := make([]reflect.Value, len(slots)), make([]*putter, len(slots))
	for i, slot := range slots {
		var f *failure
		plans[i], f = c.putter(t.Elem(), slot.Field.Type)
		if f != nil {
			return nil, f.atField(slot.Field.Name)
		}
		keys[i], columns[slot.Field.Name] = reflect.New(t.Key()).Elem(), true
		keys[i].SetString(slot.Field.Name)
	}
	return func(e *Encoding, v reflect.Value) *failure {
		if v.IsNil() {
			return e.null(&row)
		}
		for entries := v.MapRange(); entries.Next(); {
			if name := entries.Key().String(); !columns[name] {
				return failf("the schema has no column %q", name)
			}
		}
		if f := e.enter(); f != nil {
			return f
		}
		e.w.Object(class, len(slots))
		for i, key := range keys {
			var f *failure
			pos := e.w.Pos()
			if entry := v.MapIndex(key); entry.IsValid() {
				f = plans[i].put(e, entry)
			} else {
				e.w.Null()
			}
			if f := e.checkColumn(slots[i].Field, pos, f); f != nil {
				return f.atKey(key, i)
			}
		}
		return e.leave()
	}, nil
}
