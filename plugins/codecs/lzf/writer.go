package lzf

import (
	"io"

	"github.com/blockserde/blockserde/plugins/codecs/internal/chunked"
)

// Writer compresses a stream, a long one on several cores. It writes to its
// destination only during its own calls.
type Writer struct{ stream chunked.Writer }

// NewWriter returns a Writer into w.
func NewWriter(w io.Writer) *Writer { return &Writer{chunked.NewWriter(w, &encoding)} }

// Write implements [io.Writer]. An error of the destination may show only in a
// later call, and in Close at the latest.
func (w *Writer) Write(p []byte) (int, error) { return w.stream.Write(p) }

// Flush ends the current chunk, and writes out all that came before.
func (w *Writer) Flush() error { return w.stream.Flush() }

// Close writes what is left, and leaves the destination open. A second Close
// does nothing.
func (w *Writer) Close() error { return w.stream.Close() }
