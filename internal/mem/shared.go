package mem

import (
	"sync/atomic"
	"unsafe"
)

// Word views the first four bytes of b, which must be aligned, as a counter that
// another process may share.
func Word(b []byte) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer((*[4]byte)(b)))
}
