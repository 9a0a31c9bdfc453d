package graph

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// The forms of java.lang.String and java.lang.Class.
var (
	StringForm = Form{Serializer: stringSerializer{}, Final: true, Null: NullAsString}
	ClassForm  = Form{Serializer: classSerializer{}, Final: true, Null: NullAsZero + "\x00", Singleton: true}
	// ShortClassForm has the flag only after a primitive or its box.
	ShortClassForm = Form{Serializer: classSerializer{short: true}, Final: true, Null: NullAsZero, Singleton: true}
)

// PrimitiveForm returns the form of a primitive and of its box.
func PrimitiveForm(k value.Kind) Form { return Form{Serializer: box{}, Final: true, Primitive: k} }

// box is the serializer of a primitive's box.
type box struct{}

func (box) Read(in *Input, c *Class) { in.Primitive(c.Primitive, wire.ZigZag) }

func (box) Write(out *Output, c *Class) {
	out.Expect(c.Primitive, c)
	out.Primitive(c.Primitive, wire.ZigZag)
}

// stringSerializer is the serializer of java.lang.String.
type stringSerializer struct{}

func (stringSerializer) Read(in *Input, _ *Class) { in.StringToken() }

func (stringSerializer) Write(out *Output, c *Class) {
	out.Expect(value.String, c)
	out.Text(out.Tokens.StringBytes())
}

// classSerializer is the serializer of java.lang.Class: the class, and whether the id that
// a primitive shares with its box means the primitive.
type classSerializer struct{ short bool }

func (s classSerializer) hasFlag(c *Class) bool {
	return !s.short || c != nil && (c.Primitive != value.Invalid || c.Name == "void")
}

func (s classSerializer) Read(in *Input, _ *Class) {
	c := in.Class()
	switch isPrimitive := s.hasFlag(c) && in.Bool(); {
	case c == nil:
		in.Tokens.Null()
	case c.Primitive != value.Invalid && !isPrimitive:
		in.Tokens.ClassName(in.Tokens.Named(value.Box(c.Primitive).Name))
	case c.Name == "void" && !isPrimitive:
		in.Tokens.ClassName(in.Tokens.Named(value.VoidClass))
	default:
		in.Tokens.ClassName(in.Tokens.Named(c.Name))
	}
}

func (s classSerializer) Write(out *Output, c *Class) {
	out.Expect(value.ClassName, c)
	s.writeBody(out, out.Tokens.ClassName().Name)
}

func (s classSerializer) writeBody(out *Output, name string) {
	isPrimitive := name == "void" || value.Type{Name: name}.IsPrimitive()
	if _, registered := out.kryo.Registry.ID("void"); registered && name == value.VoidClass {
		name = "void"
	}
	if !isClassName(name) {
		out.Unsupported("%.80q is not the name of a class", name)
	}
	c := out.Named(name)
	out.Class(c)
	if s.hasFlag(c) {
		out.Bool(isPrimitive)
	}
}

// ClassValue writes a java.lang.Class that has no token, in a place declared as one.
func (out *Output) ClassValue(name string) {
	c := out.kryo.byKind[value.ClassName]
	if out.BeginSingleton(c, c, name) {
		classSerializer{}.writeBody(out, name)
	}
}

// Tuple is the serializer of a tuple of this many elements: each with its class.
type Tuple int

func (t Tuple) Read(in *Input, _ *Class) {
	in.Tokens.Tuple(int(t))
	for range t {
		in.Value()
	}
}

func (t Tuple) Write(out *Output, c *Class) {
	out.Expect(value.Tuple, c)
	if n := out.Tokens.Tuple(); n != int(t) {
		out.Unsupported("a tuple of %d elements stands where only a %s can", n, c.Name)
	}
	out.Values(int(t))
}
