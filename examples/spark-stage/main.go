// Command spark-stage is a stage of a Spark job. It takes numbered lines, and
// gives each word with the number of its line.
package main

import (
	"iter"
	"strings"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sparkstage"
)

type (
	line    = jvm.Tuple2[int64, string] // Scala's (Long, String)
	posting = jvm.Tuple2[string, int64]
)

func index(lines iter.Seq[line], emit func(posting) error) error {
	for l := range lines {
		for word := range strings.FieldsSeq(l.V2) {
			if err := emit(posting{V1: word, V2: l.V1}); err != nil {
				return err
			}
		}
	}
	return nil
}

func main() { sparkstage.MapPartitions(index) }
