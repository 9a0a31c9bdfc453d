package main

import (
	"iter"

	"github.com/blockserde/blockserde/host"
)

type (
	count  = host.Pair[string, int64]
	counts = iter.Seq2[count, error]
)

// cursor looks one count ahead.
type cursor struct {
	head count
	err  error
	ok   bool
	next func() (count, error, bool)
	stop func()
}

func newCursor(all counts) *cursor {
	c := new(cursor)
	c.next, c.stop = iter.Pull2(all)
	c.advance()
	return c
}

func (c *cursor) advance() { c.head, c.err, c.ok = c.next() }

// while yields the counts up to the first word that fails the test.
func (c *cursor) while(test func(word string) bool) counts {
	return func(yield func(count, error) bool) {
		for c.ok && (c.err != nil || test(c.head.Key)) && yield(c.head, c.err) {
			c.advance()
		}
	}
}

// merge yields each word of the sorted runs once, with its sum.
func merge(runs []counts, compare func(a, b string) int) counts {
	return func(yield func(count, error) bool) {
		cursors := make([]*cursor, len(runs))
		for i, run := range runs {
			cursors[i] = newCursor(run)
			defer cursors[i].stop()
		}
		for {
			var least *cursor
			for _, c := range cursors {
				if c.err != nil {
					yield(count{}, c.err)
					return
				}
				if c.ok && (least == nil || compare(c.head.Key, least.head.Key) < 0) {
					least = c
				}
			}
			if least == nil {
				return
			}
			sum := count{Key: least.head.Key}
			for _, c := range cursors {
				if c.ok && c.head.Key == sum.Key {
					sum.Value += c.head.Value
					c.advance()
				}
			}
			if !yield(sum, nil) {
				return
			}
		}
	}
}
