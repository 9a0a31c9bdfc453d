package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk/format/jtext"
)

var le = binary.LittleEndian

// A TextBlock holds a short text, and whatever follows it. Checking and moving
// all of it costs less than branching on the text's length.
type TextBlock [ShortText]byte

// ShortText is the size of a [TextBlock].
const ShortText = 32

const topBits, lowBits = 0x8080808080808080, 0x0101010101010101

// textMasks has, for each length, the top bit of each byte of a block that is within it.
var textMasks = func() (masks [ShortText + 1][ShortText / 8]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0x80 << (i % 8 * 8)
		}
	}
	return masks
}()

// MoveASCII copies a block, and reports whether its first n bytes are ASCII without NUL,
// which is the same in modified UTF-8.
func MoveASCII(dst, src *TextBlock, n int) bool {
	a, b, c, d := le.Uint64(src[:]), le.Uint64(src[8:]), le.Uint64(src[16:]), le.Uint64(src[24:])
	block := *src // through a variable, it is no call of memmove
	*dst = block
	mask := &textMasks[n]
	return oddBytes(a)&mask[0]|oddBytes(b)&mask[1]|oddBytes(c)&mask[2]|oddBytes(d)&mask[3] == 0
}

// HalfText is the size of half a [TextBlock].
const HalfText = ShortText / 2

// MoveHalf is [MoveASCII] for half a block, in a form that is inlined. It returns 0 for true, and n may be past the half.
func MoveHalf(dst, src []byte, n uint32) uint64 {
	a, b := le.Uint64(src), le.Uint64(src[8:])
	le.PutUint64(dst, a)
	le.PutUint64(dst[8:], b)
	return (a|(a-lowBits))&textMasks[n][0] | (b|(b-lowBits))&textMasks[n][1]
}

// oddBytes sets the top bit of the first of eight bytes that is NUL or not ASCII, and of none before it.
func oddBytes(word uint64) uint64 { return word | (word - lowBits) }

// ASCIIPrefix returns the number of bytes that s starts with that are ASCII without NUL.
func ASCIIPrefix(s []byte) int {
	n := 0
	for rest := s; len(rest) >= ShortText; rest, n = rest[ShortText:], n+ShortText {
		if (oddBytes(le.Uint64(rest))|oddBytes(le.Uint64(rest[8:]))|oddBytes(le.Uint64(rest[16:]))|oddBytes(le.Uint64(rest[24:])))&topBits != 0 {
			break
		}
	}
	for ; n+8 <= len(s); n += 8 {
		if odd := oddBytes(le.Uint64(s[n:n+8])) & topBits; odd != 0 {
			return n + bits.TrailingZeros64(odd)/8
		}
	}
	for n < len(s) && s[n]-1 < utf8.RuneSelf-1 {
		n++
	}
	return n
}

// IsUnmodified reports whether s is the same text in UTF-8 and in modified UTF-8, as
// it is without NUL and surrogates, and with no character past U+FFFF.
func IsUnmodified(s []byte) bool {
	s = s[ASCIIPrefix(s):]
	if len(s) == 0 {
		return true
	}
	_, isBasic := jtext.BasicUnits(s)
	return isBasic && !slices.Contains(s, 0) // bytes.IndexByte would make a caller copy its string
}
