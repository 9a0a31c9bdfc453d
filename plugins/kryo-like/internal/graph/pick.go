package graph

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// pick returns the class to write the next token as, and leaves the token unread.
func (out *Output) pick(declared *Class) *Class {
	if declared != nil && !declared.Unknown() {
		return declared
	}
	c := out.classOfNext()
	if declared != nil && c.Name != declared.Name {
		out.Unsupported("a %s stands where only a %s can", c.Name, declared.Name)
	}
	return c
}

// PeekClass returns the class of the next value, which may be a reference, and leaves it unread.
func (out *Output) PeekClass() *Class {
	start := out.Tokens.Pos()
	for out.Tokens.Peek() == value.Ref {
		out.Tokens.Jump(out.Tokens.Ref())
	}
	if k := out.Tokens.Peek(); k == value.Null || k == value.Absent {
		out.Unsupported("a sorted collection or an EnumSet holds null")
	}
	c := out.classOfNext()
	out.Tokens.Jump(start)
	return c
}

func (out *Output) classOfNext() (c *Class) {
	k, start := out.Tokens.Peek(), out.Tokens.Pos()
	switch k {
	case value.Array:
		element, _ := out.Tokens.Array()
		c = out.kryo.arrays[element]
	case value.Tuple:
		c = out.TupleClass(out.Tokens.Tuple())
	case value.Seq, value.Map:
		c = out.classOfCollection(k)
	case value.Object, value.Enum, value.Decimal, value.Time, value.Text:
		token := out.Tokens.PeekClass()
		wire.Must(out.Tokens.Err())
		return out.ClassOf(token, k)
	case value.Note:
		name, _ := out.Tokens.Note()
		c = out.Named(name)
	case value.Data, value.Raw:
		out.Unsupported("Kryo has no form for %v outside an object that writes itself", k)
	default:
		if k <= value.Null || int(k) >= len(out.kryo.byKind) {
			out.Fail(value.ErrMalformed)
		}
		if k == value.Some || k == value.None {
			out.needScala("options", "a pointer or null")
		}
		if out.kryo.byKind[k] == nil {
			out.Unsupported("no class is known to write %v as", k)
		}
		return out.kryo.byKind[k]
	}
	if out.Tokens.Err() != nil {
		out.Fail(value.ErrMalformed)
	}
	out.Tokens.Jump(start)
	return c
}

// needScala fails under a Kryo that lacks the serializers which Spark adds for Scala's classes.
func (out *Output) needScala(what, instead string) {
	if len(out.kryo.tuples) == 0 {
		out.Unsupported("plain Kryo has no serializer for Scala's %s; use %s, or else Spark's Kryo", what, instead)
	}
}

// TupleClass returns the class of the tuples of n elements.
func (out *Output) TupleClass(n int) *Class {
	out.needScala("tuples", "a struct or an array")
	if n < 1 || n > len(out.kryo.tuples) {
		out.Unsupported("a tuple has %d elements, where the classes of tuples have 1 to %d", n, len(out.kryo.tuples))
	}
	return out.kryo.tuples[n-1]
}

// OpenCollection opens the next token, a Seq or a Map.
func (out *Output) OpenCollection(k value.Kind) (*value.Class, int) {
	out.openedAt = out.Tokens.Pos()
	if k == value.Map {
		return out.Tokens.Map()
	}
	return out.Tokens.Seq()
}

func (out *Output) classOfCollection(k value.Kind) *Class {
	token, n := out.OpenCollection(k)
	c := out.ClassOf(token, k)
	if c.hasStandIn && !out.Exact {
		c = out.standIn(c, out.StaticType())
	}
	if c.Concrete == nil || out.Exact && c.Serializer != Serializer(Abstract) {
		return c
	}
	return out.Named(c.Concrete.Pick(out, n))
}

// standIn returns the collection that is written in place of c, which may be c itself.
func (out *Output) standIn(c *Class, static value.Type) *Class {
	if name := out.kryo.Library.StandIn(c.Name, static); name != "" {
		return out.Named(name)
	}
	return c
}

// ClassOf returns the class that the class of a token of kind k stands for.
func (out *Output) ClassOf(token *value.Class, k value.Kind) *Class {
	for i := range out.firstTokens {
		switch known := &out.firstTokens[i]; known.token {
		case nil:
			*known = tokenClass{token, out.resolveToken(token, k)}
			return known.class
		case token:
			return known.class
		}
	}
	c := out.byToken[token]
	if c == nil {
		c = out.resolveToken(token, k)
		if out.byToken == nil {
			out.byToken = map[*value.Class]*Class{}
		}
		out.byToken[token] = c
	}
	return c
}

func (out *Output) resolveToken(token *value.Class, k value.Kind) *Class {
	if !isClassName(token.Name) {
		out.Unsupported("Kryo needs the class of each %v, and %.80q is not the name of one", k, token.Name)
	}
	name := token.Name
	if form, ok := out.kryo.Library.Form(name); k != value.Object && (!out.Exact || !ok || form.Serializer == Serializer(Abstract)) {
		name = value.Concrete(name)
	}
	if form, _ := out.kryo.Library.Form(name); form.WrittenAs != "" {
		name = form.WrittenAs
	}
	c := out.Named(name)
	described := k == value.Object || len(token.Constants) > 0 || token.Super != nil || len(token.Interfaces) > 0
	if !c.Unknown() || !described {
		return c
	}
	layout := *token
	if k == value.Enum {
		layout.Flags |= value.IsEnum
	}
	c, err := out.compile(name, &layout)
	if err != nil {
		out.Fail(err)
	}
	return c
}

// StaticType returns the declared type of the collection that OpenCollection has just opened, or any.
func (out *Output) StaticType() value.Type {
	if out.static == nil || out.staticAt != out.openedAt {
		return value.Type{}
	}
	return *out.static
}
