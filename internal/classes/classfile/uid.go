package classfile

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // Java's specification fixes the hash.
	"encoding/binary"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
)

// The modifiers that count towards a default UID.
const (
	classMask  = Public | Final | Interface | Abstract
	fieldMask  = 0x00df
	methodMask = 0x0d3f
)

// digest is the text that a default UID is hashed from, as section 4.6 of the
// Java Object Serialization Specification lays it out.
type digest []byte

func (d digest) text(s string) digest {
	return append(binary.BigEndian.AppendUint16(d, uint16(len(s))), s...)
}

func (d digest) modifiers(m Modifiers) digest { return binary.BigEndian.AppendUint32(d, uint32(m)) }

func (d digest) sum() int64 {
	hash := sha1.Sum(d) //nolint:gosec // As above.
	return int64(binary.LittleEndian.Uint64(hash[:]))
}

// ArrayUID returns the serialVersionUID of an array class, given the modifiers of
// its innermost element type.
func ArrayUID(name string, element Modifiers) int64 {
	return digest{}.text(encodeText(name)).modifiers(element&Public | Final | Abstract).sum()
}

// encodeText is the inverse of decodeText.
func encodeText(s string) string {
	s = strings.ReplaceAll(s, "\x00", "\xc0\x80")
	var out []byte
	done := 0
	for i, r := range s {
		if r > 0xffff {
			out, done = append(out, s[done:i]...), i+4
			for _, unit := range utf16.AppendRune(nil, r) {
				out = append(out, 0xed, 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
			}
		}
	}
	return string(out) + s[done:]
}

func (p *parser) defaultUID() int64 {
	dots := func(s string) string { return strings.ReplaceAll(s, "/", ".") }
	constructors, methods := p.sortedMethods()
	modifiers := p.class.Modifiers & classMask
	if modifiers.Has(Interface) {
		modifiers &^= Abstract
		if len(methods) > 0 {
			modifiers |= Abstract
		}
	}
	d := digest{}.text(dots(p.this)).modifiers(modifiers)
	// No character sorts between '.' and '/', so either spelling gives one order.
	for _, name := range slices.Sorted(slices.Values(p.interfaces)) {
		d = d.text(dots(name))
	}
	for _, f := range sorted(p.fields, compareNames) {
		if !f.modifiers.Has(Private) || f.modifiers&(Static|Transient) == 0 {
			d = d.text(f.name).modifiers(f.modifiers & fieldMask).text(f.descriptor)
		}
	}
	if _, ok := find(p.methods, initializer, 0); ok {
		d = d.text(initializer).modifiers(Static).text("()V")
	}
	for _, m := range slices.Concat(constructors, methods) {
		if !m.modifiers.Has(Private) {
			d = d.text(m.name).modifiers(m.modifiers & methodMask).text(dots(m.descriptor))
		}
	}
	return d.sum()
}

func (p *parser) sortedMethods() (constructors, methods []member) {
	for _, m := range sorted(p.methods, func(a, b member) int {
		return cmp.Or(compareNames(a, b), cmp.Compare(a.descriptor, b.descriptor))
	}) {
		if m.name == constructor {
			constructors = append(constructors, m)
		} else if m.name != initializer {
			methods = append(methods, m)
		}
	}
	return constructors, methods
}

// sorted does without slices.SortedStableFunc, each instance of which adds some 20 KB to a program.
func sorted(members []member, compare func(a, b member) int) []member {
	members = slices.Clone(members)
	sort.SliceStable(members, func(i, j int) bool { return compare(members[i], members[j]) < 0 })
	return members
}

// compareNames orders as Java does: modified UTF-8 sorts like UTF-16, NUL apart.
func compareNames(a, b member) int {
	return cmp.Compare(strings.ReplaceAll(a.name, "\xc0\x80", "\x00"), strings.ReplaceAll(b.name, "\xc0\x80", "\x00"))
}
