package sorter

import (
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sparkfile/internal/detach"
	"github.com/blockserde/blockserde/sparkfile/internal/keys"
)

// table finds the buffer's pair for a key, and follows the size of its value as that is combined.
// Values take no part of an arena, since most of them are soon garbage.
type table[K, V any] struct {
	order    func(a, b K) int
	combine  func(a, b V) V
	identity *keys.Identity[K]
	values   *detach.Copier[V]
	// slots are by hash. A key whose hash is taken has the next free one.
	slots    map[uint64]*slot[K, V]
	incoming V // a variable that the copier can point to without an allocation
}

type slot[K, V any] struct {
	pair *host.Pair[K, V]
	// size is the bytes that the value leads to. It is estimated for the next so many combinations.
	size, estimates int
}

// find returns the slot of a key, or else the hash that insert takes.
func (t *table[K, V]) find(partition int, key K) (*slot[K, V], uint64, error) {
	const spread = 0x9e3779b97f4a7c15
	hash, err := t.identity.Hash(key)
	hash += uint64(partition) * spread
	for ; err == nil; hash++ {
		held := t.slots[hash]
		// Keys that the order tells apart would not meet in a merge, so they do not here.
		if held == nil || t.identity.Same(held.pair.Key, key) && (t.order == nil || t.order(held.pair.Key, key) == 0) {
			return held, hash, nil
		}
	}
	return nil, 0, err
}

// insert enters a pair, detaches its value, and returns the bytes that this takes.
func (t *table[K, V]) insert(hash uint64, pair *host.Pair[K, V]) int {
	const entrySize, slotSize = 16, 24
	if t.slots == nil {
		t.slots = map[uint64]*slot[K, V]{}
	}
	size := t.values.Detach(&pair.Value, nil)
	t.slots[hash] = &slot[K, V]{pair: pair, size: size}
	// A map is between half full and full.
	return size + slotSize + 2*(entrySize+1)
}

// combineInto combines a value with the one that a slot holds, and returns by how much that has grown.
func (t *table[K, V]) combineInto(held *slot[K, V], value V) int {
	if t.values.IsFlat() {
		held.pair.Value = t.combine(held.pair.Value, value)
		return 0
	}
	t.incoming = value
	added := t.values.Detach(&t.incoming, nil)
	held.pair.Value = t.combine(held.pair.Value, t.incoming)
	if held.estimates > 0 {
		held.estimates--
		held.size += added
		return added
	}
	// Measuring a growing value every time would take quadratic time, so each measurement is paid off first.
	const stepsPerCombination = 8
	size, steps := t.values.Measure(&held.pair.Value)
	growth := size - held.size
	held.size, held.estimates = size, steps/stepsPerCombination
	return growth
}
