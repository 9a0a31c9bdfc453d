package lzf

import (
	"encoding/binary"
	"math/bits"
)

// LZF is a series of items, each opened by a control byte. Below 32, it is the
// number of literal bytes that follow, less 1. Otherwise the item is a match: the
// top three bits are its length less 2, to which a further byte is added if they
// are 7, and the low five bits and a last byte are its distance less 1.
const (
	maxLiterals = 32
	longMatch   = 7
	maxMatch    = 2 + longMatch + 255
	maxDistance = 1 << 13

	hashBits = 14
)

var le = binary.LittleEndian

func compressBound(n int) int { return n + n/maxLiterals + 2*maxLiterals }

func hash(word uint32) uint32 { return word * 2654435761 >> (32 - hashBits) }

// compress writes src, of up to 65535 bytes, into dst, which has room for
// compressBound. It returns the size.
func compress(dst, src []byte) int {
	var table [1 << hashBits]uint16
	d, anchor := 0, 0
	// The search stops where a block of literals can no longer be moved whole.
	for s := 1; s < len(src)-maxLiterals; {
		word := le.Uint64(src[s : s+8 : s+8])
		h := hash(uint32(word))
		from := int(table[h])
		table[h] = uint16(s)
		distance, diff := s-from-1, word^le.Uint64(src[from:from+8:from+8])
		// Too far or not equal is one branch, since neither can be predicted.
		if uint32(distance)/maxDistance|uint32(diff) != 0 {
			s += 1 + (s-anchor)>>6
			continue
		}
		length := bits.TrailingZeros64(diff) >> 3
		for diff == 0 && s+length+8 <= len(src) && length < maxMatch {
			diff = le.Uint64(src[s+length:]) ^ le.Uint64(src[from+length:])
			length += bits.TrailingZeros64(diff) >> 3
		}
		length = min(length, maxMatch)
		if n := s - anchor; n <= maxLiterals {
			// The usual item takes no branch: it is always written, and counted only if it has bytes.
			dst[d] = byte(n - 1)
			move(dst[d+1:], src[anchor:])
			d += n + min(n, 1)
		} else {
			d = putLiterals(dst, d, src[anchor:s])
		}
		d += putMatch(dst[d:d+3:d+3], length, distance)
		s += length
		anchor = s
	}
	return putLiterals(dst, d, src[anchor:])
}

// putMatch returns the size of the item. It always writes the further byte of the length, which
// that of the distance overwrites in a short match. The distance is less 1 already.
func putMatch(item []byte, length, distance int) int {
	code := min(length-2, longMatch)
	last := 1 + (code+1)>>3
	item[0], item[1] = byte(code<<5|distance>>8), byte(length-2-longMatch)
	item[last] = byte(distance)
	return last + 1
}

func putLiterals(dst []byte, d int, literals []byte) int {
	for len(literals) > 0 {
		n := copy(dst[d+1:], literals[:min(len(literals), maxLiterals)])
		dst[d] = byte(n - 1)
		d, literals = d+1+n, literals[n:]
	}
	return d
}

// move copies 32 bytes. Through a variable, the compiler need not call memmove for fear of an overlap.
func move(dst, src []byte) {
	moved := [32]byte(src)
	*(*[32]byte)(dst) = moved
}

// decompress reports whether src is valid and fills dst exactly.
func decompress(dst, src []byte) bool {
	d, s := 0, 0
	for s < len(src) {
		control := int(src[s])
		s++
		if control < maxLiterals {
			n := control + 1
			switch {
			case s+maxLiterals <= len(src) && d+maxLiterals <= len(dst):
				move(dst[d:], src[s:])
			case s+n <= len(src) && d+n <= len(dst):
				copy(dst[d:], src[s:s+n])
			default:
				return false
			}
			d, s = d+n, s+n
			continue
		}
		n := control>>5 + 2
		if control>>5 == longMatch && s < len(src) {
			n += int(src[s])
			s++
		}
		if s >= len(src) {
			return false
		}
		from := d - (control&31<<8 | int(src[s])) - 1
		s++
		switch {
		case from < 0 || d+n > len(dst):
			return false
		case n <= 32 && d-from >= n && d+32 <= len(dst):
			move(dst[d:], dst[from:])
			d += n
		default:
			// A match that overlaps itself repeats, and doubles with each copy.
			for end := d + n; d < end; {
				d += copy(dst[d:end], dst[from:d])
			}
		}
	}
	return d == len(dst)
}
