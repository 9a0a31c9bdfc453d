package bind

import (
	"bytes"
	"reflect"

	"github.com/blockserde/blockserde/internal/bind/marshaling"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// marshaler is a pair of package encoding's interfaces, by which a type crosses as a string
// or as bytes. The type keeps the form of its kind too: that is written where it is declared,
// and is always read.
type marshaler struct {
	marshaling.Form
	as value.Type
}

var marshalers = [...]*marshaler{
	marshaling.Text:   {marshaling.Text, value.Type{Name: value.StringClass}},
	marshaling.Binary: {marshaling.Binary, value.ArrayOf(value.Primitive(value.Byte))},
}

// marshaler returns the pair that t crosses by, or nil. Only a struct may lack a half of it.
func (p *plans) marshaler(t reflect.Type) *marshaler {
	if _, isKnown := knownCategories[t]; isKnown {
		return nil
	}
	return marshalers[marshaling.FormOf(t, p.registry)]
}

// writes reports whether the marshaler, which may be nil, makes values of the type.
func (m *marshaler) writes(as value.Type) bool { return m != nil && as.Name == m.as.Name }

// missing returns the failure of a type that lacks a method of the pair.
func (m *marshaler) missing(t reflect.Type, has, lacks string) *failure {
	return notSerializable(t, "it has "+has+m.String()+" without "+lacks+m.String()+": add that, or give the struct a class")
}

// marshaledWriter writes a type by its marshaler.
type marshaledWriter struct {
	*marshaler
	declared value.Type
	nilable  bool
}

func (c *compiler) putMarshaled(plan *putter, m *marshaler, t reflect.Type, as value.Type) putFunc {
	switch {
	case !m.Writes(t):
		return func(*Encoding, reflect.Value) *failure { return m.missing(t, "Unmarshal", "Marshal") }
	case !m.Reads(t):
		return func(*Encoding, reflect.Value) *failure { return m.missing(t, "Marshal", "Unmarshal") }
	}
	w := &marshaledWriter{m, as, t.Kind() == reflect.Slice || t.Kind() == reflect.Map}
	plan.shortcut, plan.readsOnly = w, m.TakesCopy(t)
	return w.put
}

func (w *marshaledWriter) put(e *Encoding, v reflect.Value) *failure {
	if w.nilable && v.IsNil() {
		return e.null(&w.declared)
	}
	data, err := w.Marshal(pointerTo(v).Interface())
	switch {
	case err != nil:
		return failf("%v.Marshal%s: %w", v.Type(), w.Form, err)
	case w.Form == marshaling.Text:
		return e.string(mem.String(data), &w.declared)
	case len(data) > e.arrayLength.Max:
		return exceeded(e.arrayLength, len(data), "elements")
	}
	e.w.Array(value.Byte, data)
	return nil
}

// compare returns the order of a slice's elements by their marshaled forms.
func (m *marshaler) compare(elements reflect.Value) func(i, j int) int {
	forms := make([][]byte, elements.Len())
	for i := range forms {
		form, _ := m.Marshal(elements.Index(i).Addr().Interface()) // writing the element reports the error
		forms[i] = bytes.Clone(form)
	}
	return func(i, j int) int { return bytes.Compare(forms[i], forms[j]) }
}

// getMarshaled reads the marshaler's form, and leaves any other to the getter of t's kind.
func (c *compiler) getMarshaled(m *marshaler, t reflect.Type, byKind getFunc) getFunc {
	reads, pointers := m.Reads(t), mem.PointersTo(t)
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
		if err := m.Unmarshal(pointers.To(mem.AddressOf(v)), d.clone(data)); err != nil {
			return failf("%v.Unmarshal%s: %w", t, m.Form, err)
		}
		return nil
	}
}

// read reads the next token if it has the marshaler's form.
func (m *marshaler) read(d *Decoding) (data []byte, ok bool) {
	if m.Form == marshaling.Text {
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
