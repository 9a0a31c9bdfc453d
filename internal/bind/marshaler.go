package bind

import (
	"bytes"
	"encoding"
	"reflect"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// marshaler is a pair of package encoding's interfaces, by which a type crosses as a string
// or as bytes. The type keeps the form of its kind too: that is written where it is declared,
// and is always read.
type marshaler struct {
	as             value.Type
	name           string // as in MarshalText
	writer, reader reflect.Type
	marshal        func(pointer reflect.Value) ([]byte, error)
	unmarshal      func(pointer reflect.Value, data []byte) error
}

var (
	textMarshaler = &marshaler{
		as: value.Type{Name: value.StringClass}, name: "Text",
		writer: reflect.TypeFor[encoding.TextMarshaler](), reader: reflect.TypeFor[encoding.TextUnmarshaler](),
		marshal:   func(p reflect.Value) ([]byte, error) { return as[encoding.TextMarshaler](p).MarshalText() },
		unmarshal: func(p reflect.Value, data []byte) error { return as[encoding.TextUnmarshaler](p).UnmarshalText(data) },
	}
	binaryMarshaler = &marshaler{
		as: value.ArrayOf(value.Primitive(value.Byte)), name: "Binary",
		writer: reflect.TypeFor[encoding.BinaryMarshaler](), reader: reflect.TypeFor[encoding.BinaryUnmarshaler](),
		marshal: func(p reflect.Value) ([]byte, error) { return as[encoding.BinaryMarshaler](p).MarshalBinary() },
		unmarshal: func(p reflect.Value, data []byte) error {
			return as[encoding.BinaryUnmarshaler](p).UnmarshalBinary(data)
		},
	}
	marshalers = [...]*marshaler{textMarshaler, binaryMarshaler}
)

// marshaler returns the pair that t crosses by, or nil. Only a struct may lack a half of it.
func (p *plans) marshaler(t reflect.Type) *marshaler {
	var half *marshaler
	for _, m := range marshalers {
		switch writes, reads := p.hasOwn(t, m.writer), p.hasOwn(t, m.reader); {
		case !writes && !reads:
		case p.hasMapping(t):
			return nil
		case writes && reads && m.isFormOf(t):
			return nil // data could not say which of the two forms it has
		case writes && reads:
			return m
		case half == nil && t.Kind() == reflect.Struct:
			half = m
		}
	}
	return half
}

// hasMapping reports whether the JVM has a counterpart of t itself, and not only of its kind.
func (p *plans) hasMapping(t reflect.Type) bool {
	switch p.category(t) {
	case catStruct:
		s := p.structure(t)
		return !s.untagged || s.parent != nil || s.writesItself()
	case catBool, catInteger, catFloat, catString, catList, catSet, catMap, catNone:
		return namedClass(t) != ""
	default:
		return true
	}
}

// isFormOf reports whether t's kind is written as the marshaler's result is.
func (m *marshaler) isFormOf(t reflect.Type) bool {
	if m == textMarshaler {
		return t.Kind() == reflect.String
	}
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && primitiveKind(t.Elem()) == value.Byte
}

// hasOwn reports whether t has the interface's method, and that is sure to stand for all of t.
// Reflection cannot tell a promoted method from one that overrides it, so a struct that embeds
// the method must hold nothing else.
func (p *plans) hasOwn(t, method reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(method) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(method) || reflect.PointerTo(f.Type).Implements(method)) {
			return t.NumField() == 1 && p.hasOwn(f.Type, method)
		}
	}
	return true
}

// writes reports whether the marshaler, which may be nil, makes values of the type.
func (m *marshaler) writes(as value.Type) bool { return m != nil && as.Name == m.as.Name }

// missing returns the failure of a type that lacks a method of the pair.
func (m *marshaler) missing(t reflect.Type, has, lacks string) *failure {
	return notSerializable(t, "it has "+has+m.name+" without "+lacks+m.name+": add that, or give the struct a class")
}

func (c *compiler) putMarshaled(m *marshaler, t reflect.Type, as value.Type) putFunc {
	switch {
	case !c.hasOwn(t, m.writer):
		return func(*Encoding, reflect.Value) *failure { return m.missing(t, "Unmarshal", "Marshal") }
	case !c.hasOwn(t, m.reader):
		return func(*Encoding, reflect.Value) *failure { return m.missing(t, "Marshal", "Unmarshal") }
	}
	nilable := t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	return func(e *Encoding, v reflect.Value) *failure {
		if nilable && v.IsNil() {
			return e.null(&as)
		}
		data, err := m.marshal(pointerTo(v))
		switch {
		case err != nil:
			return failf("%v.Marshal%s: %w", t, m.name, err)
		case m == textMarshaler:
			return e.string(mem.String(data), &as)
		case len(data) > e.arrayLength.Max:
			return exceeded(e.arrayLength, len(data), "elements")
		}
		e.w.Array(value.Byte, data)
		return nil
	}
}

// compare returns the order of a slice's elements by their marshaled forms.
func (m *marshaler) compare(elements reflect.Value) func(i, j int) int {
	forms := make([][]byte, elements.Len())
	for i := range forms {
		form, _ := m.marshal(elements.Index(i).Addr()) // writing the element reports the error
		forms[i] = bytes.Clone(form)
	}
	return func(i, j int) int { return bytes.Compare(forms[i], forms[j]) }
}

// getMarshaled reads the marshaler's form, and leaves any other to the getter of t's kind.
func (c *compiler) getMarshaled(m *marshaler, t reflect.Type, byKind getFunc) getFunc {
	reads := c.hasOwn(t, m.reader)
	return func(d *Decoding, v reflect.Value) *failure {
		data, ok := m.read(d)
		switch {
		case !ok:
			return byKind(d, v)
		case !reads:
			return m.missing(t, "Marshal", "Unmarshal")
		case t.Kind() == reflect.Map:
			v.Set(reflect.MakeMap(t))
		}
		// The method may keep or change the bytes, whatever its contract says.
		if err := m.unmarshal(v.Addr(), d.clone(data)); err != nil {
			return failf("%v.Unmarshal%s: %w", t, m.name, err)
		}
		return nil
	}
}

// read reads the next token if it has the marshaler's form.
func (m *marshaler) read(d *Decoding) (data []byte, ok bool) {
	if m == textMarshaler {
		return d.name()
	}
	if d.r.Peek() != value.Array {
		return nil, false
	}
	start := d.r.Pos()
	k, data := d.r.Array()
	if k != value.Byte {
		d.r.Jump(start)
	}
	return data, k == value.Byte
}
