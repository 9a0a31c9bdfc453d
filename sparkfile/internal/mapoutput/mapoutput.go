// Package mapoutput finds and checks the partitions that a reduce task wants of a map task's output.
// Unlike package kind it guesses nothing, and reads only its own part of an index, since each
// of thousands of tasks comes to each output.
package mapoutput

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/keys"
	"github.com/blockserde/blockserde/sparkfile/internal/kind"
	"github.com/blockserde/blockserde/sparkfile/internal/store"
)

const (
	dataLayer  = "shuffle data"
	indexLayer = "shuffle index"
	longSize   = 8
)

// Output is a .data file whose size agrees with its index. It holds no file open.
type Output struct {
	Data       store.Path
	Partitions int

	index store.Path
	// sums is zero if no checksums lie beside the data.
	sums      store.Path
	algorithm kind.ChecksumAlgorithm
	// isStale is nil until a checksum has disagreed.
	isStale *bool
}

// Segment is the stored bytes of one partition.
type Segment struct {
	Partition   int
	Start, Size int64
	sum         int64
}

// Find returns the output whose .data file has the given path, and its segments from first to last.
func Find(data store.Path, first, last int) (*Output, []Segment, error) {
	o := &Output{Data: data}
	var hasIndex bool
	o.index, hasIndex = o.companion(".index")
	if !hasIndex {
		return nil, nil, &fs.PathError{Op: "open", Path: o.index.String(), Err: fs.ErrNotExist}
	}
	for _, algorithm := range kind.ChecksumAlgorithms {
		if path, ok := o.companion(".checksum." + algorithm.Name); ok {
			o.sums, o.algorithm = path, algorithm
			break
		}
	}
	segments, err := o.segments(first, last)
	return o, segments, err
}

// companion finds a file beside the data, or else in the folder that Spark's block manager has for its name.
func (o *Output) companion(suffix string) (_ store.Path, exists bool) {
	name := strings.TrimSuffix(o.Data.Base(), ".data") + suffix
	beside := o.Data.Sibling(name)
	if beside.Exists() {
		return beside, true
	}
	if o.Data.Dir().Base() == subfolderOf(o.Data.Base()) {
		if apart := o.Data.Dir().Sibling(subfolderOf(name)).Join(name); apart.Exists() {
			return apart, true
		}
	}
	return beside, false
}

func subfolderOf(name string) string {
	const subfolders = 64
	hash := int64(keys.StringHashCode(name))
	return fmt.Sprintf("%02x", max(hash, -hash)%subfolders)
}

func (o *Output) segments(first, last int) ([]Segment, error) {
	offsets, err := o.readOffsets(first, last)
	if err != nil {
		return nil, err
	}
	sums, err := o.readSums(first, last)
	if err != nil {
		return nil, err
	}
	segments := make([]Segment, len(sums))
	for i := range segments {
		segments[i] = Segment{Partition: first + i, Start: offsets[i], Size: offsets[i+1] - offsets[i], sum: sums[i]}
	}
	return segments, nil
}

// readOffsets returns the starts of some partitions, and the end of the last.
func (o *Output) readOffsets(first, last int) ([]int64, error) {
	index, err := o.index.Open()
	if err != nil {
		return nil, err
	}
	defer index.Close()
	if index.Size < longSize || index.Size%longSize != 0 {
		return nil, fault.At(sdk.ErrTruncated, indexLayer, index.Size, "its size is no positive multiple of 8")
	}
	o.Partitions = int(index.Size/longSize) - 1
	end, err := readLongs(index, o.Partitions, 1)
	if err != nil {
		return nil, err
	}
	if err := o.checkSize(end[0]); err != nil {
		return nil, err
	}
	if last >= o.Partitions {
		return nil, fmt.Errorf("%w: there is no partition %d among its %d", kind.ErrOptions, last, o.Partitions)
	}
	offsets, err := readLongs(index, first, last-first+2)
	if err != nil {
		return nil, err
	}
	if offsets[0] < 0 || first == 0 && offsets[0] != 0 || !slices.IsSorted(offsets) || offsets[len(offsets)-1] > end[0] {
		return nil, fault.At(sdk.ErrCorrupt, indexLayer, int64(first)*longSize, "its offsets do not rise from 0 to the data's size")
	}
	return offsets, nil
}

func (o *Output) checkSize(indexed int64) error {
	info, err := o.Data.Stat()
	switch {
	case errors.Is(err, fs.ErrNotExist) && indexed == 0:
		return nil // Spark writes no .data file for a task without records
	case err != nil:
		return err
	case info.Size() < indexed:
		return fault.At(sdk.ErrTruncated, dataLayer, info.Size(), "the index gives it %d bytes", indexed)
	case info.Size() > indexed:
		return fault.At(sdk.ErrCorrupt, indexLayer, fault.NoOffset,
			"it covers %d of the data's %d bytes, so it is cut or belongs to another file", indexed, info.Size())
	default:
		return nil
	}
}

// readLongs reads n big-endian numbers, from the one at an index on.
func readLongs(file *store.File, index, n int) ([]int64, error) {
	longs := make([]int64, n)
	return longs, binary.Read(file.Section(int64(index)*longSize, int64(n)*longSize), binary.BigEndian, longs)
}
