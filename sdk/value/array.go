package value

import (
	"encoding/binary"

	"github.com/blockserde/blockserde/internal/mem"
)

// Elements copies the elements of an [Array] of elem, which has T's width, into
// a new slice.
func Elements[T Number](elem Kind, elements []byte) []T {
	s := make([]T, len(elements)/elem.Width())
	image := mem.Image(s)
	copy(image, elements)
	if !mem.LittleEndian {
		SwapBytes(elem, image)
	}
	return s
}

// SwapBytes reverses the byte order of each element in place.
func SwapBytes(elem Kind, b []byte) {
	switch elem.Width() {
	case 2:
		for ; len(b) >= 2; b = b[2:] {
			b[0], b[1] = b[1], b[0]
		}
	case 4:
		for ; len(b) >= 4; b = b[4:] {
			le.PutUint32(b, binary.BigEndian.Uint32(b))
		}
	case 8:
		for ; len(b) >= 8; b = b[8:] {
			le.PutUint64(b, binary.BigEndian.Uint64(b))
		}
	}
}
