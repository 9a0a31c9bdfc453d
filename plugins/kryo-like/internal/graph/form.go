package graph

import (
	"strings"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Serializer is the counterpart of Kryo's: it translates the body of one object, and
// leaves its class, its reference marker and null to the caller. All streams share it.
type Serializer interface {
	Read(in *Input, c *Class)
	Write(out *Output, c *Class)
}

// Form is how Kryo writes a class. It does not depend on the class's id.
type Form struct {
	// Serializer is nil if nothing is known of the class.
	Serializer
	// Final tells that a place of this declared type leaves out the class.
	Final bool
	// Singleton tells that equal values are one object on the JVM.
	Singleton bool
	// Primitive is the kind of a primitive or its box.
	Primitive value.Kind
	// Null is the body that stands for null, if there is one. A place of this declared
	// type then needs no marker without references.
	Null string
	// Family is the class that a semantic stream names, if that is another one.
	Family string
	// WrittenAs is the class that is written for a token of this one, if that is another one.
	WrittenAs string
	// Concrete is set for a collection that is written as one of several classes.
	Concrete Picker

	// FieldForms and Flags make the layout that tokens name, unless OwnLayout
	// tells that the class's own serves.
	FieldForms []FieldForm
	Flags      value.Flags
	OwnLayout  bool
}

func (f *Form) acceptsNull() bool { return f.Null != "" }

// Picker picks the class for a collection of n elements, which come next.
type Picker interface {
	Pick(out *Output, n int) string
}

// BySize is a Picker that needs only the number of elements, and so serves columns too.
type BySize func(n int) string

// Pick implements [Picker].
func (class BySize) Pick(_ *Output, n int) string { return class(n) }

// Outliner is a serializer that can describe its body, so that tables need not call it.
type Outliner interface {
	Outline() Outline
}

// Outline is a body that holds nothing but its values.
//
//	None       nothing
//	Some       a value with its class
//	Seq, Map   a count, and each element, or each key and value, with its class
//	Tuple      the class's bare fields; any others are null
//
// The zero Outline is that of any other body.
type Outline struct {
	Kind value.Kind
	// VarintCount tells that the count is a varint in the unsafe encoding too.
	VarintCount bool
	// Pairs tells that each entry of a map is a tuple.
	Pairs bool
	// Generic tells that the body has the form of a [GenericSeq] or a [GenericMap], and NoNulls is theirs.
	Generic, NoNulls bool
}

func (f *Form) outline() Outline {
	if s, ok := f.Serializer.(Outliner); ok {
		return s.Outline()
	}
	return Outline{}
}

// Scalar is a serializer whose body is one value without objects in it, and which
// can move that to and from a column as it does with a token.
type Scalar interface {
	// Kind is that of the columns that it serves. Their class is the Exact one.
	Kind() value.Kind
	ReadColumn(in *Input, c *Class, to *value.Column)
	WriteColumn(out *Output, c *Class, from *value.Cursor)
}

// TimeWriter is a [Scalar] of times that can write one from its numbers.
type TimeWriter interface {
	WriteTime(out *Output, c *Class, seconds int64, nanos int32)
}

// scalar returns the serializer if it is a Scalar of the kind, and else nil.
func (f *Form) scalar(k value.Kind) Scalar {
	if s, ok := f.Serializer.(Scalar); ok && k != value.Invalid && s.Kind() == k {
		return s
	}
	return nil
}

// The bodies that stand for null.
const (
	NullAsString = "\x80"
	NullAsZero   = "\x00"
)

// FieldForm is a field that a serializer writes.
type FieldForm struct {
	Name string
	// Type is empty for any object.
	Type value.Type
	// Encoding is that of an int or a long.
	Encoding wire.IntEncoding
	// BareString tells that a string goes without class and marker, as writeString gives it.
	BareString bool
}

// Library knows the classes whose bytes a layout alone does not tell.
type Library interface {
	// Form returns the form of a class that needs no layout.
	Form(class string) (Form, bool)
	// Default picks the form of any other class that is no enum and does not write itself, as Kryo
	// picks among its default serializers. If nothing is known of it, layout and supertypes are nil.
	Default(class string, layout *value.Class, supertypes []string) Form
	// StandIn returns the collection to write in place of a class that is so declared, or "".
	StandIn(class string, declared value.Type) string
	// Implied returns the classes of the tokens that name none: those of None, Some,
	// Date and Bitmap as far as it has them, and those of tuples from one element up.
	Implied() (byKind map[value.Kind]string, tuples []string)
}

// noLayout is the serializer of a class of which nothing is known.
type noLayout struct{}

func (noLayout) Read(in *Input, c *Class) {
	if in.kryo.Fields != Tagged {
		in.NeedLayout(c)
	}
	namedFields{}.Read(in, c)
}

func (noLayout) Write(out *Output, c *Class) { out.Fail(out.kryo.noLayout(c)) }

// NeedLayout fails if nothing but the name of a class is known.
func (in *Input) NeedLayout(c *Class) {
	if c.Unknown() {
		in.Fail(in.kryo.noLayout(c))
	}
}

// Unsupported is the serializer of a class that cannot be translated, for this reason.
type Unsupported string

// Abstract is the serializer of an interface or an abstract class.
const Abstract = Unsupported("is abstract, so that no value can have it")

func (u Unsupported) Read(in *Input, c *Class) {
	in.Fail(sdk.ErrUnsupported.Errorf("%s %s", in.kryo.describe(c), u))
}

func (u Unsupported) Write(out *Output, c *Class) {
	if u == Abstract && strings.HasPrefix(c.Name, "scala.collection.") {
		out.needScala(value.SimpleName(c.Name), "a slice, a map or a collection of Java's")
	}
	out.Unsupported("%s %s", out.kryo.describe(c), u)
}
