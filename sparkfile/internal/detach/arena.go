package detach

import "github.com/blockserde/blockserde/internal/mem"

// Arena is memory for short strings and arrays of values that are dropped together. Its blocks
// grow with its use, so that thousands of arenas waste little. The zero Arena is ready.
type Arena struct {
	block []byte
	total int
}

const minBlock, maxBlock = 64, 32 << 10

// clone returns a copy of b, which is not empty, at a multiple of align.
func (w *walker) clone(b []byte, align int) []byte {
	a := w.arena
	if a == nil {
		return w.cloneAlone(b)
	}
	start := (len(a.block) + align - 1) &^ (align - 1)
	if start+len(b) > cap(a.block) {
		size := minBlock
		for size < maxBlock && size < a.total/8 {
			size *= 2
		}
		if len(b) > size/4 {
			a.total += len(b)
			return w.cloneAlone(b)
		}
		a.block, start = make([]byte, 0, size), 0
		a.total += size
		w.size += size
	}
	a.block = append(a.block[:start], b...)
	return a.block[start:]
}

// cloneAlone relies on the allocator, which aligns a block to what divides its size.
func (w *walker) cloneAlone(b []byte) []byte {
	w.count(len(b))
	copied := make([]byte, len(b))
	copy(copied, b)
	return copied
}

func (w *walker) cloneString(s string) string { return mem.String(w.clone(mem.Bytes(s), 1)) }
