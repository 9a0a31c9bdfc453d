package bind

import (
	"reflect"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// getFunc reads the next value into v, which is settable and zero.
type getFunc func(d *Decoding, v reflect.Value) *failure

// getter is the plan for reading one Go type from whatever tokens fit it.
type getter struct {
	get getFunc
	// kind is the primitive or String that the Go type is, if it is just that.
	kind value.Kind
	// leaf is that kind, if its token is read by address.
	leaf value.Kind

	// What a Gather goes by:
	goType   reflect.Type // nil for a plan that fills no variable
	category category
	elem     *getter      // of a pointer or an option
	slab     reflect.Type // a slice of what a pointer leads to
	valid    uintptr      // the offset of an option's flag
	object   *structReader
	list     *listReader
	entries  *mapReader
}

func (p *plans) getterFor(t reflect.Type) (*getter, *failure) {
	if plan, ok := p.getters.Load(t); ok {
		return plan.(*getter), nil
	}
	return compile(p, t, value.AsDeclared, func(c *compiler) (*getter, *failure) { return c.getter(t) })
}

// getter returns the plan for t, which may be unfinished if t is recursive.
func (c *compiler) getter(t reflect.Type) (plan *getter, f *failure) {
	if plan, ok := c.getters.Load(t); ok {
		return plan.(*getter), nil
	}
	plan = c.newGetters[t]
	if plan != nil {
		return plan, nil
	}
	plan = &getter{goType: t, category: c.category(t)}
	c.newGetters[t] = plan
	switch plan.category {
	case catNone:
		plan.get = plan.getNothing
	case catPointer:
		plan.get, f = c.getPointer(plan, t)
	case catInterface:
		plan.get = (&interfaceReader{plan: plan}).get
	case catOption:
		plan.get, f = c.getOption(plan, t)
	case catTuple, catStruct:
		plan.get, f = c.getStruct(plan, t)
	case catList:
		plan.get, f = c.getList(plan, t)
	case catSet, catMap:
		plan.get, f = c.getMap(plan, t)
	case catGeneric:
		plan.get, f = c.getGeneric(plan, t)
	case catEnum:
		plan.get = c.getEnum(plan, t)
	default:
		plan.setScalar(t, plan.category)
		plan.leaf = asLeaf(plan.kind, t)
	}
	if m := c.marshaler(t); m != nil {
		plan.get, plan.leaf = c.getMarshaled(m, t, plan.get), value.Invalid
	}
	return plan, f
}

// otherwise handles a token that the plan has no use for.
func (g *getter) otherwise(d *Decoding, v reflect.Value) *failure {
	switch k := d.r.Peek(); k {
	case value.Ref:
		return d.follow(g, v)
	case value.Null:
		return failf("null does not fit %v: use a pointer", v.Type())
	default:
		return doesNotFit(d.describeNext(), v.Type())
	}
}

// describeNext names the next token for a message.
func (d *Decoding) describeNext() string {
	if class := d.r.PeekClass(); class != nil {
		return class.Name
	}
	k := d.r.Peek()
	if k == value.Int || k == value.Absent {
		return "an " + k.String()
	}
	return "a " + k.String()
}

func (g *getter) getNothing(d *Decoding, v reflect.Value) *failure {
	if d.r.Peek() != value.Null {
		return g.otherwise(d, v)
	}
	d.r.Take(value.Null)
	return nil
}

func (c *compiler) getPointer(plan *getter, t reflect.Type) (getFunc, *failure) {
	elemType := t.Elem()
	elem, f := c.getter(elemType)
	plan.elem, plan.slab = elem, reflect.SliceOf(elemType)
	tracked, elemSize := c.hasIdentity(elemType), elemType.Size()
	return func(d *Decoding, v reflect.Value) *failure {
		if done, f := d.shared(plan, v); done {
			return f
		}
		if f := d.allocate(1, elemSize); f != nil {
			return f
		}
		p := reflect.New(elemType)
		*mem.At[mem.Address](mem.AddressOf(v)) = mem.Pointee(p)
		if tracked {
			if f := d.remember(d.r.Pos(), plan, p); f != nil {
				return f
			}
		}
		return elem.get(d, p.Elem())
	}, f
}

// getOption reads an option, or a value that may be null, such as a column.
func (c *compiler) getOption(plan *getter, t reflect.Type) (getFunc, *failure) {
	elem, f := c.getter(t.Field(optionValue).Type)
	plan.elem, plan.valid = elem, t.Field(optionValid).Offset
	return func(d *Decoding, v reflect.Value) *failure {
		switch k := d.r.Peek(); k {
		case value.Ref:
			return d.follow(plan, v)
		case value.None, value.Null:
			d.r.Take(k)
			return nil
		case value.Some:
			d.r.Take(k)
		}
		if f := d.enter(); f != nil {
			return f
		}
		v.Field(optionValid).SetBool(true)
		if f := elem.get(d, v.Field(optionValue)); f != nil {
			return f
		}
		return d.leave()
	}, f
}
