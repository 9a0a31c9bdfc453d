package bind

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// mapScatter copies maps whose keys are strings or integers, in the order of the keys.
// Each entry passes through a struct of its key and value, which the steps are made for.
type mapScatter struct {
	goType  reflect.Type
	entries reflect.Value // a slice of those structs, zero between maps
	order   []sortKey
	iter    reflect.MapIter
}

// sortKey is an entry's key, as the one of its first two fields that the key's type calls for.
type sortKey struct {
	text   string
	number int64
	entry  int
}

// entryOf returns a struct of a map's key and value.
func entryOf(t reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
}

func (m *mapWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	k, parts := value.Map, []*putter{m.key, m.value}
	if m.value == nil {
		k, parts = value.Seq, parts[:1]
	}
	if !m.distinct || m.key.kind == value.Bool || m.rules.in(c.rows).ChecksValues() || !c.branch(at, k, m.class, len(parts)) {
		return false
	}
	entry := entryOf(at.goType)
	var inner scatterPlan
	for i, part := range parts {
		c.add(&inner, part, at.child(i, entry.Field(i).Type, entry.Field(i).Offset))
	}
	step := at.step(scatterMap)
	step.plan, step.inner, step.fixedSize, step.stride = m.plan, inner.steps, inner.fixedSize, entry.Size()
	step.entries = &mapScatter{goType: at.goType, entries: reflect.New(reflect.SliceOf(entry)).Elem()}
	to.steps = append(to.steps, step)
	return true
}

func (s *Scatter) entries(step *scatterStep, at mem.Address) bool {
	m := step.entries
	v := at.Value(m.goType)
	if v.IsNil() {
		step.column.AppendNull()
		return true
	}
	if v.Len() > s.recordSize || !s.take(v.Len()*step.fixedSize) || !s.e.isFirstUse(identity{address: mem.Target(v), plan: step.plan}) {
		return false
	}
	m.load(v)
	ok, first := true, mem.Target(m.entries)
	for _, key := range m.order {
		ok = ok && s.run(step.inner, first.Add(uintptr(key.entry)*step.stride))
	}
	m.entries.Clear()
	clear(m.order)
	step.column.EndElements()
	return ok
}

// load copies a map's entries, and sorts their keys.
func (m *mapScatter) load(v reflect.Value) {
	m.entries.SetLen(0)
	m.entries.Grow(v.Len())
	m.entries.SetLen(v.Len())
	m.order = m.order[:0]
	for m.iter.Reset(v); m.iter.Next(); {
		sorted := sortKey{entry: len(m.order)}
		entry := m.entries.Index(sorted.entry)
		key := entry.Field(0)
		key.SetIterKey(&m.iter)
		entry.Field(1).SetIterValue(&m.iter)
		switch {
		case key.CanInt():
			sorted.number = key.Int()
		case key.CanUint():
			sorted.number = int64(key.Uint())
		default:
			sorted.text = key.String()
		}
		m.order = append(m.order, sorted)
	}
	m.iter.Reset(reflect.Value{})
	slices.SortFunc(m.order, func(a, b sortKey) int { return cmp.Compare(a.number, b.number) + strings.Compare(a.text, b.text) })
}
