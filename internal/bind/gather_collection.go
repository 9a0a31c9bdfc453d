package bind

import (
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// startOf returns where a value starts in its column's Data or children, if that has Ends.
func startOf(c *value.Column, i int) int {
	if i == 0 || len(c.Ends) == 0 {
		return 0
	}
	return int(c.Ends[i-1])
}

// fitting returns the first of the ends, and those after it that lie within size of start.
func fitting(ends []uint32, start, size int) []uint32 {
	if int(ends[len(ends)-1])-start <= size {
		return ends
	}
	n, _ := slices.BinarySearch(ends, uint32(start+size+1))
	return ends[:max(n, 1)]
}

func (g *Gather) slices(plan *getter, c *value.Column, first int, to places) bool {
	// Ends count the bytes of an Array, and the elements of a Seq.
	size, endsPerElement, slabEnds := plan.list.size, 1, maxSlab/int(plan.list.size+1)
	if c.Kind == value.Array {
		endsPerElement, slabEnds = int(size), maxArraySlab
	}
	empty := mem.Slice{Elements: mem.Target(plan.list.empty)}
	for rows := to.rows; len(rows) > 0; {
		start := startOf(c, first)
		ends := fitting(c.Ends[first:first+len(rows)], start, slabEnds)
		next, ok := g.elements(plan, c, start, int(ends[len(ends)-1]))
		if !ok {
			return false
		}
		used := uintptr(0)
		for i, end := range ends {
			slice := empty
			if n := int(end-uint32(start)) / endsPerElement; n > 0 {
				slice = mem.Slice{Elements: next.Add(used), Len: n, Cap: n}
			}
			*mem.At[mem.Slice](to.at(rows[i])) = slice
			start, used = int(end), used+uintptr(slice.Len)*size
		}
		first, rows = first+len(ends), rows[len(ends):]
	}
	return true
}

// elements makes a slab of what lies between two of the column's Ends.
func (g *Gather) elements(plan *getter, c *value.Column, start, end int) (mem.Address, bool) {
	if c.Kind == value.Array {
		return g.cloneNumbers(c.Data[start:end]), true
	}
	slab, ok := g.allocate(plan.goType, end-start)
	return slab, ok && g.fillSlab(plan.list.elem, &c.Children[0], start, end, places{base: slab, stride: plan.list.size})
}

// fillSlab makes the column's values from start to end, one after the other at the places' base.
func (g *Gather) fillSlab(plan *getter, c *value.Column, start, end int, to places) bool {
	for first := start; first < end; first += window {
		to.rows = allRows[:min(end-first, window)]
		if !g.values(plan, c, first, to.shifted(uintptr(first-start)*to.stride)) {
			return false
		}
	}
	return true
}

// maps gathers the keys and the values of all the maps, and then enters them.
func (g *Gather) maps(plan *getter, c *value.Column, first int, to places) bool {
	ends, start := c.Ends[first:first+len(to.rows)], startOf(c, first)
	m, n := plan.entries, int(ends[len(ends)-1])-start
	if !g.count(int64(n) * int64(m.size+m.keys.Elem().Size()+m.values.Elem().Size())) {
		return false
	}
	slabs := [2]reflect.Value{reflect.MakeSlice(m.keys, n, n), reflect.MakeSlice(m.values, n, n)}
	for i, part := range []*getter{m.key, m.value}[:len(c.Children)] {
		if n > 0 && !g.fillSlab(part, &c.Children[i], start, start+n, places{base: mem.Target(slabs[i]), stride: slabs[i].Type().Elem().Size()}) {
			return false
		}
	}
	next := 0
	for i, end := range ends {
		count := int(end) - start - next
		made := reflect.MakeMapWithSize(plan.goType, count)
		for range count {
			made.SetMapIndex(slabs[0].Index(next), slabs[1].Index(next))
			next++
		}
		if made.Len() < count {
			return false
		}
		*mem.At[mem.Address](to.at(to.rows[i])) = mem.Target(made)
	}
	return true
}
