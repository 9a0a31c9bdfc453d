package mem

import (
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// resourceLimit returns what `ulimit -d` and `ulimit -v` leave to the process.
func resourceLimit() uint64 {
	data, space := softLimit(syscall.RLIMIT_DATA), softLimit(syscall.RLIMIT_AS)
	if space == math.MaxUint64 {
		return data
	}
	// Go reserves much address space that never holds data.
	return min(data, space-min(space, addressSpace()))
}

func softLimit(resource int) uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(resource, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}

// addressSpace returns the bytes that the process has mapped, or 0 without /proc.
func addressSpace() uint64 {
	statm, _ := os.ReadFile("/proc/self/statm")
	size, _, _ := strings.Cut(string(statm), " ")
	pages, _ := strconv.ParseUint(size, 10, 64)
	return pages * uint64(os.Getpagesize())
}
