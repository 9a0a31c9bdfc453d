package bind

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/blockserde/blockserde/internal/bind/javaname"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// An untagged struct is its own layout, whatever the class path holds. Where bytes do not
// name their fields, that layout reads only the data that it wrote: each object goes as an
// empty subclass whose name ends in a fingerprint of the layout. Neither class is final, so
// every object names its subclass, however deep it lies.

// isUntagged reports whether t is a struct that gets its class by rule.
func (p *plans) isUntagged(t reflect.Type) bool {
	return p.category(t) == catStruct && p.structure(t).untagged && p.marshaler(t) == nil
}

// untaggedLayout lists the fields by name, so that their order in Go decides no bytes.
func (p *plans) untaggedLayout(s *structure) (*value.Class, error) {
	switch {
	case s.err != nil:
		return nil, s.err
	case s.writesItself():
		return nil, notSerializable(s.goType, "it writes itself, so it needs a class, by a jvm.Class tag or by the registry").err
	}
	layout := new(value.Class)
	if err := p.deriveLayout(s, layout); err != nil {
		return nil, err
	}
	for i, f := range layout.Fields {
		if javaname.IsReservedField(f.Name) {
			for slices.ContainsFunc(layout.Fields, func(other value.Field) bool { return other.Name == f.Name }) {
				f.Name += "_"
			}
			layout.Fields[i] = f
		}
	}
	sort.SliceStable(layout.Fields, func(i, j int) bool { return layout.Fields[i].Name < layout.Fields[j].Name })
	return layout, nil
}

// writtenClass returns the class of the objects of a struct.
func (p *plans) writtenClass(t reflect.Type) (*value.Class, error) {
	if p.NamedFields || !p.isUntagged(t) {
		return p.layout(t)
	}
	return p.versionedClass(t)
}

// versionedClass returns the subclass that names an untagged struct's layout.
func (p *plans) versionedClass(t reflect.Type) (*value.Class, error) {
	if class := p.versioned[t]; class != nil {
		return class, nil
	}
	layout, err := p.layout(t)
	if err != nil {
		return nil, err
	}
	description, err := p.describe(t)
	if err != nil {
		return nil, err
	}
	p.versioned[t] = &value.Class{Name: javaname.Versioned(layout.Name, description), Flags: layout.Flags, UID: layout.UID, Super: layout}
	return p.versioned[t], nil
}

// arrayClass returns the class that a slice or an array is written as. An array of untagged
// structs is one of their subclass, since its name must outlast the struct's too.
func (p *plans) arrayClass(t reflect.Type, as value.Type) *value.Class {
	elem, dimensions := as, ""
	for elem.IsArray() && p.category(t) == catList {
		t, elem, dimensions = pointee(t.Elem()), elem.Arg(0), dimensions+"["
	}
	if dimensions != "" && p.isUntagged(t) && p.className(t) == elem.Name {
		// A struct without a layout fails when one is written.
		if class, err := p.writtenClass(t); err == nil {
			return &value.Class{Name: dimensions + "L" + class.Name + ";"}
		}
	}
	return &value.Class{Name: as.Name}
}

// describe spells all that decides the bytes of an untagged struct: its fields, and the tagged
// structs and enums within them, which have no fingerprints. Other untagged structs have their
// own, and go without even their names. The text is hashed into stored data, so it never changes.
func (p *plans) describe(root reflect.Type) (string, error) {
	described, untagged := []reflect.Type{root}, map[string]bool{p.className(root): true}
	visited := map[reflect.Type]bool{root: true}
	for queue := p.parts(root); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		switch {
		case visited[t], t.Kind() == reflect.Struct && p.marshaler(t) != nil:
		case p.isUntagged(t):
			untagged[p.className(t)] = true
		case p.className(t) != "":
			described = append(described, t)
			fallthrough
		default:
			queue = append(queue, p.parts(t)...)
		}
		visited[t] = true
	}
	lines := make([]string, len(described))
	for i, t := range described {
		layout, err := p.layout(t)
		if err != nil {
			return "", err
		}
		lines[i] = describeLayout(layout, untagged)
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n"), nil
}

func describeLayout(class *value.Class, untagged map[string]bool) string {
	text := describeType(value.Type{Name: class.Name}, untagged)
	if class.Is(value.IsEnum) {
		return fmt.Sprintf("%s=%q", text, class.Constants)
	}
	if class.Is(value.IsFinal) {
		text += "!"
	}
	for _, slot := range class.Slots(value.ByName) {
		if slot.Field == nil {
			return fmt.Sprintf("%s(%s)", text, strings.Join(strings.Fields(class.Wire), ""))
		}
		text += fmt.Sprintf(" %q:%s", slot.Field.Name, describeType(slot.Field.Type, untagged))
		if slot.Field.Final && !isWellKnown(slot.Field.Type) {
			text += "!"
		}
	}
	return text
}

// isWellKnown reports whether a type is one of the data model's, or an array of one. Whether
// that is final is for the serializer to know, and varies with Scala's version.
func isWellKnown(t value.Type) bool {
	for t.IsArray() {
		t = t.Arg(0)
	}
	return t.Kind() != value.Object
}

func describeType(t value.Type, untagged map[string]bool) string {
	switch {
	case t.IsArray():
		return describeType(t.Arg(0), untagged) + "[]"
	case untagged[t.Name]:
		return "?"
	}
	text := cmp.Or(t.Name, value.ObjectClass)
	for _, arg := range t.Args {
		if arg.IsPrimitive() {
			arg = value.Box(arg.Kind()) // as a class file has it
		}
		text += "<" + describeType(arg, untagged) + ">"
	}
	return text
}

// addUntagged enters a struct under its class's name and under its fingerprint.
func (p *plans) addUntagged(set *typeSet, t reflect.Type) {
	if p.NamedFields {
		return // the serializer has no need to ask
	}
	class, err := p.versionedClass(t)
	if err != nil {
		return // the struct fails when one is written, and may well be read or be a row
	}
	name, fingerprint := javaname.CutVersion(class.Name)
	for _, key := range []string{name, fingerprint} {
		if set.untagged[key] == nil {
			set.untagged[key] = t
		}
	}
}

// lookupUntagged is lookup for a class that no tagged type names.
func (c *Classes) lookupUntagged(name string) (*value.Class, error) {
	find := func(key string) reflect.Type { return cmp.Or(c.own.untagged[key], c.withinRegistered().untagged[key]) }
	base, fingerprint := javaname.CutVersion(name)
	if t := find(fingerprint); t != nil {
		return renamed(c.versioned[t], name, base), nil
	}
	if class, err := c.classPath(name); class != nil || err != nil {
		return class, err
	}
	switch t := find(base); {
	case fingerprint == "" && t != nil:
		// It may be the class of an array's elements. Nothing says what fields an object of it had.
		return &value.Class{Name: name, Flags: value.Serializable | value.IsAbstract}, nil
	case fingerprint == "", c.Learns(), t == nil && len(c.own.untagged) == 0:
		return nil, nil // a generic object that is written brings its layout
	case t != nil:
		return nil, sdk.ErrUnknownClass.Errorf("the struct %v has changed since it was written as %s, and the bytes name no fields: %s", t, name, changeRemedy)
	default:
		return nil, sdk.ErrUnknownClass.Errorf("the struct that was written as %s has changed or is not among this stream's types, and the bytes name no fields: "+
			"register it if an interface is to hold it, or %s", name, changeRemedy)
	}
}

const changeRemedy = "read them with the struct as it was, or put its class from `blockserde gen --java` on the class path"

// renamed returns a versioned class under the names that data gives it.
func renamed(class *value.Class, name, base string) *value.Class {
	if class.Name == name {
		return class
	}
	child, parent := *class, *class.Super
	child.Name, child.Super, parent.Name = name, &parent, base
	return &child
}
