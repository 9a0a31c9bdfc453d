package bind

import (
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// scatterPlan is the steps that copy one value, with the structs that lie within it flattened.
type scatterPlan struct {
	steps []scatterStep
	// fixedSize is about the most bytes that the value takes, without its strings and elements.
	fixedSize  int
	onlyTokens bool
}

type scatterAction uint8

const (
	scatter8 scatterAction = iota
	scatter16
	scatter32
	scatter64
	scatterNarrowed // an int64 as an Int
	scatterUnsigned // of stride bytes, as a Long
	scatterString
	scatterTime
	scatterObject // the steps of its fields follow
	scatterPointer
	scatterOption
	scatterNullable // a jvm.Option where none is declared
	scatterSlice
	scatterArray
	scatterMap
	scatterNotNull // checks what the steps before it have appended
	scatterTokens
)

type scatterStep struct {
	action scatterAction
	offset uintptr
	column *value.Column

	inner     []scatterStep // for what is pointed to or held
	valid     uintptr       // the offset of an option's flag
	stride    uintptr       // of a slice's elements, or a map's entries
	fixedSize int           // of each
	entries   *mapScatter
	// plan is the identity of a pointer, slice or map, if it has one, or the putter of tokens.
	plan   *putter
	goType reflect.Type
	depth  int
}

// place is where a value lies in memory, and its column.
type place struct {
	goType reflect.Type
	offset uintptr
	column *value.Column
	depth  int
}

func (p place) step(action scatterAction) scatterStep {
	return scatterStep{action: action, offset: p.offset, column: p.column}
}

// child is the place of a value of type t in one of the column's children.
func (p place) child(i int, t reflect.Type, offset uintptr) place {
	return place{t, offset, &p.column.Children[i], p.depth + 1}
}

type scatterCompiler struct {
	rows    bool
	columns int
	open    []*putter // a type within itself has no fixed tree, so its tokens give it one
}

func compileScatter(key scatterKey, roots []reflect.StructField, columns []value.Column) (plan scatterPlan) {
	c := &scatterCompiler{rows: key.rows, columns: len(columns)}
	for i, root := range roots {
		at := place{goType: root.Type, offset: root.Offset, column: &columns[i]}
		c.add(&plan, key.roots[i], at)
		if key.rows {
			plan.steps = append(plan.steps, at.step(scatterNotNull))
		}
	}
	plan.onlyTokens = !slices.ContainsFunc(columns, func(c value.Column) bool { return c.Kind != value.Invalid })
	return plan
}

// add adds the steps for a value that a putter writes.
func (c *scatterCompiler) add(to *scatterPlan, plan *putter, at place) {
	const indexSize = 4
	to.fixedSize += max(plan.kind.Width(), indexSize)
	if plan.shortcut != nil && !slices.Contains(c.open, plan) {
		c.open = append(c.open, plan)
		added := plan.shortcut.addSteps(c, to, at)
		c.open = c.open[:len(c.open)-1]
		if added {
			return
		}
	}
	step := at.step(scatterTokens)
	step.plan, step.goType, step.depth = plan, at.goType, at.depth
	to.steps = append(to.steps, step)
}

// addInner is add for the inner steps of one that it then adds.
func (c *scatterCompiler) addInner(to *scatterPlan, step scatterStep, plan *putter, at place) {
	var inner scatterPlan
	c.add(&inner, plan, at)
	step.inner = inner.steps
	if step.action == scatterSlice {
		step.fixedSize = inner.fixedSize
	} else {
		to.fixedSize += inner.fixedSize
	}
	to.steps = append(to.steps, step)
}

// branch gives a column its kind and children, if the tree has room for them.
func (c *scatterCompiler) branch(at place, k value.Kind, class *value.Class, children int) bool {
	if at.depth+1 >= value.MaxColumnDepth || c.columns+children > value.MaxColumns {
		return false
	}
	c.columns += children
	*at.column = value.Column{Kind: k, Class: class, Children: make([]value.Column, children)}
	return true
}

// scalarWriter is the shortcut of a boolean, a number, a date or a string that is written as the kind.
type scalarWriter value.Kind

func (w scalarWriter) addSteps(_ *scatterCompiler, to *scatterPlan, at place) bool {
	var action scatterAction
	switch k, size := value.Kind(w), int(at.goType.Size()); {
	case k == value.String:
		action = scatterString
	case k == value.Date:
		action, to.fixedSize = scatter64, to.fixedSize+size
	case k == value.Long && isUnsigned(at.goType.Kind()):
		action, to.fixedSize = scatterUnsigned, to.fixedSize+k.Width()
	case k == value.Int && size == 8:
		action = scatterNarrowed
	case k.Width() == size:
		action = [...]scatterAction{1: scatter8, 2: scatter16, 4: scatter32, 8: scatter64}[size]
	default:
		return false
	}
	step := at.step(action)
	step.stride = at.goType.Size()
	at.column.Kind, to.steps = value.Kind(w), append(to.steps, step)
	return true
}

// instantWriter is the shortcut of a time.Time as a class that holds any instant.
type instantWriter struct{ class *value.Class }

func (w instantWriter) addSteps(_ *scatterCompiler, to *scatterPlan, at place) bool {
	at.column.Kind, at.column.Class = value.Time, w.class
	to.steps, to.fixedSize = append(to.steps, at.step(scatterTime)), to.fixedSize+timeSize
	return true
}

func (s *structWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	k := value.Object
	if s.class == nil {
		k = value.Tuple
	}
	if !c.branch(at, k, s.class, len(s.parts)) {
		return false
	}
	to.steps = append(to.steps, at.step(scatterObject))
	for i, part := range s.parts {
		t, offset := fieldOf(s.goType, part.index)
		c.add(to, part.putter, at.child(i, t, at.offset+offset))
	}
	return true
}

func (p *pointerWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	if p.tracked && p.identity == nil {
		return false
	}
	step := at.step(scatterPointer)
	if p.tracked {
		step.plan = p.identity
	}
	c.addInner(to, step, p.elem, place{at.goType.Elem(), 0, at.column, at.depth})
	if p.as.IsPrimitive() {
		to.steps = append(to.steps, at.step(scatterNotNull))
	}
	return true
}

func (o *optionWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	held := at.goType.Field(optionValue)
	step, inner := at.step(scatterNullable), place{held.Type, held.Offset, at.column, at.depth}
	if o.isOption {
		if !c.branch(at, value.Some, nil, 1) {
			return false
		}
		step.action, inner = scatterOption, at.child(0, held.Type, held.Offset)
	}
	step.valid = at.goType.Field(optionValid).Offset
	c.addInner(to, step, o.elem, inner)
	if o.as.IsPrimitive() {
		to.steps = append(to.steps, at.step(scatterNotNull))
	}
	return true
}

func (l *listWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	step := at.step(scatterSlice)
	step.plan, step.stride = l.plan, at.goType.Elem().Size()
	switch {
	case l.image && mem.LittleEndian:
		step.action, step.fixedSize = scatterArray, l.kind.Width()
		at.column.Kind, at.column.Elem, to.steps = value.Array, l.kind, append(to.steps, step)
	case at.goType.Kind() != reflect.Slice || l.kind != value.Invalid || l.rules.in(c.rows).ChecksKeys() || !c.branch(at, value.Seq, l.class, 1):
		return false
	default:
		c.addInner(to, step, l.elem, at.child(0, at.goType.Elem(), 0))
	}
	return true
}

// notNullWriter is the shortcut of a column that is declared NOT NULL.
type notNullWriter struct{ plan *putter }

func (w notNullWriter) addSteps(c *scatterCompiler, to *scatterPlan, at place) bool {
	c.add(to, w.plan, at)
	to.steps = append(to.steps, at.step(scatterNotNull))
	return true
}

// The tokens of these tell the column its kind.

func (*dynamic) addSteps(*scatterCompiler, *scatterPlan, place) bool         { return false }
func (*marshaledWriter) addSteps(*scatterCompiler, *scatterPlan, place) bool { return false }
