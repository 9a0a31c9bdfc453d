package decode

import (
	"cmp"
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// A frame is the form of a collection whose custom data is a block with a count, and then
// the elements. Both the general path and the table read a collection by its frame.
type frame struct {
	// class is that of the token, if it is not the object's own.
	class string
	isMap bool
	// block is the size of the block, and count the offset of the count in it.
	block, count int
	// before and after are the bytes of the fields around the custom data, as the JVM has them.
	before, after int
	// sized tells that the count is the one field, since the block may hold a capacity.
	sized bool
}

var frames = map[string]frame{
	"java.util.ArrayDeque":                      {block: 4},
	"java.util.ArrayList":                       {block: 4, before: 4, sized: true},
	"java.util.HashMap":                         {block: 8, count: 4, before: 8, isMap: true},
	"java.util.HashSet":                         {block: 12, count: 8},
	"java.util.Hashtable":                       {block: 8, count: 4, before: 8, isMap: true},
	"java.util.IdentityHashMap":                 {block: 4, before: 4, isMap: true},
	"java.util.LinkedHashMap":                   {block: 8, count: 4, before: 8, after: 1, isMap: true},
	"java.util.LinkedHashSet":                   {block: 12, count: 8},
	"java.util.LinkedList":                      {block: 4},
	"java.util.concurrent.CopyOnWriteArrayList": {block: 4},

	// Scala 2.12
	"scala.collection.immutable.HashMap$SerializationProxy": {block: 4, isMap: true, class: immutable + "HashMap"},
	"scala.collection.immutable.HashSet$SerializationProxy": {block: 4, class: immutable + "HashSet"},
	"scala.collection.mutable.HashMap":                      {block: 13, count: 4, isMap: true},
	"scala.collection.mutable.HashSet":                      {block: 13, count: 4},
	"scala.collection.mutable.LinkedHashMap":                {block: 13, count: 4, isMap: true},
	"scala.collection.mutable.LinkedHashSet":                {block: 13, count: 4},
	"scala.collection.mutable.UnrolledBuffer":               {block: 4},
	"scala.collection.parallel.mutable.ParHashMap":          {block: 13, count: 4, isMap: true},
	"scala.collection.parallel.mutable.ParHashSet":          {block: 13, count: 4},
}

// empty returns the collection of a class with this frame, without its elements.
func (f frame) empty(l *layout) contents {
	c := seqOf(cmp.Or(f.class, l.class.Name), nil)
	c.IsMap = f.isMap
	return c
}

func (f frame) read(d *decoder, n *node) (c contents, ok bool) {
	if f.sized {
		return d.sized(n)
	}
	c = f.empty(n.layout)
	c.Items, ok = d.afterCount(d.written(n), f.block, f.count, c.width())
	if f.after > 0 && d.field(n, "accessOrder").bits != 0 {
		c.token = wire.AccessOrdered
	}
	return c, ok
}

// head reads the fields and the block before the elements, which are at hand, and returns their count.
func (f *frame) head(d *decoder) (n int, ok bool) {
	fields, head, block := d.take(f.before), d.take(2), d.take(f.block)
	if f.sized {
		block = fields
	}
	n = int(int32(be.Uint32(block[f.count:])))
	return n, head[0] == wire.Block && int(head[1]) == f.block && n >= 0
}

// fits reports whether a class has the fields that the frame tells of, and no others.
func (f frame) fits(l *layout) bool {
	data := slices.Index(l.kinds, value.Data)
	if data < 0 || slices.ContainsFunc(l.parts, func(p part) bool { return len(p.own) > 0 && !isJDK(p.class) }) {
		return false
	}
	size, hasSize := l.byName["size"]
	return sizeOf(l.kinds[:data]) == f.before && sizeOf(l.kinds[data+1:]) == f.after &&
		(!f.sized || hasSize && l.kinds[size] == value.Int)
}

// sizeOf returns the bytes of primitive fields, or -1 if one is none.
func sizeOf(kinds []value.Kind) (size int) {
	for _, kind := range kinds {
		if !kind.IsPrimitive() {
			return -1
		}
		size += kind.Width()
	}
	return size
}
