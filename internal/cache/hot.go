package cache

import (
	"sync"
	"sync/atomic"
)

// Hot is a cache for a path on which a lock would show: Get hardly ever writes to shared memory, and
// so cannot tell what was used last. Put copies the table, and drops entries at random to stay
// within [MaxBytes], though never the new one. Its zero value is ready for concurrent use.
type Hot[K comparable, V any] struct {
	current atomic.Pointer[hotTable[K, V]]
	mu      sync.Mutex // held while putting
}

type hotTable[K comparable, V any] struct {
	entries map[K]*hotEntry[K, V]
	// hinted has the first entry that was found under each hint.
	hinted [hints]atomic.Pointer[hotEntry[K, V]]
}

type hotEntry[K comparable, V any] struct {
	key K
	entry[V]
}

const hints = 64

// Get returns the value of a key, if the cache has it. The hint is any number that follows from
// the key. Where it tells that from the others, it spares the hash.
func (h *Hot[K, V]) Get(key K, hint int) (v V, ok bool) {
	t := h.current.Load()
	if t == nil {
		return v, false
	}
	slot := &t.hinted[uint(hint)%hints]
	e := slot.Load()
	if e != nil && e.key == key {
		return e.value, true
	}
	found := t.entries[key]
	if found == nil {
		return v, false
	}
	if e == nil {
		slot.Store(found)
	}
	return found.value, true
}

// Put sets the value of a key. The two take about size bytes.
func (h *Hot[K, V]) Put(key K, v V, size int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes := size + overhead
	entries := make(map[K]*hotEntry[K, V], len(h.table())+1)
	entries[key] = &hotEntry[K, V]{key, entry[V]{v, bytes}}
	for other, e := range h.table() {
		if other != key && bytes+e.bytes <= MaxBytes {
			entries[other] = e
			bytes += e.bytes
		}
	}
	h.current.Store(&hotTable[K, V]{entries: entries})
}

func (h *Hot[K, V]) table() map[K]*hotEntry[K, V] {
	if t := h.current.Load(); t != nil {
		return t.entries
	}
	return nil
}
