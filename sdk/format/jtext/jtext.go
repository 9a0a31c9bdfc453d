// Package jtext converts between the strings of the data model (UTF-8 with lone
// surrogates) and the JVM's forms, which encode each UTF-16 unit by itself.
package jtext

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// NUL says how U+0000 is written.
type NUL bool

// The two ways to write U+0000.
const (
	OneByteNUL NUL = false // Kryo
	TwoByteNUL NUL = true  // Java's modified UTF-8
)

// IsASCII reports whether no byte of s has its top bit set.
func IsASCII(s []byte) bool {
	var all uint64
	if len(s) < 8 {
		for _, b := range s {
			all |= uint64(b)
		}
		return all&topBits == 0
	}
	all = le.Uint64(s[len(s)-8:])
	for ; len(s) > 32; s = s[32:] {
		all |= le.Uint64(s) | le.Uint64(s[8:]) | le.Uint64(s[16:]) | le.Uint64(s[24:])
	}
	for ; len(s) > 8; s = s[8:] {
		all |= le.Uint64(s)
	}
	return all&topBits == 0
}

const topBits = 0x8080808080808080

var le = binary.LittleEndian

// BasicUnits counts the UTF-16 units of s, and reports whether that is valid UTF-8 without a
// character past U+FFFF. Such text is the same in the JVM's form, but for a [TwoByteNUL].
func BasicUnits(s []byte) (units int, ok bool) {
	if IsASCII(s) {
		return len(s), true
	}
	units = len(s)
	var fourByteLeads uint64
	for rest := s; len(rest) > 0; rest = rest[min(len(rest), 8):] {
		var word uint64
		if len(rest) >= 8 {
			word = le.Uint64(rest)
		} else {
			for _, b := range rest {
				word = word<<8 | uint64(b)
			}
		}
		units -= bits.OnesCount64(word &^ (word << 1) & topBits) // the bytes that go on with a character
		fourByteLeads |= word & (word << 1) & (word << 2) & (word << 3)
	}
	return units, fourByteLeads&topBits == 0 && utf8.Valid(s)
}

// ShortSize is the size of the block that [MoveShort] fills.
const ShortSize = mem.ShortSize

// MoveShort copies s if it fits the block, and reports whether it does and is ASCII without NUL.
func MoveShort(to *[ShortSize]byte, s string) bool { return mem.MoveShort(to, s) }

// Encode appends s in the JVM's form, and counts its UTF-16 units.
func Encode(dst, s []byte, nul NUL) (out []byte, units int, err error) {
	dst = value.Grow(dst, len(s))
	for i := 0; i < len(s); units++ {
		dst = value.Grow(dst, 2*utf8.UTFMax) // text may double
		r, size := utf8.DecodeRune(s[i:])
		switch {
		case r == 0 && nul == TwoByteNUL:
			dst = append(dst, 0xc0, 0x80)
		case size == 4:
			high, low := utf16.EncodeRune(r)
			dst = appendSurrogate(appendSurrogate(dst, high), low)
			units++
		case r == utf8.RuneError && size == 1:
			r, size = unit(s[i:])
			if !utf16.IsSurrogate(r) {
				return dst, 0, sdk.ErrUnsupported.Errorf(
					"a string is not UTF-8 at its byte %d; write binary data as []byte", i)
			}
			fallthrough
		default:
			dst = append(dst, s[i:i+size]...)
		}
		i += size
	}
	return dst, units, nil
}

// Decode appends the string that src holds in the JVM's form, with either NUL.
// It reports whether all of src is well formed.
func Decode(dst, src []byte) (out []byte, ok bool) {
	dst = value.Grow(dst, len(src))
	for len(src) > 0 {
		r, size := unit(src)
		if size == 0 {
			return dst, false
		}
		src = src[size:]
		if !utf16.IsSurrogate(r) {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		low, size := unit(src)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			dst, src = utf8.AppendRune(dst, pair), src[size:]
		} else {
			dst = appendSurrogate(dst, r)
		}
	}
	return dst, true
}

// unit decodes one UTF-16 unit of one to three bytes. Its size is 0 if there is none.
func unit(b []byte) (r rune, size int) {
	switch {
	case len(b) >= 1 && b[0] < 0x80:
		return rune(b[0]), 1
	case len(b) >= 2 && b[0]>>5 == 0b110 && b[1]>>6 == 0b10:
		return rune(b[0]&0x1f)<<6 | rune(b[1]&0x3f), 2
	case len(b) >= 3 && b[0]>>4 == 0b1110 && b[1]>>6 == 0b10 && b[2]>>6 == 0b10:
		return rune(b[0]&0x0f)<<12 | rune(b[1]&0x3f)<<6 | rune(b[2]&0x3f), 3
	}
	return 0, 0
}

func appendSurrogate(dst []byte, r rune) []byte {
	return append(dst, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
}

// Units returns the UTF-16 units of s.
func Units(s []byte) []uint16 {
	encoded, count, _ := Encode(nil, s, OneByteNUL)
	units := make([]uint16, 0, count)
	for r, size := unit(encoded); size > 0; r, size = unit(encoded) {
		units = append(units, uint16(r))
		encoded = encoded[size:]
	}
	return units
}
