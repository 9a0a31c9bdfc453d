package value

import (
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/mem"
)

// ValidString appends a string if it is valid UTF-8, and reports whether it is.
func (w *Writer) ValidString(s string) bool {
	const headSize, maxShort, topBits = 5, 32, 0x8080808080808080
	start, n, src := len(w.data), len(s), mem.Bytes(s)
	if n <= maxShort && cap(w.data)-start >= headSize+maxShort {
		// A short string is checked and copied at once, in pieces that may overlap.
		token := w.data[start : start+headSize+maxShort]
		text := token[headSize:]
		var all uint64
		switch {
		case n > 16:
			a, b, c, d := le.Uint64(src), le.Uint64(src[8:]), le.Uint64(src[n-16:]), le.Uint64(src[n-8:])
			le.PutUint64(text, a)
			le.PutUint64(text[8:], b)
			le.PutUint64(text[n-16:], c)
			le.PutUint64(text[n-8:], d)
			all = a | b | c | d
		case n >= 8:
			first, last := le.Uint64(src), le.Uint64(src[n-8:])
			le.PutUint64(text, first)
			le.PutUint64(text[n-8:], last)
			all = first | last
		case n >= 4:
			first, last := le.Uint32(src), le.Uint32(src[n-4:])
			le.PutUint32(text, first)
			le.PutUint32(text[n-4:], last)
			all = uint64(first | last)
		case n > 0:
			text[0], text[n/2], text[n-1] = s[0], s[n/2], s[n-1]
			all = uint64(s[0] | s[n/2] | s[n-1])
		}
		if all&topBits == 0 {
			token[0] = byte(String)
			le.PutUint32(token[1:], uint32(n))
			w.data = w.data[:start+headSize+n]
			return true
		}
	}
	if !utf8.ValidString(s) {
		return false
	}
	w.String(s)
	return true
}
