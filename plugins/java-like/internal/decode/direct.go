package decode

import (
	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// direct turns a value straight into tokens, and reports whether it could: its
// classes must be known already, and none but a time may have custom data. A stream of one value is let off both.
// It serves where columns cannot: in a single value, and in a scope too long to be taken back.
func (d *decoder) direct() bool {
	if !d.need(1) {
		return false
	}
	switch tag := d.in.Data[d.in.Pos]; tag {
	case wire.Object, wire.Array:
		switch l := d.directClass(tag); {
		case l == nil:
			return false
		case tag == wire.Object && l.form == boxForm:
			return d.directBox(l.kinds[0])
		case d.depth >= d.limits.Depth.Max || len(d.nodes) > d.limits.References.Max:
			return false
		case tag == wire.Object && l.isDirect:
			return d.directObject(l)
		case tag == wire.Object:
			return d.directCustom(l)
		default:
			return d.directArray(l)
		}
	case wire.String:
		return d.directString()
	case wire.Reference:
		d.in.Pos++
		return d.directReference()
	case wire.Null:
		d.in.Pos++
		d.out.Null()
		return true
	}
	return false
}

// directClass reads a value's type code and its class, or else returns nil.
func (d *decoder) directClass(tag byte) *layout {
	d.in.Pos++
	if !d.single && d.peek() != wire.Reference {
		return nil
	}
	d.depth++
	_, l := d.descriptor()
	d.depth--
	if l == nil || d.stopped() || tag == wire.Object && !l.prepared && !d.prepareLayout(l) {
		return nil
	}
	return l
}

func (d *decoder) directBox(kind value.Kind) bool {
	width := kind.Width()
	if !d.need(width) {
		return false
	}
	bits := bigEndian(d.take(width))
	n := d.define(boxNode, nil)
	n.primitive, n.start = kind, bits
	d.primitive(kind, bits)
	return true
}

func (d *decoder) directString() bool {
	if !d.need(3) {
		return false
	}
	size := int(be.Uint16(d.take(3)[1:]))
	if !d.need(size) {
		return false
	}
	modified := d.take(size)
	n := d.define(stringNode, nil)
	if size <= shortString || mayNameType(modified) {
		n.opaque, n.start, n.size = false, d.keep(modified), int32(size)
	}
	d.out.StringBytes(d.unmodified(modified))
	return d.err == nil
}

// directReference leaves to the general path a target that has no tokens yet,
// since making them changes nodes that backtracking would not restore.
func (d *decoder) directReference() bool {
	it := d.reference()
	n := d.node(it)
	if n == nil || n.pos == 0 {
		return false
	}
	d.semantic(it)
	return d.err == nil
}

func (d *decoder) directObject(l *layout) bool {
	d.define(objectNode, l)
	kinds := l.kinds
	switch l.form {
	case tupleForm:
		for ; len(kinds) > len(l.slots); kinds = kinds[1:] {
			if kinds[0] != value.Object || d.byte() != wire.Null {
				return false
			}
		}
		d.out.Tuple(len(kinds))
	case someForm:
		d.out.Some()
	default:
		d.out.Object(l.class, len(kinds))
	}
	d.depth++
	for _, kind := range kinds {
		if kind != value.Object {
			d.primitive(kind, d.number(kind.Width()))
		} else if !d.direct() {
			return false
		}
	}
	d.depth--
	return d.err == nil
}

// directCustom reads the commonest objects with custom data. Their nodes keep no content, which for
// a collection only a stream of one value can do without: a later record might wrap it.
func (d *decoder) directCustom(l *layout) bool {
	switch {
	case l.frame != nil:
		return d.single && d.directFramed(l)
	case l.class.Name == wire.TimeProxy && l.class.Is(value.Externalizable):
		d.define(objectNode, l)
		data := d.onlyBlock()
		return d.err == nil && d.emitTime(&data)
	}
	return false
}

func (d *decoder) directFramed(l *layout) bool {
	f := l.frame
	if d.in.Buffered() < f.before+2+f.block {
		return false
	}
	n, ok := f.head(d)
	if !ok || n > min(d.limits.ArrayLength.Max, d.in.Buffered()) {
		return false
	}
	d.define(objectNode, l)
	if f.isMap {
		d.out.Map(d.out.Named(l.class.Name), n)
		n *= 2
	} else {
		d.out.Seq(d.out.Named(l.class.Name), n)
	}
	return d.directValues(n) && d.in.Buffered() > f.after && d.runEnd(f.after) == done
}

func (d *decoder) directArray(l *layout) bool {
	n := d.arrayLength()
	if d.err != nil || l.elem == value.Invalid {
		return false
	}
	d.define(arrayNode, l)
	if l.elem != value.Object {
		if !d.need(n * l.elem.Width()) {
			return false
		}
		d.array(l.elem, d.take(n*l.elem.Width()))
		return true
	}
	d.out.Seq(l.class, n)
	return d.directValues(n)
}

func (d *decoder) directValues(n int) bool {
	d.depth++
	for range n {
		if !d.direct() || len(d.nodes) > d.limits.References.Max {
			return false
		}
	}
	d.depth--
	return true
}
