package keys

import (
	"cmp"
	"unicode/utf16"
	"unicode/utf8"
)

// The first bytes of a surrogate in WTF-8, and the least of a character that takes two UTF-16 units.
const surrogateLead, pairLead = 0xed, 0xf0

const noUnit = -1

// nextUnits returns the one or two UTF-16 units of the character that s begins with, and its size.
func nextUnits(s string) (first, second rune, size int) {
	if len(s) >= 3 && s[0] == surrogateLead {
		return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f), noUnit, 3
	}
	r, size := utf8.DecodeRuneInString(s)
	if utf16.RuneLen(r) == 2 {
		first, second = utf16.EncodeRune(r)
		return first, second, size
	}
	return r, noUnit, size
}

// StringHashCode is String.hashCode.
func StringHashCode(s string) int32 { return int32(hashString(s)) }

func hashString(s string) (h uint32) {
	for i := 0; i < len(s); {
		if s[i] < utf8.RuneSelf {
			h = 31*h + uint32(s[i])
			i++
			continue
		}
		first, second, size := nextUnits(s[i:])
		h = 31*h + uint32(first)
		if second != noUnit {
			h = 31*h + uint32(second)
		}
		i += size
	}
	return h
}

// compareStrings is String.compareTo. Units are in the order of their bytes, except where a
// pair of surrogates meets a character from U+D800 to U+FFFF.
func compareStrings(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			continue
		}
		if min(a[i], b[i]) < surrogateLead || max(a[i], b[i]) < pairLead {
			return cmp.Compare(a[i], b[i])
		}
		// A lone high surrogate is never followed by a low one, so two units decide.
		return cmp.Or(cmp.Compare(twoUnits(a[i:]), twoUnits(b[i:])), cmp.Compare(a[i:], b[i:]))
	}
	return cmp.Compare(len(a), len(b))
}

// twoUnits returns the first two units of s as one number, in which a missing second one counts least.
func twoUnits(s string) int64 {
	first, second, size := nextUnits(s)
	if second == noUnit && size < len(s) {
		second, _, _ = nextUnits(s[size:])
	}
	return int64(first)<<32 + int64(second)
}
