package bind

import (
	"reflect"
	"slices"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// structReader reads a struct from an object, a row or a tuple.
type structReader struct {
	*structure
	plan    *getter
	id      int
	isTuple bool
	// lenient tells that it skips the fields that it lacks, and takes null for any of its own.
	lenient bool
	// marshaled tells that its value lies in unexported fields, which only its marshaler can set.
	marshaled bool
	// promoted holds the embedded pointers by the folded names of their own fields.
	promoted map[string]*member
	// fields holds the target for each member that is not transient, and
	// positional the same in their order.
	fields     map[*member]structTarget
	positional []structTarget
}

// structTarget is where one value of a struct's token goes.
type structTarget struct {
	*getter
	// index leads to a parent that reads itself. A field has a view and an offset instead.
	index  []int
	view   *mem.View
	offset uintptr
	leaf   value.Kind // that is read by address, if any
	step   string     // of a path
	// dataOf is the class whose custom data is skipped here, if the struct has all its values.
	dataOf *value.Class
	signs  signRule // unless it is a tuple's element, which has that of the tuple's place
}

// structMatch holds the targets for the class that a stream last gave a struct.
type structMatch struct {
	class   *value.Class
	targets []structTarget
}

func (c *compiler) getStruct(plan *getter, t reflect.Type) (getFunc, *failure) {
	s := &structReader{
		structure: c.structure(t), plan: plan, id: c.readers,
		isTuple: c.category(t) == catTuple, fields: map[*member]structTarget{}, promoted: map[string]*member{},
	}
	c.readers++
	s.lenient, s.marshaled = s.untagged && c.SkipUnknownFields, s.hidden != nil && c.marshaler(t) != nil
	if err := s.fieldsErr(); err != nil && s.isTuple {
		return nil, fail(err)
	}
	for i := range s.members {
		if m := &s.members[i]; !m.transient {
			field, f := c.getter(m.goType)
			if f != nil {
				return nil, f.atField(m.goName)
			}
			_, offset := fieldOf(t, m.index)
			s.fields[m] = structTarget{getter: field, view: new(mem.ViewOf(m.goType)), offset: offset, leaf: field.leaf, step: "." + m.goName}
			s.positional = append(s.positional, s.fields[m])
			if m.embedded && m.goType.Kind() == reflect.Pointer && c.category(m.goType.Elem()) == catStruct {
				for _, inner := range c.structure(m.goType.Elem()).elements() {
					s.promoted[foldName(inner.name)] = m
				}
			}
		}
	}
	plan.object = s
	return s.get, nil
}

func (s *structReader) get(d *Decoding, v reflect.Value) (f *failure) {
	targets := s.positional
	switch k := d.r.Peek(); {
	case k == value.Tuple && s.isTuple:
		if n := d.r.Tuple(); n != len(targets) {
			return s.wrongSize(n)
		}
	case k == value.Object:
		class, slots := d.r.Object()
		targets, f = s.targetsFor(d, class, slots)
		if f != nil {
			return f
		}
	default:
		return s.plan.otherwise(d, v)
	}
	if f := d.enter(); f != nil {
		return f
	}
	complete, base := true, mem.AddressOf(v)
	for i := range targets {
		switch target, k := &targets[i], d.r.Peek(); {
		case k == target.leaf && k != value.Invalid:
			d.getLeaf(k, base.Add(target.offset))
		case k == value.Absent:
			d.r.Take(k)
			complete = false
		case k == value.Null && s.lenient:
			d.r.Take(k)
		case complete || target.dataOf == nil:
			outer := s.enterField(d, target)
			var f *failure
			if target.view != nil {
				f = target.get(d, target.view.At(base.Add(target.offset)))
			} else {
				f = target.get(d, fieldAt(v, target.index))
			}
			d.signs = outer
			if f != nil {
				return f.at(target.step)
			}
		default:
			if f := d.skipEmptyData(target.dataOf); f != nil {
				return f
			}
		}
	}
	return d.leave()
}

// enterField gives d the target's rule for signs, and returns the one to restore.
func (s *structReader) enterField(d *Decoding, target *structTarget) (outer signRule) {
	outer = d.signs
	if !s.isTuple {
		d.signs = target.signs
	}
	return outer
}

func (s *structReader) wrongSize(n int) *failure {
	return failf("%d values do not fit %v", n, s.goType)
}

// absent reads past a slot that the bytes do not hold, if one comes next.
func (d *Decoding) absent() bool {
	if d.r.Peek() != value.Absent {
		return false
	}
	d.r.Take(value.Absent)
	return true
}

// targetsFor returns the targets of a class's slots, which it finds itself if they are nil.
func (s *structReader) targetsFor(d *Decoding, class *value.Class, slots []value.Slot) ([]structTarget, *failure) {
	if s.id >= len(d.matches) {
		d.matches = append(d.matches, make([]structMatch, s.id+1-len(d.matches))...)
	}
	if d.matches[s.id].class != class || d.r.Err() != nil {
		if slots == nil {
			slots = class.Slots(d.order)
		}
		targets, f := s.targets(class, slots)
		if f != nil {
			return nil, f
		}
		d.matches[s.id] = structMatch{class, targets}
	}
	return d.matches[s.id].targets, nil
}

func (s *structReader) targets(class *value.Class, slots []value.Slot) ([]structTarget, *failure) {
	switch isRow := class.Name == value.RowClass; {
	case s.err != nil:
		return nil, fail(s.err)
	case s.marshaled:
		return nil, doesNotFit(class.Name, s.goType)
	case s.hidden != nil && !s.untagged && usesFields(slots):
		return nil, fail(s.hidden)
	case isRow && s.isTuple && len(slots) == len(s.positional):
		return s.positional, nil
	case isRow && s.isTuple:
		return nil, s.wrongSize(len(slots))
	case !isRow && (s.isTuple || !s.untagged && s.class.Name != class.Name):
		return nil, doesNotFit(class.Name, s.goType)
	}
	targets, members := make([]structTarget, len(slots)), s.match(slots)
	for i, m := range members {
		var f *failure
		switch {
		case slots[i].Field == nil && s.skipsData(members):
			targets[i] = structTarget{getter: skipValue, dataOf: slots[i].Owner}
		case slots[i].Field == nil:
			targets[i], f = s.dataTarget(slots, i)
		case m == nil:
			targets[i].getter, f = skipValue, s.checkUnknown(slots[i])
		case m.transient:
			targets[i].getter = skipValue
		default:
			targets[i] = s.fields[m]
			targets[i].signs = signsOf(slots[i].Owner, m)
		}
		if f != nil {
			return nil, f
		}
	}
	return targets, nil
}

// checkUnknown refuses a field that the struct lacks, unless it may be skipped.
func (s *structReader) checkUnknown(slot value.Slot) *failure {
	if m := s.promoted[foldName(slot.Field.Name)]; m != nil {
		return failf("%v has the %s only behind an embedded pointer: embed %v itself", s.goType, describeField(slot), m.goType.Elem())
	}
	if s.lenient {
		return nil
	}
	return failf(`%v lacks the %s: add it, with the tag jvm:"%s,transient" to leave it out`, s.goType, describeField(slot), slot.Field.Name)
}

// skipsData reports whether custom data may be skipped like an unknown field. It has no names,
// so it could hold the value of any member that is not among the matched ones.
func (s *structReader) skipsData(matched []*member) bool {
	for m := range s.fields {
		if !slices.Contains(matched, m) {
			return false
		}
	}
	return s.lenient && !s.writesItself()
}

var skipValue = &getter{get: func(d *Decoding, _ reflect.Value) *failure {
	d.r.Skip()
	return nil
}}

func (s *structReader) dataTarget(slots []value.Slot, i int) (structTarget, *failure) {
	reader, index := s.dataWriter(slots, i)
	if reader == nil {
		owner := slots[i].Owner
		return structTarget{getter: &getter{get: func(d *Decoding, _ reflect.Value) *failure { return d.skipEmptyData(owner) }}}, nil
	}
	steps, err := value.ParseWire(wireShape(reader.goType))
	return structTarget{getter: &getter{get: selfReader(steps).get}, index: index, step: ".ReadExternal"}, fail(err)
}

// skipEmptyData reads past the custom data of a class that added nothing to its fields.
func (d *Decoding) skipEmptyData(owner *value.Class) *failure {
	if d.r.Data() > 0 {
		return failf("%s wrote data by itself: read it into a jvm.Externalizable or a jvm.Object", owner.Name)
	}
	return nil
}
