package graph

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Input reads the values of one stream. References and the names of classes hold
// only within one top-level value.
type Input struct {
	wire.Input
	References, Exact bool
	// Facade is the view of this Input that serializers outside the plugin get, once one has.
	Facade any

	resolver
	readObjects
	values    int // counts the top-level values that were read as tokens
	depth     int
	byRawName map[string]*Class
	// listings has each list of fields that the stream has had, by listingKey.
	listings  map[string]*listing
	nameBytes int // what those classes and listings take
}

// Value reads a value with its class, like readClassAndObject, and appends its tokens.
func (in *Input) Value() {
	switch c := in.Class(); {
	case c == nil:
		in.Tokens.Null()
	case c.Primitive != value.Invalid:
		in.Primitive(c.Primitive, wire.ZigZag)
	case c.tracked:
		in.tracked(c, false)
	default:
		in.body(c)
	}
}

// Declared reads a value that can only be of class c, like readObjectOrNull.
func (in *Input) Declared(c *Class) {
	if c.tag == nil && in.kryo.RegistrationRequired {
		in.Fail(in.kryo.unregistered(c))
	}
	switch {
	case c.tracked:
		in.tracked(c, true)
	case in.kryo.marksNull(c) && !in.Bool():
		in.Tokens.Null()
	case c.Primitive != value.Invalid:
		in.Primitive(c.Primitive, wire.ZigZag)
	default:
		in.body(c)
	}
}

func (in *Input) body(c *Class) {
	in.enter()
	c.Read(in, c)
	in.depth--
}

func (in *Input) enter() {
	in.depth++
	if in.depth > in.Limits.Depth.Max {
		in.tooDeep()
	}
}

// tooDeep stays a call, so that enter is small enough to be inlined.
//
//go:noinline
func (in *Input) tooDeep() { in.Check(in.Limits.Depth, in.depth, "levels of nesting") }

// TokenClass returns the class that c's tokens name.
func (in *Input) TokenClass(c *Class) *value.Class {
	if in.Exact {
		return c.Exact
	}
	return c.Semantic
}

func (in *Input) named(name string) *Class {
	c, err := in.resolve(name)
	if err != nil {
		in.Fail(err)
	}
	return c
}

// Class reads a class, which is nil for null.
func (in *Input) Class() *Class {
	at := in.Src.Offset()
	var tag uint32
	if data := in.Src.Data[in.Src.Pos:]; len(data) > 0 && data[0] < 0x80 {
		tag = uint32(data[0])
		in.Src.Pos++
	} else {
		tag = in.VarInt()
	}
	switch tag {
	case TagNull:
		return nil
	case tagName:
		return in.classByName(at)
	}
	id := tag - firstID
	if id < denseIDs {
		if c := in.dense.byID[id].Load(); c != nil {
			return c
		}
	}
	return in.classByID(at, int(id))
}

func (in *Input) classByID(at int64, id int) *Class {
	name := in.kryo.Registry.Class(id)
	if name == "" {
		in.Fail(sdk.At(at, in.kryo.unknownID(id)))
	}
	c := in.named(name)
	if id < denseIDs {
		in.dense.byID[id].Store(c)
	}
	return c
}

// classByName reads the index of a name, and the name if this is its first use.
func (in *Input) classByName(at int64) *Class {
	index := int64(in.VarInt())
	switch known := int64(len(in.names)); {
	case index > known+int64(in.skipped):
		in.Corrupt("a class has the name number %d, where %d names have come", index, known)
	case index > known:
		in.names = append(in.names, make([]className, index-known)...)
	case index < known && in.names[index].class == nil:
		in.Fail(sdk.At(at, errSkipped("the name of a class")))
	case index < known:
		if in.names[index].at == at {
			in.Text()
		}
		return in.names[index].class
	}
	c := in.predictedClass()
	if c != nil {
		in.Src.Pos += len(c.encodedName)
	} else {
		name, _ := in.Text()
		c = in.byRawName[string(name)]
		if c == nil {
			c = in.resolveName(at, string(name))
		}
	}
	in.Check(in.Limits.References, len(in.names), "names of classes in a record")
	in.names = append(value.Grow(in.names, 1), className{c, at})
	return c
}

// predictedClass returns the class whose name comes next, if an earlier value had it
// at the same index, as records of one type do.
func (in *Input) predictedClass() *Class {
	if len(in.names) == cap(in.names) {
		return nil
	}
	c := in.names[:len(in.names)+1][len(in.names)].class
	if c == nil || !bytes.HasPrefix(in.Src.Data[in.Src.Pos:], c.encodedName) {
		return nil
	}
	return c
}

func (in *Input) resolveName(at int64, name string) *Class {
	if !isClassName(name) {
		in.Corrupt("%.80q is not the name of a class", name)
	}
	c := in.named(name)
	if c.tag == nil && in.kryo.RegistrationRequired {
		in.Fail(sdk.At(at, in.kryo.unregistered(c)))
	}
	in.keepClass(len(name))
	if in.byRawName == nil {
		in.byRawName = map[string]*Class{}
	}
	in.byRawName[name] = c
	return c
}

// keepClass counts a class with this many bytes of names against the stream's share of memory.
func (in *Input) keepClass(names int) {
	size := in.nameBytes + classSize + nameCopies*names
	in.Check(in.Limits.Share(), size, "bytes for the classes of one stream")
	in.nameBytes = size
}

// spellsClass reports whether the first use of a class's name comes next, and leaves it unread. Its
// number and its package are more than other bytes have by chance, so it needs no layout to be found.
func (in *Input) spellsClass() bool {
	at := in.Src.Offset()
	defer in.Src.Rewind(at)
	if in.Byte() != tagName || in.inChunks && in.Src.Buffered() == 0 {
		return false
	}
	index := int(in.Byte())
	if index < len(in.names) {
		return in.names[index].at == at
	}
	if index > len(in.names) || index >= wire.TopBit {
		return false
	}
	var name []byte
	if err := wire.Try(func() { name, _ = in.Text() }); errors.Is(err, wire.ErrWouldWait) {
		wire.Must(err)
	}
	return isClassName(string(name)) && bytes.ContainsAny(name, ".[")
}

func isClassName(name string) bool {
	for i := range len(name) {
		if name[i] < ' ' {
			return false
		}
	}
	return name != "" && len(name) <= maxNameLength && utf8.ValidString(name)
}
