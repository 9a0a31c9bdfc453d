package sorter

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/atomicfile"
	"github.com/blockserde/blockserde/sdk"
)

const fileBufferSize = 32 << 10

// folder is a sorter's temporary files. It knows each from its creation on, so that removeAll leaves
// none, and holds none open between uses.
type folder struct {
	dir     string
	spills  map[*spill]bool
	written int64
}

// spill is a private file of stored streams.
type spill struct {
	// id gives the streams the shuffle's serializer and settings.
	id   host.BlockID
	path string
	// sum is checked on reading, or damage would reach the output under a sound checksum.
	sum checksum
}

type checksum struct {
	size int64
	crc  uint32
}

func (c *checksum) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p)
	return len(p), nil
}

// create returns a new spill, which write has filled.
func (f *folder) create(write func(id host.BlockID, w io.Writer) error) (*spill, error) {
	s := &spill{id: host.NewTempShuffleBlock()}
	s.path = filepath.Join(f.dir, s.id.String())
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, atomicfile.PrivateMode)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if f.spills == nil {
		f.spills = map[*spill]bool{}
	}
	f.spills[s] = true
	buffer := bufio.NewWriterSize(io.MultiWriter(file, &s.sum), fileBufferSize)
	if err := write(s.id, buffer); err != nil {
		return nil, err
	}
	if err := buffer.Flush(); err != nil {
		return nil, err
	}
	f.written += s.sum.size
	return s, file.Close()
}

func (f *folder) remove(s *spill) {
	if f.spills[s] {
		os.Remove(s.path)
		delete(f.spills, s)
	}
}

func (f *folder) removeAll() {
	for s := range f.spills {
		f.remove(s)
	}
}

// spillReader reads a spill as it is stored, and ends with an error unless that is what was written.
type spillReader struct {
	file      *os.File
	buffer    *bufio.Reader
	sum, want checksum
}

func (s *spill) open() (*spillReader, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	return &spillReader{file: file, buffer: bufio.NewReaderSize(file, fileBufferSize), want: s.sum}, nil
}

func (r *spillReader) Read(p []byte) (int, error) {
	n, err := r.buffer.Read(p)
	_, _ = r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && r.sum != r.want {
		err = sdk.ErrCorrupt.Errorf("the spill has changed since it was written")
	}
	return n, err
}

func (r *spillReader) Close() error { return r.file.Close() }
