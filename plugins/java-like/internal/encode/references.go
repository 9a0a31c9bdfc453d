package encode

import (
	"cmp"
	"slices"

	"github.com/blockserde/blockserde/sdk/value"
)

// targets gives the handle of each value that a Ref can name.
type targets struct {
	marks  []mark            // by position
	strays map[value.Pos]int // those that came out of order
	// replayed tells that a value may have been written ahead of its turn.
	replayed bool
}

type mark struct {
	pos    value.Pos
	handle int
}

func (t *targets) unmark() {
	t.marks = t.marks[:0]
	t.strays, t.replayed = nil, false
}

// noToken is the position of a value in a column, which no Ref can name.
const noToken value.Pos = -1

// markNext is the usual case of mark for a token, and is small enough to be inlined.
func (t *targets) markNext(pos value.Pos, handle int) bool {
	n := len(t.marks)
	if n == cap(t.marks) || n > 0 && t.marks[n-1].pos >= pos {
		return false
	}
	t.marks = t.marks[:n+1]
	t.marks[n] = mark{pos, handle}
	return true
}

func (e *encoder) mark(pos value.Pos, handle int) {
	n := len(e.marks)
	inOrder := n == 0 || e.marks[n-1].pos < pos
	switch {
	case pos == noToken:
	case inOrder && n < cap(e.marks):
		e.marks = append(e.marks, mark{pos, handle})
	case !e.within(e.Limits.References, n+len(e.strays), "objects since the last reset"):
	case inOrder:
		e.marks = append(value.Grow(e.marks, 1), mark{pos, handle})
	default:
		e.stray(pos, handle)
	}
}

func (t *targets) stray(pos value.Pos, handle int) {
	if t.strays == nil {
		t.strays = map[value.Pos]int{}
	}
	t.strays[pos] = handle
}

func (t *targets) find(pos value.Pos) (handle int, ok bool) {
	i, ok := slices.BinarySearchFunc(t.marks, pos, func(m mark, pos value.Pos) int { return cmp.Compare(m.pos, pos) })
	if ok {
		return t.marks[i].handle, true
	}
	handle, ok = t.strays[pos]
	return handle, ok
}

// A stamp is a handle that tells when it is stale. Stamps count the handles since the
// encoder's first stream, from 1, so a reset need not clear them.
type stamp int64

func (e *encoder) stamp(handle int) stamp { return e.stale + 1 + stamp(handle) }

func (e *encoder) handleOf(s stamp) (handle int, ok bool) { return int(s - e.stale - 1), s > e.stale }

// takeBack drops the handles from first on, as if their values had not been written.
func (e *encoder) takeBack(first int) {
	limit := e.stamp(first)
	drop := func(s *stamp) {
		if *s >= limit {
			*s = 0
		}
	}
	for kind := range e.boxes {
		for i := range e.boxes[kind] {
			drop(&e.boxes[kind][i])
		}
	}
	for kind := range e.boxStarts {
		drop(&e.boxStarts[kind].descriptor)
		drop(&e.arrayStarts[kind].descriptor)
	}
	drop(&e.timeStart.descriptor)
	for _, c := range e.classes {
		for _, s := range [...]*stamp{&c.start.descriptor, &c.module, &c.classValue, &c.factory} {
			drop(s)
		}
		for name, s := range c.constants {
			drop(&s)
			c.constants[name] = s
		}
	}
	e.out.TakeBack(first)
	e.unmark()
}

// again writes a reference to a value that exists once, if it has been written since the last reset.
func (e *encoder) again(s stamp) bool {
	handle, ok := e.handleOf(s)
	if ok {
		e.out.Reference(handle)
	}
	return ok
}

// reference writes a Ref's target again if it has no handle, as after a reset.
func (e *encoder) reference() {
	target := e.in.Ref()
	if handle, ok := e.find(target); ok {
		e.out.Reference(handle)
		return
	}
	e.replayed = true
	e.replay(target, (*encoder).value)
}

func (e *encoder) replay(target value.Pos, write func(*encoder)) {
	back := e.in.Jump(target)
	write(e)
	e.expanded += int(e.in.Jump(back) - target)
	e.within(e.Limits.Expansion, e.expanded, "bytes read again through references")
}

// skip reads past a value. It remembers where large ones end, so that looking
// ahead at each level of a deep value stays linear.
func (e *encoder) skip() {
	const large = 256
	start := e.in.Pos()
	if end, ok := e.ends[start]; ok {
		e.in.Jump(end)
		return
	}
	n := e.in.SkipToken()
	if n == 0 {
		return
	}
	for e.deeper(); n > 0 && e.err == nil; n-- {
		e.skip()
	}
	e.depth--
	if e.in.Pos()-start > large {
		if e.ends == nil {
			e.ends = map[value.Pos]value.Pos{}
		}
		e.ends[start] = e.in.Pos()
	}
}

// A run is where some values start, and where the last of them ends.
type run struct {
	starts []value.Pos
	end    value.Pos
}

// locate finds the next n groups of width values, to write them in another order.
func (e *encoder) locate(n, width int) run {
	r := run{starts: make([]value.Pos, n)}
	for i := 0; i < n && e.err == nil; i++ {
		r.starts[i] = e.in.Pos()
		for range width {
			e.skip()
		}
	}
	r.end = e.in.Pos()
	return r
}

// inOrder writes the next values in the order of the given indexes.
func (e *encoder) inOrder(indexes []int) {
	if slices.IsSorted(indexes) {
		e.values(len(indexes))
		return
	}
	r := e.locate(len(indexes), 1)
	for _, i := range indexes {
		if e.err == nil {
			e.in.Jump(r.starts[i])
			e.value()
		}
	}
	e.in.Jump(r.end)
}
