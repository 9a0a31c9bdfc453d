// Package chunked writes and reads streams of chunks that are each compressed on
// their own, and so can be worked on by several cores. The bytes written depend
// on the input and the flushes alone, unless so many streams are open that their
// chunks end early.
package chunked

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/blockserde/blockserde/plugins/codecs/internal/pool"
)

// ErrClosed is the error of a stream that is used after Close.
var ErrClosed = fmt.Errorf("the compressed stream is closed: %w", fs.ErrClosed)

// Encoding is how a format is written.
type Encoding struct {
	// ChunkSize is the number of plain bytes in a full chunk.
	ChunkSize int
	// Header and Trailer stand around the chunks of every stream.
	Header, Trailer []byte
	// Bound returns the room that Append needs for n plain bytes.
	Bound func(n int) int
	// Append adds the chunk for plain, which is not empty. It runs on any goroutine.
	Append func(dst, plain []byte) []byte
}

// Writer compresses a stream. Its first error is final.
type Writer struct {
	encoding    *Encoding
	destination io.Writer
	// plain is the chunk being filled.
	plain pages
	// queue is nil until a chunk fills up: a small stream stays on its caller's core.
	queue *pool.Queue[encodeJob]
	begun bool
	err   error
}

type encodeJob struct {
	plain       pages
	encoded     *pool.Buffer
	first, last bool
}

// NewWriter returns a Writer into w.
func NewWriter(w io.Writer, e *Encoding) Writer { return Writer{encoding: e, destination: w} }

func (e *Encoding) encode(job *encodeJob) {
	plain := job.plain.join()
	out := pool.Get(len(e.Header) + e.Bound(len(plain)) + len(e.Trailer))
	if job.first {
		out.Bytes = append(out.Bytes, e.Header...)
	}
	if len(plain) > 0 {
		out.Bytes = e.Append(out.Bytes, plain)
	}
	if job.last {
		out.Bytes = append(out.Bytes, e.Trailer...)
	}
	job.plain.release()
	job.encoded = out
}

// Write implements [io.Writer].
func (w *Writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		n := min(len(p)-written, w.encoding.ChunkSize-w.plain.size, pageSize-w.plain.size%pageSize)
		w.plain.add(p[written : written+n])
		if written += n; w.plain.size == w.encoding.ChunkSize || w.plain.crowded() {
			w.submit()
		}
	}
	return written, w.err
}

// cut ends the current chunk.
func (w *Writer) cut(last bool) encodeJob {
	job := encodeJob{plain: w.plain, first: !w.begun, last: last}
	w.plain, w.begun = pages{}, true
	return job
}

// submit queues a full chunk, and writes those that are done or in the way.
func (w *Writer) submit() {
	if w.queue == nil {
		w.queue = pool.NewQueue(w.encoding.encode)
	}
	job := w.cut(false)
	w.queue.Push(job, job.plain.size)
	for w.err == nil && (w.queue.Full() || w.queue.Ready()) {
		w.emit(w.queue.Pop())
	}
}

func (w *Writer) emit(job encodeJob) {
	if encoded := job.encoded.Bytes; len(encoded) > 0 && w.err == nil {
		var n int
		if n, w.err = w.destination.Write(encoded); w.err == nil && n < len(encoded) {
			w.err = io.ErrShortWrite
		}
	}
	job.encoded.Release()
}

// drain writes all chunks, the unfinished one included.
func (w *Writer) drain(last bool) error {
	if w.err != nil {
		return w.err
	}
	job := w.cut(last)
	w.encoding.encode(&job)
	for w.err == nil && w.queue != nil && w.queue.Len() > 0 {
		w.emit(w.queue.Pop())
	}
	w.emit(job)
	return w.err
}

// Flush writes out all that came before.
func (w *Writer) Flush() error { return w.drain(false) }

// Close ends the stream. A second Close does nothing.
func (w *Writer) Close() error {
	if w.encoding == nil {
		return nil
	}
	err := w.drain(true)
	if w.queue != nil {
		w.queue.Close()
	}
	w.plain.release()
	*w = Writer{err: ErrClosed}
	return err
}
