package sparkfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sparkfile/internal/sorter"
)

// MapWriter is the map side of a shuffle, like Spark's SortShuffleWriter: it takes pairs in any order, and
// makes one map task's output of them. That output holds every pair, or does not appear. So any error
// is final, and removes the writer's files.
//
// It belongs to one goroutine at a time, and fails once its context ends.
type MapWriter[K, V any] struct {
	ctx         context.Context
	partitioner Partitioner[K]
	pairs       *sorter.Sorter[K, V]
	out         mapOutput
	stats       MapStats
	err         error
	// isWriting stays set after a panic in one of the caller's functions, which may have lost pairs.
	isWriting bool
}

// MapStats is what a [MapWriter] has written.
type MapStats struct {
	// Sizes has the stored bytes of each partition, as in Spark's MapStatus.
	Sizes []int64
	// Records is the number of pairs in the output, after combining.
	Records int64
	// Spills is how often pairs went from memory to a temporary file. SpilledBytes includes the files of merges.
	Spills       int
	SpilledBytes int64
}

// NewMapWriter starts the output whose .data file has the given path, such as "shuffle_0_3_0.data".
// Nothing appears there before Close.
func NewMapWriter[K, V any](
	ctx context.Context, m *host.Manager, path string, partitioner Partitioner[K], options ShuffleOptions[K, V],
) (*MapWriter[K, V], error) {
	if partitioner.Of == nil {
		return nil, fmt.Errorf("%w: the partitioner has no function Of; HashPartitioner returns Spark's", ErrOptions)
	}
	if err := checkPartitions(partitioner.Partitions); err != nil {
		return nil, err
	}
	config, err := options.sorterConfig(m, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	files, err := CreateShuffle(m, path)
	if err != nil {
		return nil, err
	}
	out := mapOutput{files, partitioner.Partitions, blocksOf(filepath.Base(path))}
	pairs, err := sorter.NewForOutput(ctx, config, out)
	if err != nil {
		files.Abort()
		return nil, err
	}
	return &MapWriter[K, V]{ctx: ctx, partitioner: partitioner, pairs: pairs, out: out}, nil
}

// Write adds a pair, and keeps nothing of it. A value that cannot be serialized may be reported only by
// a later call.
func (w *MapWriter[K, V]) Write(key K, value V) error {
	if err := w.check(); err != nil {
		return err
	}
	w.isWriting = true
	partition := w.partitioner.Of(key)
	if partition < 0 || partition >= w.partitioner.Partitions {
		return w.fail(fmt.Errorf("%w: the partitioner gave %d for a key, and its partitions are 0 to %d", ErrOptions, partition, w.partitioner.Partitions-1))
	}
	if err := w.pairs.Add(partition, key, value); err != nil {
		return w.fail(err)
	}
	w.isWriting = false
	return nil
}

// check returns what keeps the writer from going on.
func (w *MapWriter[K, V]) check() error {
	switch {
	case w.err != nil:
		return w.err
	case w.isWriting:
		return w.fail(errors.New("an earlier Write has not returned"))
	case w.ctx.Err() != nil:
		return w.fail(w.ctx.Err())
	default:
		return nil
	}
}

// Close puts the .data file, its .index and its checksums in place, all or none. The output is there only
// if it returns nil, and it returns the same when it is called again.
func (w *MapWriter[K, V]) Close() error {
	if w.stats.Sizes != nil {
		return nil
	}
	if err := w.check(); err != nil {
		return err
	}
	defer w.Abort()
	records, err := w.pairs.Store()
	if err == nil {
		err = w.ctx.Err()
	}
	if err == nil {
		w.out.Start(w.partitioner.Partitions) // ends all that come before
		err = w.out.Close()
	}
	if err != nil {
		return w.fail(err)
	}
	w.stats = MapStats{Sizes: w.out.sizes(), Records: records}
	w.stats.Spills, w.stats.SpilledBytes = w.pairs.Spills()
	return nil
}

// Abort drops the output and its spills. It does nothing after Close, so it can be deferred.
func (w *MapWriter[K, V]) Abort() {
	if w.err == nil {
		w.err = host.ErrClosed
	}
	w.pairs.Close()
	w.out.Abort()
}

// Stats describes the output, once Close has returned nil.
func (w *MapWriter[K, V]) Stats() MapStats { return w.stats }

func (w *MapWriter[K, V]) fail(err error) error {
	w.err = w.ctx.Err()
	if w.err == nil {
		w.err = fmt.Errorf("%s.data: %w", w.out.base, err)
	}
	w.Abort()
	return w.err
}

// mapOutput is a [sorter.Output]. It leaves the partitions that get no block empty.
type mapOutput struct {
	*ShuffleWriter
	count   int
	blockOf func(partition int) host.BlockID
}

func (o mapOutput) Partitions() int                    { return o.count }
func (o mapOutput) BlockID(partition int) host.BlockID { return o.blockOf(partition) }

func (o mapOutput) Start(partition int) io.Writer {
	for o.partitions() < partition {
		o.EndPartition()
	}
	return o.ShuffleWriter
}

// blocksOf returns the ids of the blocks in a .data file, under which hooks report them.
func blocksOf(name string) func(partition int) host.BlockID {
	var shuffle int
	var mapID int64
	_, _ = fmt.Sscanf(name, "shuffle_%d_%d_", &shuffle, &mapID) // any other name counts as 0 and 0
	return func(partition int) host.BlockID { return host.ShuffleBlock(shuffle, mapID, partition) }
}
