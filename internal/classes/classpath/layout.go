package classpath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/internal/bind/javaname"
	"github.com/blockserde/blockserde/internal/classes/classfile"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxDimensions is the JVM's limit for an array class.
const maxDimensions = 255

func (p *Path) layout(key layoutKey) (*value.Class, error) {
	if class, ok := p.cached(key); ok {
		return class, nil
	}
	class, err := p.build(key)
	if class == nil || err != nil {
		return nil, err
	}
	p.layouts.Store(layoutKey{class.Name, key.order}, class)
	return class, nil
}

func (p *Path) build(key layoutKey) (*value.Class, error) {
	switch t := (value.Type{Name: key.name}); {
	case t.IsPrimitive(), key.name == "void":
		return &value.Class{Name: strings.Clone(key.name), Flags: value.IsFinal}, nil
	case t.IsArray():
		return p.array(strings.Clone(key.name))
	}
	file, err := p.file(key.name)
	if file == nil {
		return nil, err
	}
	h, err := p.hierarchy(file)
	if err != nil {
		return nil, err
	}
	if key.order != value.PrimitivesFirst && isStaleVersion(h) {
		return nil, sdk.ErrUnknownClass.Errorf("class %q stands for fields that its parent on the class path does not have: "+
			"use only the classes that were generated from that version of the struct", file.Name)
	}
	return p.object(h, key.order)
}

// isStaleVersion reports whether a class is the fingerprint of an untagged struct, and its parent
// is of another version. That is so once javac has compiled a changed struct into the same folder.
func isStaleVersion(h *hierarchy) bool {
	name := h.levels[0].Name
	base, fingerprint := javaname.CutVersion(name)
	if fingerprint == "" || len(h.levels) < 2 || h.levels[1].Name != base {
		return false
	}
	return !slices.Contains(h.levels[1].Nested, strings.TrimPrefix(name, base+"$"))
}

func (p *Path) object(h *hierarchy, order value.Order) (*value.Class, error) {
	file := h.levels[0]
	class := &value.Class{Name: file.Name, Flags: h.flags(), Interfaces: h.interfaces, Constants: file.Constants}
	if class.Is(value.HasUID) {
		class.UID = h.uid()
	}
	if order == value.ByName {
		class.Signature = file.Signature
	}
	if h.needsMissing(class, order) {
		return nil, &MissingError{file.Name, h.missing, "an interface"}
	}
	declared, err := serialFields(h, class, order)
	if err != nil {
		return nil, err
	}
	if form, ok := kryoForm(h); ok && order == value.ByName {
		class.Fields = form
	} else {
		class.Fields, err = p.fields(h, declared, order, needsFinality(h, class, order))
	}
	if err != nil {
		return nil, err
	}
	if len(h.levels) > 1 {
		class.Super, err = p.layout(layoutKey{h.levels[1].Name, order})
	}
	if err == nil && order != value.AsDeclared && isCollectionOfJDK(file.Super) && !inJDK(file.Name) {
		parent := value.ElementsOf(value.Type{Name: file.Super})
		parent.Interfaces = class.Super.Interfaces
		class.Super = parent
	}
	if err == nil && order != value.ByName {
		class = p.withWriteSteps(class, h, 0)
	}
	return class, err
}

// isCollectionOfJDK reports whether serializers show a subclass of this class by its elements.
func isCollectionOfJDK(name string) bool {
	kind := value.Type{Name: name}.Kind()
	return inJDK(name) && (kind == value.Seq || kind == value.Map) || name == "java.util.Properties" || name == "java.util.PriorityQueue"
}

// serialFields returns the fields of one level that a serializer takes.
func serialFields(h *hierarchy, class *value.Class, order value.Order) ([]classfile.Field, error) {
	file := h.levels[0]
	persistent := order == value.PrimitivesFirst && file.Traits.Has(classfile.DeclaresFields) &&
		class.Is(value.Serializable) && !class.Is(value.Externalizable|value.IsRecord|value.IsEnum)
	switch {
	case order == value.ByName && file.Traits.Has(classfile.KryoAnnotated):
		return nil, fmt.Errorf("class %q changes its Kryo form by annotations: give its layout in a registrator", file.Name)
	case persistent && file.Traits.Has(classfile.OpaqueFields):
		return nil, fmt.Errorf("class %q computes its serialPersistentFields as it loads: use a tagged Go type without the class path", file.Name)
	case persistent:
		return file.Persistent, nil
	default:
		return file.Fields, nil
	}
}

// needsFinality reports whether Kryo may write the class field by field.
func needsFinality(h *hierarchy, class *value.Class, order value.Order) bool {
	return order != value.PrimitivesFirst && !class.Is(value.KryoSerializable|value.IsModule) && !h.extends(enumClass)
}

func (p *Path) fields(h *hierarchy, declared []classfile.Field, order value.Order, needFinality bool) ([]value.Field, error) {
	var fields []value.Field
	scala := classfile.Unerase{Find: p.pickle}
	for _, f := range declared {
		t, err := p.fieldType(h, f, &scala)
		if err != nil {
			return nil, fmt.Errorf("class %q: field %q: %w", h.levels[0].Name, f.Name, err)
		}
		element := elementOf(t)
		modifiers, found, err := p.modifiers(element)
		switch {
		case !needFinality:
		case err != nil:
			return nil, err
		case !found && order == value.ByName:
			// Null has the same bytes whether or not the type is final, and no other value has.
			t = value.Type{Name: value.VoidClass, Args: []value.Type{element}}
		case !found:
			return nil, &MissingError{h.levels[0].Name, element.Name, fmt.Sprintf("the type of its field %q", f.Name)}
		}
		field := value.Field{Name: f.Name, Type: t, Final: modifiers.Has(classfile.Final)}
		if order == value.ByName {
			field.Signature, field.Synthetic = f.Signature, f.Synthetic
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// elementOf returns the innermost element type of an array, and any other type as it is.
func elementOf(t value.Type) value.Type {
	if t.IsArray() {
		t, _ = value.ParseDescriptor(strings.TrimLeft(t.Name, "["))
	}
	return t
}

func (p *Path) modifiers(t value.Type) (modifiers classfile.Modifiers, found bool, err error) {
	if t.IsPrimitive() {
		return classfile.Public | classfile.Final, true, nil
	}
	file, err := p.file(t.Name)
	if file == nil {
		return 0, false, err
	}
	return file.Modifiers, true, nil
}

func (p *Path) array(name string) (*value.Class, error) {
	element := elementOf(value.Type{Name: name})
	if strings.Contains(name, "/") || strings.Count(name, "[") > maxDimensions {
		return nil, nil
	}
	modifiers, found, err := p.modifiers(element)
	if !found {
		return nil, err
	}
	class := &value.Class{
		Name: name, Flags: value.Serializable | value.HasUID, UID: classfile.ArrayUID(name, modifiers),
		Interfaces: []string{"java.lang.Cloneable", "java.io.Serializable"},
	}
	if modifiers.Has(classfile.Final) {
		class.Flags |= value.IsFinal
	}
	return class, nil
}
