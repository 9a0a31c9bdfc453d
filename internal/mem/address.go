package mem

import (
	"reflect"
	"time"
	"unsafe"
)

// Address is where a variable lies. It keeps the variable alive. It reaches into
// values at a fraction of the cost of reflection, and checks nothing: its users
// take their offsets and types from reflection, once.
type Address struct{ p unsafe.Pointer }

// AddressOf returns where v lies. It panics unless v is addressable.
func AddressOf(v reflect.Value) Address { return Address{unsafe.Pointer(v.UnsafeAddr())} }

// Target returns where a pointer, a slice or a map leads.
func Target(v reflect.Value) Address { return Address{v.UnsafePointer()} }

// OfType returns where a type is described, which tells it from all others at less cost than the interface.
func OfType(t reflect.Type) Address { return Address{(*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1]} }

// Start returns where b begins.
func Start(b []byte) Address { return Address{unsafe.Pointer(unsafe.SliceData(b))} }

// Add returns the address at an offset, which lies within the same variable.
func (a Address) Add(offset uintptr) Address { return Address{unsafe.Add(a.p, offset)} }

// Hash returns a byte that is seldom that of another address.
func (a Address) Hash() int { return int(uint64(uintptr(a.p)) * 0x9e3779b97f4a7c15 >> 56) }

// IsNil reports whether a is that of a nil pointer or slice.
func (a Address) IsNil() bool { return a.p == nil }

// Value returns the variable at a, which is of type t.
func (a Address) Value(t reflect.Type) reflect.Value { return reflect.NewAt(t, a.p).Elem() }

// Bytes views the n bytes at a, which hold no pointers.
func (a Address) Bytes(n int) []byte { return unsafe.Slice((*byte)(a.p), n) }

// Slice is the header of a slice of any type.
type Slice struct {
	Elements Address
	Len, Cap int
}

// At returns the variable at a, whose underlying type has T's size and meaning.
// An Address stands for any pointer.
func At[T Number | ~uint64 | bool | string | time.Time | Address | Slice](a Address) *T {
	return (*T)(a.p)
}
