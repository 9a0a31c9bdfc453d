package host

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/blockserde/blockserde/host/config"
)

// BlockKind names a subclass of Spark's BlockId: "RDD" for RDDBlockId.
type BlockKind string

// The kinds of block.
const (
	KindRDD                BlockKind = "RDD"
	KindShuffle            BlockKind = "Shuffle"
	KindShuffleBatch       BlockKind = "ShuffleBatch"
	KindShuffleChunk       BlockKind = "ShuffleChunk"
	KindShuffleData        BlockKind = "ShuffleData"
	KindShuffleIndex       BlockKind = "ShuffleIndex"
	KindShuffleChecksum    BlockKind = "ShuffleChecksum"
	KindShufflePush        BlockKind = "ShufflePush"
	KindShuffleMerged      BlockKind = "ShuffleMerged"
	KindShuffleMergedData  BlockKind = "ShuffleMergedData"
	KindShuffleMergedIndex BlockKind = "ShuffleMergedIndex"
	KindShuffleMergedMeta  BlockKind = "ShuffleMergedMeta"
	KindBroadcast          BlockKind = "Broadcast"
	KindTaskResult         BlockKind = "TaskResult"
	KindStream             BlockKind = "Stream"
	KindPythonStream       BlockKind = "PythonStream"
	KindPythonWorkerLog    BlockKind = "PythonWorkerLog"
	KindTempLocal          BlockKind = "TempLocal"
	KindTempShuffle        BlockKind = "TempShuffle"
	KindCache              BlockKind = "Cache"
	KindTestLog            BlockKind = "TestLog"
	KindTest               BlockKind = "Test"
)

// BlockID names a block, and so picks its pipeline. The zero BlockID stands for
// data that is no block: it gets the general settings and no compression.
type BlockID struct {
	kind BlockKind
	name string
}

// Kind returns the block's class.
func (id BlockID) Kind() BlockKind { return id.kind }

// String returns the block's name, which is also its file's.
func (id BlockID) String() string { return id.name }

// Type returns the group whose settings the block gets.
func (id BlockID) Type() config.BlockType {
	switch id.kind {
	case KindRDD:
		return config.RDD
	case KindShuffle, KindShuffleBatch, KindShuffleChunk, KindTempShuffle:
		return config.Shuffle
	case KindTempLocal:
		return config.Spill
	case KindBroadcast:
		return config.Broadcast
	case KindStream:
		return config.Stream
	case KindTaskResult:
		return config.TaskResult
	default:
		return config.Other
	}
}

// numbered returns the id whose name is the prefix and the numbers.
func numbered(kind BlockKind, prefix string, numbers ...int64) BlockID {
	name := append(make([]byte, 0, 64), prefix...)
	for _, n := range numbers {
		name = strconv.AppendInt(append(name, '_'), n, 10)
	}
	return BlockID{kind, string(name)}
}

// RDDBlock returns the id of a cached partition.
func RDDBlock(rdd, partition int) BlockID {
	return numbered(KindRDD, "rdd", int64(rdd), int64(partition))
}

// ShuffleBlock returns the id of one map task's output for one reducer.
func ShuffleBlock(shuffle int, mapID int64, reduce int) BlockID {
	return numbered(KindShuffle, "shuffle", int64(shuffle), mapID, int64(reduce))
}

// ShuffleBatchBlock returns the id of one map task's output for the reducers
// from start up to end.
func ShuffleBatchBlock(shuffle int, mapID int64, start, end int) BlockID {
	return numbered(KindShuffleBatch, "shuffle", int64(shuffle), mapID, int64(start), int64(end))
}

// BroadcastBlock returns the id of a broadcast value, or with a field such as
// "piece0", of a part of it.
func BroadcastBlock(broadcast int64, field string) BlockID {
	id := numbered(KindBroadcast, "broadcast", broadcast)
	if field != "" {
		id.name += "_" + field
	}
	return id
}

// TaskResultBlock returns the id of a task's result.
func TaskResultBlock(task int64) BlockID { return numbered(KindTaskResult, "taskresult", task) }

// StreamBlock returns the id of a streaming receiver's block.
func StreamBlock(stream int, unique int64) BlockID {
	return BlockID{KindStream, fmt.Sprintf("input-%d-%d", stream, unique)}
}

// NewTempLocalBlock returns a fresh id for a spill.
func NewTempLocalBlock() BlockID { return BlockID{KindTempLocal, "temp_local_" + uuid.NewString()} }

// NewTempShuffleBlock returns a fresh id for a spill that becomes part of a shuffle.
func NewTempShuffleBlock() BlockID {
	return BlockID{KindTempShuffle, "temp_shuffle_" + uuid.NewString()}
}

// blockSyntax gives each kind's names, in which I stands for an int and L for a
// long. The first match counts.
var blockSyntax = []struct {
	kind    BlockKind
	pattern string
}{
	{KindRDD, `rdd_I_I`},
	{KindShuffle, `shuffle_I_L_I`},
	{KindShuffleBatch, `shuffle_I_L_I_I`},
	{KindShuffleChunk, `shuffleChunk_I_I_I_I`},
	{KindShuffleData, `shuffle_I_L_I\.data`},
	{KindShuffleIndex, `shuffle_I_L_I\.index`},
	{KindShuffleChecksum, `shuffle_I_L_I\.checksum`},
	{KindShufflePush, `shufflePush_I_I_I_I`},
	{KindShuffleMerged, `shuffleMerged_I_I_I`},
	{KindShuffleMergedData, `shuffleMerged_\w*_I_I_I\.data`},
	{KindShuffleMergedIndex, `shuffleMerged_\w*_I_I_I\.index`},
	{KindShuffleMergedMeta, `shuffleMerged_\w*_I_I_I\.meta`},
	{KindBroadcast, `broadcast_L(?:_\w*)?`},
	{KindTaskResult, `taskresult_L`},
	{KindStream, `input-I-L`},
	{KindPythonStream, `python-stream-I-L`},
	{KindPythonWorkerLog, `python_worker_log_L_[^_]*_[^_]*_[^_]*`},
	{KindTempLocal, `temp_local_[[:xdigit:]]+(?:-[[:xdigit:]]+){4}`},
	{KindTempShuffle, `temp_shuffle_[[:xdigit:]]+(?:-[[:xdigit:]]+){4}`},
	{KindCache, `cache_.+_.+`},
	{KindTestLog, `test_log_L_.*`},
	{KindTest, `test_.*`},
}

var blockPatterns = sync.OnceValue(func() []*regexp.Regexp {
	numbers := strings.NewReplacer("I", `(?P<int>\d+)`, "L", `(?P<long>\d+)`)
	patterns := make([]*regexp.Regexp, len(blockSyntax))
	for i, syntax := range blockSyntax {
		patterns[i] = regexp.MustCompile("^" + numbers.Replace(syntax.pattern) + "$")
	}
	return patterns
})

// ParseBlockID returns the id of any kind that has the given name. As in Spark,
// leading zeros of its numbers are dropped.
func ParseBlockID(name string) (BlockID, error) {
	for i, pattern := range blockPatterns() {
		spans := pattern.FindStringSubmatchIndex(name)
		if spans == nil {
			continue
		}
		var canonical strings.Builder
		done := 0
		for group, width := range pattern.SubexpNames()[1:] {
			start, end := spans[2*group+2], spans[2*group+3]
			n, err := strconv.ParseInt(name[start:end], 10, map[string]int{"int": 32, "long": 64}[width])
			if err != nil {
				return BlockID{}, fmt.Errorf("block id %q: %s is too large for its %s", name, name[start:end], width)
			}
			canonical.WriteString(name[done:start] + strconv.FormatInt(n, 10))
			done = end
		}
		return BlockID{blockSyntax[i].kind, canonical.String() + name[done:]}, nil
	}
	return BlockID{}, fmt.Errorf("%q is no block id; ids look like rdd_0_0, shuffle_0_0_0, broadcast_0 or input-0-0", name)
}
