package sparkfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sparkfile/internal/mapoutput"
	"github.com/blockserde/blockserde/sparkfile/internal/sorter"
	"github.com/blockserde/blockserde/sparkfile/internal/store"
)

// ErrUnsorted reports an output that is to be merged by key, and is not in that order.
var ErrUnsorted = sorter.ErrUnsorted

// ReadShuffle is the reduce side of a shuffle, like Spark's BlockStoreShuffleReader. It yields the pairs
// that some partitions have in the map outputs, which are given by the paths of their .data files.
// The caller may keep them. An error is the last thing yielded.
//
// Pairs come output by output. With an Order they are merged by key, across all of the partitions, and
// with Combine each key comes once. No pair comes from a partition whose checksum disagrees. Files are
// closed, and temporary ones removed, when the loop ends in any way.
//
// Unlike [Find] it takes the serializer and the codec from the manager's settings alone.
func ReadShuffle[K, V any](
	ctx context.Context, m *host.Manager, paths []string, partitions Range, options ShuffleOptions[K, V],
) iter.Seq2[host.Pair[K, V], error] {
	return visited((&reducer[K, V]{ctx, m, onDisk(paths), partitions, options}).run)
}

// ReadShuffleFS is [ReadShuffle] in a file system, such as an engine's own store. Files that implement
// io.ReaderAt are read fastest.
func ReadShuffleFS[K, V any](
	ctx context.Context, m *host.Manager, fsys fs.FS, paths []string, partitions Range, options ShuffleOptions[K, V],
) iter.Seq2[host.Pair[K, V], error] {
	return visited((&reducer[K, V]{ctx, m, store.In(fsys, paths...), partitions, options}).run)
}

// reducer reads a range of partitions. It opens a file only while it reads one partition of it.
type reducer[K, V any] struct {
	ctx        context.Context
	manager    *host.Manager
	outputs    []store.Path
	partitions Range
	options    ShuffleOptions[K, V]
}

// visited turns a walk into an iterator, which ends with the walk's error.
func visited[T any](walk func(visit func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := walk(func(v T) error {
			if !yield(v, nil) {
				return errStop
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStop) {
			var none T
			yield(none, err)
		}
	}
}

func (r *reducer[K, V]) run(visit func(host.Pair[K, V]) error) error {
	if r.partitions.First < 0 || r.partitions.First > r.partitions.Last {
		return fmt.Errorf("%w: there are no partitions from %d to %d", ErrOptions, r.partitions.First, r.partitions.Last)
	}
	config, err := r.options.sorterConfig(r.manager, os.TempDir())
	if err != nil {
		return err
	}
	if config.Order == nil && config.Combine == nil {
		return r.eachPair(visit)
	}
	pairs := sorter.New(r.ctx, config)
	defer pairs.Close()
	if config.Order == nil || r.options.Unsorted {
		err = r.eachPair(func(pair host.Pair[K, V]) error { return pairs.Add(0, pair.Key, pair.Value) })
	} else {
		err = r.eachSegment(func(o *mapoutput.Output, s mapoutput.Segment) error {
			if s.Size == 0 {
				return r.read(o, s, nil)
			}
			sorted := visited(func(visit func(host.Pair[K, V]) error) error { return r.read(o, s, visit) })
			return pairs.AddSorted(fmt.Sprintf("%v, partition %d", o.Data, s.Partition), sorted)
		})
	}
	if err != nil {
		return err
	}
	return pairs.Drain(func(_ int, pair *host.Pair[K, V]) error {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		return visit(*pair)
	})
}

func (r *reducer[K, V]) eachSegment(visit func(*mapoutput.Output, mapoutput.Segment) error) error {
	for _, path := range r.outputs {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		output, segments, err := mapoutput.Find(path, r.partitions.First, r.partitions.Last)
		if err != nil {
			return &Error{File: path.String(), Partition: NoPartition, Err: err}
		}
		for _, segment := range segments {
			if err := visit(output, segment); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reducer[K, V]) eachPair(visit func(host.Pair[K, V]) error) error {
	return r.eachSegment(func(o *mapoutput.Output, s mapoutput.Segment) error { return r.read(o, s, visit) })
}

// read visits the pairs of a segment. Its own errors say where they arose, and those of visit are passed on.
func (r *reducer[K, V]) read(o *mapoutput.Output, s mapoutput.Segment, visit func(host.Pair[K, V]) error) (stopped error) {
	var records int64
	err := o.Read(r.ctx, r.manager, s, func(stored io.Reader) error {
		id := blocksOf(o.Data.Base())(s.Partition)
		for pair, err := range host.ReadPairs[K, V](r.ctx, r.manager, id, stored, host.WithSerializer(r.options.Serializer)) {
			if err != nil {
				return err
			}
			records++
			stopped = visit(pair)
			if stopped != nil {
				break
			}
		}
		return nil
	})
	if err != nil {
		return cmp.Or[error](r.ctx.Err(), &Error{File: o.Data.String(), Partition: s.Partition, Start: s.Start, Records: records, Err: err})
	}
	return stopped
}
