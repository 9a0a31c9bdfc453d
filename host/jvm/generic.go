package jvm

import "github.com/blockserde/blockserde/sdk/value"

// Object is an instance of a class that has no Go type, or a SQL row.
//
// It is one of the generic values, which a target of type any receives. They
// keep all that the data holds, sharing and cycles included, and encode again:
//
//	null, primitives, String   nil, bool, int8, Char, int16, int32, int64, float32, float64, string
//	arrays of primitives       []bool, []byte, []Char, []int16, ...
//	tuples, options            Product, Option[any]
//	other arrays, lists, sets  *Collection
//	maps                       *Mapping
//	objects, enums, classes    the registered type, or *Object, Constant, ClassName
//	BigInteger, BigDecimal     *big.Int, decimal.Decimal
//	Instant, LocalDate         time.Time, Date
//	UUID, RoaringBitmap        uuid.UUID, *roaring.Bitmap
//	other numbers and times    Typed
type Object struct {
	// Class is the class's name, or [value.RowClass].
	Class string
	// Layout is the class as the data described it. If it is nil, writing asks
	// the class path and the registry.
	Layout *value.Class
	// Fields leaves out those that the data does not hold.
	Fields []Field
	// Custom is what the class and its parents wrote by themselves.
	Custom []Custom
}

// Field is a field of an [Object], or a column.
type Field struct {
	Name  string
	Value any
	// Owner is the class that declares the field. It may be empty unless a
	// parent has a field of the same name.
	Owner string
}

// Get returns the value of the first field that has the name.
func (o *Object) Get(name string) (any, bool) {
	for _, f := range o.Fields {
		if f.Name == name {
			return f.Value, true
		}
	}
	return nil, false
}

// Custom is what one class wrote in writeObject, writeExternal or Kryo's write.
type Custom struct {
	Owner string
	// Items holds objects as they are, and all else as [Raw].
	Items []any
}

// Raw is an item of [Custom] that was not written as an object: a primitive, a
// string or a []byte. Java serialization keeps no types there, and gives bytes.
type Raw struct{ Value any }

// Product is a Scala tuple of any size.
type Product []any

// Collection is an array of objects, a list or a set.
type Collection struct {
	// Class is a name such as [value.ScalaList] or "[Ljava.lang.String;".
	Class    string
	Elements []any
	// Layout is nil unless the data says more of the class than its name, such as
	// the enum of an empty EnumSet.
	Layout *value.Class
}

// Mapping is a map in its stored order, with keys that Go need not be able to hash.
type Mapping struct {
	Class   string
	Entries []Entry
	// Layout is as in [Collection].
	Layout *value.Class
}

// Entry is a key of a [Mapping] and its value.
type Entry struct{ Key, Value any }

// Constant is a constant of an enum that has no Go type.
type Constant struct {
	Class, Name string
	// Layout is as in [Object].
	Layout *value.Class
}

// ClassName is a java.lang.Class. Nothing is loaded by that name.
type ClassName struct {
	Name string
	// Layout is as in [Object].
	Layout *value.Class
}

// Typed is a value of another class than its Go type usually stands for: a
// time.Time that is a java.sql.Timestamp, a *big.Int that is a scala.math.BigInt,
// a string that is a java.net.URI, or a slice that is a java.util.TreeSet.
type Typed struct {
	Class string
	Value any
}
