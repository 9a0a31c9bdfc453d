package encode

import (
	"cmp"
	"strconv"

	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// A table writes batches of columns of one shape, with the bytes that their tokens would
// give. It has a step for each column. A step is compiled at its first value that is
// not null, so a class that cannot be written fails where it would as a token.
type table struct {
	shape   string
	cursors []value.Cursor
	roots   []step
	batch   value.Batch
}

// A step writes the next value of one column.
type step struct {
	op     op
	kind   value.Kind // of a primitive, or of an array's elements
	cursor *value.Cursor
	// ascii counts the bytes of a column of strings, from the cursor on, that are known to be ASCII without NUL.
	ascii int
	// start begins an object or an array.
	start start
	// steps write the fields in the stream's order, or one element.
	steps []step
	// class is None, an enum, or a Scala object.
	class *class
	// name is the class of a time, a decimal or a text.
	name string
	list *list

	// slot is the field that the value is in, if any.
	slot  *value.Slot
	depth int
}

type op uint8

const (
	opCompile op = iota
	// opTokens leaves the value to the code for tokens.
	opTokens
	opBool
	opByte
	op16
	opInt
	opLong
	opFloat
	opDouble
	opBoxedInt
	opBoxedLong
	opBoxedDouble
	opBox
	opString
	opObject
	opOption
	opEnum
	opModule
	opTime
	opDate
	opDecimal
	opText
	opPrimitives
	opObjects
	opArraySeq
	opFramed
	// opSmall is Scala's Set or Map, which has a class for each of the least sizes.
	opSmall
)

var bareOps = [...]op{
	value.Bool: opBool, value.Byte: opByte, value.Char: op16, value.Short: op16,
	value.Int: opInt, value.Long: opLong, value.Float: opFloat, value.Double: opDouble,
}

var boxOps = [...]op{value.Int: opBoxedInt, value.Long: opBoxedLong, value.Double: opBoxedDouble}

// A start is the class of the values of a step, with its descriptor's handle.
type start struct {
	class      *value.Class
	descriptor stamp
}

// A list is how a step writes a collection.
type list struct {
	collection
	frame frame
	// inner starts each entry of a proxy's map, or the array of an ArraySeq.
	inner start
	small [len(smallOrders)]start
}

// load points the table at a batch, and begins anew if that has another shape.
func (t *table) load(b value.Batch) {
	roots := b.Columns.Roots
	if t.roots == nil || t.shape != b.Columns.Shape() {
		t.shape, t.cursors = b.Columns.Shape(), make([]value.Cursor, len(roots))
		t.roots = stepsOf(t.cursors, 0)
	}
	t.batch = b
	for i := range roots {
		t.cursors[i].Reset(&roots[i])
	}
}

// release lets go of the batch.
func (t *table) release() {
	t.batch = value.Batch{}
	for i := range t.cursors {
		t.cursors[i].Release()
	}
	forgetText(t.roots)
}

func forgetText(steps []step) {
	for i := range steps {
		steps[i].ascii = 0
		forgetText(steps[i].steps)
	}
}

func stepsOf(cursors []value.Cursor, depth int) []step {
	steps := make([]step, len(cursors))
	for i := range steps {
		steps[i].cursor, steps[i].depth = &cursors[i], depth
	}
	return steps
}

// isCompiled compiles a step at a value that is not null, and reports whether the step
// can go on without the code for tokens.
func (e *encoder) isCompiled(s *step) bool {
	if ahead := *s.cursor; ahead.Null() {
		return true
	}
	if s.op == opCompile {
		e.compile(s)
	}
	if e.err != nil {
		s.op = opTokens // which stops at the error
	}
	return s.op != opTokens
}

func (e *encoder) compile(s *step) {
	column := s.cursor.Column()
	s.op, s.steps = opTokens, stepsOf(s.cursor.Children, s.depth+1)
	switch kind := column.Kind; {
	case kind.IsPrimitive():
		s.op, s.kind = cmp.Or(boxOps[kind], opBox), kind
	case kind == value.String:
		s.op = opString
	case kind == value.Array:
		s.op, s.kind, s.start.class = opPrimitives, column.Elem, e.Known.Arrays[column.Elem]
	case kind == value.Some:
		s.op, s.start.class, s.class = opOption, e.Known.ByName["scala.Some"], e.known("scala.None$")
	case kind == value.Enum:
		s.op, s.class = opEnum, e.enum(column.Class.Name)
	case kind == value.Time:
		s.op, s.name = opTime, column.Class.Name
	case kind == value.Date:
		s.op = opDate
	case kind == value.Decimal:
		s.op, s.name = opDecimal, column.Class.Name
	case kind == value.Text:
		s.op, s.name = opText, value.Concrete(column.Class.Name)
	case kind == value.Tuple:
		e.compileTuple(s)
	case kind == value.Object:
		e.compileObject(s, column)
	case kind == value.Seq || kind == value.Map:
		e.compileCollection(s, column.Class)
	}
}

func (e *encoder) compileTuple(s *step) {
	n := len(s.steps)
	if n < 1 || n > value.MaxTuple {
		return
	}
	sorted := make([]step, n)
	for i, element := range tupleOrders[n] {
		sorted[i] = s.steps[element]
	}
	s.op, s.start.class, s.steps = opObject, e.Known.Tuples[n], sorted
}

// compileObject takes a class that has only fields, with columns of their types.
func (e *encoder) compileObject(s *step, column *value.Column) {
	token := column.Class
	slots := token.Slots(e.table.batch.Order)
	switch {
	case len(slots) != len(s.steps) || token.Is(value.IsModule) && len(slots) > 0:
		return
	case token.Is(value.IsModule) && e.Known.Scala213:
		s.op, s.class = opModule, e.resolve(token, asName)
		return
	case token.Is(value.IsModule):
		s.op, s.class = opModule, e.resolve(token, asObject)
		return
	}
	for i, kind := range primitivesOf(slots) {
		s.steps[i].slot = &slots[i]
		switch {
		case slots[i].Field == nil:
			return
		case kind == value.Invalid:
		case kind.IsPrimitive() && kind == column.Children[i].Kind:
			s.steps[i].op, s.steps[i].kind = bareOps[kind], kind
		default:
			return
		}
	}
	s.op, s.start.class = opObject, e.resolve(token, asObject).descriptor
}

func (e *encoder) compileCollection(s *step, token *value.Class) {
	l := &list{collection: collection{name: token.Name, width: len(s.steps)}}
	if l.isArray() {
		s.op, s.start.class = opObjects, e.resolve(token, asArray).descriptor
		return
	}
	l.name = value.Concrete(l.name)
	l.describe(token)
	if !l.fitsClass() {
		return
	}
	if e.Known.Scala213 && (l.name == immutable+"ArraySeq" || l.name == mutable+"ArraySeq") {
		l.inner.class = e.known(objectArray).descriptor
		s.op, s.list, s.start.class = opArraySeq, l, e.Known.ByName[l.name+"$ofRef"]
		return
	}
	op := opFramed
	if l.name == value.ScalaSet || l.name == value.ScalaMap {
		family := value.SimpleName(l.name)
		for n := 1; n < len(l.small); n++ {
			l.small[n].class = e.Known.ByName[l.name+"$"+family+strconv.Itoa(n)]
		}
		op, s.class, l.name = opSmall, e.known(l.name+"$Empty"+family+"$"), immutable+"Hash"+family
	}
	f, ok := e.frameOf(l.collection)
	// An Ordering is chosen by the first key's token.
	if !ok || f.factory == spark.ByOrdering {
		return
	}
	l.frame = f
	if f.hasTuples(&l.collection) {
		l.inner.class = e.Known.Tuples[2]
	}
	s.op, s.list, s.start.class = op, l, e.Known.ByName[f.class]
}

// startValue is [wire.Output.Start], without a search for a descriptor that has been written.
func (e *encoder) startValue(tag byte, s *start) (handle int) {
	known, ok := e.handleOf(s.descriptor)
	if ok {
		return e.out.StartKnown(tag, known)
	}
	e.out.Byte(tag)
	s.descriptor = e.stamp(e.out.Descriptor(s.class))
	return e.out.Handle()
}

// startMarked is startValue for the token at a position.
func (e *encoder) startMarked(tag byte, s *start, at value.Pos) {
	var handle int
	if known, ok := e.handleOf(s.descriptor); ok {
		handle = e.out.StartKnown(tag, known)
	} else {
		handle = e.startValue(tag, s)
	}
	if at != noToken && !e.markNext(at, handle) {
		e.mark(at, handle)
	}
}
