package host

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/blockserde/blockserde/internal/record"
)

// Pair is one record of a block of keys and values.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Read yields the records of a stored block, which the caller may keep. An error
// is the last thing yielded, after every whole record before it. With [Plain] it
// is Spark's dataDeserializeStream.
//
// The iterator runs once. If r is an io.Closer, it is closed at the end, at a
// break, or when ctx ends.
func Read[T any](ctx context.Context, m *Manager, id BlockID, r io.Reader, options ...StreamOption) iter.Seq2[T, error] {
	return readSource(ctx, r, Records[T], func() (*TokenReader, error) {
		return m.openFor(ctx, id, r, options, recordsOf[T]())
	})
}

// ReadInto is [Read] for a caller that is done with each record before it asks for the next.
// It puts the record in dst and yields nil. The memory of the record's slices and pointers
// is then used again, which spares most allocations. Strings may be kept.
func ReadInto[T any](ctx context.Context, m *Manager, id BlockID, r io.Reader, dst *T, options ...StreamOption) iter.Seq[error] {
	return into(dst, Read[T](ctx, m, id, r, reusing(options)...))
}

// ReadPairsInto is [ReadInto] for a block of keys and values.
func ReadPairsInto[K, V any](ctx context.Context, m *Manager, id BlockID, r io.Reader, dst *Pair[K, V], options ...StreamOption) iter.Seq[error] {
	return into(dst, ReadPairs[K, V](ctx, m, id, r, reusing(options)...))
}

func reusing(options []StreamOption) []StreamOption {
	return append([]StreamOption{func(o *streamOptions) { o.reuse = true }}, options...)
}

func into[R any](dst *R, records iter.Seq2[R, error]) iter.Seq[error] {
	return func(yield func(error) bool) {
		records(func(record R, err error) bool {
			*dst = record
			return yield(err)
		})
	}
}

// ReadPairs is [Read] for a block of keys and values, as in a shuffle.
func ReadPairs[K, V any](ctx context.Context, m *Manager, id BlockID, r io.Reader, options ...StreamOption) iter.Seq2[Pair[K, V], error] {
	return readSource(ctx, r, Pairs[K, V], func() (*TokenReader, error) {
		return m.openFor(ctx, id, r, options, pairsOf[K, V]())
	})
}

func (m *Manager) openFor(ctx context.Context, id BlockID, r io.Reader, options []StreamOption, types record.GoTypes) (*TokenReader, error) {
	p, err := m.planFor(id, options, types)
	if err != nil {
		return nil, err
	}
	return m.newTokenReader(ctx, p, r)
}

func readSource[R any](
	ctx context.Context, source io.Reader, records func(*TokenReader) iter.Seq2[R, error], open func() (*TokenReader, error),
) iter.Seq2[R, error] {
	used := false
	return func(yield func(R, error) bool) {
		var none R
		if used {
			yield(none, fmt.Errorf("a block's iterator runs once: %w", ErrClosed))
			return
		}
		used = true
		defer closeWhenDone(ctx, source)()
		block, err := open()
		if err != nil {
			yield(none, err)
			return
		}
		records(block)(yield)
	}
}

// closeWhenDone closes a source when ctx ends, which frees a Read that waits on
// it, or else when the returned function is called.
func closeWhenDone(ctx context.Context, source io.Reader) func() {
	closer, ok := source.(io.Closer)
	if !ok {
		return func() {}
	}
	stop := context.AfterFunc(ctx, func() { closer.Close() })
	return func() {
		if stop() {
			closer.Close()
		}
	}
}
