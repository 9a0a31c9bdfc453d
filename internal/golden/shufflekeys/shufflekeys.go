// Package shufflekeys gives tests keys of every type that a shuffle can hash and order, and the
// places that real Spark gave them. The tests in interop hold those tables to Spark.
package shufflekeys

import (
	"context"
	"embed"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sparkfile"
)

//go:embed *.txt
var tables embed.FS

// TableName returns the name of the file that has a [Line] for each of [Sets].
func TableName(scala spark.Scala) string { return fmt.Sprintf("scala-%s.txt", scala) }

// Table returns that file's content.
func Table(scala spark.Scala) (string, error) {
	table, err := tables.ReadFile(TableName(scala))
	return string(table), err
}

// Place is a key's partition among math.MaxInt32, and the number of its set's keys that are less.
type Place [2]int

// Line returns a set's line in a table.
func Line(s Set, places []Place) string { return fmt.Sprintln(s.Name(), places) }

// Set is some keys of one type.
type Set interface {
	Name() string
	// SparkType is the static type, as the driver spells it.
	SparkType() string
	Len() int
	// Write writes the keys as a block.
	Write(ctx context.Context, m *host.Manager, id host.BlockID, w io.Writer) error
	// Places returns what HashPartitioner and NaturalOrder give.
	Places(m *host.Manager) ([]Place, error)
	// Shuffle writes each key some number of times, with the value 1.
	Shuffle(ctx context.Context, m *host.Manager, path string, how How) (sparkfile.MapStats, error)
}

// How is a way to shuffle a [Set].
type How struct {
	Partitions, Times, Memory int
	Sorted, Combined          bool
}

type set[K any] struct {
	name, sparkType string
	keys            []K
}

func of[K any](name, sparkType string, keys ...K) Set { return set[K]{name, sparkType, keys} }

func (s set[K]) Name() string      { return s.name }
func (s set[K]) SparkType() string { return s.sparkType }
func (s set[K]) Len() int          { return len(s.keys) }

func (s set[K]) Write(ctx context.Context, m *host.Manager, id host.BlockID, w io.Writer) error {
	return host.Write(ctx, m, id, w, slices.Values(s.keys))
}

func (s set[K]) Places(m *host.Manager) ([]Place, error) {
	partitioner, err := sparkfile.HashPartitioner[K](m, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	order, err := sparkfile.NaturalOrder[K](m)
	if err != nil {
		return nil, err
	}
	sorted := slices.SortedFunc(slices.Values(s.keys), order)
	places := make([]Place, len(s.keys))
	for i, key := range s.keys {
		less, _ := slices.BinarySearchFunc(sorted, key, order)
		places[i] = Place{partitioner.Of(key), less}
	}
	return places, nil
}

func (s set[K]) Shuffle(ctx context.Context, m *host.Manager, path string, how How) (stats sparkfile.MapStats, err error) {
	options := sparkfile.ShuffleOptions[K, int32]{Memory: how.Memory, OpenFiles: 3}
	if how.Combined {
		options.Combine = func(a, b int32) int32 { return a + b }
	}
	if how.Sorted {
		options.Order, _ = sparkfile.NaturalOrder[K](m) // it refuses what HashPartitioner does
	}
	partitioner, err := sparkfile.HashPartitioner[K](m, how.Partitions)
	if err != nil {
		return stats, err
	}
	w, err := sparkfile.NewMapWriter(ctx, m, path, partitioner, options)
	if err != nil {
		return stats, err
	}
	defer w.Abort()
	for _, key := range slices.Repeat(s.keys, how.Times) {
		if err := w.Write(key, 1); err != nil {
			return stats, err
		}
	}
	err = w.Close()
	return w.Stats(), err
}
