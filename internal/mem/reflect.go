package mem

import (
	"reflect"
	"unsafe"
)

// SliceImage is [Image] for a slice whose type only the run time knows. It
// panics unless the elements are numbers.
func SliceImage(slice reflect.Value) []byte {
	element := slice.Type().Elem()
	if k := element.Kind(); slice.Kind() != reflect.Slice || k < reflect.Int || k > reflect.Float64 {
		panic("mem: no slice of numbers: " + slice.Type().String())
	}
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(element.Size()))
}

// Address is where a variable lies. It keeps the variable alive.
type Address struct{ p unsafe.Pointer }

// AddressOf returns where v lies. It panics unless v is addressable.
func AddressOf(v reflect.Value) Address { return Address{unsafe.Pointer(v.UnsafeAddr())} }

// Field returns the field at an offset of a struct, at a fraction of the cost of
// reflection. The field's underlying type must have T's size and meaning.
func Field[T Number | bool | string](a Address, offset uintptr) *T {
	return (*T)(unsafe.Add(a.p, offset))
}
