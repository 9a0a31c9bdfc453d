package graph

import (
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk/format/jsig"
	"github.com/blockserde/blockserde/sdk/value"
)

// genericType is a type as Kryo 5 resolves it: a class, or else a variable, and its arguments.
//
// Kryo departs from Java's rules in places. Its bytes follow from its own, so those are the ones here.
type genericType struct {
	class     string
	variable  variable
	arguments TypeArguments
}

// variable is a type parameter of the class owner, or of a class around that.
type variable struct{ owner, name string }

// TypeArguments are those that a field gives to the object in it, or a collection to its elements.
type TypeArguments []genericType

// unknownType stands for a class, and for all arguments, where the declaration is not at hand.
const unknownType = "?"

var unknownArguments = TypeArguments{{class: unknownType}}

func (a TypeArguments) areUnknown() bool { return len(a) > 0 && a[0].class == unknownType }

// genericField is a field whose type has arguments, or is a variable or an array of one.
type genericField struct {
	genericType
	// isVariable tells that the erased type does not say whether the class is final.
	isVariable bool
}

// genericFieldOf returns nil for a field of a class that its erased type describes.
func genericFieldOf(class *value.Class, slot value.Slot) *genericField {
	t, ok := jsig.Field(slot.Field.Signature)
	if !ok {
		t = slot.Field.Type // that of a Go value, or one without arguments
	}
	f := &genericField{genericType: typeResolver{slot.Owner, class}.resolve(t)}
	_, f.isVariable = jsig.Variable(innermost(t))
	if !f.isVariable && f.arguments == nil {
		return nil
	}
	return f
}

func innermost(t value.Type) value.Type {
	for t.IsArray() && len(t.Args) == 1 {
		t = t.Args[0]
	}
	return t
}

// typeResolver resolves the types in the fields of owner, which is class or a parent of it.
type typeResolver struct{ owner, class *value.Class }

func (r typeResolver) resolve(t value.Type) genericType {
	g := r.erase(t)
	if t.IsArray() || t.Name == jsig.Extends || t.Name == jsig.Super {
		return g
	}
	for _, argument := range t.Args {
		g.arguments = append(g.arguments, r.resolve(argument))
	}
	return g
}

// erase returns a type without arguments. A wildcard is its bound, upper or lower.
func (r typeResolver) erase(t value.Type) genericType {
	name, isVariable := jsig.Variable(t)
	switch {
	case isVariable:
		return r.inherited(variable{r.owner.Name, name}, r.class)
	case t.Name == jsig.Extends || t.Name == jsig.Super:
		return r.erase(t.Arg(0))
	case t.IsAny():
		return genericType{class: value.ObjectClass}
	case t.IsPrimitive():
		return genericType{class: value.Box(t.Kind()).Name}
	case t.IsArray() && len(t.Args) == 1 && !t.Args[0].IsPrimitive():
		element := r.erase(t.Args[0])
		if element.class != "" {
			element.class = arrayOf(element.class)
		}
		return element
	default:
		return genericType{class: t.Name}
	}
}

func arrayOf(class string) string { return value.ArrayOf(value.Type{Name: class}).Name }

// inherited returns what the chain of parents from level up makes of a variable. The chain ends at
// a parent without arguments, and a variable goes by its name alone.
func (r typeResolver) inherited(v variable, level *value.Class) genericType {
	g := genericType{variable: v}
	parameters, arguments := parentArguments(level)
	if arguments == nil {
		return g
	}
	if level.Super != r.owner {
		g = r.inherited(v, level.Super)
	}
	i := slices.Index(parameters, g.variable.name)
	if i < 0 {
		return g
	}
	name, isVariable := jsig.Variable(innermost(arguments[i]))
	switch {
	case !isVariable:
		return r.erase(arguments[i])
	case level == r.class:
		return g
	default:
		return genericType{variable: variable{level.Name, name}}
	}
}

// parentArguments returns the type parameters of a class's parent, and the class's arguments for them.
func parentArguments(class *value.Class) (parameters []string, arguments []value.Type) {
	_, supertypes := jsig.Class(class.Signature)
	if supertypes == nil || class.Super == nil {
		return nil, nil
	}
	parameters, _ = jsig.Class(class.Super.Signature)
	if len(parameters) != len(supertypes[0].Args) {
		return nil, nil
	}
	return parameters, supertypes[0].Args
}

// typeParameters are the variables of a class and its parents, in the order in which arguments bind them.
type typeParameters struct {
	variables []variable
	// counts has the number of variables for each argument: a parameter, and those of parents that it is passed to.
	counts []int
	// own is the number of the class's own parameters.
	own int
}

// typeParametersOf returns nil for a class without any.
func typeParametersOf(class *value.Class) *typeParameters {
	var p typeParameters
	for level := class; level != nil; level = level.Super {
		names, _ := jsig.Class(level.Signature)
		if level == class {
			p.own = len(names)
		}
		for _, name := range names {
			chain := passedOn(variable{level.Name, name}, level)
			p.variables, p.counts = append(p.variables, chain...), append(p.counts, len(chain))
		}
	}
	if p.variables == nil {
		return nil
	}
	return &p
}

// passedOn returns a variable of a class, and those of its parents that get it as their argument.
func passedOn(v variable, level *value.Class) []variable {
	chain := []variable{v}
	for ; level.Name == v.owner; level = level.Super {
		parameters, arguments := parentArguments(level)
		i := slices.IndexFunc(arguments, func(t value.Type) bool { return t.Name == jsig.TypeVariable(v.name).Name })
		if i < 0 {
			break
		}
		v = variable{level.Super.Name, parameters[i]}
		chain = append(chain, v)
	}
	return chain
}

// binding gives a variable its class for all that lies within an object, at any depth.
type binding struct {
	variable
	class string
}

// classOf returns the class that a type stands for under the bindings, or "".
func (g *genericType) classOf(bindings []binding) string {
	if g.class != "" {
		return g.class
	}
	for _, b := range slices.Backward(bindings) {
		if inner, ok := strings.CutPrefix(g.variable.owner, b.owner); ok && b.name == g.variable.name && (inner == "" || inner[0] == '$') {
			return b.class
		}
	}
	return ""
}

// bind appends the bindings that hold within an object which has the arguments.
func (p *typeParameters) bind(bindings []binding, arguments TypeArguments) []binding {
	switch {
	case p == nil:
	case arguments.areUnknown():
		return bindAll(bindings, p.variables, unknownType)
	case p.own <= len(arguments) && len(arguments) <= len(p.counts):
		// An argument without a class takes no variables, so the next one gets them.
		variables := p.variables
		for i := range arguments {
			if class := arguments[i].classOf(bindings); class != "" {
				bindings, variables = bindAll(bindings, variables[:p.counts[i]], class), variables[p.counts[i]:]
			}
		}
	}
	return bindings
}

// bindAll leaves out the bindings that hold already, so that a long chain of objects has few.
func bindAll(bindings []binding, variables []variable, class string) []binding {
	for _, v := range variables {
		if g := (genericType{variable: v}); g.classOf(bindings) != class {
			bindings = append(bindings, binding{v, class})
		}
	}
	return bindings
}

// typeScope is what the places around a value say of its types.
type typeScope struct {
	bindings []binding
	// arguments are for the object whose body lies at depth, and not for those within.
	arguments TypeArguments
	depth     int
}

// pass gives arguments to the next object within the body at a depth.
func (s *typeScope) pass(arguments TypeArguments, depth int) {
	s.arguments, s.depth = arguments, depth+1
}

func (s *typeScope) argumentsAt(depth int) TypeArguments {
	if depth != s.depth {
		return nil
	}
	return s.arguments
}

// enter binds the variables of an object whose body lies at a depth, and returns what leave takes.
func (s *typeScope) enter(c *Class, depth int) (outer int) {
	outer = len(s.bindings)
	if c.parameters != nil {
		s.bindings = c.parameters.bind(s.bindings, s.argumentsAt(depth))
	}
	return outer
}

func (s *typeScope) leave(outer int) { s.bindings = s.bindings[:outer] }
