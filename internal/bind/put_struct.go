package bind

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/internal/contract"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// structWriter writes a struct as an object, a row or a tuple.
type structWriter struct {
	goType reflect.Type
	class  *value.Class // nil for a tuple
	parts  []structPart
	cells  []cell // one for each part
	// inPlace tells that the struct can be read by address though it is not addressable.
	inPlace bool
}

// structPart is one value of a struct's token.
type structPart struct {
	*putter
	index []int
	step  string // of a path
}

func (s *structWriter) add(part structPart) {
	s.parts, s.cells = append(s.parts, part), append(s.cells, part.cell(fieldOf(s.goType, part.index)))
}

// finish completes the plan, once all parts have been added.
func (s *structWriter) finish(plan *putter) putFunc {
	plan.readsOnly = !slices.ContainsFunc(s.parts, func(part structPart) bool { return !part.readsOnly })
	s.inPlace = plan.readsOnly && s.goType.Size() != mem.WordSize
	return s.put
}

func (s *structWriter) put(e *Encoding, v reflect.Value) *failure {
	if f := e.enter(); f != nil {
		return f
	}
	if s.class == nil {
		e.w.Tuple(len(s.parts))
	} else {
		e.w.Object(s.class, len(s.parts))
	}
	if s.inPlace || v.CanAddr() {
		if i, f := e.putCells(s.cells, mem.Data(v)); f != nil {
			return f.at(s.parts[i].step)
		}
		return e.leave()
	}
	for i := range s.parts {
		part := &s.parts[i]
		if f := part.put(e, fieldAt(v, part.index)); f != nil {
			return f.at(part.step)
		}
	}
	return e.leave()
}

func (c *compiler) addMember(w *structWriter, m *member, field *value.Field) *failure {
	plan, f := c.putter(m.goType, field.Type)
	plan = column(plan, field)
	w.add(structPart{plan, m.index, "." + m.goName})
	return f.atField(m.goName)
}

// hasColumns reports whether a type brings its own layout: a row, or a SQL type
// that is made like one.
func hasColumns(t value.Type) bool { return t.Name == value.RowClass || t.Fields != nil }

func rowClass(row value.Type) *value.Class {
	return &value.Class{Name: row.Name, Fields: row.Fields}
}

// putTuple writes a tuple, or a row of as many columns.
func (c *compiler) putTuple(plan *putter, t reflect.Type, as value.Type) (putFunc, *failure) {
	s, w := c.structure(t), &structWriter{goType: t}
	if err := s.fieldsErr(); err != nil {
		return nil, fail(err)
	}
	var fields []value.Field
	if hasColumns(as) && c.order == value.AsDeclared {
		w.class, fields = rowClass(as), as.Fields
	} else {
		for _, arg := range as.Args {
			fields = append(fields, value.Field{Type: arg})
		}
	}
	elements := s.elements()
	if len(fields) != len(elements) || w.class == nil && (as.Kind() != value.Tuple || as.Name != tupleName(len(fields))) {
		return nil, nil
	}
	for i := range elements {
		if f := c.addMember(w, &elements[i], &fields[i]); f != nil {
			return nil, f
		}
	}
	plan.shortcut = w
	return w.finish(plan), nil
}

func (c *compiler) putStruct(plan *putter, t reflect.Type, as value.Type) (putFunc, *failure) {
	s := c.structure(t)
	class, err := rowClass(as), s.err
	switch {
	case hasColumns(as):
	case s.untagged:
		class, err = c.untaggedClass(s, as)
		if err != nil {
			// As in Java, it is no fault while a pointer to it is nil.
			return func(*Encoding, reflect.Value) *failure { return fail(err) }, nil
		}
	case s.class.Name != as.Name:
		return nil, nil
	default:
		class, err = c.layout(t)
	}
	if err != nil {
		return nil, fail(err)
	}
	w := &structWriter{goType: t, class: class}
	plan.shortcut = w
	if f := c.addSlots(w, s, as); f != nil {
		return nil, f
	}
	return w.finish(plan), nil
}

// untaggedClass returns the class that an untagged struct is written as, or why it cannot be.
func (c *compiler) untaggedClass(s *structure, as value.Type) (*value.Class, error) {
	if m := c.marshaler(s.goType); m != nil {
		return nil, fmt.Errorf("%v is written as %v, by its Marshal%s, and not as %v", s.goType, m.as, m.Form, as)
	}
	if s.class.Name != as.Name {
		return nil, notSerializable(s.goType, fmt.Sprintf("%v is declared, so it needs a class, by a jvm.Class tag or by the registry", as)).err
	}
	if err := s.fieldsErr(); err != nil && !s.writesItself() {
		return nil, err
	}
	return c.writtenClass(s.goType)
}

func (c *compiler) addSlots(w *structWriter, s *structure, as value.Type) *failure {
	slots := w.class.Slots(c.order)
	if usesFields(slots) && s.hidden != nil {
		return fail(s.hidden)
	}
	members := s.match(slots)
	for i, slot := range slots {
		var f *failure
		switch m := members[i]; {
		case slot.Field == nil:
			f = addData(w, s, slots, i)
		case m == nil:
			f = failf("%v lacks the %s", s.goType, describeField(slot))
		case m.transient && slot.Field.NotNull:
			f = fail(contract.ErrNullColumn).atField(m.goName)
		case m.transient:
			w.add(structPart{putter: &putter{put: putZero(slot.Field.Type), readsOnly: true}})
		case w.class.Name == value.RowClass:
			f = c.addMember(w, m, slot.Field)
		default:
			declared := m.writtenType(c.FieldType(as, w.class.Name, slot, value.Type{}))
			f = c.addMember(w, m, &value.Field{Type: c.resolverOf(m).resolve(m.goType, declared)})
		}
		if f != nil {
			return f
		}
	}
	return checkAllWritten(s, w.class, slots)
}

// checkAllWritten refuses a struct with a field that its class lacks. Java
// serialization omits the fields of a parent that is not Serializable by design.
func checkAllWritten(s *structure, class *value.Class, slots []value.Slot) *failure {
	isData := func(slot value.Slot) bool { return slot.Field == nil }
	if s.writesItself() && slices.ContainsFunc(slots, isData) {
		return nil
	}
	members := s.match(class.Slots(value.ByName))
	if class.Is(value.KryoSerializable) {
		members = s.match(slots)
	}
	for i := range s.members {
		if m := &s.members[i]; !m.transient && !slices.Contains(members, m) {
			return failf(`%s has no field %q: rename it in a tag, or tag it jvm:"-"`, describeClass(class), m.name).atField(m.goName)
		}
	}
	return nil
}

func describeClass(c *value.Class) string {
	if c.Name == value.RowClass {
		return "the schema"
	}
	return c.Name
}

func describeField(slot value.Slot) string {
	return "field " + slot.Field.Name + " (" + slot.Field.Type.String() + ") of " + describeClass(slot.Owner)
}

// addData adds what the owner of slots[i] writes by itself.
func addData(w *structWriter, s *structure, slots []value.Slot, i int) *failure {
	writer, index := s.dataWriter(slots, i)
	if writer == nil {
		if !usesFields(slots) && !slots[i].Owner.Is(value.WritesObject) {
			return failf("%s writes itself, so %v must be a jvm.Externalizable", w.class.Name, s.goType)
		}
		if err := contract.CheckNoData(slots[i].Owner); err != nil {
			return failf("%w: make %v a jvm.Externalizable", err, s.goType)
		}
		// Many a writeObject adds nothing to the fields.
		w.add(structPart{putter: &putter{put: func(e *Encoding, _ reflect.Value) *failure {
			e.w.Data(0)
			return nil
		}}})
		return nil
	}
	steps, err := value.ParseWire(wireShape(writer.goType))
	self := &selfWriter{steps: steps}
	w.add(structPart{putter: &putter{put: self.put}, index: index, step: ".WriteExternal"})
	return fail(err)
}

// putZero writes the default value of a field that the struct leaves out.
func putZero(t value.Type) putFunc {
	return func(e *Encoding, _ reflect.Value) *failure {
		switch {
		case !t.IsPrimitive():
			e.w.Null()
		case t.Kind() == value.Bool:
			e.w.Bool(false)
		default:
			return e.integer(0, t.Kind())
		}
		return nil
	}
}
