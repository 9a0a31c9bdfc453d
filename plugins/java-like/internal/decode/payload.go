package decode

import "github.com/blockserde/blockserde/sdk/value"

// dropThreshold is the bytes that the graph may hold before a drop is due.
const dropThreshold = 16 << 20

// drops schedules the dropping of payloads: the content of large strings and primitive arrays
// that have their tokens, since a reference needs only their position. A later record that wraps
// such an array in a collection stays an object, so drops are due at the same places under any
// limits. A stream with little memory also drops early, and fails if it needs what it lost so.
type drops struct {
	// kept and keptWhenDue are the graph's bytes after the last drop, and after the last due one.
	kept, keptWhenDue int
	// early counts the bytes that were dropped since the last due drop.
	early int
}

// trim lets go of what later records can do without. It runs between records.
func (d *decoder) trim() {
	if cap(d.stack) > maxPooled {
		d.stack = nil
	}
	if cap(d.syntax) > maxPooled {
		d.syntax = nil
	}
	switch held := len(d.bytes); {
	case d.err != nil:
	case held+d.drops.early > max(dropThreshold, 2*d.drops.keptWhenDue):
		d.dropPayloads(0)
		d.drops = drops{kept: len(d.bytes), keptWhenDue: len(d.bytes)}
	case held > max(d.limits.Share().Max/4, 2*d.drops.kept):
		d.dropPayloads(droppedEarly)
		d.drops.kept = len(d.bytes)
		d.drops.early += held - len(d.bytes)
	}
}

// dropPayloads gives the mark to all nodes that have lost their payload to it, or to an early drop.
func (d *decoder) dropPayloads(mark trait) {
	var kept []byte
	move := func(b []byte) uint64 {
		kept = append(value.Grow(kept, len(b)), b...)
		return uint64(len(kept) - len(b))
	}
	for i := range d.nodes {
		n := &d.nodes[i]
		switch hasBytes := n.kind == stringNode || n.kind == arrayNode && n.primitive != value.Invalid; {
		case n.trait == droppedEarly:
			n.trait = mark
		case n.opaque || !hasBytes:
		case n.pos != 0 && n.size > shortString && (n.kind == arrayNode || !mayNameType(d.bytesOf(n))):
			n.opaque, n.trait = true, mark
		default:
			n.start = move(d.bytesOf(n))
		}
	}
	for i, it := range d.items {
		if it.kind == block {
			d.items[i].bits = move(d.block(it))
		}
	}
	d.bytes = kept
}

// payload is content for a string or a primitive array.
func (d *decoder) payload(it item, kind nodeKind) *node {
	if n := d.node(it); n != nil && n.kind == kind && n.trait == droppedEarly {
		limit := d.limits.Share()
		limit.Max, limit.Setting = limit.Max/4, "1/4 of "+limit.Setting
		d.fail(&value.LimitError{Limit: limit, Found: len(d.bytes) + d.drops.early, Things: "bytes of arrays and strings that later records use"})
	}
	return d.content(it, kind)
}

// mayNameType reports whether a later descriptor may refer to a string as the type of a field.
func mayNameType(modified []byte) bool {
	return len(modified) <= 1<<16 && (modified[0] == 'L' || modified[0] == '[')
}
