package graph

import (
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Declaration is what the place of a value says of it, so that its bytes need not.
// The zero Declaration is that of any value, which goes with its class.
type Declaration struct {
	// class is the only one that the value can have, or nil.
	class *Class
	// notNull tells that nothing marks a value of that class as not null, as with writeObject.
	notNull bool
	// open is the declared class if it is not known whether that is final, or else unknownType or "".
	open      string
	arguments TypeArguments
}

// declare returns the declaration of the values of a class, which is "" if there is none.
func (r *resolver) declare(class string, arguments TypeArguments) (Declaration, error) {
	d := Declaration{arguments: arguments}
	switch class {
	case "", value.ObjectClass:
		return d, nil
	case unknownType:
		return Declaration{open: class, arguments: unknownArguments}, nil
	}
	c, err := r.resolve(class)
	if err != nil {
		return d, err
	}
	element := c
	for element.Element != nil {
		element = element.Element
	}
	switch {
	case element.Unknown():
		d.open = class
	case element.Final:
		d.class = c
	}
	return d, nil
}

// declareField returns the declaration of a field in an object that has the bindings.
func (r *resolver) declareField(f *Field, bindings []binding) (d Declaration, err error) {
	g := f.generic
	if g != nil && g.isVariable && !f.OmitsClass {
		class := g.classOf(bindings)
		if g.class == "" && f.Type.IsArray() && class != "" && class != unknownType {
			class = arrayOf(class)
		}
		return r.declare(class, nil)
	}
	if g != nil {
		d.arguments = g.arguments
	}
	d.class, err = r.declaredClass(f)
	return d, err
}

// declareElements returns the declaration of a sequence's elements. Kryo takes their class
// from the first of the arguments, and their own arguments from the last.
func (r *resolver) declareElements(arguments TypeArguments, bindings []binding) (Declaration, error) {
	if len(arguments) == 0 {
		return Declaration{}, nil
	}
	return r.declare(arguments[0].classOf(bindings), arguments[len(arguments)-1].arguments)
}

// declareEntries returns the declarations of a map's keys and values.
func (r *resolver) declareEntries(arguments TypeArguments, bindings []binding, noNulls bool) (entry [2]Declaration, err error) {
	if len(arguments) == 1 && !arguments.areUnknown() {
		return entry, sdk.ErrUnsupported.Errorf("a map is declared with one type argument, at which Kryo 5 fails; declare it as a java.util.Map")
	}
	entry[0], err = r.declareElements(arguments[:min(len(arguments), 1)], bindings)
	if err == nil && len(arguments) > 0 {
		entry[1], err = r.declare(arguments[min(len(arguments)-1, 1)].classOf(bindings), arguments[len(arguments)-1].arguments)
	}
	entry[0].notNull, entry[1].notNull = noNulls, noNulls
	return entry, err
}

// openError says why the bytes under an open declaration cannot be told.
func (k *Kryo) openError(d Declaration) error {
	if d.open == unknownType {
		return sdk.ErrUnknownClass.Errorf("Kryo 5 leaves out the class of a collection's elements if their field declares a final one, " +
			"and this field is not known; put the writer's version of its class on the class path (--classpath)")
	}
	return sdk.ErrUnknownClass.Errorf("the type argument %q has no known layout, and Kryo 5's bytes depend on whether it is final; "+
		"put its jar on the class path (--classpath), register a Go type for it, or describe it through %s", d.open, k.Hints.RegistratorKey)
}

// sure returns a declaration, and fails if there is an error instead.
func (in *Input) sure(d Declaration, err error) Declaration {
	if err != nil {
		in.Fail(err)
	}
	return d
}

// ValueAs reads a value under a declaration, and appends its tokens.
func (in *Input) ValueAs(d Declaration) {
	if d.open != "" && !in.spellsClass() {
		in.Fail(in.kryo.openError(d))
	}
	in.scope.pass(d.arguments, in.depth)
	switch c := d.class; {
	case c == nil:
		in.Value()
	case !d.notNull:
		in.Declared(c)
	case !in.kryo.allows(c):
		in.Fail(in.kryo.unregistered(c))
	case c.tracked:
		in.tracked(c, false)
	default:
		in.body(c)
	}
	in.scope.arguments = nil
}

// declarationOf returns that of a field whose value comes next.
func (out *Output) declarationOf(f *Field) Declaration {
	d, err := out.declareField(f, out.scope.bindings)
	if err != nil {
		out.Fail(err)
	}
	out.static, out.staticAt = &f.Type, out.Tokens.Pos()
	return d
}

func (out *Output) nextIsNull() bool {
	k := out.Tokens.Peek()
	return k == value.Null || k == value.Absent
}

// settle closes an open declaration by a value of class c, which may describe the declared class.
func (d Declaration) settle(c *Class) Declaration {
	element := c
	for element.Element != nil {
		element = element.Element
	}
	if c.Name == d.open && element.Final {
		d.class = c
	}
	d.open = ""
	return d
}

// ValueAs writes the next value under a declaration.
func (out *Output) ValueAs(d Declaration) {
	if d.open != "" && !out.nextIsNull() {
		d = d.settle(out.PeekClass())
	}
	out.scope.pass(d.arguments, out.depth)
	switch c := d.class; {
	case c == nil || !d.notNull:
		out.Declared(c)
	case out.nextIsNull():
		out.Unsupported("null stands where only a %s can", c.Name)
	case c.tracked:
		out.Declared(c)
	case !out.kryo.allows(c):
		out.Fail(out.kryo.unregistered(c))
	default:
		out.AtTarget(func() {
			c := out.pick(c)
			out.enter()
			c.Write(out, c)
			out.depth--
		})
	}
	out.scope.arguments = nil
}
