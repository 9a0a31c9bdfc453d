package value

import (
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/mem"
)

// ValidString appends a string if it is valid UTF-8, and reports whether it is.
func (w *Writer) ValidString(s string) bool {
	start, n := len(w.data), len(s)
	if cap(w.data)-start >= StringHeadSize+mem.ShortSize {
		token := w.data[start : start+StringHeadSize+mem.ShortSize]
		if mem.MoveShort((*[mem.ShortSize]byte)(token[StringHeadSize:]), s) {
			token[0] = byte(String)
			le.PutUint32(token[1:], uint32(n))
			w.data = w.data[:start+StringHeadSize+n]
			return true
		}
	}
	if !utf8.ValidString(s) {
		return false
	}
	w.String(s)
	return true
}
