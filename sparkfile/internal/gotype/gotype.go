// Package gotype answers what docs/values.md says of a Go type, as far as a shuffle has to know.
package gotype

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

var tupleMarker = reflect.TypeFor[jvm.Tuple]()

// The fields of a jvm.Option.
const (
	OptionValue = iota
	OptionValid
)

// IsOption reports whether t is a jvm.Option.
func IsOption(t reflect.Type) bool { return isOfJVM(t, "Option[") }

// IsTuple reports whether t is a struct that is written as a Scala tuple.
func IsTuple(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && (isOfJVM(t, "Tuple") ||
		slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Type == tupleMarker }))
}

func isOfJVM(t reflect.Type, prefix string) bool {
	return t.PkgPath() == tupleMarker.PkgPath() && strings.HasPrefix(t.Name(), prefix)
}

var primitives = map[reflect.Kind]value.Kind{
	reflect.Bool: value.Bool, reflect.Int8: value.Byte, reflect.Uint8: value.Byte, reflect.Int16: value.Short, reflect.Int32: value.Int,
	reflect.Int64: value.Long, reflect.Int: value.Long,
	reflect.Uint16: value.Long, reflect.Uint32: value.Long, reflect.Uint64: value.Long, reflect.Uint: value.Long,
	reflect.Float32: value.Float, reflect.Float64: value.Double,
}

// Primitive returns the primitive that a boolean or a number is written as, and Invalid for any other type.
func Primitive(t reflect.Type) value.Kind {
	if t == reflect.TypeFor[jvm.Char]() {
		return value.Char
	}
	return primitives[t.Kind()]
}

// Has reports whether t, or a pointer to it, has the methods of I.
func Has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

// Marshals reports whether t has a form as text or as bytes.
func Marshals(t reflect.Type) bool {
	return Has[encoding.TextMarshaler](t) || Has[encoding.BinaryMarshaler](t) ||
		Has[encoding.TextAppender](t) || Has[encoding.BinaryAppender](t)
}

// Class returns the class of a jvm.Named, or "".
func Class(t reflect.Type) string {
	if named, ok := reflect.TypeAssert[jvm.Named](reflect.New(t)); ok && t.Kind() != reflect.Struct {
		return named.JVMClass()
	}
	return ""
}

// IsWritten reports whether a field of the struct t can reach the serializer.
func IsWritten(t reflect.Type, f reflect.StructField) bool {
	isTransient := f.Tag.Get("jvm") == "-" || slices.Contains(tagOptions(f), "transient")
	return f.Name != "_" && f.Type != tupleMarker && (!isTransient || Has[jvm.Externalizable](t) || Marshals(t))
}

// IsConverted reports whether a field's tag has it written as another type than its own.
func IsConverted(f reflect.StructField) bool {
	return slices.ContainsFunc(tagOptions(f), func(option string) bool { return strings.Contains(option, "=") })
}

func tagOptions(f reflect.StructField) []string {
	options := strings.Split(f.Tag.Get("jvm"), ",")[1:]
	for i, option := range options {
		options[i] = strings.TrimSpace(option)
	}
	return options
}
