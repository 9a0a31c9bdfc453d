package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/format/collect"
	"github.com/blockserde/blockserde/sdk/value"
)

// A layout is a class as a descriptor gives it. Equal descriptors share one, so
// that the class table does not grow with each reset.
type layout struct {
	id     uint32
	class  *value.Class
	super  *layout
	flags  byte
	levels int
	// own are the kinds of the class's own fields: a primitive, or else value.Object.
	own  []value.Kind
	elem value.Kind // of an array: a primitive, or else value.Object

	// The rest is set by prepare, at the class's first object.
	prepared bool
	form     form
	token    *value.Class // the class of an object's token in a semantic stream
	parts    []part       // the levels that hold anything, topmost first
	kinds    []value.Kind // of all values in the stream's order, with value.Data for custom data
	slots    []int        // for each slot of a token, the index of its value
	byName   map[string]int
	inOrder  bool // slots changes nothing
	isDirect bool // the token's values are the stream's last ones, in order
	// frame is that of a collection of the JDK's that is no more than its frame.
	frame   *frame
	module  *value.Class
	convert converter
	bases   []base
	// emptyOf has, for an enum, the classes of its empty EnumSet and EnumMap.
	emptyOf map[string]*value.Class
}

// A form is the token that an object is, as far as its class tells.
type form uint8

const (
	fieldsForm form = iota
	boxForm
	tupleForm
	someForm
	moduleForm
	moduleProxyForm
	convertedForm
	collectionForm
)

// prepare is put off until an object needs it, since it takes time in
// proportion to the fields of all parents.
func (l *layout) prepare() {
	l.token, l.byName, l.parts, l.kinds, l.slots = l.class, map[string]int{}, nil, nil, nil
	if l.class.Is(value.Externalizable) {
		l.kinds, l.slots, l.byName[""] = []value.Kind{value.Data}, []int{0}, 0
	} else {
		l.flatten()
	}
	l.inOrder = slices.IsSorted(l.slots)
	l.form = l.classify()
	l.isDirect = l.form < moduleForm && slices.IsSorted(l.slots) && !slices.Contains(l.kinds, value.Data)
	if f, ok := frames[l.class.Name]; ok && l.form == collectionForm && isJDK(l.class) && f.fits(l) {
		l.frame = &f
	}
}

func (l *layout) flatten() {
	for level := l; level != nil; level = level.super {
		if len(level.own) > 0 || level.class.Is(value.WritesObject) {
			l.parts = append(l.parts, part{layout: level})
		}
	}
	slices.Reverse(l.parts)
	index := map[value.Slot]int{}
	add := func(slot value.Slot, name string, kind value.Kind) {
		if _, taken := l.byName[name]; !taken || kind != value.Data {
			l.byName[name] = len(l.kinds)
		}
		index[slot], l.kinds = len(l.kinds), append(l.kinds, kind)
	}
	for _, level := range l.parts {
		for i, kind := range level.own {
			name := collect.ShortName(level.class.Fields[i].Name)
			add(value.Slot{Owner: level.class, Field: &level.class.Fields[i]}, name, kind)
		}
		if level.class.Is(value.WritesObject) {
			add(value.Slot{Owner: level.class}, "", value.Data)
		}
	}
	for _, slot := range l.class.Slots(value.PrimitivesFirst) {
		l.slots = append(l.slots, index[slot])
	}
}

// isLocalObject reports whether a name ends as that of an object within a method does: in $1$.
func isLocalObject(name string) bool {
	numbered := strings.TrimSuffix(name, "$")
	rest := strings.TrimRight(numbered, "0123456789")
	return rest != numbered && strings.HasSuffix(rest, "$")
}

// unspecialized returns a name without an end such as $mcII$sp.
func unspecialized(name string) string {
	plain, rest, _ := strings.Cut(name, "$mc")
	if rest != "$sp" && strings.TrimLeft(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "$sp" {
		return plain
	}
	return name
}

func (l *layout) classify() form {
	name := l.class.Name
	kind := value.Type{Name: name}.Kind()
	_, isInner := l.byName["$outer"]
	l.convert = converters[name]
	switch {
	case kind.IsPrimitive() && slices.Equal(l.kinds, []value.Kind{kind}):
		return boxForm
	case name == "scala.Some" && slices.Equal(l.kinds, []value.Kind{value.Object}):
		return someForm
	case name == wire.ModuleProxy:
		return moduleProxyForm
	case l.findElements():
		return tupleForm
	case l.convert != nil:
		return convertedForm
	case strings.HasSuffix(name, "$") && !isInner && !isLocalObject(name) && !l.class.Is(value.Externalizable):
		// Scala 2.12 writes a static object's fields, and drops them on reading.
		return moduleForm
	case l.findBases():
		return collectionForm
	}
	return fieldsForm
}

// findElements makes the slots those of a tuple's elements, if the class is a
// tuple. A specialised one leaves its parent's fields null.
func (l *layout) findElements() bool {
	name := unspecialized(l.class.Name)
	if (value.Type{Name: name}).Kind() != value.Tuple || slices.Contains(l.kinds, value.Data) {
		return false
	}
	slots := make([]int, len(l.own))
	for i := range slots {
		slots[i] = len(l.kinds) - len(l.own) + i
	}
	if len(slots) == 0 || value.TupleOf(make([]value.Type, len(slots))...).Name != name {
		return false
	}
	// By name, _10 stands before _2.
	nameOf := func(i int) string { return l.class.Fields[i-len(l.kinds)+len(l.own)].Name }
	slices.SortFunc(slots, func(a, b int) int {
		return cmp.Or(len(nameOf(a))-len(nameOf(b)), strings.Compare(nameOf(a), nameOf(b)), a-b)
	})
	l.slots = slots
	return true
}

// asModule returns the class as a Scala object, which has no slots.
func (l *layout) asModule() *value.Class {
	if l.module == nil {
		flags := l.class.Flags&value.HasUID | value.Serializable | value.IsModule
		l.module = &value.Class{Name: l.class.Name, UID: l.class.UID, Flags: flags}
	}
	return l.module
}
