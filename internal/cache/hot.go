package cache

import (
	"sync"
	"sync/atomic"
)

// Hot is a cache for a path on which a lock would show: Get writes to no shared memory, and
// so cannot tell what was used last. Put copies the table, and drops entries at random to stay
// within [MaxBytes], though never the new one. Its zero value is ready for concurrent use.
type Hot[K comparable, V any] struct {
	current atomic.Pointer[hotTable[K, V]]
	mu      sync.Mutex // held while putting
}

type hotTable[K comparable, V any] struct {
	entries map[K]entry[V]
	// keys and values are the entries again, if they are so few that a scan beats a hash.
	keys   []K
	values []V
}

const scannedEntries = 8

// Get returns the value of a key, if the cache has it.
func (h *Hot[K, V]) Get(key K) (v V, ok bool) {
	t := h.current.Load()
	if t == nil {
		return v, false
	}
	for i := range t.keys {
		if t.keys[i] == key {
			return t.values[i], true
		}
	}
	e, ok := t.entries[key]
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
	t := &hotTable[K, V]{entries: entries}
	if len(entries) <= scannedEntries {
		for key, e := range entries {
			t.keys, t.values = append(t.keys, key), append(t.values, e.value)
		}
	}
	h.current.Store(t)
}

func (h *Hot[K, V]) table() map[K]entry[V] {
	if t := h.current.Load(); t != nil {
		return t.entries
	}
	return nil
}
