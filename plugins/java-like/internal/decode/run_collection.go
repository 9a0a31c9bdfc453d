package decode

import (
	"bytes"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// runCollection reads what follows the descriptor of an option, a collection or an array of objects.
func (d *decoder) runCollection(s *step) outcome {
	p, c := s.plan, s.column
	var result outcome
	first := c.Children[0].Len
	switch p.form {
	case inlinePlan:
		result = d.run(p.steps)
	case objectsPlan:
		result = d.runElements(p.steps, d.arrayLength())
	case framedPlan:
		result = d.runFramed(p, c)
	case listPlan:
		result = d.runUntilMark(p.steps)
	case wrapperPlan:
		if !d.startArray() {
			return unplanned
		}
		result = d.runElements(p.steps, d.arrayLength())
	default:
		result = d.runProxy(p, c)
	}
	if result != done {
		return missed
	}
	// A scope's first empty list is Nil, which later values refer to. So the graph has to hold it.
	if c.Children[0].Len == first && s.constant.scope != d.scope && strings.HasPrefix(p.builds, immutable) {
		return unplanned
	}
	c.EndElements()
	return done
}

// startArray reads up to the length of an array of objects, and reports whether one comes next.
func (d *decoder) startArray() bool {
	if d.byte() != wire.Array {
		return false
	}
	_, l := d.descriptor()
	d.define(arrayNode, l)
	return l != nil && l.elem == value.Object && !d.stopped()
}

func (d *decoder) runElements(element []step, n int) outcome {
	for range n {
		if d.run(element) != done || d.weight() > d.end {
			return missed
		}
	}
	return d.outcome()
}

// runUntilMark reads elements, their end mark and that of the custom data.
func (d *decoder) runUntilMark(element []step) outcome {
	for d.weight() <= d.end {
		switch d.run(element) {
		case done:
		case ended:
			return d.runEnd(0)
		default:
			return missed
		}
	}
	return missed
}

// runEnd reads the end of custom data, and so many bytes of fields, which have to be zero.
func (d *decoder) runEnd(fields int) outcome {
	if d.number(1+fields) != uint64(wire.EndBlock)<<(8*fields) {
		return missed
	}
	return done
}

func (d *decoder) runFramed(p *plan, c *value.Column) outcome {
	f := &p.frame
	if !d.need(f.before + 2 + f.block) {
		return missed
	}
	n, ok := f.head(d)
	if !ok || familyOf(p.builds, n) != c.Class.Name || d.runElements(p.steps, n) != done {
		return missed
	}
	return d.runEnd(f.after)
}

// runProxy reads a factory, a count or -1, and the elements.
func (d *decoder) runProxy(p *plan, c *value.Column) outcome {
	if !d.isRepeated(&p.factory) && !d.runFactory(p, c) {
		return missed
	}
	const head = 2 + 4
	if !d.need(head) {
		return missed
	}
	b := d.take(head)
	if b[0] != wire.Block || b[1] != 4 {
		return missed
	}
	n, first := int(int32(be.Uint32(b[2:]))), c.Children[0].Len
	var result outcome
	switch {
	case n == -1:
		result = d.runUntilMark(p.steps)
	case n < 0 || d.runElements(p.steps, n) != done:
		return missed
	default:
		result = d.runEnd(0)
	}
	hasNullEntry := c.Kind == value.Map && len(p.steps[0].column.Nulls) > 0
	if hasNullEntry || familyOf(p.builds, c.Children[0].Len-first) != c.Class.Name {
		return missed
	}
	return result
}

func (d *decoder) runFactory(p *plan, c *value.Column) bool {
	offset, handles := d.in.Offset(), len(d.nodes)
	d.depth = levels * (int(p.steps[0].depth) + 1)
	factory := d.parse()
	if d.stopped() {
		return false
	}
	builds, ok := d.built(factory)
	p.builds = builds.Class
	p.factory = repeated{d.scope, append(p.factory.bytes[:0], d.inputFrom(offset)[:d.in.Offset()-offset]...), len(d.nodes) - handles}
	return ok && builds.IsMap == (c.Kind == value.Map)
}

// repeated holds the bytes of a value, which mean the same wherever they come again in their scope.
type repeated struct {
	scope   uint64
	bytes   []byte
	handles int // that they define
}

// isRepeated reads past the value, if it comes next.
func (d *decoder) isRepeated(r *repeated) bool {
	if r.scope != d.scope || !bytes.HasPrefix(d.in.Data[d.in.Pos:], r.bytes) {
		return false
	}
	d.in.Pos += len(r.bytes)
	for range r.handles {
		d.define(objectNode, nil)
	}
	return true
}
