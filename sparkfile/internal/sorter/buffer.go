package sorter

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sparkfile/internal/detach"
	"github.com/blockserde/blockserde/sparkfile/internal/keys"
)

// buffer holds copies of pairs by their partition. Its size counts all that it has allocated
// for them, and all that sorting them will.
type buffer[K, V any] struct {
	order   func(a, b K) int
	keys    *detach.Copier[K]
	values  *detach.Copier[V]
	table   *table[K, V] // nil without a combiner
	buckets []*bucket[K, V]
	size    int
	// pairSize is the bytes of a pair's own variable, and for sorting it.
	pairSize int
}

// bucket is one partition's pairs. They lie together, so that they are written without a cache miss
// each, and never move.
type bucket[K, V any] struct {
	full  [][]host.Pair[K, V]
	last  []host.Pair[K, V]
	count int // of those in full
	arena detach.Arena
}

// ranked is a pair for sorting. Its rank is its place under an order, and else its key's hash.
type ranked[K, V any] struct {
	pair *host.Pair[K, V]
	rank uint64
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func newBuffer[K, V any](config Config[K, V], identity *keys.Identity[K], values *detach.Copier[V]) buffer[K, V] {
	b := buffer[K, V]{order: config.Order, keys: detach.NewCopier[K](), values: values, pairSize: max(sizeOf[host.Pair[K, V]](), 1)}
	if config.Combine != nil {
		b.table = &table[K, V]{order: config.Order, combine: config.Combine, identity: identity, values: values}
	}
	if b.isSorted() {
		b.pairSize += sizeOf[ranked[K, V]]()
	}
	return b
}

func (b *buffer[K, V]) isSorted() bool { return b.order != nil || b.table != nil }

func (b *buffer[K, V]) add(partition int, key K, value V) error {
	if b.table == nil {
		pair, arena := b.append(partition, key, value)
		b.size += b.values.Detach(&pair.Value, arena)
		return nil
	}
	held, hash, err := b.table.find(partition, key)
	switch {
	case err != nil:
	case held != nil:
		b.size += b.table.combineInto(held, value)
	default:
		pair, _ := b.append(partition, key, value)
		b.size += b.table.insert(hash, pair)
	}
	return err
}

// append adds a pair, of which it detaches only the key.
func (b *buffer[K, V]) append(partition int, key K, value V) (*host.Pair[K, V], *detach.Arena) {
	if partition >= len(b.buckets) || b.buckets[partition] == nil {
		b.addBucket(partition)
	}
	to := b.buckets[partition]
	if len(to.last) == cap(to.last) {
		b.grow(to)
	}
	to.last = append(to.last, host.Pair[K, V]{Key: key, Value: value})
	pair := &to.last[len(to.last)-1]
	b.size += b.keys.Detach(&pair.Key, &to.arena)
	return pair, &to.arena
}

func (b *buffer[K, V]) addBucket(partition int) {
	b.buckets = append(b.buckets, make([]*bucket[K, V], max(partition+1-len(b.buckets), 0))...)
	b.buckets[partition] = new(bucket[K, V])
	b.size += sizeOf[bucket[K, V]]()
}

// grow gives a bucket room for an eighth more pairs, so that little of the budget lies unused.
func (b *buffer[K, V]) grow(to *bucket[K, V]) {
	const minChunk, maxChunk = 128, 32 << 10
	if to.last != nil {
		to.full = append(to.full, to.last)
		to.count += len(to.last)
	}
	size := min(max(to.count*b.pairSize/8, minChunk), maxChunk)
	to.last = slices.Grow([]host.Pair[K, V](nil), max(size/b.pairSize, 1))
	b.size += cap(to.last)*b.pairSize + 2*sizeOf[[]byte]()
}

// measure returns about the bytes that a pair holds.
func (b *buffer[K, V]) measure(pair *host.Pair[K, V]) int {
	ofKey, _ := b.keys.Measure(&pair.Key)
	ofValue, _ := b.values.Measure(&pair.Value)
	return b.pairSize + ofKey + ofValue
}

// drain gives the pairs to a sink, and empties the buffer.
func (b *buffer[K, V]) drain(sink Sink[K, V]) error {
	buckets := b.buckets
	b.reset()
	for partition, from := range buckets {
		if from == nil {
			continue
		}
		buckets[partition] = nil
		if err := b.drainBucket(partition, from, sink); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer[K, V]) drainBucket(partition int, from *bucket[K, V], sink Sink[K, V]) error {
	pairs := from.inArrivalOrder
	if b.isSorted() {
		pairs = b.sort(from)
	}
	for pair := range pairs {
		if err := sink(partition, pair); err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket[K, V]) inArrivalOrder(yield func(*host.Pair[K, V]) bool) {
	for _, chunk := range append(b.full, b.last) {
		for i := range chunk {
			if !yield(&chunk[i]) {
				return
			}
		}
	}
}

// sort orders a bucket by its keys. Without an order, their hashes bring equal keys together in a merge.
func (b *buffer[K, V]) sort(from *bucket[K, V]) func(yield func(*host.Pair[K, V]) bool) {
	all := make([]ranked[K, V], 0, from.count+len(from.last))
	for pair := range from.inArrivalOrder {
		rank := uint64(len(all))
		if b.order == nil {
			rank, _ = b.table.identity.Hash(pair.Key) // which add has seen succeed
		}
		all = append(all, ranked[K, V]{pair, rank})
	}
	slices.SortFunc(all, func(x, y ranked[K, V]) int {
		if b.order != nil {
			if order := b.order(x.pair.Key, y.pair.Key); order != 0 {
				return order
			}
		}
		return cmp.Compare(x.rank, y.rank)
	})
	return func(yield func(*host.Pair[K, V]) bool) {
		for _, r := range all {
			if !yield(r.pair) {
				return
			}
		}
	}
}

func (b *buffer[K, V]) reset() {
	b.buckets, b.size = nil, 0
	if b.table != nil {
		b.table.slots = nil
	}
}
