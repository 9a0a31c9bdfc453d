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
