package encode

import (
	"cmp"
	"math/bits"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	util        = "java.util."
	objectArray = "[Ljava.lang.Object;"
	// loadFactor is the float 0.75.
	loadFactor = 0x3f400000
)

// A collection is a Seq or Map whose values come next.
type collection struct {
	at   value.Pos
	name string
	size int
	// width is the number of values in an element: 1, or 2 in a map.
	width int
	// key is the enum of an empty EnumSet or EnumMap, if its token tells.
	key string
}

func (e *encoder) collection(c collection, token *value.Class) {
	if !e.within(e.Limits.ArrayLength, c.size, "elements in a collection") {
		return
	}
	if c.width == 1 && (strings.HasPrefix(c.name, "[L") || strings.HasPrefix(c.name, "[[")) {
		e.mark(c.at, e.out.Start(wire.Array, e.resolve(token, asArray).descriptor))
		e.out.Int(c.size)
		e.values(c.size)
		return
	}
	if c.name = value.Concrete(c.name); len(token.Fields) == 1 && token.Fields[0].Name == "key" {
		c.key = token.Fields[0].Type.Name
	}
	isMap := strings.HasSuffix(c.name, "Map") || c.name == util+"Hashtable"
	if isMap != (c.width == 2) || !e.javaCollection(c) && !e.scalaCollection(c) {
		e.unsupported("%s is no %s that can be written from its elements; declare one such as %s",
			token.Name, [...]value.Kind{1: value.Seq, value.Map}[c.width], [...]string{1: value.JavaList, value.JavaMap}[c.width])
	}
}

// open starts a collection as an object of a known class.
func (e *encoder) open(c collection, class string) { e.mark(c.at, e.begin(class)) }

// rest writes all of a collection's values, and ends its custom data.
func (e *encoder) rest(c collection) {
	e.values(c.size * c.width)
	e.end()
}

// array writes the next n values as an array that has room for capacity.
func (e *encoder) array(class string, n, capacity int) (handle int) {
	handle = e.out.Start(wire.Array, e.known(class).descriptor)
	e.out.Int(capacity)
	e.values(n)
	e.nulls(capacity - n)
	return handle
}

func (e *encoder) nulls(n int) {
	for range n {
		e.out.Byte(wire.Null)
	}
}

// buckets returns the size of a hash table that has grown to n entries.
func buckets(n int) int { return min(max(16, 1<<bits.Len(uint(max(n+(n+2)/3-1, 0)))), 1<<30) }

func (e *encoder) javaCollection(c collection) bool {
	switch strings.TrimPrefix(c.name, util) {
	case c.name:
		return false
	case "ArrayList":
		e.open(c, c.name)
		e.out.Int(c.size)
		e.ints(c.size)
		e.rest(c)
	case "LinkedList", "ArrayDeque", "concurrent.CopyOnWriteArrayList":
		e.open(c, c.name)
		e.ints(c.size)
		e.rest(c)
	case "Vector", "Stack":
		e.open(c, c.name)
		e.out.Int(0) // capacityIncrement
		e.out.Int(c.size)
		e.array(objectArray, c.size, c.size)
		e.end()
	case "HashSet", "LinkedHashSet":
		e.open(c, c.name)
		e.ints(buckets(c.size), loadFactor, c.size)
		e.rest(c)
	case "HashMap", "LinkedHashMap", "Hashtable":
		e.hashMap(c)
	case "concurrent.ConcurrentHashMap":
		// Since Java 8 the segments are ignored on reading.
		e.open(c, c.name)
		e.out.Long(0)
		e.nulls(1)
		e.values(2 * c.size)
		e.nulls(2)
		e.end()
	case "TreeSet", "TreeMap":
		e.open(c, c.name)
		e.nulls(1) // the comparator
		e.ints(c.size)
		e.sorted(c)
		e.end()
	case "EnumSet", "RegularEnumSet", "JumboEnumSet", "EnumMap":
		e.enumCollection(c)
	default:
		return false
	}
	return true
}

func (e *encoder) hashMap(c collection) {
	e.open(c, c.name)
	e.out.Int(loadFactor)
	e.out.Int(buckets(c.size) / 4 * 3 * min(c.size, 1)) // the threshold
	e.ints(buckets(c.size), c.size)
	e.rest(c)
	if c.name == util+"LinkedHashMap" {
		e.out.Byte(0) // accessOrder
	}
}

// declared returns the type of the field that a collection is the value of, if any.
func (e *encoder) declared(c collection) value.Type {
	if e.field != nil && e.fieldPos == c.at {
		return e.field.Type
	}
	return value.Type{}
}

// enumCollection learns the enum from the first key, or else from the token or the field's type.
// An empty one of an unknown enum becomes the plain collection that equals it.
func (e *encoder) enumCollection(c collection) {
	var enum *class
	switch declared := e.declared(c); {
	case c.size > 0 && e.in.Peek() == value.Enum:
		here := e.in.Pos()
		token, _ := e.in.Enum()
		e.in.Jump(here)
		enum = e.enum(token.Name)
	case c.size == 0 && (c.key != "" || !declared.Arg(0).IsAny()):
		enum = e.enum(cmp.Or(c.key, declared.Arg(0).Name))
	case c.size == 0 && !strings.HasPrefix(declared.Name, util+"Enum"):
		c.name = [...]string{1: value.JavaSet, value.JavaMap}[c.width]
		e.javaCollection(c)
		return
	default:
		e.unsupported("the enum of a %s is not known; give it a constant, or its field a type argument", c.name)
		return
	}
	if c.width == 1 {
		e.open(c, util+"EnumSet$SerializationProxy")
		e.classValue(enum)
		e.array("[Ljava.lang.Enum;", c.size, c.size)
		return
	}
	e.open(c, c.name)
	e.classValue(enum)
	e.ints(c.size)
	e.rest(c)
}
