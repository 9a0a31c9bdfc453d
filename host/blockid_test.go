package host_test

import (
	"testing"

	"github.com/blockserde/blockserde/host"
)

func TestEachFlagCompressesItsBlocksAlone(t *testing.T) {
	const id = "01234567-89ab-cdef-0123-456789abcdef"
	flags := map[string]string{
		"rdd_1_2": "spark.rdd.compress", "temp_local_" + id: "spark.shuffle.spill.compress",
		"broadcast_1": "spark.broadcast.compress", "broadcast_1_piece0": "spark.broadcast.compress",
		"shuffle_1_9999999999_3": "spark.shuffle.compress", "shuffle_1_2_3_4": "spark.shuffle.compress",
		"shuffleChunk_1_2_3_4": "spark.shuffle.compress", "temp_shuffle_" + id: "spark.shuffle.compress",

		"shuffle_1_2_0.data": "", "shuffle_1_2_0.index": "", "shuffle_1_2_0.checksum": "",
		"shufflePush_1_2_3_4": "", "shuffleMerged_1_2_3": "", "shuffleMerged_app_1_1_2_3.data": "",
		"shuffleMerged_a_1_2_3.index": "", "shuffleMerged_a_1_2_3.meta": "", "taskresult_7": "", "input-1-2": "",
		"python-stream-1-2": "", "python_worker_log_1_a_b_c": "", "cache_a_b": "", "test_log_1_x": "", "test_x": "",
	}
	kinds := map[host.BlockKind]bool{}
	for _, on := range []string{"spark.rdd.compress", "spark.shuffle.compress", "spark.shuffle.spill.compress", "spark.broadcast.compress"} {
		off := settings{"spark.shuffle.compress": "false", "spark.shuffle.spill.compress": "false", "spark.broadcast.compress": "false"}
		m := openEnv(t, confOf(off, settings{on: "true"})).Manager()
		for name, flag := range flags {
			block := must(host.ParseBlockID(name))
			if codec := m.Pipeline(block).Codec; block.String() != name || (codec == "lz4") != (flag == on) {
				t.Errorf("with %s, %s parses as %s and has the codec %q", on, name, block, codec)
			}
			kinds[block.Kind()] = true
		}
	}
	if len(kinds) != 22 {
		t.Errorf("the names are of %d kinds", len(kinds))
	}
}

func TestBlockNames(t *testing.T) {
	for name, want := range map[string]host.BlockID{
		"rdd_01_002":         host.RDDBlock(1, 2),
		"shuffle_1_2_3":      host.ShuffleBlock(1, 2, 3),
		"shuffle_1_2_3_4":    host.ShuffleBatchBlock(1, 2, 3, 4),
		"broadcast_5_piece0": host.BroadcastBlock(5, "piece0"),
		"taskresult_6":       host.TaskResultBlock(6),
		"input-7-8":          host.StreamBlock(7, 8),
	} {
		if got, err := host.ParseBlockID(name); got != want || err != nil {
			t.Errorf("%s is %v (%v)", name, got, err)
		}
	}
	for _, fresh := range []host.BlockID{host.NewTempLocalBlock(), host.NewTempShuffleBlock()} {
		if got, _ := host.ParseBlockID(fresh.String()); got != fresh {
			t.Errorf("%s parses as a %q", fresh, got.Kind())
		}
	}
	for _, name := range []string{"", "rdd_1", "rdd_-1_2", "rdd_1_2 ", "rdd_2147483648_0", "xrdd_1_2"} {
		if _, err := host.ParseBlockID(name); err == nil {
			t.Errorf("%q passes as an id", name)
		}
	}
}
