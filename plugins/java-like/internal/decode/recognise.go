package decode

import (
	"bytes"
	"slices"
)

// A stream describes its classes again after each reset, and the next stream does too, mostly in
// the very same bytes. So the decoder keeps the bytes in which it last met each class, and
// takes them in one comparison. In a stream of one small value they are most of the input.

// A sighting is a descriptor from its name up to its annotation, as it stood in a stream.
type sighting struct {
	bytes []byte
	// key is that of [decoder.newDescriptor], so far.
	key   []byte
	types []sightedType
	// newBytes counts those of the types that are new strings.
	newBytes int
	// layout is what the descriptor last stood for, which depends on its parent too.
	layout *layout
}

// A sightedType is a field's type: a new string, or else a reference that is to name the same text.
type sightedType struct {
	text   []byte
	handle int // of a reference, or -1
}

// These bound the sightings, which any stream can do without.
const maxSightings, maxSightingSize = 256, 2 << 10

// recognise reads what [decoder.fields] would, if the bytes at hand are those of a sighting.
func (d *decoder) recognise() *sighting {
	input := d.in.Data[d.in.Pos:]
	if len(input) < 2 || len(input)-2 < int(be.Uint16(input)) {
		return nil
	}
	s := d.sightings[string(input[2:2+int(be.Uint16(input))])]
	if s == nil || !bytes.HasPrefix(input, s.bytes) || !d.hasRoomFor(s) {
		return nil
	}
	before, work := d.extent(), 0
	for _, t := range s.types {
		work += len(t.text)
		if t.handle < 0 {
			d.nodes = append(d.nodes, node{kind: stringNode, start: uint64(len(d.bytes)), size: int32(len(t.text))})
			d.bytes = append(d.bytes, t.text...)
		} else if !d.isString(t.handle, t.text) {
			d.nodes, d.bytes = d.nodes[:before.nodes], d.bytes[:before.bytes]
			return nil
		}
	}
	d.in.Pos += len(s.bytes)
	d.work += work
	return s
}

// hasRoomFor reports whether a sighting is well within the limits, whose errors are for the general path.
func (d *decoder) hasRoomFor(s *sighting) bool {
	nodes := len(d.nodes) + len(s.types)
	return nodes <= min(cap(d.nodes), d.limits.References.Max) && len(d.bytes)+s.newBytes <= cap(d.bytes) &&
		int(d.out.Pos()-d.firstPos)+d.work+len(s.key) <= min(d.limits.Expansion.Max, d.limits.RecordSize.Max)
}

func (d *decoder) isString(handle int, text []byte) bool {
	if handle >= len(d.nodes) {
		return false
	}
	n := &d.nodes[handle]
	return n.kind == stringNode && !n.opaque && bytes.Equal(d.bytesOf(n), text)
}

// sight keeps the descriptor that has just been read from an offset on, with its key and its fields' types.
func (d *decoder) sight(from int64, key []byte, types []item) *sighting {
	stored := d.in.Data[d.in.Pos-int(d.in.Offset()-from) : d.in.Pos]
	if d.err != nil || max(len(stored), len(key)) > maxSightingSize {
		return nil
	}
	name := stored[2 : 2+int(be.Uint16(stored))]
	s := d.sightings[string(name)]
	if s == nil {
		if d.sightings == nil || len(d.sightings) == maxSightings {
			d.sightings = map[string]*sighting{}
		}
		s = new(sighting)
		d.sightings[string(name)] = s
	} else if bytes.Equal(s.bytes, stored) && bytes.Equal(s.key, key) {
		return s
	}
	*s = sighting{bytes: append(s.bytes[:0], stored...), key: slices.Clone(key), types: s.types[:0]}
	described := parseKey(s.key).members
	for i, it := range types {
		t := sightedType{text: described[len(described)-len(types)+i].typeName, handle: -1}
		if it.kind == reference {
			t.handle = int(it.bits)
		} else {
			s.newBytes += len(t.text)
		}
		s.types = append(s.types, t)
	}
	return s
}
