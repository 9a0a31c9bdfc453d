package sparkfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"path/filepath"
	"strings"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/atomicfile"
	"github.com/blockserde/blockserde/sparkfile/internal/kind"
)

// ShuffleWriter writes one map task's output: a .data file with its .index and,
// unless spark.shuffle.checksum.enabled is false, its checksums.
//
// It suits pairs that come partition by partition; a [MapWriter] takes them in any order.
// It is the io.Writer of each partition's block in turn. Open a host writer on
// it, close that, and call EndPartition; an empty partition needs only the last.
type ShuffleWriter struct {
	base      string
	algorithm string
	data      *atomicfile.File
	buffer    *bufio.Writer
	out       io.Writer
	sum       hash.Hash32

	size, ended int64
	index, sums []byte
	closed      bool
}

// IsShuffleOutput reports whether a file is to be written by [CreateShuffle]: if it has the name of
// a shuffle's data, or any name with that suffix where the options say that it is one.
func (o Options) IsShuffleOutput(path string) bool {
	named, _ := host.ParseBlockID(filepath.Base(path))
	given, _ := o.given()
	return named.Kind() == host.KindShuffleData || given.Kind != nil && given.Kind.Partitioned && filepath.Ext(path) == ".data"
}

// CreateShuffle starts the output whose .data file has the given path, such as
// "shuffle_0_3_0.data". Nothing appears there before Close.
func CreateShuffle(m *host.Manager, path string) (*ShuffleWriter, error) {
	data, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	w := &ShuffleWriter{
		base: strings.TrimSuffix(path, ".data"), algorithm: m.Settings().Checksum,
		data: data, buffer: bufio.NewWriterSize(data, 32<<10), index: make([]byte, 8),
	}
	w.out = w.buffer
	for _, algorithm := range kind.ChecksumAlgorithms {
		if algorithm.Name == w.algorithm {
			w.sum = algorithm.New()
			w.out = io.MultiWriter(w.buffer, w.sum)
		}
	}
	return w, nil
}

// Paths returns the files that Close replaces or removes.
func (w *ShuffleWriter) Paths() []string {
	paths := []string{w.base + ".data", w.base + ".index"}
	for _, algorithm := range kind.ChecksumAlgorithms {
		paths = append(paths, w.base+".checksum."+algorithm.Name)
	}
	return paths
}

// Write appends stored bytes to the current partition.
func (w *ShuffleWriter) Write(p []byte) (int, error) {
	if w.closed {
		return 0, host.ErrClosed
	}
	n, err := w.out.Write(p)
	w.size += int64(n)
	return n, err
}

// EndPartition ends the current partition, and starts the next.
func (w *ShuffleWriter) EndPartition() {
	w.index, w.ended = binary.BigEndian.AppendUint64(w.index, uint64(w.size)), w.size
	if w.sum != nil {
		w.sums = binary.BigEndian.AppendUint64(w.sums, uint64(w.sum.Sum32()))
		w.sum.Reset()
	}
}

// partitions returns the number of those that have ended.
func (w *ShuffleWriter) partitions() int { return len(w.index)/8 - 1 }

// sizes returns the bytes of each partition that has ended.
func (w *ShuffleWriter) sizes() []int64 {
	sizes := make([]int64, w.partitions())
	for i := range sizes {
		sizes[i] = int64(binary.BigEndian.Uint64(w.index[8*i+8:]) - binary.BigEndian.Uint64(w.index[8*i:]))
	}
	return sizes
}

// Close puts the files in place, all or none: if it fails, an earlier output
// stays as it was. A second Close does nothing.
func (w *ShuffleWriter) Close() error {
	if w.closed {
		return nil
	}
	defer w.Abort()
	if w.size != w.ended {
		return fmt.Errorf("%s.data: the last partition lacks its EndPartition", w.base)
	}
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	files := []*atomicfile.File{w.data}
	for _, companion := range w.companions() {
		file, err := atomicfile.Create(w.base + companion.suffix)
		if err != nil {
			return err
		}
		defer file.Discard()
		if _, err := file.Write(companion.content); err != nil {
			return err
		}
		files = append(files, file)
	}
	var obsolete []string // of an output that this one replaces
	for _, algorithm := range kind.ChecksumAlgorithms {
		if algorithm.Name != w.algorithm {
			obsolete = append(obsolete, w.base+".checksum."+algorithm.Name)
		}
	}
	return atomicfile.CommitAll(files, obsolete)
}

type companion struct {
	suffix  string
	content []byte
}

// companions ends with the index, which makes the output count for Spark.
func (w *ShuffleWriter) companions() []companion {
	if w.sum == nil {
		return []companion{{".index", w.index}}
	}
	return []companion{{".checksum." + w.algorithm, w.sums}, {".index", w.index}}
}

// Abort drops the output. It does nothing after Close, so it can be deferred.
func (w *ShuffleWriter) Abort() {
	w.closed = true
	w.data.Discard()
}
