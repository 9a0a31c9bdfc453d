package sorter

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"iter"

	"github.com/blockserde/blockserde/host"
)

// ErrUnsorted reports pairs that were to be merged by key, and are not in that order.
var ErrUnsorted = errors.New("the keys are not in order")

// record is a pair on its way through a merge.
type record[K, V any] struct {
	host.Pair[K, V]
	partition int
	hash      uint64 // of the key, if there is a combiner
}

// compare is the order of runs.
func (s *Sorter[K, V]) compare(a, b *record[K, V]) int {
	switch {
	case a.partition != b.partition:
		return cmp.Compare(a.partition, b.partition)
	case s.Order != nil:
		return s.Order(a.Key, b.Key)
	default:
		return cmp.Compare(a.hash, b.hash)
	}
}

// cursor looks one record ahead in a run.
type cursor[K, V any] struct {
	run[K, V]
	age  int // the lower, the older
	head record[K, V]
	next func() (host.Pair[K, V], error, bool)
	read int64
	left int64 // in the head's section
}

// advance moves a cursor on, and reports whether it has a head.
func (s *Sorter[K, V]) advance(c *cursor[K, V]) (ok bool, err error) {
	c.head.Pair, err, ok = c.next()
	if err != nil || !ok {
		return false, err
	}
	if c.left == 0 && len(c.sections) > 0 {
		c.head.partition, c.left = c.sections[0].partition, c.sections[0].length
		c.sections = c.sections[1:]
	}
	c.left--
	c.read++
	if s.identity != nil {
		c.head.hash, err = s.identity.Hash(c.head.Key)
	}
	return err == nil, err
}

func (c *cursor[K, V]) unsorted() error {
	hint := "was it written with another order, or with none?"
	if c.spill != nil {
		hint = "the order must be consistent, and keys must read back as they were written"
	}
	return fmt.Errorf("%s, record %d: %w; %s", c.name, c.read, ErrUnsorted, hint)
}

// cursors is a heap, whose first has the least head.
type cursors[K, V any] struct {
	all     []*cursor[K, V]
	compare func(a, b *record[K, V]) int
}

func (h *cursors[K, V]) Len() int      { return len(h.all) }
func (h *cursors[K, V]) Swap(i, j int) { h.all[i], h.all[j] = h.all[j], h.all[i] }
func (h *cursors[K, V]) Push(c any)    { h.all = append(h.all, c.(*cursor[K, V])) }

func (h *cursors[K, V]) Pop() any {
	h.all = h.all[:len(h.all)-1]
	return nil
}

func (h *cursors[K, V]) Less(i, j int) bool {
	a, b := h.all[i], h.all[j]
	order := h.compare(&a.head, &b.head)
	return order < 0 || order == 0 && a.age < b.age
}

// merge gives the pairs of some runs to a sink, in order and combined.
func (s *Sorter[K, V]) merge(runs []run[K, V], sink Sink[K, V]) error {
	h := &cursors[K, V]{compare: s.compare}
	for age, r := range runs {
		next, stop := iter.Pull2(r.pairs)
		defer stop()
		c := &cursor[K, V]{run: r, age: age, next: next}
		ok, err := s.advance(c)
		if err != nil {
			return err
		}
		if ok {
			heap.Push(h, c)
		}
	}
	if s.Combine == nil {
		return s.eachLeast(h, func(r *record[K, V]) error { return sink(r.partition, &r.Pair) })
	}
	g := &group[K, V]{sorter: s, sink: sink}
	if err := s.eachLeast(h, g.add); err != nil {
		return err
	}
	return g.flush()
}

// eachLeast visits the cursors' records in order. A record is compared for the last time before
// its visit, which may change it.
func (s *Sorter[K, V]) eachLeast(h *cursors[K, V], visit func(*record[K, V]) error) error {
	var least record[K, V]
	for h.Len() > 0 {
		c := h.all[0]
		least = c.head
		ok, failure := s.advance(c)
		if !ok {
			heap.Pop(h)
		} else if order := s.compare(&least, &c.head); order > 0 {
			failure = c.unsorted()
		} else if order < 0 {
			heap.Fix(h, 0)
		}
		if err := visit(&least); err != nil {
			return err
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}
