package decode

import (
	"bytes"
	"math"
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format/jtext"
	"github.com/blockserde/blockserde/sdk/value"
)

// proxyName stands in for the name that the stream does not hold.
const proxyName = "$Proxy"

// syntax is how a node was written, which only an exact stream needs.
type syntax struct {
	descriptor item // of any node but a descriptor, where it is the parent
	length     int  // of an array
	*descriptorSyntax
}

type descriptorSyntax struct {
	from, to   int64
	key        []byte
	types      []item
	annotation item
}

// descriptor reads a class descriptor, a reference to one, or null.
func (d *decoder) descriptor() (item, *layout) {
	var it item
	switch tag := d.byte(); tag {
	case wire.Null:
		return item{kind: null}, nil
	case wire.Reference:
		it = d.reference()
		if n := d.content(it, descriptorNode); n == nil || n.layout == nil {
			d.corrupt(4, "a reference that should name a class descriptor does not")
		}
	case wire.ClassDesc, wire.ProxyDesc:
		it = d.newDescriptor(tag)
	default:
		d.corrupt(1, "expected a class descriptor, found the byte %#02x", tag)
	}
	if d.err != nil {
		return item{}, nil
	}
	return it, d.nodes[it.bits].layout
}

// freeDescriptors is how many of a class and its parents do not count as levels of nesting, so
// that a value at the limit can still name its class.
const freeDescriptors = 32

// newDescriptor gathers a key on d.layoutKey: the descriptor's bytes with the
// field types spelt out, no annotation, and the parent's id.
func (d *decoder) newDescriptor(tag byte) item {
	it := d.add(descriptorNode, nil)
	s, base := descriptorSyntax{from: d.in.Offset() - 1}, len(d.layoutKey)
	d.layoutKey = append(d.layoutKey, tag)
	var seen *sighting
	switch {
	case tag == wire.ProxyDesc:
		d.interfaces()
	case d.exact:
		s.types = slices.Clone(d.fields())
	default:
		seen = d.recognisedFields(base)
	}
	var parent item
	var super *layout
	d.depth++
	switch {
	case !d.within(d.limits.Depth, d.depth-freeDescriptors, "levels of nesting"):
	case !d.exact && d.in.Buffered() > 0 && d.in.Data[d.in.Pos] == wire.EndBlock: // as it mostly is
		d.in.Pos++
	default:
		s.annotation = d.custom()
	}
	if !d.stopped() {
		parent, super = d.descriptor()
	}
	d.depth--
	if !d.stopped() {
		d.nodes[it.bits].layout = d.layoutOf(seen, base, super)
	}
	if d.exact {
		kept := s
		kept.to, kept.key = d.in.Offset(), append([]byte(nil), d.layoutKey[base:]...)
		d.note(it, syntax{descriptor: parent, descriptorSyntax: &kept})
		d.descriptorBytes += descriptorSize + len(kept.key) + itemSize*len(kept.types)
		d.within(d.limits.Share(), d.descriptorBytes, "bytes for the class descriptors of one record")
	}
	d.layoutKey = d.layoutKey[:base]
	return it
}

// recognisedFields is [decoder.fields] by way of a sighting, which it returns if there is one.
func (d *decoder) recognisedFields(base int) *sighting {
	if seen := d.recognise(); seen != nil {
		d.layoutKey = append(d.layoutKey[:base], seen.key...)
		return seen
	}
	from := d.in.Offset()
	types := d.fields()
	return d.sight(from, d.layoutKey[base:], types)
}

// layoutOf is [decoder.intern], unless a sighting knows the answer.
func (d *decoder) layoutOf(seen *sighting, base int, super *layout) *layout {
	// An annotation or a parent may have had the class's name, and so replaced the sighting.
	if seen == nil || !bytes.Equal(seen.key, d.layoutKey[base:]) {
		return d.intern(base, super)
	}
	if seen.layout == nil || seen.layout.super != super {
		l := d.intern(base, super)
		if d.err != nil {
			return l
		}
		seen.layout = l
	}
	return seen.layout
}

func (d *decoder) note(it item, s syntax) {
	if missing := int(it.bits) - d.firstNode + 1 - len(d.syntax); missing > 0 {
		if !roomFor(d, &d.syntax, missing, syntaxSize) {
			return
		}
		d.syntax = append(d.syntax, make([]syntax, missing)...)
	}
	*d.syntaxOf(it) = s
}

// syntaxOf returns how a node of the current record was written. A string has nothing to tell.
func (d *decoder) syntaxOf(it item) *syntax {
	if i := int(it.bits) - d.firstNode; i < len(d.syntax) {
		return &d.syntax[i]
	}
	return nil
}

// copyNumber and copyName move bytes of the input to the key.
func (d *decoder) copyNumber(size int) uint64 {
	if !d.need(size) {
		return 0
	}
	d.layoutKey = append(d.layoutKey, d.in.Data[d.in.Pos:][:size]...)
	return d.number(size)
}

func (d *decoder) copyName() {
	if size := int(d.copyNumber(2)); d.need(size) {
		name := d.take(size)
		d.unmodified(name)
		d.layoutKey = append(d.layoutKey, name...)
	}
}

func (d *decoder) interfaces() {
	n := d.copyNumber(4)
	if n > math.MaxUint16 {
		d.corrupt(4, "a proxy claims %d interfaces", int32(n))
	}
	for ; n > 0 && d.err == nil; n-- {
		d.copyName()
	}
}

// fields returns the types of those that hold objects, which are valid until the next call.
func (d *decoder) fields() []item {
	d.fieldTypes = d.fieldTypes[:0]
	d.copyName()
	d.copyNumber(8)
	const both = wire.IsSerializable | wire.IsExternalizable
	if byte(d.copyNumber(1))&both == both {
		d.corrupt(1, "a class is marked both Serializable and Externalizable")
	}
	hasObjects := false
	for n := d.copyNumber(2); n > 0 && d.err == nil; n-- {
		code := byte(d.copyNumber(1))
		isObject := code == 'L' || code == '['
		if !isObject && (hasObjects || wire.Primitive(code) == value.Invalid) {
			d.corrupt(1, "a field cannot have the type %q here", code)
		}
		d.copyName()
		hasObjects = isObject
		if isObject {
			d.fieldTypes = append(d.fieldTypes, d.fieldType())
		}
	}
	return d.fieldTypes
}

func (d *decoder) fieldType() (it item) {
	switch tag := d.byte(); tag {
	case wire.Reference:
		it = d.reference()
	case wire.String, wire.LongString:
		it = d.newString(tag)
	}
	n := d.content(it, stringNode)
	if n == nil || n.size > math.MaxUint16 {
		d.corrupt(1, "a field's type is not a string")
	} else if d.spend(int(n.size)) && roomFor(d, &d.layoutKey, 2+int(n.size), 1) {
		d.layoutKey = append(be.AppendUint16(d.layoutKey, uint16(n.size)), d.bytesOf(n)...)
	}
	return it
}

func (d *decoder) intern(base int, super *layout) *layout {
	key := append(d.layoutKey, 0, 0, 0, 0)[base:]
	if super != nil {
		be.PutUint32(key[len(key)-4:], super.id)
		if super.levels >= wire.MaxLevels {
			d.fail(sdk.ErrUnsupported.Errorf("a class has more than %d parents", wire.MaxLevels))
		}
	}
	l := d.layouts[string(key)]
	if l == nil {
		l = newLayout(parseKey(key), super)
		d.layouts[string(key)], d.keyBytes = l, d.keyBytes+len(key)
		l.id = uint32(len(d.layouts))
		d.keepLayout(layoutSize + nameCopies*len(key) + fieldSize*len(l.own))
	}
	return l
}

// A description is a key taken apart. Its names are in modified UTF-8.
type description struct {
	isProxy bool
	name    []byte
	uid     int64
	flags   byte
	members []member // fields, or a proxy's interfaces
}

type member struct {
	code           byte
	name, typeName []byte
}

func parseKey(key []byte) (s description) {
	c := cursor{rest: key}
	s.isProxy = byte(c.number(1)) == wire.ProxyDesc
	if s.isProxy {
		s.name, s.flags = []byte(proxyName), wire.IsSerializable
		for range c.number(4) {
			s.members = append(s.members, member{name: c.utf()})
		}
		return s
	}
	s.name, s.uid, s.flags = c.utf(), int64(c.number(8)), byte(c.number(1))
	for range c.number(2) {
		m := member{code: byte(c.number(1)), name: c.utf()}
		if wire.Primitive(m.code) == value.Invalid {
			m.typeName = c.utf()
		}
		s.members = append(s.members, m)
	}
	return s
}

func decodeName(modified []byte) string {
	name, _ := jtext.Decode(nil, modified)
	return string(name)
}

func newLayout(s description, super *layout) *layout {
	c := &value.Class{Name: decodeName(s.name), UID: s.uid, Flags: wire.ClassFlags(s.flags)}
	l := &layout{class: c, super: super, flags: s.flags}
	if super != nil {
		c.Super, l.levels = super.class, super.levels+1
	}
	if len(c.Name) > 1 && c.Name[0] == '[' {
		l.elem = wire.Primitive(c.Name[1])
		if l.elem == value.Invalid {
			l.elem = value.Object
		}
	}
	if s.isProxy {
		c.Flags |= value.IsProxy
		for _, m := range s.members {
			c.Interfaces = append(c.Interfaces, decodeName(m.name))
		}
		return l
	}
	for _, m := range s.members {
		kind, t := m.kindAndType()
		l.own, c.Fields = append(l.own, kind), append(c.Fields, value.Field{Name: decodeName(m.name), Type: t})
	}
	return l
}

func (m member) kindAndType() (value.Kind, value.Type) {
	if kind := wire.Primitive(m.code); kind != value.Invalid {
		return kind, value.Primitive(kind)
	}
	if t, _ := value.ParseDescriptor(decodeName(m.typeName)); !t.IsPrimitive() {
		return value.Object, t
	}
	return value.Object, value.Type{}
}

// A cursor reads bytes that are all at hand. Past their end it yields zeros.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n int) (b []byte) {
	if n > len(c.rest) {
		c.short = true
		return nil
	}
	b, c.rest = c.rest[:n], c.rest[n:]
	return b
}

func (c *cursor) number(size int) uint64 { return bigEndian(c.take(size)) }
func (c *cursor) int() int32             { return int32(c.number(4)) }
func (c *cursor) byte() int32            { return int32(int8(c.number(1))) }
func (c *cursor) utf() []byte            { return c.take(int(c.number(2))) }
func (c *cursor) done() bool             { return !c.short && len(c.rest) == 0 }
