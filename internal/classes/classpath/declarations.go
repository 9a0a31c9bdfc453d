package classpath

import (
	"slices"

	"github.com/blockserde/blockserde/internal/classes/classfile"
	"github.com/blockserde/blockserde/sdk/format/jsig"
	"github.com/blockserde/blockserde/sdk/value"
)

// OverridesEquals reports whether a class has an equals other than Object's, if
// it is on the path.
func (p *Path) OverridesEquals(class string) (overrides, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	file, _ := p.file(class) // a lookup reports a damaged one
	if file == nil {
		return false, false
	}
	h, err := p.hierarchy(file)
	return err == nil && h.has(classfile.HasEquals), err == nil
}

// FieldType returns the type of a slot's field in an object of the class that
// stands where declared does. It puts the declared arguments in place of type
// variables, and unbound where they give none.
func (p *Path) FieldType(declared value.Type, class string, slot value.Slot, unbound value.Type) value.Type {
	if class == value.RowClass {
		return slot.Field.Type
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	file, _ := p.file(class)
	owner, _ := p.file(slot.Owner.Name)
	if file == nil || owner == nil {
		return slot.Field.Type
	}
	given := bindings{}
	if slot.Owner.IsElements() {
		given.match(p.supertype(file, declared.Name), declared)
		return given.apply(p.supertype(file, owner.Name), unbound)
	}
	i := slices.IndexFunc(owner.Fields, func(f classfile.Field) bool { return f.Name == slot.Field.Name })
	if i < 0 {
		return slot.Field.Type
	}
	generic, ok := owner.Fields[i].GenericType()
	if ok && p.lacksPickle(owner) && hasErased(generic) {
		generic = withoutErased(generic)
	}
	if !ok || !hasVariable(generic) {
		return slot.Field.Type
	}
	// Both the declared type and the owner are supertypes of the class, so its own
	// variables link the two.
	given.match(p.supertype(file, declared.Name), declared)
	parameters, _ := owner.Generics()
	bound := bind(parameters, given.apply(p.supertype(file, owner.Name), unbound).Args)
	return bound.fill(slot.Field.Type, generic, unbound)
}

// lacksPickle reports whether a class is Scala's, and nothing tells the primitives that
// its signatures spell as Object. So it is with Scala 3.
func (p *Path) lacksPickle(file *classfile.Class) bool {
	if !file.Traits.Has(classfile.FromScala) {
		return false
	}
	pickle, _ := p.pickle(file.Name) // a lookup reports a damaged one
	return pickle == nil
}

// Subtype returns a class with the arguments that it has where declared does.
func (p *Path) Subtype(declared value.Type, class string) value.Type {
	p.mu.Lock()
	defer p.mu.Unlock()
	file, _ := p.file(class)
	if file == nil {
		return value.Type{Name: class}
	}
	given := bindings{}
	given.match(p.supertype(file, declared.Name), declared)
	t := given.apply(p.supertype(file, class), value.Type{})
	if !slices.ContainsFunc(t.Args, func(arg value.Type) bool { return !arg.IsAny() }) {
		t.Args = nil
	}
	return t
}

func hasVariable(t value.Type) bool {
	_, isVariable := jsig.Variable(t)
	return isVariable || slices.ContainsFunc(t.Args, hasVariable)
}

// maxTypeSize bounds the parts of a type argument. The fields of a class can make
// it grow without end: class Nest<T> { Nest<List<T>> next; }
const maxTypeSize = 64

func typeSize(t value.Type) int {
	size := 1
	for _, arg := range t.Args {
		size += typeSize(arg)
	}
	return size
}

// unknown is a type argument that the class files do not give: a variable without a name.
var unknown = jsig.TypeVariable("")

// supertype returns the named supertype of a class, or the class itself, in terms
// of the class's own variables. It has no arguments if it is none.
func (p *Path) supertype(file *classfile.Class, name string) value.Type {
	parameters, _ := file.Generics()
	self := value.Type{Name: file.Name}
	for _, parameter := range parameters {
		self.Args = append(self.Args, jsig.TypeVariable(parameter))
	}
	seen := map[string]bool{}
	for queue := []value.Type{self}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t.Name == name {
			return t
		}
		level, _ := p.file(t.Name)
		if level == nil || seen[t.Name] {
			continue
		}
		seen[t.Name] = true
		parameters, supertypes := level.Generics()
		bound := bind(parameters, t.Args)
		for _, supertype := range supertypes {
			if level.Traits.Has(classfile.FromScala) {
				supertype = withoutErased(supertype)
			}
			queue = append(queue, bound.apply(supertype, unknown))
		}
	}
	return value.Type{Name: name}
}

// withoutErased marks the arguments that Scala spells as Object, since it does so
// for every primitive.
func withoutErased(t value.Type) value.Type {
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		t.Args[i] = withoutErased(arg)
		if arg.Name == value.ObjectClass {
			t.Args[i] = unknown
		}
	}
	return t
}

// bindings hold the types that variables stand for.
type bindings map[string]value.Type

func bind(parameters []string, args []value.Type) bindings {
	b := bindings{}
	for i := range min(len(parameters), len(args)) {
		b.match(jsig.TypeVariable(parameters[i]), args[i])
	}
	return b
}

// match binds the variables of a pattern to the parts of t that are in their places.
func (b bindings) match(pattern, t value.Type) {
	if name, ok := jsig.Variable(pattern); ok && name != "" && typeSize(t) <= maxTypeSize {
		b[name] = t
	}
	for i := range min(len(pattern.Args), len(t.Args)) {
		b.match(pattern.Args[i], t.Args[i])
	}
}

// apply replaces the variables of t.
func (b bindings) apply(t, unbound value.Type) value.Type {
	if name, ok := jsig.Variable(t); ok {
		if bound, ok := b[name]; ok {
			return bound
		}
		return unbound
	}
	if t.IsArray() && hasVariable(t) {
		return unbound // which class the array has, only its maker knew
	}
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		t.Args[i] = b.apply(arg, unbound)
	}
	return t
}

// fill returns a layout's type with the variables of its generic form replaced.
// The layout's keeps the classes of arrays, and the primitives that Scala erased.
func (b bindings) fill(erased, generic, unbound value.Type) value.Type {
	if _, ok := jsig.Variable(generic); ok {
		t := b.apply(generic, unbound)
		// A bound such as Number or Comparable says no more than Object does.
		isOpen := erased.IsAny() || under(erased.Name, "java.lang.", "java.io.Serializable")
		if !isOpen && (t.IsAny() || t.Name == unbound.Name) {
			return erased
		}
		return t
	}
	filled := value.Type{Name: erased.Name}
	for i, arg := range generic.Args {
		filled.Args = append(filled.Args, b.fill(erased.Arg(i), arg, unbound))
	}
	return filled
}
