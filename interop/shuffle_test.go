//go:build interop

package interop

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

// sparkReadsShuffle has Spark's resolver read each partition of one map output
// below r.In, such as shuffle_0_1, and check it against its checksum file.
func sparkReadsShuffle(t *testing.T, version string, r request, output string, partitions int) (records []byte) {
	t.Helper()
	for partition := range partitions {
		r.Block = fmt.Sprintf("%s_%d", output, partition)
		records = append(records, sparkDoes(t, version, "read-shuffle", r, nil)...)
	}
	return records
}

// The records expected of a job are its input. This holds them to what Spark reads from its files.
func TestSparkReadsGoldenShuffles(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		for _, job := range golden.Jobs(t, version) {
			if !strings.HasPrefix(job.Name, "shuffle-sort") {
				continue
			}
			t.Run(job.Name, func(t *testing.T) {
				dir, inputs := job.Unpack(t)
				r := request{Conf: job.Conf, Types: []string{"int", "any"}, Key: hex.EncodeToString(job.Key), In: dir}
				var records []byte
				for _, input := range inputs {
					output := strings.TrimSuffix(filepath.Base(input), "_0.data")
					records = append(records, sparkReadsShuffle(t, version, r, output, job.Partitions)...)
				}
				noDiff(t, "Spark's reader", golden.DiffRecords(job.JSON, records))
			})
		}
	})
}
