package decode

import (
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk/format/collect"
	"github.com/blockserde/blockserde/sdk/value"
)

// guavaReaders also serve the relocated copies of Guava. Most of its immutable
// collections are stored as a nested class, which stands for the one around it.
func guavaReaders() map[string]reader {
	return map[string]reader{
		"com.google.common.collect.ImmutableList$SerializedForm":      outer(holder("elements", "")),
		"com.google.common.collect.ImmutableSet$SerializedForm":       outer(holder("elements", "")),
		"com.google.common.collect.ImmutableSortedSet$SerializedForm": outer(sorted("comparator", holder("elements", ""))),
		"com.google.common.collect.ImmutableMap$SerializedForm":       outer((*decoder).keysAndValues),
		"com.google.common.collect.ImmutableBiMap$SerializedForm":     outer((*decoder).keysAndValues),
		"com.google.common.collect.ImmutableSortedMap$SerializedForm": outer(sorted("comparator", (*decoder).keysAndValues)),
		"com.google.common.collect.ImmutableTable$SerializedForm":     outer((*decoder).table),

		"com.google.common.collect.ImmutableAsList$SerializedForm":              sibling("ImmutableList", holder("collection", "")),
		"com.google.common.collect.ImmutableEnumMap$EnumSerializedForm":         sibling("ImmutableMap", holder("delegate", "")),
		"com.google.common.collect.ImmutableEnumSet$EnumSerializedForm":         sibling("ImmutableSet", holder("delegate", "")),
		"com.google.common.collect.ImmutableMapKeySet$KeySetSerializedForm":     sibling("ImmutableSet", keysOf("map", "")),
		"com.google.common.collect.ImmutableMapValues$SerializedForm":           sibling("ImmutableList", valuesOf("map", "")),
		"com.google.common.collect.RegularImmutableBiMap$InverseSerializedForm": inverse("forward"),

		"com.google.common.collect.HashBiMap":                       entries,
		"com.google.common.collect.HashBiMap$InverseSerializedForm": inverse("bimap"),
		"com.google.common.collect.EnumBiMap":                       entries,
		"com.google.common.collect.EnumHashBiMap":                   entries,

		"com.google.common.collect.EvictingQueue": holder("delegate", ""),

		"com.google.common.collect.HashMultiset":                            (*decoder).multiset,
		"com.google.common.collect.LinkedHashMultiset":                      (*decoder).multiset,
		"com.google.common.collect.TreeMultiset":                            (*decoder).multiset,
		"com.google.common.collect.EnumMultiset":                            (*decoder).multiset,
		"com.google.common.collect.ConcurrentHashMultiset":                  (*decoder).concurrentMultiset,
		"com.google.common.collect.ImmutableMultiset$SerializedForm":        outer((*decoder).immutableMultiset),
		"com.google.common.collect.RegularImmutableMultiset$SerializedForm": sibling("ImmutableMultiset", (*decoder).immutableMultiset),
		"com.google.common.collect.ImmutableSortedMultiset$SerializedForm":  outer(sorted("comparator", (*decoder).immutableMultiset)),

		"com.google.common.collect.ArrayListMultimap":     (*decoder).multimap,
		"com.google.common.collect.HashMultimap":          (*decoder).multimap,
		"com.google.common.collect.TreeMultimap":          (*decoder).multimap,
		"com.google.common.collect.ImmutableListMultimap": (*decoder).multimap,
		"com.google.common.collect.ImmutableSetMultimap":  (*decoder).multimap,
		"com.google.common.collect.LinkedHashMultimap":    (*decoder).linkedMultimap,
		"com.google.common.collect.LinkedListMultimap":    (*decoder).linkedMultimap,

		"com.google.common.collect.Lists$OnePlusArrayList":         asList("first"),
		"com.google.common.collect.Lists$TwoPlusArrayList":         asList("first", "second"),
		"com.google.common.primitives.Booleans$BooleanArrayAsList": (*decoder).primitiveList,
		"com.google.common.primitives.Bytes$ByteArrayAsList":       (*decoder).primitiveList,
		"com.google.common.primitives.Chars$CharArrayAsList":       (*decoder).primitiveList,
		"com.google.common.primitives.Shorts$ShortArrayAsList":     (*decoder).primitiveList,
		"com.google.common.primitives.Ints$IntArrayAsList":         (*decoder).primitiveList,
		"com.google.common.primitives.Longs$LongArrayAsList":       (*decoder).primitiveList,
		"com.google.common.primitives.Floats$FloatArrayAsList":     (*decoder).primitiveList,
		"com.google.common.primitives.Doubles$DoubleArrayAsList":   (*decoder).primitiveList,
	}
}

// outer names the contents for the class that the stored one is nested in.
func outer(read reader) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := read(d, n)
		name := n.layout.class.Name
		return c.as(name[:strings.LastIndexByte(name, '$')]), ok
	}
}

// sibling names the contents for another class of the same package.
func sibling(class string, read reader) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := read(d, n)
		name := n.layout.class.Name
		return c.as(strings.TrimSuffix(name, value.SimpleName(name)) + class), ok
	}
}

func (d *decoder) keysAndValues(n *node) (contents, bool) {
	keys, hasKeys := d.objects(d.field(n, "keys"))
	values, hasValues := d.objects(d.field(n, "values"))
	if !hasKeys || !hasValues || len(keys) != len(values) {
		return contents{}, false
	}
	base := len(d.stack)
	for i, key := range keys {
		d.stack = d.collect(d.stack, key, values[i])
	}
	return mapOf("", d.stack[base:]), true
}

func inverse(field string) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := d.contentsOf(d.field(n, field))
		if !ok || !c.IsMap {
			return contents{}, false
		}
		c.Items = slices.Clone(c.Items)
		swapPairs(c.Items)
		return c, true
	}
}

// fromCount returns an object's custom data from its first block on. What comes
// before may only be classes and orders that the keys have by default.
func (d *decoder) fromCount(n *node) []item {
	items := d.written(n)
	for len(items) > 0 && (d.content(items[0], classNode) != nil || d.isNatural(items[0])) {
		items = items[1:]
	}
	return items
}

// leadingCount reads a block that ends with a count. Old versions put a capacity before it.
func (d *decoder) leadingCount(items []item) (n int, rest []item, ok bool) {
	head, rest := d.head(items)
	if len(head) != 4 && len(head) != 8 {
		return 0, nil, false
	}
	n = int(int32(be.Uint32(head[len(head)-4:])))
	return n, rest, n >= 0
}

func entries(d *decoder, n *node) (contents, bool) {
	items, ok := d.afterCount(d.fromCount(n), 4, 0, 2)
	return mapOf(n.layout.class.Name, items), ok
}

// repeat adds an element of a multiset as often as it is there.
func (c *contents) repeat(element item, times int) bool {
	if times < 0 || times > collect.MaxImplied-len(c.Items) {
		return false
	}
	for range times {
		c.Items = append(c.Items, element)
	}
	return true
}

// multiset reads a count, and that many elements that each have a count after them.
func (d *decoder) multiset(n *node) (contents, bool) {
	c := seqOf(n.layout.class.Name, nil)
	distinct, items, ok := d.leadingCount(d.fromCount(n))
	ok = ok && len(items) == 2*distinct
	for ; ok && len(items) > 0; items = items[2:] {
		times, _, counted := d.leadingCount(items[1:])
		ok = counted && c.repeat(items[0], times)
	}
	return c, d.spend(len(c.Items)) && ok
}

func (d *decoder) concurrentMultiset(n *node) (contents, bool) {
	c, data := seqOf(n.layout.class.Name, nil), d.written(n)
	if len(data) != 1 {
		return c, false
	}
	counts, ok := d.contentsOf(data[0])
	ok = ok && counts.IsMap
	for items := counts.Items; ok && len(items) > 0; items = items[2:] {
		ok = c.repeat(items[0], d.intField(d.object(items[1]), "value"))
	}
	return c, d.spend(len(c.Items)) && ok
}

func (d *decoder) immutableMultiset(n *node) (c contents, ok bool) {
	elements, hasElements := d.objects(d.field(n, "elements"))
	counts, hasCounts := d.primitivesOf(d.field(n, "counts"), value.Int)
	ok = hasElements && hasCounts && len(counts) == 4*len(elements)
	for i := 0; ok && i < len(elements); i++ {
		ok = c.repeat(elements[i], int(int32(be.Uint32(counts[4*i:]))))
	}
	return c, d.spend(len(c.Items)+len(elements)) && ok
}

// gather returns an item for a list or a map that the stream only implies.
func (d *decoder) gather(kind value.Kind, items []item) item {
	base := len(d.stack)
	d.stack = d.collect(d.stack, items...)
	start, size := d.pop(base)
	d.spend(size)
	return item{kind: gathered, primitive: kind, bits: start, size: uint32(size)}
}

// multimap reads a count of keys, each with a count and its values. It is shown as its asMap.
func (d *decoder) multimap(n *node) (contents, bool) {
	c := mapOf(n.layout.class.Name, nil)
	keys, items, ok := d.leadingCount(d.fromCount(n))
	for ok && len(items) > 0 {
		size, rest, counted := d.leadingCount(items[1:])
		if !counted || size > len(rest) || slices.ContainsFunc(rest[:size], isNoValue) {
			return c, false
		}
		c.Items = append(c.Items, items[0], d.gather(value.Seq, rest[:size]))
		items = rest[size:]
	}
	return c, ok && len(c.Items) == 2*keys
}

// linkedMultimap reads a count of entries and the entries, perhaps after a count of keys and the keys.
func (d *decoder) linkedMultimap(n *node) (contents, bool) {
	var groups grouping
	size, items, ok := d.leadingCount(d.written(n))
	if end := slices.IndexFunc(items, isNoValue); ok && end == size {
		for _, key := range items[:end] {
			groups.add(d, key)
		}
		size, items, ok = d.leadingCount(items[end:])
	}
	if !ok || len(items) != 2*size || slices.ContainsFunc(items, isNoValue) {
		return contents{}, false
	}
	for entry := range slices.Chunk(items, 2) {
		groups.add(d, entry[0], entry[1])
	}
	return mapOf(n.layout.class.Name, groups.items(d, value.Seq)), true
}

// table reads the keys of the rows and columns, and each cell with its place. It is shown as its rowMap.
func (d *decoder) table(n *node) (contents, bool) {
	rows, _ := d.objects(d.field(n, "rowKeys"))
	columns, _ := d.objects(d.field(n, "columnKeys"))
	cells, ok := d.objects(d.field(n, "cellValues"))
	rowOf, _ := d.primitivesOf(d.field(n, "cellRowIndices"), value.Int)
	columnOf, _ := d.primitivesOf(d.field(n, "cellColumnIndices"), value.Int)
	if !ok || len(rowOf) != 4*len(cells) || len(columnOf) != len(rowOf) {
		return contents{}, false
	}
	var groups grouping
	for i, cell := range cells {
		row, column := uint64(be.Uint32(rowOf[4*i:])), uint64(be.Uint32(columnOf[4*i:]))
		if row >= uint64(len(rows)) || column >= uint64(len(columns)) {
			return contents{}, false
		}
		groups.add(d, rows[row], columns[column], cell)
	}
	return mapOf("", groups.items(d, value.Map)), true
}

// A grouping collects items under keys, in the order in which the keys first come.
type grouping struct {
	index  map[groupKey]int
	keys   []item
	groups [][]item
}

// A groupKey is equal for equal strings and boxes, and for one and the same other object.
type groupKey struct {
	kind value.Kind
	bits uint64
	text string
}

func (g *grouping) add(d *decoder, key item, items ...item) {
	id := groupKey{kind: value.Object, bits: key.bits}
	switch n := d.node(key); {
	case n == nil:
		id = groupKey{kind: value.Null}
	case n.kind == boxNode:
		id = groupKey{kind: n.primitive, bits: n.start}
	case d.payload(key, stringNode) != nil && d.spend(int(n.size)):
		id = groupKey{kind: value.String, text: string(d.bytesOf(n))}
	}
	i, ok := g.index[id]
	if !ok {
		if g.index == nil {
			g.index = map[groupKey]int{}
		}
		i = len(g.keys)
		g.index[id], g.keys, g.groups = i, append(g.keys, key), append(g.groups, nil)
	}
	g.groups[i] = append(g.groups[i], items...)
}

func (g *grouping) items(d *decoder, kind value.Kind) (items []item) {
	for i, key := range g.keys {
		items = append(items, key, d.gather(kind, g.groups[i]))
	}
	return items
}

// asList reads what Lists.asList makes: some fields, and then an array.
func asList(fields ...string) reader {
	first := inFields(seqOf, value.JavaList, fields...)
	return func(d *decoder, n *node) (contents, bool) {
		c, _ := first(d, n)
		rest, ok := d.objects(d.field(n, "rest"))
		c.Items = slices.Concat(c.Items, rest)
		return c, ok
	}
}

func (d *decoder) primitiveList(n *node) (contents, bool) {
	c, ok := d.itemsOf(d.field(n, "array"))
	start, end := d.intField(n, "start"), d.intField(n, "end")
	if !ok || start < 0 || end < start || end > len(c.Items) {
		return contents{}, false
	}
	return seqOf(value.JavaList, c.Items[start:end]), true
}
