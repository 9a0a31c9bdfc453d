package sparkfile

import (
	"encoding/binary"
	"fmt"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk"
)

// checksums are Spark's algorithms, by the suffix that they give their file.
var checksums = map[string]func() hash.Hash32{
	"ADLER32": adler32.New,
	"CRC32":   crc32.NewIEEE,
	"CRC32C":  func() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) },
}

// checksum compares a partition's stored bytes with what Spark noted of them.
type checksum struct {
	hash.Hash32
	want int64
}

func (c *checksum) agrees() bool { return int64(c.Sum32()) == c.want }

func shuffleBase(dataPath string) string { return strings.TrimSuffix(filepath.Base(dataPath), ".data") }

func indexPath(dataPath string) string { return beside(dataPath, shuffleBase(dataPath)+".index") }

// parseLongs reads an index or a checksum file: big-endian int64s and nothing else.
func parseLongs(layer string, b []byte) ([]int64, error) {
	if len(b)%8 != 0 {
		return nil, containerError(sdk.ErrTruncated, layer, int64(len(b)), "its size is no multiple of 8")
	}
	longs := make([]int64, len(b)/8)
	for i := range longs {
		longs[i] = int64(binary.BigEndian.Uint64(b[8*i:]))
	}
	return longs, nil
}

// parseIndex returns the offsets of the partitions, and that of their end. They
// may pass the data's size: then the data is cut, which its partition reports.
func parseIndex(b []byte, dataSize int64) ([]int64, error) {
	const layer = "shuffle index"
	offsets, err := parseLongs(layer, b)
	switch {
	case err != nil:
		return nil, err
	case len(offsets) == 0:
		return nil, containerError(sdk.ErrTruncated, layer, 0, "it is empty")
	case offsets[0] != 0:
		return nil, containerError(sdk.ErrCorrupt, layer, 0, "its first offset is %d, not 0", offsets[0])
	}
	for i := 1; i < len(offsets); i++ {
		if offsets[i] < offsets[i-1] {
			return nil, containerError(sdk.ErrCorrupt, layer, int64(8*i), "partition %d ends before it starts", i-1)
		}
	}
	if end := offsets[len(offsets)-1]; end < dataSize {
		return nil, containerError(sdk.ErrCorrupt, layer, int64(len(b)-8),
			"it covers %d of the data's %d bytes, so it is cut or belongs to another file", end, dataSize)
	}
	return offsets, nil
}

// readChecksums returns the stored checksums, if there are any that fit.
func (f *File) readChecksums(dataPath string, partitions int) (newHash func() hash.Hash32, sums []int64) {
	for algorithm, newHash := range checksums {
		path := beside(dataPath, shuffleBase(dataPath)+".checksum."+algorithm)
		if path == "" {
			continue
		}
		b, err := os.ReadFile(path)
		if err == nil && len(b) != 8*partitions {
			err = fmt.Errorf("it has %d bytes, where %d partitions need %d", len(b), partitions, 8*partitions)
		}
		if err != nil {
			f.warn(fmt.Errorf("%s is left aside: %w", path, err))
			continue
		}
		sums, _ = parseLongs("shuffle checksums", b)
		return newHash, sums
	}
	return nil, nil
}

func (f *File) visitPartitions(whole segment, data io.ReaderAt, index string, visit func(segment) error) error {
	b, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	offsets, err := parseIndex(b, whole.size)
	if err != nil {
		return &Error{File: index, Partition: NoPartition, Err: err, Hint: "Without that .index beside it, the .data file may still be read."}
	}
	count := len(offsets) - 1
	for _, r := range f.options.Partitions {
		if r.First < 0 || r.First > r.Last || r.Last >= count {
			return fmt.Errorf("%w: %s has the partitions 0 to %d", ErrOptions, f.Name, count-1)
		}
	}
	newHash, sums := f.readChecksums(whole.path, count)
	for i := range count {
		wanted := func(r Range) bool { return r.First <= i && i <= r.Last }
		if len(f.options.Partitions) > 0 && !slices.ContainsFunc(f.options.Partitions, wanted) {
			continue
		}
		part := whole
		part.partition, part.start, part.size = i, offsets[i], offsets[i+1]-offsets[i]
		part.stored = f.counted(&fullReader{source: io.NewSectionReader(data, part.start, part.size), size: part.size})
		if sums != nil {
			part.checksum = &checksum{newHash(), sums[i]}
			part.stored = io.TeeReader(part.stored, part.checksum)
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

// fullReader is a partition, which must have the size that the index gives it.
type fullReader struct {
	source     io.Reader
	read, size int64
}

func (r *fullReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.read += int64(n); err == io.EOF && r.read < r.size { //nolint:errorlint // a SectionReader returns it bare
		err = containerError(sdk.ErrTruncated, "shuffle data", r.read, "the index gives this partition %d bytes", r.size)
	}
	return n, err
}
