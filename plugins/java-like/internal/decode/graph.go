package decode

import "github.com/blockserde/blockserde/sdk/value"

// An item is what stands in one place: a field, an element or a piece of custom data.
// With no more than four fields it stays in registers.
type item struct {
	kind itemKind
	// primitive is the kind of a primitive, or of a gathered collection, or longForm.
	primitive value.Kind
	size      uint32
	// bits is a primitive's value, a handle, or where a block's bytes or custom data's items start.
	bits uint64
}

// longForm marks a block with a 32-bit length, and custom data that has its end mark.
const longForm = value.Note

type itemKind uint8

const (
	absent itemKind = iota
	null
	primitive
	fresh     // a node, where the stream defines it
	reference // a node, where the stream refers to it
	block
	custom
	// fieldsMark stands within custom data where the stream has the fields, if
	// that is not at the start. Its size is their number.
	fieldsMark
	// gathered is a list or, by its primitive, a map that the stream only implies. It has items as custom does.
	gathered
)

func isFieldsMark(it item) bool { return it.kind == fieldsMark }

// A node is what a handle stands for.
type node struct {
	kind nodeKind
	// primitive is the kind of a box or of an array's elements.
	primitive value.Kind
	// opaque tells that only the tokens at pos hold the content.
	opaque bool
	trait  trait
	// start and size locate the bytes of a string or primitive array, or else
	// the items. A box has its value in start.
	size   int32
	start  uint64
	layout *layout
	// pos is the position of the node's token, or 0, where no value stands.
	pos value.Pos
}

// A trait is what more there is to tell of a node. Each is for one kind, so one byte holds them.
type trait uint8

const (
	longString   trait = 1 + iota // it has a 64-bit length
	inInput                       // a string whose start is an offset of the input
	hasRuns                       // a long array, whose nulls are joined
	isConstant                    // an object that has been emitted as a Scala object, or as an empty immutable collection
	droppedEarly                  // an opaque string or array whose content a stream with more memory would still have
)

type nodeKind uint8

const (
	stringNode nodeKind = iota
	boxNode
	objectNode // items: the values in the stream's order
	arrayNode
	enumNode // items: the name
	classNode
	descriptorNode // layout is nil until the descriptor is whole
)

// graph holds all that the stream has defined since its last reset.
type graph struct {
	nodes []node
	items []item
	bytes []byte
	stack []item // of the containers still open
	// syntax tells, in an exact stream, how the current record's nodes were written,
	// from the handle firstNode on. Its descriptors take descriptorBytes.
	syntax                     []syntax
	firstNode, descriptorBytes int
	drops                      drops
}

type extent struct{ nodes, items, bytes int }

func (g *graph) extent() extent { return extent{len(g.nodes), len(g.items), len(g.bytes)} }

func (g *graph) truncate(e extent) {
	g.nodes, g.items, g.bytes, g.stack = g.nodes[:e.nodes], g.items[:e.items], g.bytes[:e.bytes], g.stack[:0]
	g.syntax, g.firstNode, g.descriptorBytes = g.syntax[:0], e.nodes, 0
	if e.nodes == 0 {
		g.drops = drops{}
	}
}

func (g *graph) node(it item) *node {
	if it.kind == fresh || it.kind == reference {
		return &g.nodes[it.bits]
	}
	return nil
}

// content returns an item's node if it is of the kind and its content is at hand.
func (g *graph) content(it item, kind nodeKind) *node {
	if n := g.node(it); n != nil && n.kind == kind && !n.opaque {
		return n
	}
	return nil
}

func (g *graph) object(it item) *node    { return g.content(it, objectNode) }
func (g *graph) children(n *node) []item { return g.items[n.start:][:n.size:n.size] }
func (g *graph) block(it item) []byte    { return g.bytes[it.bits:][:it.size:it.size] }
func (g *graph) inside(it item) []item   { return g.items[it.bits:][:it.size:it.size] }

func (d *decoder) bytesOf(n *node) []byte {
	if n.trait == inInput {
		return d.inputFrom(int64(n.start))[:n.size]
	}
	return d.bytes[n.start:][:n.size:n.size]
}

// className returns the class of an object or enum constant, or of the module that a proxy stands for.
func (g *graph) className(it item) string {
	n := g.node(it)
	switch {
	case n == nil || n.layout == nil || n.kind != objectNode && n.kind != enumNode:
		return ""
	case n.layout.form == moduleProxyForm:
		if class := g.moduleOf(n); class != nil {
			return class.class.Name
		}
	}
	return n.layout.class.Name
}

func (g *graph) moduleOf(proxy *node) *layout {
	if class := g.content(g.field(proxy, "moduleClass"), classNode); class != nil {
		return class.layout
	}
	return nil
}

// field returns a field, which is absent if there is none. A subclass's shadows its parent's.
func (g *graph) field(n *node, name string) item {
	if n != nil && !n.opaque {
		if i, ok := n.layout.byName[name]; ok && i < int(n.size) {
			return g.children(n)[i]
		}
	}
	return item{}
}

// intField returns an int field, or -1.
func (g *graph) intField(n *node, name string) int {
	if it := g.field(n, name); it.primitive == value.Int {
		return int(int32(it.bits))
	}
	return -1
}

// written returns the first custom data of an object.
func (g *graph) written(n *node) []item {
	if it := g.field(n, ""); it.kind == custom {
		return g.inside(it)
	}
	return nil
}

// head splits custom data into the bytes that it starts with and the rest.
func (g *graph) head(items []item) ([]byte, []item) {
	if len(items) > 0 && items[0].kind == block {
		return g.block(items[0]), items[1:]
	}
	return nil, items
}
