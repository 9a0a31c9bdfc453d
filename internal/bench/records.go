package bench

import (
	"bytes"
	"context"
	"io"
	"iter"
	"slices"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile"
)

// target is the block that records are written as.
type target struct {
	manager *host.Manager
	id      host.BlockID
	// types are the static types where the Go type does not give them.
	types []value.Type
}

// Load reads JSON Lines into Go values of the given types: one for single
// records, two for pairs.
func Load(ctx context.Context, env *host.Env, id host.BlockID, types []value.Type, lines io.Reader) (Workload, error) {
	var block bytes.Buffer
	if err := sparkfile.EncodeJSON(ctx, env, sparkfile.Options{Block: id, Types: types}, &block, lines, sparkfile.PlainView); err != nil {
		return nil, err
	}
	work, typed := workloadFor(types)
	t := target{manager: env.Manager(), id: id}
	if !typed {
		t.types = types
	}
	return work, work.load(ctx, t, &block)
}

// Singles returns the workload of a block of the given records.
func Singles[T any](m *host.Manager, id host.BlockID, records []T) Workload {
	return &singles[T]{target{manager: m, id: id}, records}
}

// Pairs is [Singles] for keys and values.
func Pairs[K, V any](m *host.Manager, id host.BlockID, records []host.Pair[K, V]) Workload {
	return &pairs[K, V]{target{manager: m, id: id}, records}
}

func (t target) options(given []host.StreamOption) []host.StreamOption {
	if t.types == nil {
		return given
	}
	return append(slices.Clip(given), host.OfTypes(t.types...))
}

// loadable is a workload before it has its data.
type loadable interface {
	Workload
	load(ctx context.Context, t target, block io.Reader) error
}

// singles is a block of T.
type singles[T any] struct {
	target
	records []T
}

func (s *singles[T]) Records() *int { return new(len(s.records)) }

func (s *singles[T]) load(ctx context.Context, t target, block io.Reader) (err error) {
	s.target = t
	s.records, err = collect(host.Read[T](ctx, s.manager, s.id, block, s.options(nil)...))
	return err
}

func (s *singles[T]) Encode(ctx context.Context, w io.Writer, options ...host.StreamOption) error {
	writer, err := host.NewWriter[T](ctx, s.manager, s.id, w, s.options(options)...)
	if err != nil {
		return err
	}
	defer writer.Abort()
	for _, record := range s.records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (s *singles[T]) Decode(ctx context.Context, r io.Reader, check bool, options ...host.StreamOption) error {
	records := host.Read[T](ctx, s.manager, s.id, r, s.options(options)...)
	if !check {
		return count(records, len(s.records))
	}
	read, err := collect(records)
	if err != nil {
		return err
	}
	return same(ctx, s, &singles[T]{s.target, read})
}

// pairs is a block of keys and values.
type pairs[K, V any] struct {
	target
	records []host.Pair[K, V]
}

func (p *pairs[K, V]) Records() *int { return new(len(p.records)) }

func (p *pairs[K, V]) load(ctx context.Context, t target, block io.Reader) (err error) {
	p.target = t
	p.records, err = collect(host.ReadPairs[K, V](ctx, p.manager, p.id, block, p.options(nil)...))
	return err
}

func (p *pairs[K, V]) Encode(ctx context.Context, w io.Writer, options ...host.StreamOption) error {
	writer, err := host.NewPairWriter[K, V](ctx, p.manager, p.id, w, p.options(options)...)
	if err != nil {
		return err
	}
	defer writer.Abort()
	for _, record := range p.records {
		if err := writer.Write(record.Key, record.Value); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (p *pairs[K, V]) Decode(ctx context.Context, r io.Reader, check bool, options ...host.StreamOption) error {
	records := host.ReadPairs[K, V](ctx, p.manager, p.id, r, p.options(options)...)
	if !check {
		return count(records, len(p.records))
	}
	read, err := collect(records)
	if err != nil {
		return err
	}
	return same(ctx, p, &pairs[K, V]{p.target, read})
}

func collect[R any](records iter.Seq2[R, error]) (all []R, _ error) {
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		all = append(all, record)
	}
	return all, nil
}

func count[R any](records iter.Seq2[R, error], want int) error {
	for _, err := range records {
		if err != nil {
			return err
		}
		want--
	}
	if want != 0 {
		return errMismatch
	}
	return nil
}

// same compares records by their serialized bytes, under which NaN equals itself.
func same(ctx context.Context, a, b Workload) error {
	var blocks [2]bytes.Buffer
	for i, work := range []Workload{a, b} {
		if err := work.Encode(ctx, &blocks[i], host.Plain(), host.WithCodec("")); err != nil {
			return err
		}
	}
	if !bytes.Equal(blocks[0].Bytes(), blocks[1].Bytes()) {
		return errMismatch
	}
	return nil
}
