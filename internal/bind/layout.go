package bind

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// className returns the class of a struct or an enum, or "".
func (p *plans) className(t reflect.Type) string {
	if p.category(t) == catStruct && p.marshaler(t) == nil {
		return p.structure(t).class.Name
	}
	class, _ := p.enum(t)
	return class
}

// parts returns the types that a value of type t is made of.
func (p *plans) parts(t reflect.Type) (parts []reflect.Type) {
	switch p.category(t) {
	case catPointer, catList:
		return []reflect.Type{t.Elem()}
	case catMap, catSet:
		return []reflect.Type{t.Key(), t.Elem()}
	case catOption, catTuple, catStruct:
		for _, m := range p.structure(t).elements() {
			parts = append(parts, m.goType)
		}
	}
	return parts
}

// layout returns the class of a struct or an enum that has one.
func (p *plans) layout(t reflect.Type) (*value.Class, error) {
	if layout := p.layouts[t]; layout != nil {
		return layout, nil
	}
	name := p.className(t)
	layout, err := p.classPath(name)
	switch {
	case p.isUntagged(t):
		layout, err = p.untaggedLayout(p.structure(t))
	case err != nil:
	case t.Kind() == reflect.Struct:
		layout, err = p.structLayout(p.structure(t), layout)
	case layout == nil:
		_, constants := p.enum(t)
		layout = &value.Class{Name: name, Flags: value.Serializable | value.HasUID | value.IsEnum | value.IsFinal, Constants: constants}
	case !layout.Is(value.IsEnum):
		err = fmt.Errorf("%v is an enum, and the class %s is none", t, name)
	}
	if err != nil {
		return nil, err
	}
	p.layouts[t] = layout
	return layout, nil
}

// structLayout completes what the class path knows, if anything, from a struct.
func (p *plans) structLayout(s *structure, known *value.Class) (*value.Class, error) {
	if s.err != nil {
		return nil, s.err
	}
	if known != nil && !s.writesItself() {
		return known, nil
	}
	var layout value.Class
	if known != nil {
		layout = *known
	} else if err := p.deriveLayout(s, &layout); err != nil {
		return nil, err
	}
	if s.writesItself() {
		layout.Wire = wireShape(s.goType)
		if _, err := value.ParseWire(layout.Wire); err != nil {
			return nil, fmt.Errorf("%v: %w", s.goType, err)
		}
	}
	return &layout, nil
}

func wireShape(t reflect.Type) string {
	return reflect.New(t).Interface().(jvm.Externalizable).WireShape()
}

func (p *plans) deriveLayout(s *structure, layout *value.Class) (err error) {
	*layout = s.class
	if s.parent != nil {
		layout.Super, err = p.layout(s.parent.goType)
		if err != nil {
			return err
		}
	}
	if s.writesItself() && !hasWriteObject(layout) {
		layout.Flags |= value.Externalizable | value.KryoSerializable
		return nil
	}
	for _, m := range s.elements() {
		if m.owner == s {
			declared := m.declared
			if declared.Name == "" {
				declared = p.resolverOf(&m).resolve(m.goType, m.written)
			}
			if declared.Name == "" {
				declared.Name = value.ObjectClass
			}
			// No tag makes an untagged struct final, since Kryo would then leave out its fingerprint.
			isFinal := m.final && !p.isUntagged(pointee(m.goType)) || !m.open && p.isFinal(declared, m.goType)
			layout.Fields = append(layout.Fields, value.Field{Name: m.name, Type: declared, Final: isFinal})
		}
	}
	if s.untagged {
		return nil // it reads without its unexported fields
	}
	return s.hidden
}

func hasWriteObject(c *value.Class) bool {
	return c != nil && (c.Is(value.WritesObject) || hasWriteObject(c.Super))
}

// isFinal reports whether a declared type is final. The Go type t stands for it,
// and answers where the class path does not.
func (p *plans) isFinal(declared value.Type, t reflect.Type) bool {
	t = pointee(t)
	if declared.IsArray() {
		if p.category(t) == catList {
			t = t.Elem()
		}
		return p.isFinal(declared.Arg(0), t)
	}
	if spark.WellKnown(declared.Name).Final {
		return true
	}
	if p.isUntagged(t) && p.className(t) == declared.Name {
		return false
	}
	if known, _ := p.classPath(declared.Name); known != nil {
		return known.Is(value.IsFinal)
	}
	if declared.IsAny() || p.className(t) != declared.Name {
		return false
	}
	return t.Kind() != reflect.Struct || p.structure(t).class.Is(value.IsFinal)
}

// mayBe reports whether a struct or an enum can stand where a class is declared, as far
// as the class path tells. An untagged struct has no supertypes but its parents.
func (p *plans) mayBe(t reflect.Type, declared value.Type) bool {
	class := p.className(t)
	if p.isUntagged(t) {
		parent := p.structure(t).parent
		return declared.IsAny() || declared.Name == class || parent != nil && p.mayBe(parent.goType, declared)
	}
	layout, _ := p.classPath(class)
	if other, _ := p.classPath(declared.Name); layout == nil || other == nil || other.Is(value.IsAbstract) {
		return true
	}
	return p.extends(class, declared.Name)
}

// extends reports whether the class path has the class as a subtype of the other.
func (p *plans) extends(class, other string) bool {
	for layout, _ := p.classPath(class); layout != nil; layout = layout.Super {
		if layout.Name == other || slices.Contains(layout.Interfaces, other) {
			return true
		}
	}
	return false
}
