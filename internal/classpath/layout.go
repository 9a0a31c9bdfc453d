package classpath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/internal/classfile"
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
	return p.object(h, key.order, p.omitsSynthetic(h, key.order))
}

// omitsSynthetic follows chill, which has Kryo write synthetic fields, such as the
// reference to an outer object, only for a scala.Serializable.
func (p *Path) omitsSynthetic(h *hierarchy, order value.Order) bool {
	marker := "java.io.Serializable" // of which Scala 2.13's is an alias
	if p.version == sdk.Spark35 {
		marker = "scala.Serializable"
	}
	return order == value.ByName && !h.implements(marker)
}

func (p *Path) object(h *hierarchy, order value.Order, omitSynthetic bool) (*value.Class, error) {
	file := h.levels[0]
	class := &value.Class{Name: file.Name, Flags: h.flags(), Interfaces: h.interfaces, Constants: file.Constants}
	if class.Is(value.HasUID) {
		class.UID = h.uid()
	}
	if h.needsMissing(class, order) {
		return nil, &MissingError{file.Name, h.missing, "an interface"}
	}
	declared, err := serialFields(h, class, order)
	if err != nil {
		return nil, err
	}
	if omitSynthetic {
		declared = slices.DeleteFunc(slices.Clone(declared), isSynthetic)
	}
	if form, ok := kryoForm(h); ok && order == value.ByName {
		class.Fields = form
	} else if class.Fields, err = p.fields(h, declared, needsFinality(h, class, order)); err != nil {
		return nil, err
	}
	if len(h.levels) > 1 {
		class.Super, err = p.parent(h.levels[1], order, omitSynthetic)
	}
	return class, err
}

// parent returns the layout of a parent, which is the one that a lookup gives
// unless its subclass has Kryo write synthetic fields that it alone would not.
func (p *Path) parent(file *classfile.Class, order value.Order, omitSynthetic bool) (*value.Class, error) {
	h, err := p.hierarchy(file)
	if err != nil {
		return nil, err
	}
	if h.hasSyntheticFields() && p.omitsSynthetic(h, order) != omitSynthetic {
		return p.object(h, order, omitSynthetic)
	}
	return p.layout(layoutKey{file.Name, order})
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

func (p *Path) fields(h *hierarchy, declared []classfile.Field, needFinality bool) ([]value.Field, error) {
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
		case !found:
			return nil, &MissingError{h.levels[0].Name, element.Name, fmt.Sprintf("the type of its field %q", f.Name)}
		}
		fields = append(fields, value.Field{Name: f.Name, Type: t, Final: modifiers.Has(classfile.Final)})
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
