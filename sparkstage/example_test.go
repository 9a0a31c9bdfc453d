package sparkstage_test

import (
	"iter"

	"github.com/blockserde/blockserde/sparkstage"
)

// This is the whole main function of a stage from RDD[String] to RDD[Long] that
// gives each partition's size in bytes.
func ExampleMapPartitions() {
	sparkstage.MapPartitions(func(lines iter.Seq[string], emit func(int64) error) error {
		var size int64
		for line := range lines {
			size += int64(len(line))
		}
		return emit(size)
	})
}
