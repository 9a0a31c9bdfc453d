package protocol

import "sync"

const (
	cacheBytes    = 8 << 20
	cacheOverhead = 128 // of one entry
)

// Cache keeps what was parsed from messages. Data can choose its keys, so it
// starts afresh when it is full. Its zero value is ready for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
	bytes   int
}

// Get returns the value of a key, if the cache has it.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	v, ok := c.entries[key]
	return v, ok
}

// Put adds a value that came from size bytes.
func (c *Cache[K, V]) Put(key K, v V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.bytes > cacheBytes {
		c.entries, c.bytes = map[K]V{}, 0
	}
	c.entries[key] = v
	c.bytes += size + cacheOverhead
}
