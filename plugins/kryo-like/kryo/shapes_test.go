package kryo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// shape is a type, and a way to write random values of it.
type shape struct {
	value.Type
	final bool
	write func(w *value.Writer)
}

// shapes makes random shapes, and records of them.
type shapes struct {
	random  *rand.Rand
	layouts []*value.Class
	// plain is the short name of plain Kryo, which has no Scala, or empty for Spark's.
	plain string
	// One in nullsIn values is null, and one in sharedIn a reference, unless that is 0.
	nullsIn, sharedIn int
	// closed holds the values of the current top-level one that can be shared, by their shape.
	closed map[*shape][]value.Pos
}

func newShapes(random *rand.Rand) *shapes {
	return &shapes{random: random, nullsIn: oneOf(random, 0, 0, 4, 40), sharedIn: oneOf(random, 0, 0, 0, 5, 200)}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *shapes) oneIn(n int) bool { return n > 0 && s.random.IntN(n) == 0 }

// rig returns a serializer with random settings, for records of the roots.
func (s *shapes) rig(t testing.TB, roots []shape) rig {
	conf := settings(oneOf(s.random, allModes...)...).With(sdk.SparkVersionKey, oneOf(s.random, spark.Versions()...))
	if s.oneIn(3) {
		var names []string
		for _, layout := range s.layouts {
			names = append(names, layout.Name)
		}
		conf = conf.With(classesKey, strings.Join(names, ",")).With(requiredKey, fmt.Sprint(s.oneIn(4)))
	}
	var options []Option
	if s.oneIn(6) {
		options = append(options, WithSerializer(oneOf(s.random, "scala.Tuple2", "scala.Some", value.JavaList), padded{}))
	}
	r := newRig(t, conf, options...)
	if s.plain != "" {
		r = plainRig(t, s.plain, conf.With(referencesKey, fmt.Sprint(s.oneIn(2))))
	}
	if !s.oneIn(10) {
		r = r.knowing(s.layouts...)
	}
	for _, root := range roots {
		r.stream.Types = append(r.stream.Types, root.Type)
	}
	r.stream.Ready = s.oneIn(2)
	return r
}

// padded is a user's serializer for pairs, options and lists. No built-in one has its bytes.
type padded struct{}

func (padded) Write(out *Output, r *value.Reader) error {
	out.Byte(byte(r.Peek()))
	n := r.SkipToken()
	out.Fixed16(int16(n))
	for range n {
		out.Value()
	}
	return nil
}

func (padded) Read(in *Input, w *value.Writer) error {
	kind, n := value.Kind(in.Byte()), int(uint16(in.Fixed16()))
	switch {
	case kind == value.Tuple && n == 2:
		w.Tuple(n)
	case kind == value.Some && n == 1:
		w.Some()
	default:
		w.Seq(w.Named(value.JavaList), n)
	}
	for range n {
		in.Value()
	}
	return nil
}

// records returns n records, each of which is the same whenever it is written. A few are of another shape.
func (s *shapes) records(roots []shape, n int) (records []func(*value.Writer)) {
	oddIn, odd := oneOf(s.random, 0, 0, 100), s.primitive()
	for range n {
		seed := s.random.Uint64()
		records = append(records, func(w *value.Writer) {
			defer func(random *rand.Rand) { s.random = random }(s.random)
			s.random = rand.New(rand.NewPCG(seed, 0))
			for _, root := range roots {
				s.closed = map[*shape][]value.Pos{}
				if s.oneIn(oddIn) {
					root = odd
				}
				root.write(w)
			}
		})
	}
	return records
}

// any returns a shape of up to the given depth whose values may be null or shared.
func (s *shapes) any(depth int) shape {
	makers := []func() shape{s.box, s.box, s.text, s.text, s.array, s.enum, s.rare}
	if depth > 0 && !s.oneIn(5) {
		inner := func() shape { return s.any(depth - 1) }
		makers = []func() shape{
			func() shape { return s.option(inner()) },
			func() shape { return s.tuple(inner) },
			func() shape { return s.object(inner) },
			func() shape { return s.object(s.primitive) },
			func() shape { return s.object(inner) },
			func() shape { return s.seq(inner()) },
			func() shape { return s.dictionary(inner(), inner()) },
		}
	}
	return s.nullable(oneOf(s.random, makers...)())
}

// flat returns a shape of numbers, strings, objects and tuples, of which only strings and boxes may be null.
func (s *shapes) flat(depth int) shape {
	inner := func() shape { return s.flat(depth - 1) }
	switch choice := s.random.IntN(5); {
	case depth > 0 && choice < 2:
		return s.object(inner)
	case depth > 0 && choice < 3:
		return s.tuple(inner)
	case choice%2 == 0:
		return s.nullable(s.text())
	case s.oneIn(2):
		return s.nullable(s.box())
	default:
		return s.box()
	}
}

func (s *shapes) nullable(plain shape) shape {
	nullable := plain
	nullable.write = func(w *value.Writer) {
		switch closed := s.closed[&plain]; {
		case s.oneIn(s.nullsIn):
			w.Null()
		case len(closed) > 0 && s.oneIn(s.sharedIn):
			w.Ref(oneOf(s.random, closed...))
		default:
			s.closed[&plain] = append(closed, w.Pos())
			plain.write(w)
		}
	}
	return nullable
}

// bits returns a number of any length.
func (s *shapes) bits() uint64 { return uint64(int64(s.random.Uint64()) >> s.random.IntN(64)) }

func (s *shapes) kind() value.Kind {
	return oneOf(s.random, value.Bool, value.Byte, value.Char, value.Short, value.Int, value.Long, value.Float, value.Double)
}

func (s *shapes) primitive() shape {
	k := s.kind()
	return shape{value.Primitive(k), true, func(w *value.Writer) {
		switch v := s.bits(); k {
		case value.Bool:
			w.Bool(v&1 == 1)
		case value.Byte:
			w.Byte(int8(v))
		case value.Char:
			w.Char(uint16(v))
		case value.Short:
			w.Short(int16(v))
		case value.Int:
			w.Int(int32(v))
		case value.Long:
			w.Long(int64(v))
		case value.Float:
			w.Float(math.Float32frombits(uint32(v)))
		default:
			w.Double(math.Float64frombits(v))
		}
	}}
}

func (s *shapes) box() shape {
	box := s.primitive()
	box.Type = value.Box(box.Kind())
	return box
}

func (s *shapes) text() shape {
	return shape{value.Type{Name: value.StringClass}, true, func(w *value.Writer) {
		text := strings.Repeat("abcdefghij", 30)[:oneOf(s.random, 0, 1, 2, 3, 8, 15, 16, 17, 31, 32, 33, 62, 63, 64, 300)]
		if s.oneIn(4) {
			at := s.random.IntN(len(text) + 1)
			text = text[:at] + oneOf(s.random, "ë", "\x00", "語", "😀", "\xed\xa0\xbd", "\xed\xb8\x80", "\ufffd") + text[at:]
		}
		w.String(text)
	}}
}

func (s *shapes) array() shape {
	k := s.kind()
	return shape{value.ArrayOf(value.Primitive(k)), true, func(w *value.Writer) {
		elements := make([]byte, k.Width()*oneOf(s.random, 0, 1, 3, 130))
		for i := range elements {
			elements[i] = byte(s.bits())
			if k == value.Bool {
				elements[i] &= 1
			}
		}
		w.Array(k, elements)
	}}
}

// newLayout gives a class a name and, maybe, makes it final.
func (s *shapes) newLayout(c *value.Class) *value.Class {
	c.Name = fmt.Sprint("demo.C", len(s.layouts))
	if s.oneIn(2) {
		c.Flags |= value.IsFinal
	}
	s.layouts = append(s.layouts, c)
	return c
}

func (s *shapes) enum() shape {
	c := s.newLayout(&value.Class{Flags: value.IsEnum})
	for i := range oneOf(s.random, 2, 200) {
		c.Constants = append(c.Constants, fmt.Sprint("K", i))
	}
	return shape{value.Type{Name: c.Name}, c.Is(value.IsFinal), func(w *value.Writer) { w.Enum(c, oneOf(s.random, c.Constants...)) }}
}

// rare returns a shape with a serializer of its own, which a table may leave to the code for tokens.
func (s *shapes) rare() shape {
	name := oneOf(s.random, "java.sql.Timestamp", value.InstantClass, value.LocalDateClass, value.UUIDClass,
		value.LocalDateTimeClass, value.BigDecimalClass, "scala.math.BigDecimal")
	if s.plain != "" && (name == "java.sql.Timestamp" || name == "scala.math.BigDecimal") {
		name = value.InstantClass
	}
	return shape{value.Type{Name: name}, false, func(w *value.Writer) {
		switch n := s.random.Int32N(1e9); (value.Type{Name: name}).Kind() {
		case value.Time:
			w.Time(w.Named(name), int64(int32(s.bits())), n)
		case value.Date:
			w.Date(int64(n % 1e5))
		case value.Text:
			w.Text(w.Named(name), fmt.Sprintf("%08x-0000-4000-8000-000000000000", n))
		default:
			w.Decimal(w.Named(name), []byte{1, byte(n)}, n%7)
		}
	}}
}

// generic returns the shape of a class with a type parameter, which the field that holds it binds.
func (s *shapes) generic(inner shape) shape {
	c := s.newLayout(&value.Class{Signature: "<T:Ljava/lang/Object;>Ljava/lang/Object;", Fields: []value.Field{
		{Name: "more", Type: value.Type{Name: "java.util.List"}, Signature: "Ljava/util/List<TT;>;"}, {Name: "one", Signature: "TT;"},
	}})
	return shape{value.Type{Name: c.Name, Args: []value.Type{inner.Type}}, c.Is(value.IsFinal), func(w *value.Writer) {
		n := s.size()
		w.Object(c, 2)
		w.Seq(w.Named(value.JavaList), n)
		for range n + 1 {
			inner.write(w)
		}
	}}
}

func (s *shapes) option(inner shape) shape {
	if s.plain != "" {
		return s.generic(inner)
	}
	return shape{value.Type{Name: value.OptionClass, Args: []value.Type{inner.Type}}, false, func(w *value.Writer) {
		if s.oneIn(2) {
			w.None()
			return
		}
		w.Some()
		inner.write(w)
	}}
}

func (s *shapes) tuple(inner func() shape) shape {
	if s.plain != "" {
		return s.object(inner)
	}
	var elements []shape
	var types []value.Type
	for i := range 1 + s.random.IntN(3) {
		elements = append(elements, inner())
		types = append(types, elements[i].Type)
	}
	return shape{value.TupleOf(types...), false, func(w *value.Writer) {
		w.Tuple(len(elements))
		for _, element := range elements {
			element.write(w)
		}
	}}
}

func (s *shapes) object(inner func() shape) shape {
	c := s.newLayout(new(value.Class))
	var fields []shape
	for i := range s.random.IntN(6) {
		field := oneOf(s.random, inner, inner, s.primitive)()
		if i > 0 && s.oneIn(4) {
			field = fields[i-1]
		}
		if s.oneIn(8) && !field.IsPrimitive() {
			field.Type, field.final = value.Type{}, false
		}
		fields = append(fields, field)
		c.Fields = append(c.Fields, value.Field{Name: fmt.Sprint("f", i), Type: field.Type, Final: field.final})
	}
	return shape{value.Type{Name: c.Name}, c.Is(value.IsFinal), func(w *value.Writer) {
		w.Object(c, len(fields))
		for _, field := range fields {
			field.write(w)
		}
	}}
}

func (s *shapes) size() int {
	if s.oneIn(100) {
		return oneOf(s.random, 33, 70)
	}
	return oneOf(s.random, 0, 0, 1, 1, 2, 3, 4, 5)
}

func (s *shapes) seq(element shape) shape {
	typ := value.Type{Name: oneOf(s.random, seqClasses...), Args: []value.Type{element.Type}}
	switch s.random.IntN(6) {
	case 0, 1:
		typ = value.ArrayOf(element.Type)
	case 2:
		typ.Name = oneOf(s.random, value.JavaSet, "scala.collection.immutable.HashSet", "scala.collection.mutable.ArrayBuffer")
	}
	if s.plain != "" && !typ.IsArray() {
		typ.Name = oneOf(s.random, value.JavaList, value.JavaList, value.JavaSet, "java.util.TreeSet")
	}
	return shape{typ, typ.IsArray() && element.final, func(w *value.Writer) {
		n := s.size()
		w.Seq(w.Named(typ.Name), n)
		for range n {
			element.write(w)
		}
	}}
}

func (s *shapes) dictionary(key, element shape) shape {
	typ := value.Type{Name: oneOf(s.random, mapClasses...), Args: []value.Type{key.Type, element.Type}}
	if s.plain != "" {
		typ.Name = oneOf(s.random, value.JavaMap, value.JavaMap, "java.util.TreeMap")
	}
	return shape{typ, false, func(w *value.Writer) {
		n := s.size()
		w.Map(w.Named(typ.Name), n)
		for range n {
			key.write(w)
			element.write(w)
		}
	}}
}
