// Package ipc holds the uses of unsafe between processes. It is apart from package mem so that
// a program without plugins does not link x/sys/unix, which takes 95 KB.
package ipc

import (
	"sync/atomic"
	"unsafe"
)

// Word views the first four bytes of b, which must be aligned, as a counter that
// another process may share.
func Word(b []byte) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer((*[4]byte)(b)))
}
