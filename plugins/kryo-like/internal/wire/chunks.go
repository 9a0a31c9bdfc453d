package wire

import (
	"encoding/binary"
	"errors"
)

// chunkSize is that of the buffer which Kryo 4's CompatibleFieldSerializer gives its OutputChunked.
const chunkSize = 1024

// ErrEndOfChunks is the error of a source that holds the content of one field's chunks.
var ErrEndOfChunks = errors.New("kryo: the chunks have ended")

// chunks is what decides where chunks end. Kryo ends one when its buffer is full, when
// a number does not fit, and after each chunk of a field within.
type chunks struct {
	// open counts the calls of Chunked.
	open  int
	spans []span
}

// span is bytes of Buf that stay in one chunk. One without bytes ends a chunk.
type span struct{ start, size int }

// InChunks reports whether what is written now will be cut into chunks.
func (out *Output) InChunks() bool { return out.chunks.open > 0 }

// DropChunks forgets the chunks that a failure has left open.
func (out *Output) DropChunks() { out.chunks = chunks{} }

// KeepWhole has size bytes of Buf stay in one chunk, if they are in any.
func (out *Output) KeepWhole(start, size int) {
	if out.chunks.open > 0 && size > 1 {
		out.chunks.spans = append(out.chunks.spans, span{start, size})
	}
}

// KeepLengthWhole is KeepWhole for the length of a name, which is the last size bytes of Buf.
func (out *Output) KeepLengthWhole(size int) {
	if start := len(out.Buf) - size; out.Buf[start] >= flagBit|moreBit {
		out.KeepWhole(start, 2)
	}
}

// keepCharactersWhole is KeepWhole for the text in the last size bytes of Buf. Kryo
// parts a character of three bytes only after its first.
func (out *Output) keepCharactersWhole(size int) {
	const threeByteLead = 0xe0
	for at := len(out.Buf) - size; at < len(out.Buf); at++ {
		if out.Buf[at] >= threeByteLead {
			out.KeepWhole(at+1, 2)
		}
	}
}

// Chunked calls write, and turns its bytes into chunks, each after its size, and then a zero.
// It returns the number of bytes that it has moved.
func (out *Output) Chunked(write func()) (moved int) {
	c := &out.chunks
	start, firstSpan := len(out.Buf), len(c.spans)
	c.open++
	write()
	c.open--

	ends := c.ends(firstSpan, start, len(out.Buf))
	out.Scratch = append(out.Scratch[:0], out.Buf[start:]...)
	out.Buf, c.spans = out.Buf[:start], c.spans[:firstSpan]
	from := 0
	for _, end := range ends {
		chunk := out.Scratch[from : end-start]
		out.Buf = append(binary.AppendUvarint(out.Buf, uint64(len(chunk))), chunk...)
		from += len(chunk)
		if c.open > 0 {
			c.spans = append(c.spans, span{start: len(out.Buf)})
		}
	}
	out.Byte(0)
	return len(out.Scratch)
}

// ends returns where the chunks end that hold the bytes from start up to end, whose spans begin at first.
func (c *chunks) ends(first, start, end int) (ends []int) {
	endAt := func(at int) {
		if at > start {
			ends, start = append(ends, at), at
		}
	}
	for _, s := range append(c.spans[first:], span{start: end}) {
		for s.start-start > chunkSize {
			endAt(start + chunkSize)
		}
		if s.size == 0 || s.start+s.size-start > chunkSize {
			endAt(s.start)
		}
	}
	return ends
}
