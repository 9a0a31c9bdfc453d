// Package mem knows how much memory the process may use, and grows large slices
// within it. With package ipc it holds every use of unsafe in the module: views of one
// piece of memory as another type, which spare the hot paths a copy.
package mem

import (
	"encoding/binary"
	"unsafe"
)

// Number is a type of fixed size for which every bit pattern is valid.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~float32 | ~float64
}

// LittleEndian reports whether [Image] yields little-endian bytes.
var LittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// String views b as a string. The bytes must not change while it is in use.
func String(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Bytes views s as bytes, which must not be written to.
func Bytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// Image views the memory of s, in the machine's byte order.
func Image[T Number](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}
