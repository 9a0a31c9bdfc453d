package ipc

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MapOver replaces a mapping with another at the same addresses, in one step.
func MapOver(mapped []byte, fd, flags int) error {
	start := unsafe.Pointer(unsafe.SliceData(mapped))
	_, err := unix.MmapPtr(fd, 0, start, uintptr(len(mapped)), unix.PROT_READ|unix.PROT_WRITE, flags|unix.MAP_FIXED)
	return err
}

// The operations of futex(2), on memory that processes share.
const (
	futexWait = 0
	futexWake = 1
)

// Sleep blocks the thread while a shared word holds the value, until [Wake] or the timeout.
// It may return sooner.
func Sleep(word *atomic.Uint32, value uint32, timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
}

// Wake ends a [Sleep] on a shared word.
func Wake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}

// ReadNow reads from a descriptor that never blocks, without telling Go's scheduler.
func ReadNow(fd uintptr, p []byte) (int, unix.Errno) { return transfer(unix.SYS_READ, fd, p) }

// WriteNow is [ReadNow] for writing.
func WriteNow(fd uintptr, p []byte) (int, unix.Errno) { return transfer(unix.SYS_WRITE, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	return int(n), errno
}
