package cache

import (
	"sync"
	"sync/atomic"
)

// Hot is a cache for a path on which a lock would show: Get writes to no shared memory, and
// so cannot tell what was used last. Put copies the table, and drops entries at random to stay
// within [MaxBytes], though never the new one. Its zero value is ready for concurrent use.
type Hot[K comparable, V any] struct {
	entries atomic.Pointer[map[K]entry[V]]
	mu      sync.Mutex // held while putting
}

// Get returns the value of a key, if the cache has it.
func (h *Hot[K, V]) Get(key K) (V, bool) {
	e, ok := h.table()[key]
	return e.value, ok
}

// Put sets the value of a key. The two take about size bytes.
func (h *Hot[K, V]) Put(key K, v V, size int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes := size + overhead
	entries := make(map[K]entry[V], len(h.table())+1)
	entries[key] = entry[V]{v, bytes}
	for other, e := range h.table() {
		if other != key && bytes+e.bytes <= MaxBytes {
			entries[other] = e
			bytes += e.bytes
		}
	}
	h.entries.Store(&entries)
}

func (h *Hot[K, V]) table() map[K]entry[V] {
	if entries := h.entries.Load(); entries != nil {
		return *entries
	}
	return nil
}
