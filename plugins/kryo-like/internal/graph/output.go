package graph

import (
	"encoding/binary"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// Output writes the values of one stream. References and the names of classes hold
// only within one top-level value.
type Output struct {
	wire.Output
	References, Exact bool
	// Facade is the view of this Output that serializers outside the plugin get, once one has.
	Facade any

	resolver
	writtenObjects
	start int // of the current top-level value in Buf
	depth int
	// expanded counts the bytes of tokens that the value has read again.
	expanded int
	// jumps is the number of open jumps, and jumped tells that the value has
	// made one, so that a token may turn out to be written already.
	jumps  int
	jumped bool

	// static is the declared type of the token at staticAt, and openedAt is
	// where the collection that was opened last starts.
	static             *value.Type
	staticAt, openedAt value.Pos

	// singletons has those that the stream has met, and values tells its top-level values apart.
	singletons map[singletonKey]*singleton
	values     int
	listed     map[string]listedLayout
	// ends has those of the large values that skipValue has passed while values was endsInValue.
	ends        map[value.Pos]value.Pos
	endsInValue int

	// firstTokens and byToken hold what the classes of tokens stand for: the first few, and the rest.
	firstTokens [8]tokenClass
	byToken     map[*value.Class]*Class
	// matched has the first classes of tokens that were found to have a class's name and fields.
	matched [8]tokenClass
	matches int
	// repeated is nil until it has a class.
	repeated *repeatedClasses
}

type tokenClass struct {
	token *value.Class
	class *Class
}

// Expect checks that the next token is of the kind that class c is written from.
func (out *Output) Expect(k value.Kind, c *Class) {
	if out.Tokens.Peek() != k {
		out.Unsupported("class %s is written from %v, not from %v", c.Name, k, out.Tokens.Peek())
	}
}

// Value writes the next value of the tokens with its class, like writeClassAndObject.
func (out *Output) Value() { out.Declared(nil) }

func (out *Output) enter() {
	out.depth++
	if out.depth > out.Limits.Depth.Max {
		out.tooDeep()
	}
}

// tooDeep stays a call, so that enter is small enough to be inlined.
//
//go:noinline
func (out *Output) tooDeep() { out.Check(out.Limits.Depth, out.depth, "levels of nesting") }

// Declared writes the next value: with its class, or else as one of the declared
// class, like writeObjectOrNull.
func (out *Output) Declared(declared *Class) {
	k, pos := out.Tokens.Peek(), out.Tokens.Pos()
	switch {
	case k == value.Null || k == value.Absent:
		out.Tokens.Take(k)
		out.Buf = append(out.Buf, out.kryo.null(declared)...)
		return
	case k.IsPrimitive() && declared == nil: // it has no identity, and no serializer of the user's
		out.Byte(out.kryo.byKind[k].tag[0])
		out.Primitive(k, wire.ZigZag)
		return
	case k == value.String && !out.jumped && (declared == nil || declared.Name == value.StringClass) && out.depth < out.Limits.Depth.Max:
		out.string(declared)
		return
	case k == value.Ref:
		out.reference(declared)
		return
	case out.jumped && out.referTo(pos, declared):
		out.Tokens.Skip()
		out.Expand(int(out.Tokens.Pos() - pos))
		return
	}
	window := out.Tokens.Window()
	if (k == value.Object || k == value.Seq) && window != nil && out.repeated != nil && out.repeat(window, declared) {
		return
	}
	c := out.pick(declared)
	if c.Singleton && c.tracked && !out.Exact && out.referToEqual(c, declared, out.singletonName()) {
		out.Tokens.Skip()
		return
	}
	out.Begin(c, declared, pos)
	out.enter()
	c.Write(out, c)
	out.depth--
	if (k == value.Object || k == value.Seq) && window != nil {
		out.noteRepeated(window, c, declared)
	}
}

// string writes the next value, which is a string that has not been written yet.
func (out *Output) string(declared *Class) {
	out.Begin(out.kryo.byKind[value.String], declared, out.Tokens.Pos())
	out.Text(out.Tokens.StringBytes())
}

// Begin writes what precedes the body of a new object, whose token is at pos.
func (out *Output) Begin(c, declared *Class, pos value.Pos) {
	switch {
	case declared == nil && len(c.tag) == 1:
		out.Byte(c.tag[0])
	case declared == nil:
		out.Class(c)
	case c.tag == nil && out.kryo.RegistrationRequired:
		out.Fail(out.kryo.unregistered(c))
	}
	switch {
	case c.tracked:
		if !out.rememberNext(c, pos) {
			out.remember(c, pos)
		}
		out.Byte(markNew)
	case declared != nil && out.kryo.marksNull(c):
		out.Byte(markNew)
	}
}

// BeginInner is Begin for an object of the named class that has no token.
func (out *Output) BeginInner(name string) { out.Begin(out.Named(name), nil, NoToken) }

// Class writes a class, like writeClass.
func (out *Output) Class(c *Class) {
	switch {
	case c.tag != nil:
		out.Bytes(c.tag)
	case out.kryo.RegistrationRequired:
		out.Fail(out.kryo.unregistered(c))
	default:
		out.name(c)
	}
}

// maxScannedNames is the number of names up to which a scan beats a map.
const maxScannedNames = 32

// name writes a class that goes by its name.
func (out *Output) name(c *Class) {
	var index int
	if len(out.names) <= maxScannedNames {
		index = indexOfName(out.names, c)
		out.Buf = append(out.Buf, tagName, byte(index))
	} else {
		index = out.indexAmongMany(c)
		out.Buf = binary.AppendUvarint(append(out.Buf, tagName), uint64(index))
	}
	if index == len(out.names) {
		out.names = append(out.names, c)
		out.Bytes(c.encodedName)
		if out.InChunks() {
			out.KeepLengthWhole(len(c.encodedName))
		}
	}
}

func (out *Output) indexAmongMany(c *Class) int {
	if out.byName == nil {
		out.byName = map[string]int{}
	}
	for index := len(out.byName); index < len(out.names); index++ {
		out.byName[out.names[index].Name] = index
	}
	if index, ok := out.byName[c.Name]; ok {
		return index
	}
	return len(out.names)
}

// indexOfName returns the index of a class among the names so far, or their number.
func indexOfName(names []*Class, c *Class) int {
	for index, known := range names {
		if known == c || known.Name == c.Name {
			return index
		}
	}
	return len(names)
}

// appendName appends the tag of a class that goes by name: its index among the
// names so far and, if it is new there, the name.
func appendName(buf []byte, names []*Class, c *Class) ([]byte, []*Class) {
	index := indexOfName(names, c)
	buf = binary.AppendUvarint(append(buf, tagName), uint64(index))
	if index < len(names) {
		return buf, names
	}
	return append(buf, c.encodedName...), append(names, c)
}

// Named returns the class of a name.
func (out *Output) Named(name string) *Class {
	c, err := out.resolve(name)
	if err != nil {
		out.Fail(err)
	}
	return c
}

// Values writes the next n values, each with its class.
func (out *Output) Values(n int) { out.declaredValues(n, nil) }

// declaredValues is Declared for the next n values.
func (out *Output) declaredValues(n int, declared *Class) {
	for n > 0 {
		done := 0
		if out.Tokens.Peek() == value.String {
			done = out.strings(n, declared)
		}
		if done == 0 {
			out.Declared(declared)
			done = 1
		}
		n -= done
	}
}
