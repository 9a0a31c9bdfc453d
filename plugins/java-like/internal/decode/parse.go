package decode

import (
	"math"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format/jtext"
	"github.com/blockserde/blockserde/sdk/value"
)

// stopped reports whether the record ends here, by an error or an aborted write.
func (d *decoder) stopped() bool { return d.err != nil || d.aborted }

func isBlock(tag byte) bool { return tag == wire.Block || tag == wire.LongBlock }

func isTag(b byte) bool { return wire.Null <= b && b <= wire.Enum }

// peek returns the next byte, or 0 after a failure.
func (d *decoder) peek() byte {
	if !d.need(1) {
		return 0
	}
	return d.in.Data[d.in.Pos]
}

func (d *decoder) parseTop() item {
	if !isBlock(d.peek()) {
		return d.parse()
	}
	it := d.newBlock()
	// The JVM cuts longer data into full blocks.
	for last := it; !d.exact && last.size == wire.BlockSize && d.err == nil && d.more() && isBlock(d.peek()); {
		last = d.newBlock()
		it.size += last.size
	}
	return it
}

// parse reads what writeObject writes.
func (d *decoder) parse() (it item) {
	switch tag := d.byte(); tag {
	case wire.Null:
		return item{kind: null}
	case wire.Reference:
		return d.reference()
	case wire.String, wire.LongString:
		return d.newString(tag)
	case wire.ClassDesc, wire.ProxyDesc:
		return d.newDescriptor(tag)
	case wire.Object, wire.Array, wire.Enum, wire.Class:
		// An empty collection of Scala's holds an end mark or a class, which is no level of the value.
		d.depth++
		if d.within(d.limits.Depth, d.depth-1, "levels of nesting") {
			it = d.described(tag)
		}
		d.depth--
	case wire.Exception:
		d.aborted = true
	default:
		d.corrupt(1, "expected an object, found the byte %#02x", tag)
	}
	return it
}

func (d *decoder) reference() item {
	handle := d.number(4) - wire.FirstHandle
	if handle >= uint64(len(d.nodes)) {
		d.corrupt(4, "a reference names handle %d, and only %d are defined", int64(handle), len(d.nodes))
		return item{}
	}
	if n := &d.nodes[handle]; d.gathering && n.opaque && n.kind != boxNode {
		d.miss() // only the columns hold it
		return item{}
	}
	return item{kind: reference, bits: handle}
}

// length reads a signed length of size bytes.
func (d *decoder) length(size int) int {
	n := d.number(size)
	if n>>(8*size-1) != 0 {
		d.corrupt(size, "a length is negative")
		return 0
	}
	return int(min(n, math.MaxInt/16))
}

func (d *decoder) newString(tag byte) item {
	var size int
	if tag == wire.String {
		size = int(d.number(2))
	} else {
		size = d.length(8)
	}
	if !d.need(size) {
		return item{}
	}
	modified := d.take(size)
	d.unmodified(modified)
	start := d.keep(modified)
	it := d.add(stringNode, nil)
	n := &d.nodes[it.bits]
	n.start, n.size = start, int32(size)
	if tag == wire.LongString {
		n.trait = longString
	}
	return it
}

// unmodified decodes the modified UTF-8 just read. The result is valid until the next call.
func (d *decoder) unmodified(modified []byte) []byte {
	if wire.IsUnmodified(modified) {
		return modified
	}
	var ok bool
	d.text, ok = jtext.Decode(d.text[:0], modified)
	if !ok {
		d.corrupt(len(modified), "a string is not in modified UTF-8")
	}
	return d.text
}

func (d *decoder) newBlock() item {
	it := item{kind: block}
	var size int
	if d.byte() == wire.LongBlock {
		it.primitive = longForm
		size = d.length(4)
	} else {
		size = int(d.byte())
	}
	if d.need(size) {
		it.bits, it.size = d.keep(d.take(size)), uint32(size)
	}
	return it
}

// custom reads objects and block data up to the end mark.
func (d *decoder) custom() item { return d.customFrom(len(d.stack)) }

// customFrom is custom with the items on the stack from base on before it.
func (d *decoder) customFrom(base int) item {
	data := item{kind: custom}
	for data.primitive != longForm && !d.stopped() {
		switch tag := d.peek(); {
		case tag == wire.EndBlock:
			d.in.Pos++
			data.primitive = longForm
		case isBlock(tag):
			it, top := d.newBlock(), len(d.stack)-1
			if !d.exact && top >= base && d.stack[top].kind == block {
				d.stack[top].size += it.size
			} else {
				d.stackUp(it)
			}
		default:
			d.push()
		}
	}
	start, size := d.pop(base)
	data.bits, data.size = start, uint32(size)
	return data
}

func (d *decoder) push() {
	if it := d.parse(); it.kind != absent {
		d.stackUp(it)
	}
}

var nodeKinds = [256]nodeKind{wire.Object: objectNode, wire.Array: arrayNode, wire.Enum: enumNode, wire.Class: classNode}

// described reads a value that starts with its class.
func (d *decoder) described(tag byte) item {
	descriptor, l := d.descriptor()
	if l == nil && !d.aborted {
		d.corrupt(1, "a value has no class")
	}
	if d.err != nil {
		return item{}
	}
	it, base := d.add(nodeKinds[tag], l), len(d.stack)
	if d.exact {
		d.note(it, syntax{descriptor: descriptor})
	}
	switch {
	case d.aborted:
	case tag == wire.Object:
		d.values(l)
	case tag == wire.Array && l.elem.IsPrimitive():
		d.primitives(it, l.elem)
		return it
	case tag == wire.Array:
		d.elements(it, l)
	case tag == wire.Enum:
		d.constant(l)
	}
	n := &d.nodes[it.bits]
	start, size := d.pop(base)
	n.start, n.size = start, int32(size)
	if tag == wire.Object && !d.exact && !d.stopped() && l.form == boxForm {
		n.kind, n.primitive, n.start = boxNode, l.kinds[0], d.items[start].bits
		d.items = d.items[:start]
	}
	return it
}

func (d *decoder) arrayLength() int {
	n := d.length(4)
	if !d.within(d.limits.ArrayLength, n, "elements in an array") {
		return 0
	}
	return n
}

func (d *decoder) primitives(it item, elem value.Kind) {
	if size := d.arrayLength() * elem.Width(); d.need(size) {
		n := &d.nodes[it.bits]
		n.primitive, n.start, n.size = elem, d.keep(d.take(size)), int32(size)
	}
}

func (d *decoder) elements(it item, l *layout) {
	if l.elem == value.Invalid {
		d.corrupt(0, "an array has the class %.200q", l.class.Name)
	}
	n := d.arrayLength()
	if d.exact && d.err == nil {
		d.syntaxOf(it).length = n
	}
	base, isLong := len(d.stack), n >= longArray
	for ; n > 0 && !d.stopped(); n-- {
		d.push()
		if isLong && d.joinNulls(base) {
			d.nodes[it.bits].trait = hasRuns
		}
	}
}

func (d *decoder) constant(l *layout) {
	tag := d.byte()
	if !l.class.Is(value.IsEnum) || tag != wire.String && tag != wire.LongString {
		d.corrupt(1, "expected a constant of an enum %.200q", l.class.Name)
		return
	}
	d.stackUp(d.newString(tag))
}

// values reads what an object holds.
func (d *decoder) values(l *layout) {
	if !l.prepared && !d.prepareLayout(l) {
		return
	}
	if l.class.Is(value.Externalizable) {
		it := d.custom()
		d.stackUp(it)
	}
	for i := 0; i < len(l.parts) && !d.stopped(); i++ {
		d.part(&l.parts[i])
	}
}

// prepareLayout prepares a class that can have objects.
func (d *decoder) prepareLayout(l *layout) bool {
	isExternal := l.class.Is(value.Externalizable)
	if isExternal && l.flags&wire.HasBlockData == 0 {
		d.fail(sdk.ErrUnsupported.Errorf("%.200q wrote itself in version 1 of the protocol, which only the class can read", l.class.Name))
	}
	for level := l; level != nil && !isExternal; level = level.super {
		const workPerField = 128
		if !level.class.Is(value.Serializable) || level.class.Is(value.IsEnum) {
			d.corrupt(0, "an object has the class %.200q, which is not Serializable", level.class.Name)
		}
		d.spend(workPerField * len(level.own))
		d.keepLayout(fieldSize * len(level.own))
	}
	if d.err == nil {
		l.prepare()
		d.loadSteps(l)
		l.prepared = d.err == nil
	}
	return d.err == nil
}
