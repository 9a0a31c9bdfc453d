package transport

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/blockserde/blockserde/internal/mem/ipc"
)

// retired holds the addresses of rings that have ended, for later ones. They are never
// unmapped: a caller's reader or writer sees slices of them, and one that wrongly keeps a
// slice is to find wrong bytes there, as in a pooled buffer, and not a fatal fault.
var retired struct {
	sync.Mutex
	ranges [][]byte
}

// mapShared maps the memory of a ring, whose file may end after the queues.
func mapShared(fd int) ([]byte, error) {
	retired.Lock()
	defer retired.Unlock()
	last := len(retired.ranges) - 1
	if last < 0 {
		return unix.Mmap(fd, 0, sharedSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	shared := retired.ranges[last]
	retired.ranges = retired.ranges[:last]
	return shared, ipc.MapOver(shared, fd, unix.MAP_SHARED)
}

// retire frees a ring's memory, and leaves zeros at its addresses.
func retire(shared []byte) {
	// Private memory would count against the limit on data.
	if ipc.MapOver(shared, -1, unix.MAP_SHARED|unix.MAP_ANON|unix.MAP_NORESERVE) != nil {
		return
	}
	retired.Lock()
	defer retired.Unlock()
	retired.ranges = append(retired.ranges, shared)
}

func mapPrivate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmap(private []byte) { _ = unix.Munmap(private) }
