// Package marshaling decides whether a Go type crosses by its marshaler, as a string or as bytes.
//
// Package jvm asks too, so its types are known here by their names and methods.
package marshaling

import (
	"encoding"
	"reflect"
	"strings"
)

// Form is a pair of package encoding's interfaces.
type Form uint8

// The forms, of which a type takes the first that it has.
const (
	None Form = iota
	Text
	Binary
)

// String returns the word in the methods' names, as in MarshalText.
func (f Form) String() string { return [...]string{"", "Text", "Binary"}[f] }

var (
	writers = [...]reflect.Type{Text: reflect.TypeFor[encoding.TextMarshaler](), Binary: reflect.TypeFor[encoding.BinaryMarshaler]()}
	readers = [...]reflect.Type{Text: reflect.TypeFor[encoding.TextUnmarshaler](), Binary: reflect.TypeFor[encoding.BinaryUnmarshaler]()}
)

// Registry is a jvm.Registry.
type Registry interface {
	Class(t reflect.Type) (class string, constants []string)
}

// FormOf returns the form that t crosses in, unless the JVM has a class for t itself, as it has for
// time.Time. Only a struct may lack one of the form's methods. The registry may be nil.
func FormOf(t reflect.Type, registry Registry) Form {
	half := None
	for _, f := range [...]Form{Text, Binary} {
		switch writes, reads := f.Writes(t), f.Reads(t); {
		case !writes && !reads:
		case hasClass(t, registry):
			return None
		case writes && reads && f.isThatOfKind(t):
			return None // data could not say which of the two forms it has
		case writes && reads:
			return f
		case half == None && t.Kind() == reflect.Struct:
			half = f
		}
	}
	return half
}

// Writes reports whether t has the form's Marshal method as its own.
func (f Form) Writes(t reflect.Type) bool { return f != None && hasOwn(t, writers[f]) }

// Reads reports whether t has the form's Unmarshal method as its own.
func (f Form) Reads(t reflect.Type) bool { return f != None && hasOwn(t, readers[f]) }

// TakesCopy reports whether t's Marshal method gets a copy of the value, and not its address.
func (f Form) TakesCopy(t reflect.Type) bool { return t.Implements(writers[f]) }

// Marshal calls the method of a pointer whose type the form [Form.Writes].
func (f Form) Marshal(pointer any) ([]byte, error) {
	if f == Text {
		return pointer.(encoding.TextMarshaler).MarshalText()
	}
	return pointer.(encoding.BinaryMarshaler).MarshalBinary()
}

// Unmarshal calls the method of a pointer whose type the form [Form.Reads].
func (f Form) Unmarshal(pointer any, data []byte) error {
	if f == Text {
		return pointer.(encoding.TextUnmarshaler).UnmarshalText(data)
	}
	return pointer.(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
}

// isThatOfKind reports whether t's kind is written as the marshaler's result is.
func (f Form) isThatOfKind(t reflect.Type) bool {
	if f == Text {
		return t.Kind() == reflect.String
	}
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && (t.Elem().Kind() == reflect.Uint8 || t.Elem().Kind() == reflect.Int8)
}

// hasOwn reports whether t has the interface's method, and that is sure to stand for all of t.
// Reflection cannot tell a promoted method from one that overrides it, so a struct that embeds
// the method must hold nothing else.
func hasOwn(t, method reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(method) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(method) || reflect.PointerTo(f.Type).Implements(method)) {
			return t.NumField() == 1 && hasOwn(f.Type, method)
		}
	}
	return true
}

const jvmPackage = "github.com/blockserde/blockserde/host/jvm"

// hasClass reports whether t is an enum, a tuple, or anything else that is given a class.
func hasClass(t reflect.Type, registry Registry) bool {
	switch named := reflect.New(t).Interface().(type) {
	case interface{ WireShape() string }:
		if t.Kind() == reflect.Struct {
			return true
		}
	case interface{ JVMClass() string }:
		if t.Kind() != reflect.Struct && named.JVMClass() != "" {
			return true
		}
	}
	return isTagged(t, registry)
}

// isTagged reports whether the registry or a marker gives a class to t, or to a parent that it embeds.
func isTagged(t reflect.Type, registry Registry) bool {
	if registry != nil {
		if class, _ := registry.Class(t); class != "" {
			return true
		}
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		isMarker, tag := f.Type.PkgPath() == jvmPackage, f.Tag.Get("jvm")
		name, _, _ := strings.Cut(tag, ",")
		switch {
		case isMarker && (f.Type.Name() == "Tuple" || f.Type.Name() == "Class" && name != ""):
			return true
		case f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct && isTagged(f.Type, registry):
			return true
		}
	}
	return false
}
