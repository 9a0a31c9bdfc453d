// Package detach makes Go values independent of the memory that they came from, and tells
// how much they hold.
package detach

import (
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/internal/mem"
)

// Copier replaces all that a value leads to with copies, so that nobody else can change it, and
// it keeps nothing larger alive, as a part of a string would. Sharing and cycles within the
// value are kept. Transient fields become zero, as they do in a spill.
//
// It is for one goroutine at a time.
type Copier[T any] struct {
	step   step // nil if T leads to nothing
	walker walker
}

// NewCopier compiles the steps for T.
func NewCopier[T any]() *Copier[T] {
	c := &Copier[T]{walker: walker{plans: map[reflect.Type]*plan{}}}
	c.step = c.walker.plan(reflect.TypeFor[T]()).step
	return c
}

// IsFlat reports whether a T holds nothing beyond its own variable.
func (c *Copier[T]) IsFlat() bool { return c.step == nil }

// Detach copies what *v leads to, and returns the bytes that it took for that. Short strings and
// arrays are cut from the arena, unless that is nil.
func (c *Copier[T]) Detach(v *T, arena *Arena) int {
	if c.step == nil {
		return 0
	}
	return c.walk(v, true, arena)
}

// Measure returns about the bytes that *v leads to, and how many steps it took to count them.
func (c *Copier[T]) Measure(v *T) (size, steps int) {
	if c.step == nil {
		return 0, 0
	}
	size = c.walk(v, false, nil)
	return size, c.walker.steps
}

func (c *Copier[T]) walk(v *T, copying bool, arena *Arena) int {
	w := &c.walker
	w.copying, w.arena, w.size, w.steps = copying, arena, 0, 0
	if s, ok := any(v).(*string); ok { // the usual key is spared reflection
		w.walkString(s)
	} else {
		c.step(w, mem.Target(reflect.ValueOf(v)))
	}
	if len(w.few) > 0 {
		clear(w.few)
		w.few, w.many = w.few[:0], nil
	}
	w.arena = nil
	return w.size
}

// walker is the state of one walk through a value.
type walker struct {
	plans       map[reflect.Type]*plan
	copying     bool
	arena       *Arena
	size, steps int
	// Most values have a few references, for which a list is faster than a map.
	few  []visit
	many map[reference]mem.Address
}

// reference is a pointer, a slice or a map.
type reference struct {
	target mem.Address
	length int
	plan   *plan
}

type visit struct {
	reference
	copy mem.Address
}

// visited returns the copy of what a reference leads to, if the walk has been there.
func (w *walker) visited(r reference) (mem.Address, bool) {
	if i := slices.IndexFunc(w.few, func(v visit) bool { return v.reference == r }); i >= 0 {
		return w.few[i].copy, true
	}
	copied, ok := w.many[r]
	return copied, ok
}

func (w *walker) remember(r reference, copied mem.Address) {
	const few = 16
	w.steps++
	switch {
	case len(w.few) < few:
		w.few = append(w.few, visit{r, copied})
	case w.many == nil:
		w.many = map[reference]mem.Address{r: copied}
	default:
		w.many[r] = copied
	}
}

// count adds an allocation, with about what the allocator rounds it up by.
func (w *walker) count(size int) { w.size += (size + size/16 + 7) &^ 7 }
