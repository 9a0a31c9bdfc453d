package mem

import (
	"encoding/binary"
	"unsafe"
)

// ShortSize is the size up to which moving a fixed block beats a call of memmove,
// with its branches on a length that varies.
const ShortSize = 32

// AppendShort appends a short src, and reports false if it is long or either slice lacks
// the capacity for a whole block. It may read src, and write dst, up to their capacities.
func AppendShort(dst, src []byte) ([]byte, bool) {
	start := len(dst)
	if len(src) > ShortSize || cap(src) < ShortSize || cap(dst)-start < ShortSize {
		return dst, false
	}
	// Through a variable, the compiler need not allow for an overlap.
	block := [ShortSize]byte(src[:ShortSize])
	*(*[ShortSize]byte)(dst[start : start+ShortSize]) = block
	return dst[:start+len(src)], true
}

// MoveShort copies s if it fits the block, and reports whether it does and is ASCII without NUL. Moves
// that overlap spare it most of the branches on the length, which a short string's time would go to.
func MoveShort(to *[ShortSize]byte, s string) bool {
	const topBits, lowBits = 0x8080808080808080, 0x0101010101010101
	from, n := unsafe.Pointer(unsafe.StringData(s)), uint(len(s))
	var word uint64
	switch {
	case n-4 <= 16-4:
		// Four pieces of four bytes cover any of these lengths.
		inner, last := n/8*4, n-4
		x := uint64(move32(to, from, 0))<<32 | uint64(move32(to, from, inner))
		y := uint64(move32(to, from, last-inner))<<32 | uint64(move32(to, from, last))
		word = x | y | (x - lowBits) | (y - lowBits)
	case n > ShortSize:
		return false
	case n > 16:
		a, b, c, d := move64(to, from, 0), move64(to, from, 8), move64(to, from, n-16), move64(to, from, n-8)
		word = a | b | c | d | (a - lowBits) | (b - lowBits) | (c - lowBits) | (d - lowBits)
	case n > 0:
		a, b, c := s[0], s[n/2], s[n-1]
		to[0], to[n/2], to[n-1] = a, b, c
		word = uint64(a | b | c | (a - 1) | (b - 1) | (c - 1))
	}
	return word&topBits == 0
}

// move32 copies the four bytes at an offset, and returns them. Bounds checks would double the cost of [MoveShort].
func move32(to *[ShortSize]byte, from unsafe.Pointer, offset uint) uint32 {
	piece := binary.NativeEndian.Uint32((*[4]byte)(unsafe.Add(from, offset))[:])
	binary.NativeEndian.PutUint32((*[4]byte)(unsafe.Add(unsafe.Pointer(to), offset))[:], piece)
	return piece
}

func move64(to *[ShortSize]byte, from unsafe.Pointer, offset uint) uint64 {
	piece := binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(from, offset))[:])
	binary.NativeEndian.PutUint64((*[8]byte)(unsafe.Add(unsafe.Pointer(to), offset))[:], piece)
	return piece
}
