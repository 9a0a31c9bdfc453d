package encode

import (
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxPath bounds the fields that an error names.
const maxPath = 32

func (e *encoder) object(at value.Pos) {
	window := e.in.Window()
	token, slots := e.in.Object()
	if token.Is(value.IsModule) && e.Known.Scala213 {
		e.module(e.resolve(token, asName))
		for range slots {
			e.skip()
		}
		return
	}
	c := e.resolve(token, asObject)
	if token.Is(value.IsModule) && len(slots) == 0 && e.err == nil {
		e.module(c)
		return
	}
	if c.kinds == nil {
		c.slots, c.kinds, c.onlyFields = slots, primitivesOf(slots), !slices.ContainsFunc(slots, isCustom)
	}
	if e.err != nil {
		return
	}
	e.startMarked(wire.Object, &c.start, at)
	switch {
	case e.out.Err != nil: // of the descriptor, and so of no field
		e.fail(e.out.Err)
	case c.onlyFields:
		e.letWalk(window, walkedClass{value.Object, token, c})
		e.walk(c, len(c.kinds))
	default:
		e.slots(slots, c.kinds)
	}
}

func isCustom(slot value.Slot) bool {
	return slot.Field == nil || slot.Owner.Is(value.WritesObject) || slot.Owner.IsElements()
}

func (e *encoder) refuseAbsent() {
	e.unsupported("only a class with a writeObject can leave out its fields, and then all of them")
}

func primitivesOf(slots []value.Slot) []value.Kind {
	kinds := make([]value.Kind, len(slots))
	for i, slot := range slots {
		if slot.Field != nil && slot.Field.Type.IsPrimitive() {
			kinds[i] = slot.Field.Type.Kind()
		} else if slot.Owner.IsElements() {
			kinds[i] = value.Seq
		}
	}
	return kinds
}

func (e *encoder) slots(slots []value.Slot, kinds []value.Kind) {
	skipping := false // whether the current class leaves out its fields
	var trailing run  // its data after the fields, if some may come before them
	split := false
	for i, slot := range slots {
		found := e.in.Peek()
		if i == 0 || slot.Owner != slots[i-1].Owner {
			skipping = found == value.Absent && slot.Owner.Is(value.WritesObject)
			split = false
			if slot.Owner.WriteSteps != nil && slot.Owner.Is(value.WritesObject) && slot.Field != nil && !skipping {
				trailing, split = e.leadingData(slot.Owner, len(slot.Owner.Fields))
			}
		}
		switch {
		case e.err != nil:
		case slot.Field == nil && split:
			e.dataAt(trailing.starts)
			e.in.Jump(trailing.end)
			e.end()
		case slot.Field == nil:
			e.custom(found)
		case skipping != (found == value.Absent):
			e.refuseAbsent()
		case skipping:
			e.in.Take(found)
		case kinds[i] == value.Invalid:
			e.field, e.fieldPos = slot.Field, e.in.Pos()
			e.value()
		case kinds[i] == value.Seq:
			e.inheritedElements(slot.Owner.Name)
		case found == kinds[i]:
			e.bare(found)
		default:
			e.otherPrimitive(kinds[i])
		}
		if e.err != nil || e.out.Err != nil {
			e.fail(e.out.Err)
			e.addToPath(slot)
			return
		}
	}
}

func (e *encoder) custom(found value.Kind) {
	switch found {
	case value.Data:
		e.data()
	case value.Absent:
		e.in.Take(found)
	default:
		e.refuse("in place of custom data")
	}
	e.end()
}

// otherPrimitive handles a primitive field whose token is of another kind.
func (e *encoder) otherPrimitive(kind value.Kind) {
	if e.in.Peek() != value.Ref {
		e.refuse("in a field of type " + kind.String())
		return
	}
	e.replay(e.in.Ref(), func(e *encoder) { e.bare(kind) })
}

func (e *encoder) addToPath(slot value.Slot) {
	switch {
	case len(e.path) > maxPath:
	case len(e.path) == maxPath:
		e.path = append(e.path, "...")
	case slot.Field == nil:
		e.path = append(e.path, "the custom data of "+slot.Owner.Name)
	default:
		e.path = append(e.path, slot.Owner.Name+"."+slot.Field.Name)
	}
}

func (e *encoder) knownModule(name string) { e.module(e.known(name)) }

// module writes a Scala object. Under 2.12 that is an instance, which the JVM
// replaces on reading, and so needs no fields.
func (e *encoder) module(c *class) {
	switch {
	case e.again(c.module):
	case e.Known.Scala213:
		c.module = e.stamp(e.begin(wire.ModuleProxy))
		e.classValue(c)
	default:
		c.module = e.stamp(e.out.Start(wire.Object, c.descriptor))
	}
}

func (e *encoder) classValue(c *class) {
	if e.err == nil && !e.again(c.classValue) {
		c.classValue = e.stamp(e.out.Start(wire.Class, c.descriptor))
	}
}

func (e *encoder) constant(c *class, name []byte) {
	if e.again(c.constants[string(name)]) {
		return
	}
	if c.constants == nil {
		c.constants = map[string]stamp{}
	}
	before := len(c.constants)
	c.constants[string(name)] = e.stamp(e.out.Start(wire.Enum, c.descriptor))
	e.classBytes += (len(c.constants) - before) * (constantSize + len(name))
	e.out.Text(name)
}
