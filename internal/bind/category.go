package bind

import (
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

// category is how a Go type maps to the JVM.
type category uint8

const (
	catNone category = iota // a channel, a func: nothing on the JVM
	catBool
	catInteger
	catFloat
	catString
	catEnum
	catTime
	catDate
	catBigInt
	catDecimal
	catUUID
	catBitmap
	catOption
	catTuple
	catStruct
	catList // a slice or an array
	catSet  // a map to struct{}
	catMap
	catPointer
	catInterface
	catGeneric // one of package jvm's generic values
)

var (
	anyType         = reflect.TypeFor[any]()
	charType        = reflect.TypeFor[jvm.Char]()
	classMarker     = reflect.TypeFor[jvm.Class]()
	tupleMarker     = reflect.TypeFor[jvm.Tuple]()
	emptyType       = reflect.TypeFor[struct{}]()
	externalizable  = reflect.TypeFor[jvm.Externalizable]()
	knownCategories = map[reflect.Type]category{
		reflect.TypeFor[time.Time](): catTime, reflect.TypeFor[jvm.Date](): catDate,
		reflect.TypeFor[big.Int](): catBigInt, reflect.TypeFor[decimal.Decimal](): catDecimal,
		reflect.TypeFor[uuid.UUID](): catUUID, reflect.TypeFor[roaring.Bitmap](): catBitmap,
		reflect.TypeFor[jvm.Object](): catGeneric, reflect.TypeFor[jvm.Product](): catGeneric,
		reflect.TypeFor[jvm.Collection](): catGeneric, reflect.TypeFor[jvm.Mapping](): catGeneric,
		reflect.TypeFor[jvm.Constant](): catGeneric, reflect.TypeFor[jvm.ClassName](): catGeneric,
		reflect.TypeFor[jvm.Typed](): catGeneric,
	}
)

func (p *plans) category(t reflect.Type) category {
	if c, ok := knownCategories[t]; ok {
		return c
	}
	if _, constants := p.enum(t); constants != nil {
		return catEnum
	}
	switch k := t.Kind(); k {
	case reflect.Bool:
		return catBool
	case reflect.Float32, reflect.Float64:
		return catFloat
	case reflect.String:
		return catString
	case reflect.Slice, reflect.Array:
		return catList
	case reflect.Map:
		if t.Elem() == emptyType {
			return catSet
		}
		return catMap
	case reflect.Interface:
		return catInterface
	case reflect.Struct:
		return structCategory(t)
	case reflect.Pointer:
		// A reference to a reference has no counterpart, and could go on forever.
		if elem := t.Elem().Kind(); elem != reflect.Pointer && elem != reflect.Interface {
			return catPointer
		}
	default:
		if isInteger(k) {
			return catInteger
		}
	}
	return catNone
}

func structCategory(t reflect.Type) category {
	if t.PkgPath() == classMarker.PkgPath() {
		switch {
		case strings.HasPrefix(t.Name(), "Option["):
			return catOption
		case strings.HasPrefix(t.Name(), "Tuple"):
			return catTuple
		}
	}
	for f := range t.Fields() {
		if f.Type == tupleMarker {
			return catTuple
		}
	}
	return catStruct
}

// The fields of a jvm.Option.
const optionValue, optionValid = 0, 1

func isInteger(k reflect.Kind) bool  { return reflect.Int <= k && k <= reflect.Uint64 }
func isUnsigned(k reflect.Kind) bool { return reflect.Uint <= k && k <= reflect.Uint64 }

// enum returns the class and constants of an enum type, and no constants for
// any other type.
func (p *plans) enum(t reflect.Type) (class string, constants []string) {
	if t.Kind() != reflect.String && !isInteger(t.Kind()) {
		return "", nil
	}
	class, constants = p.registry.Class(t)
	if constants != nil {
		return class, constants
	}
	if enum, ok := reflect.New(t).Interface().(jvm.Enum); ok {
		return enum.JVMClass(), append([]string{}, enum.JVMConstants()...)
	}
	return "", nil
}

// namedClass returns the class of a jvm.Named, or "".
func namedClass(t reflect.Type) string {
	if named, ok := reflect.New(t).Interface().(jvm.Named); ok {
		return named.JVMClass()
	}
	return ""
}

// primitiveKind returns the primitive that a Go boolean or number is.
func primitiveKind(t reflect.Type) value.Kind {
	switch t.Kind() {
	case reflect.Bool:
		return value.Bool
	case reflect.Int8, reflect.Uint8:
		return value.Byte
	case reflect.Int16:
		return value.Short
	case reflect.Int32:
		return value.Int
	case reflect.Float32:
		return value.Float
	case reflect.Float64:
		return value.Double
	}
	if t == charType {
		return value.Char
	}
	return value.Long
}

// imageKind returns the primitive whose array has the same memory as the Go
// type t, a slice, or Invalid if there is none.
func (p *plans) imageKind(t reflect.Type) value.Kind {
	elem := t.Elem()
	if c := p.category(elem); t.Kind() != reflect.Slice || c != catInteger && c != catFloat {
		return value.Invalid
	}
	k := primitiveKind(elem)
	if k.Width() != int(elem.Size()) || k == value.Long && isUnsigned(elem.Kind()) {
		return value.Invalid
	}
	return k
}

// hasIdentity reports whether pointers to t keep their sharing. The JVM shares
// boxes, strings and constants between values that have nothing to do with each
// other, which must not come to share a Go variable.
func (p *plans) hasIdentity(t reflect.Type) bool {
	switch p.category(t) {
	case catBool, catInteger, catFloat, catString, catEnum:
		return false
	default:
		return p.marshaler(t) == nil
	}
}

// pointerTo returns the address of v, or of a copy if v has none.
func pointerTo(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v.Addr()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// as returns v, whose type is T, without the allocation of v.Interface.
func as[T any](v reflect.Value) T {
	x, _ := reflect.TypeAssert[T](v)
	return x
}
