package host

import (
	"bytes"
	"io"

	"github.com/blockserde/blockserde/internal/stage"
)

// chunkSize is that of Spark's ChunkedByteBufferOutputStream in dataSerialize.
const chunkSize = 4 << 20

// PlainBuffer holds a block in memory, in chunks of 4 MiB, so that it may pass
// 2 GiB. Like Spark's blocks in memory it is never encrypted: read it with
// [Plain], and store it through [Manager.EncryptWriter].
type PlainBuffer struct {
	chunks [][]byte
	size   int64
}

// Write appends p.
func (b *PlainBuffer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		switch {
		case b.size == 0:
			b.chunks = append(b.chunks, nil) // a small block stays small
		case b.size%chunkSize == 0:
			b.chunks = append(b.chunks, make([]byte, 0, chunkSize))
		}
		last := &b.chunks[len(b.chunks)-1]
		n := min(len(rest), chunkSize-len(*last))
		*last, rest = append(*last, rest[:n]...), rest[n:]
		b.size += int64(n)
	}
	return len(p), nil
}

// Len returns the block's size in bytes.
func (b *PlainBuffer) Len() int64 { return b.size }

// Chunks returns the block's memory, without a copy.
func (b *PlainBuffer) Chunks() [][]byte { return b.chunks }

// NewReader returns a reader of the block from its start.
func (b *PlainBuffer) NewReader() io.Reader {
	readers := make([]io.Reader, len(b.chunks))
	for i, chunk := range b.chunks {
		readers[i] = bytes.NewReader(chunk)
	}
	return stage.Ready{Reader: io.MultiReader(readers...)}
}
