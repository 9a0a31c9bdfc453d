package mem

import (
	"reflect"
	"unsafe"
)

// valueHeader is a reflect.Value. Without knownLayout, reflection gives the same answers more slowly.
type valueHeader struct {
	goType, data unsafe.Pointer
	flags        uintptr
}

// indirect is the flag that tells that data leads to the value, and is not the value itself.
const indirect = 1 << 7

func header(v *reflect.Value) *valueHeader { return (*valueHeader)(unsafe.Pointer(v)) }

// WordSize is the size of the only values that a reflect.Value may hold in itself.
const WordSize = unsafe.Sizeof(unsafe.Pointer(nil))

// Data returns where v lies, which is addressable or else not of [WordSize]. What
// is not addressable must not be written to, since it may be shared or read-only.
func Data(v reflect.Value) Address {
	if knownLayout {
		return Address{header(&v).data}
	}
	if v.CanAddr() {
		return AddressOf(v)
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return AddressOf(copied)
}

// TypeOf is [OfType] of the type of v, which is no method.
func TypeOf(v reflect.Value) Address {
	if knownLayout {
		return Address{header(&v).goType}
	}
	return OfType(v.Type())
}

// Pointee is [Target] for a pointer or a map, in a form that is inlined.
func Pointee(v reflect.Value) Address {
	if !knownLayout {
		return Target(v)
	}
	h := header(&v)
	if h.flags&indirect != 0 {
		return *(*Address)(h.data)
	}
	return Address{h.data}
}

// A View makes values of one type from addresses, at no cost.
type View struct{ template reflect.Value }

// ViewOf returns the View of a type.
func ViewOf(t reflect.Type) View {
	if !knownLayout {
		return View{reflect.Zero(reflect.PointerTo(t))}
	}
	template := reflect.NewAt(t, unsafe.Pointer(new(uint64))).Elem()
	header(&template).data = nil
	return View{template}
}

// At is [Address.Value].
func (w *View) At(a Address) reflect.Value {
	if !knownLayout {
		return reflect.NewAt(w.template.Type().Elem(), a.p).Elem()
	}
	v := w.template
	header(&v).data = a.p
	return v
}

// Indirect returns where v lies, unless the reflect.Value may hold it in itself. As
// with [Data], what is not addressable must not be written to.
func Indirect(v reflect.Value) (a Address, ok bool) {
	if knownLayout {
		h := header(&v)
		return Address{h.data}, h.flags&indirect != 0
	}
	if v.CanAddr() {
		return AddressOf(v), true
	}
	return Address{}, false
}

// Pointers makes pointers to variables of one type from their addresses, without a look-up of the pointers' type.
type Pointers struct{ template reflect.Value }

// PointersTo returns the Pointers of a type.
func PointersTo(t reflect.Type) Pointers { return Pointers{reflect.Zero(reflect.PointerTo(t))} }

// To returns the pointer to the variable at a.
func (p *Pointers) To(a Address) any {
	if !knownLayout {
		return reflect.NewAt(p.template.Type().Elem(), a.p).Interface()
	}
	v := p.template
	header(&v).data = a.p
	return v.Interface()
}
