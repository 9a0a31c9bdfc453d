package bind

import (
	"reflect"
	"sync"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

type putFunc func(e *Encoding, v reflect.Value) *failure

// putter is the plan for writing one Go type as one JVM type.
type putter struct {
	put putFunc
	// kind is the primitive or String that is written, if the Go type is just that.
	kind value.Kind
	// op is how a cell does without put.
	op cellOp
	// readsOnly tells that none of the user's methods gets the address of the value, or of a part that lies within it.
	readsOnly bool
	// shortcut is nil if every way leads through tokens.
	shortcut shortcut
}

// shortcut is a putter's way around tokens. Each method adds the steps for a value at a place,
// and reports false if only tokens will do.
type shortcut interface {
	// addSteps leads into a column.
	addSteps(c *scatterCompiler, to *scatterPlan, at place) bool
	// addDirect leads to a serializer's emitters.
	addDirect(d *Direct, to *directPlan, at site) bool
}

type putterKey struct {
	goType   reflect.Type
	declared string
	order    value.Order
}

func (p *plans) putterFor(t reflect.Type, declared value.Type, order value.Order) (*putter, *failure) {
	key := putterKey{t, TypeKey(declared), order}
	if plan, ok := p.putters.Load(key); ok {
		return plan.(*putter), nil
	}
	return compile(p, t, order, func(c *compiler) (*putter, *failure) {
		plan, f := c.putter(t, declared)
		c.newPutters[key] = plan
		return plan, f
	})
}

// putter returns the plan for t, which may be unfinished if t is recursive.
func (c *compiler) putter(t reflect.Type, declared value.Type) (*putter, *failure) {
	as := c.resolve(t, declared)
	key := putterKey{t, TypeKey(as), c.order}
	if plan, ok := c.putters.Load(key); ok {
		return plan.(*putter), nil
	}
	if plan := c.newPutters[key]; plan != nil {
		return plan, nil
	}
	plan := &putter{}
	c.newPutters[key] = plan
	var f *failure
	plan.put, f = c.build(plan, t, as)
	if f == nil && plan.put == nil {
		f = failf("%v cannot be written as %v", t, as)
	}
	return plan, f
}

// build returns no function if t cannot be written as that type.
func (c *compiler) build(plan *putter, t reflect.Type, as value.Type) (putFunc, *failure) {
	if m := c.marshaler(t); m.writes(as) {
		return c.putMarshaled(plan, m, t, as), nil
	}
	switch cat := c.category(t); cat {
	case catNone:
		return putNothing, nil
	case catPointer:
		return c.putPointer(plan, t, as)
	case catInterface:
		held := &dynamic{declared: as}
		plan.shortcut, plan.readsOnly = held, true
		return held.put, nil
	case catOption:
		return c.putOption(plan, t, as)
	case catTuple:
		return c.putTuple(plan, t, as)
	case catStruct:
		return c.putStruct(plan, t, as)
	case catList:
		return c.putList(plan, t, as)
	case catSet, catMap:
		return c.putMap(plan, t, as)
	case catGeneric:
		return c.putGeneric(t, as)
	case catEnum:
		return c.putEnum(t, as)
	case catString:
		return c.putString(plan, as)
	case catBool, catInteger, catFloat:
		if k := primitiveKind(t); k == as.Kind() && (k != value.Long || !isUnsigned(t.Kind())) {
			plan.kind, plan.shortcut = k, scalarWriter(k)
		} else if k == value.Long && as.Kind() == value.Int && !isUnsigned(t.Kind()) {
			plan.shortcut = scalarWriter(value.Int)
		} else if isUnsigned(t.Kind()) && t.Size() > 1 && as.Kind() == value.Long {
			plan.shortcut = scalarWriter(value.Long)
		}
		plan.op, plan.readsOnly = primitiveOp(t, as.Kind()), true
		return putPrimitive(t, as), nil
	default:
		return putWellKnown(plan, cat, as), nil
	}
}

// putNothing writes a value of a type that the JVM lacks. As in Java, it is no
// fault while it is null.
func putNothing(e *Encoding, v reflect.Value) *failure {
	if k := v.Kind(); (k == reflect.Chan || k == reflect.Func || k == reflect.Pointer) && v.IsNil() {
		e.w.Null()
		return nil
	}
	return notSerializable(v.Type(), "the JVM has nothing like it")
}

func (e *Encoding) null(as *value.Type) *failure {
	if as.IsPrimitive() {
		return failf("%v cannot be null", *as)
	}
	e.w.Null()
	return nil
}

// pointerWriter writes what a pointer leads to, null, or a reference.
type pointerWriter struct {
	target [1]cell // elem, at the address that the pointer holds
	elem   *putter
	as     value.Type
	// tracked tells that pointers to one value keep their sharing, if they have this identity.
	tracked  bool
	identity *putter
}

func (c *compiler) putPointer(plan *putter, t reflect.Type, as value.Type) (putFunc, *failure) {
	elem, f := c.putter(t.Elem(), as)
	// A row holds its columns by value.
	p := &pointerWriter{elem: elem, as: as, tracked: c.hasIdentity(t.Elem()) && !as.IsPrimitive() && !hasColumns(as), identity: plan}
	if c.category(t.Elem()) == catGeneric {
		p.identity = nil // it names its own class, wherever it stands
	} else if f == nil && c.category(t.Elem()) == catStruct && as.Args != nil {
		p.identity, f = c.putter(t, value.Type{Name: as.Name}) // an object is the same whatever arguments a place gives it
	}
	p.target[0], plan.shortcut, plan.readsOnly = elem.cell(t.Elem(), 0), p, true
	return p.put, f
}

func (p *pointerWriter) put(e *Encoding, v reflect.Value) *failure {
	to := mem.Pointee(v)
	if to.IsNil() {
		return e.null(&p.as)
	}
	if p.tracked {
		if done, f := e.seenBefore(v, identity{address: to, plan: p.identity}); done {
			return f
		}
	}
	if p.elem.op == cellByPlan { // a frame less, where values nest
		return p.elem.put(e, p.target[0].view.At(to))
	}
	_, f := e.putCells(p.target[:], to)
	return f
}

// optionWriter writes an option, or where none is declared, its value or null.
type optionWriter struct {
	elem     *putter
	as       value.Type
	isOption bool
}

func (c *compiler) putOption(plan *putter, t reflect.Type, as value.Type) (put putFunc, f *failure) {
	o, inner := &optionWriter{as: as, isOption: as.Kind() == value.Some}, as
	if o.isOption {
		inner = as.Arg(0)
	}
	o.elem, f = c.putter(t.Field(optionValue).Type, inner)
	plan.shortcut = o
	return o.put, f
}

func (o *optionWriter) put(e *Encoding, v reflect.Value) *failure {
	switch valid := v.Field(optionValid).Bool(); {
	case valid && o.isOption:
		e.w.Some()
	case o.isOption:
		e.w.None()
		return nil
	case !valid:
		return e.null(&o.as)
	}
	if f := e.enter(); f != nil {
		return f
	}
	if f := o.elem.put(e, v.Field(optionValue)); f != nil {
		return f
	}
	return e.leave()
}

// dynamic writes what an interface holds, in a place of the declared type.
type dynamic struct {
	declared value.Type
	plans    sync.Map // reflect.Type to *putter
}

func (d *dynamic) put(e *Encoding, v reflect.Value) *failure { return d.putHeld(e, v.Elem()) }

func (d *dynamic) putAny(e *Encoding, x any) *failure { return d.putHeld(e, reflect.ValueOf(x)) }

func (d *dynamic) putHeld(e *Encoding, v reflect.Value) *failure {
	if !v.IsValid() {
		return e.null(&d.declared)
	}
	plan, f := d.planFor(e, v.Type())
	if f == nil && plan.kind == value.Invalid {
		f = e.learn(v.Type())
	}
	if f != nil {
		return f
	}
	return plan.put(e, v)
}

// learn makes the classes of a type that an interface holds known to the stream's serializer.
func (e *Encoding) learn(t reflect.Type) *failure {
	if e.held[t] {
		return nil
	}
	if err := e.plans.learn(t); err != nil {
		return fail(err)
	}
	if e.held == nil {
		e.held = map[reflect.Type]bool{}
	}
	e.held[t] = true
	return nil
}

func (d *dynamic) planFor(e *Encoding, t reflect.Type) (*putter, *failure) {
	// Interfaces share values that have no identity, which can multiply.
	if f := e.checkSize(); f != nil {
		return nil, f
	}
	if plan, ok := d.plans.Load(t); ok {
		return plan.(*putter), nil
	}
	plan, f := e.plans.putterFor(t, d.declared, e.w.Order())
	if f == nil {
		d.plans.Store(t, plan)
	}
	return plan, f
}
