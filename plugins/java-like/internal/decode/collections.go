package decode

import (
	"cmp"
	"slices"

	"github.com/blockserde/blockserde/sdk/format/collect"
	"github.com/blockserde/blockserde/sdk/value"
)

// contents are what a collection holds. Their items may lie on the stack, until
// the collection has been emitted.
type contents struct {
	collect.Contents[item]
	// token is the class of the token, where a name alone would lose something.
	token *value.Class
	// packed is the primitive array that holds the elements, in place of Items.
	packed *node
}

// A reader returns the contents of an object. It fails if the object is not as
// expected, or if a Seq or Map could not stand for it.
type reader func(d *decoder, n *node) (contents, bool)

func seqOf(class string, items []item) contents {
	return contents{Contents: collect.Contents[item]{Class: class, Items: items}}
}

func mapOf(class string, items []item) contents {
	return contents{Contents: collect.Contents[item]{Class: class, IsMap: true, Items: items}}
}

// A shape is seqOf or mapOf.
type shape func(class string, items []item) contents

// width returns the number of items in an element.
func (c contents) width() int {
	if c.IsMap {
		return 2
	}
	return 1
}

// as returns the same elements under another class.
func (c contents) as(class string) contents {
	c.Class, c.token = class, nil
	return c
}

// smallCollection is the size up to which Scala's Set and Map have a class for each size.
const smallCollection = 4

// read runs a reader, and checks that what it gives can be a collection's elements.
func (d *decoder) read(read reader, n *node) (contents, bool) {
	c, ok := read(d, n)
	if !ok || c.IsMap && len(c.Items)%2 != 0 || !d.spend(len(c.Items)) || slices.ContainsFunc(c.Items, isNoValue) {
		return contents{}, false
	}
	c.Class = familyOf(c.Class, len(c.Items)/c.width())
	return c, true
}

// familyOf returns the class of the token for a collection of n elements or entries.
func familyOf(class string, n int) string {
	switch {
	case n <= smallCollection:
	case class == immutable+"HashSet":
		return value.ScalaSet
	case class == immutable+"HashMap":
		return value.ScalaMap
	}
	return class
}

func isNoValue(it item) bool {
	return it.kind == absent || it.kind == block || it.kind == custom || it.kind == fieldsMark
}

func (d *decoder) collection(c contents) {
	class, size := c.token, len(c.Items)
	if class == nil {
		class = d.out.Named(c.Class)
	} else {
		d.miss() // a column tells the classes of collections apart only by name
	}
	switch {
	case c.packed != nil:
		width := c.packed.primitive.Width()
		d.out.Seq(class, int(c.packed.size)/width)
		for b := d.bytesOf(c.packed); len(b) > 0 && d.checkTokens(); b = b[width:] {
			d.primitive(c.packed.primitive, bigEndian(b[:width]))
		}
		return
	case c.IsMap:
		size /= 2
		d.out.Map(class, size)
	default:
		d.out.Seq(class, size)
	}
	if d.within(d.limits.ArrayLength, size, "elements in a collection") {
		d.each(c.Items)
	}
}

// contentsOf returns what an array or a collection holds.
func (d *decoder) contentsOf(it item) (c contents, ok bool) {
	if array := d.payload(it, arrayNode); array != nil && array.primitive != value.Invalid {
		return contents{packed: array}, true
	}
	if items, ok := d.objects(it); ok {
		return seqOf("", items), true
	}
	if empty, ok := emptyModules[d.className(it)]; ok {
		return empty, true
	}
	n := d.object(it)
	// Where a chain of views fails at its end, each of them walks the rest again.
	if n == nil || n.layout.form != collectionForm || !d.spend(4*visit) {
		return contents{}, false
	}
	if d.deeper() {
		c, ok = d.soleContents(n)
	}
	d.depth--
	return c, ok
}

// itemsOf is contentsOf with an item for each element.
func (d *decoder) itemsOf(it item) (contents, bool) {
	c, ok := d.contentsOf(it)
	if array := c.packed; array != nil {
		width := array.primitive.Width()
		if !d.spend(int(array.size) / width * visit) {
			return contents{}, false
		}
		c.Items = value.Grow(c.Items, int(array.size)/width)
		for b := d.bytesOf(array); len(b) > 0; b = b[width:] {
			c.Items = append(c.Items, item{kind: primitive, primitive: array.primitive, bits: bigEndian(b[:width])})
		}
		c.packed = nil
	}
	return c, ok
}

// afterCount returns what follows a block of size bytes, if the int at offset
// counts it in groups of width.
func (d *decoder) afterCount(items []item, size, offset, width int) ([]item, bool) {
	head, rest := d.head(items)
	return rest, len(head) == size && int64(be.Uint32(head[offset:]))*int64(width) == int64(len(rest))
}

// An inline collection has a field for each element, or for each key and value.
type inline struct {
	empty  contents
	fields []string
}

func (i inline) read(d *decoder, n *node) (contents, bool) {
	c, base := i.empty, len(d.stack)
	for _, name := range i.fields {
		d.stackUp(d.field(n, name))
	}
	c.Items = d.stack[base:]
	return c, true
}

func inFields(of shape, class string, fields ...string) reader {
	return inline{of(class, nil), fields}.read
}

// backed reads a class around an array, of which a field gives the part in use.
// Here and below, an empty name stands for the object's own class.
func backed(array, size string) reader {
	return func(d *decoder, n *node) (contents, bool) {
		items, ok := d.objects(d.field(n, array))
		used := d.intField(n, size)
		if !ok || used < 0 || used > len(items) {
			return contents{}, false
		}
		return seqOf(n.layout.class.Name, items[:used]), true
	}
}

// wrapper reads a view as the collection that it shows.
func wrapper(field string) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := d.contentsOf(d.field(n, field))
		return c, ok && c.Class != ""
	}
}

// holder reads a class that has its elements in an array or in another collection.
func holder(field, class string) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := d.contentsOf(d.field(n, field))
		return c.as(cmp.Or(class, n.layout.class.Name)), ok
	}
}

// keysOf and valuesOf read a class that shows one half of a map.
func keysOf(field, class string) reader   { return half(field, class, false) }
func valuesOf(field, class string) reader { return half(field, class, true) }

func half(field, class string, values bool) reader {
	return func(d *decoder, n *node) (contents, bool) {
		c, ok := d.contentsOf(d.field(n, field))
		return seqOf(cmp.Or(class, n.layout.class.Name), collect.Half(c.Items, values)), ok && c.IsMap
	}
}

// sorted reads a class only if the field holds the order that its keys have by default.
func sorted(field string, read reader) reader {
	return func(d *decoder, n *node) (contents, bool) {
		if !d.isNatural(d.field(n, field)) {
			return contents{}, false
		}
		return read(d, n)
	}
}

// bits returns the members of a bit set, from its big-endian words.
func (d *decoder) bits(class string, words []byte) (contents, bool) {
	c := seqOf(class, nil)
	for i := 0; i+8 <= len(words) && len(c.Items) <= collect.MaxImplied; i += 8 {
		for bit, word := 0, be.Uint64(words[i:]); word != 0; bit, word = bit+1, word>>1 {
			if word&1 != 0 {
				c.Items = append(c.Items, item{kind: primitive, primitive: value.Int, bits: uint64(8*i + bit)})
			}
		}
	}
	return c, d.spend(len(c.Items)) && len(c.Items) <= collect.MaxImplied
}

func bitSet(field, class string) reader {
	return func(d *decoder, n *node) (contents, bool) {
		words, ok := d.primitivesOf(d.field(n, field), value.Long)
		if !ok {
			return contents{}, false
		}
		return d.bits(class, words)
	}
}
