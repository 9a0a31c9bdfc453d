package sparkfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/blockserde/blockserde/sdk"
)

const (
	sequenceLayer = "sequence file"
	syncSize      = 16
	syncEscape    = -1
)

var (
	sequenceMagic = []byte("SEQ\x06")
	// objectFileHeader goes on with the key's and the value's class, each after its length.
	objectFileHeader = []byte("SEQ\x06\x21org.apache.hadoop.io.NullWritable\x22org.apache.hadoop.io.BytesWritable")
)

// sequenceReader reads the Hadoop SequenceFile that saveAsObjectFile writes.
type sequenceReader struct {
	source io.Reader
	offset int64
	sync   []byte
}

// next reads n bytes, of which it takes memory only as they arrive.
func (r *sequenceReader) next(n int64) ([]byte, error) {
	var b bytes.Buffer
	got, err := io.CopyN(&b, r.source, n)
	if r.offset += got; err == io.EOF { //nolint:errorlint // CopyN returns it bare
		err = containerError(sdk.ErrTruncated, sequenceLayer, r.offset, "%d more bytes are due", n-got)
	}
	return b.Bytes(), err
}

func (r *sequenceReader) int32() (int64, error) {
	b, err := r.next(4)
	if err != nil {
		return 0, err
	}
	return int64(int32(binary.BigEndian.Uint32(b))), nil
}

func (r *sequenceReader) readHeader() error {
	b, err := r.next(int64(len(objectFileHeader)))
	if !bytes.HasPrefix(objectFileHeader, b) {
		return containerError(sdk.ErrUnsupported, sequenceLayer, 0,
			"it does not hold the NullWritable keys and BytesWritable values of saveAsObjectFile; try hadoop fs -text")
	}
	if err != nil {
		return err
	}
	// Two flags for compression, and the number of metadata entries.
	if b, err = r.next(2 + 4); err != nil {
		return err
	}
	if !bytes.Equal(b, make([]byte, len(b))) {
		return containerError(sdk.ErrUnsupported, sequenceLayer, r.offset-int64(len(b)),
			"it uses Hadoop's own compression or metadata; save it with mapreduce.output.fileoutputformat.compress=false")
	}
	r.sync, err = r.next(syncSize)
	return err
}

// value returns the next record's bytes, or io.EOF after the last.
func (r *sequenceReader) value() ([]byte, error) {
	start := r.offset
	length, err := r.int32()
	for err == nil && length == syncEscape {
		if err = r.readSync(); err == nil {
			start = r.offset
			length, err = r.int32()
		}
	}
	if err != nil {
		if cut, ok := errors.AsType[*sdk.Error](err); ok && cut.Layer == sequenceLayer && r.offset == start {
			return nil, io.EOF
		}
		return nil, err
	}
	// The key's length, which is 0, and that of the bytes within the value.
	lengths, err := r.next(8)
	if err != nil {
		return nil, err
	}
	if length < 4 || binary.BigEndian.Uint64(lengths) != uint64(length-4) {
		return nil, containerError(sdk.ErrCorrupt, sequenceLayer, start, "a record's lengths disagree")
	}
	return r.next(length - 4)
}

func (r *sequenceReader) readSync() error {
	mark, err := r.next(syncSize)
	if err == nil && !bytes.Equal(mark, r.sync) {
		return containerError(sdk.ErrCorrupt, sequenceLayer, r.offset-syncSize, "a sync mark differs from the header's")
	}
	return err
}
