package bind

import (
	"reflect"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// listReader reads a slice or an array from any list, set or array.
type listReader struct {
	plan  *getter
	elem  *getter
	image value.Kind // the primitive whose arrays are the slice's memory
	empty reflect.Value
	size  uintptr // of an element
}

func (c *compiler) getList(plan *getter, t reflect.Type) (getFunc, *failure) {
	elem, f := c.getter(t.Elem())
	l := &listReader{plan: plan, elem: elem, image: c.imageKind(t), size: t.Elem().Size()}
	if t.Kind() == reflect.Slice {
		l.empty = reflect.MakeSlice(t, 0, 0)
	}
	plan.list = l
	return l.get, f.at("[]")
}

func (l *listReader) get(d *Decoding, v reflect.Value) *failure {
	if v.Kind() == reflect.Slice {
		if done, f := d.shared(l.plan, v); done {
			return f
		}
	}
	switch d.r.Peek() {
	case value.Array:
		return l.getArray(d, v)
	case value.Seq:
		pos := d.r.Pos()
		_, n := d.r.Seq()
		return l.getElements(d, v, pos, n)
	default:
		return l.plan.otherwise(d, v)
	}
}

// getElements reads the n values of the token at pos.
func (l *listReader) getElements(d *Decoding, v reflect.Value, pos value.Pos, n int) *failure {
	if f := d.enterCollection(n, l.size); f != nil {
		return f
	}
	if f := l.allocate(d, v, pos, n); f != nil {
		return f
	}
	for i := d.getLeaves(l.elem.leaf, v, l.size); i < n; i++ {
		if f := l.elem.get(d, v.Index(i)); f != nil {
			return f.atIndex(i)
		}
	}
	return d.leave()
}

func (l *listReader) allocate(d *Decoding, v reflect.Value, pos value.Pos, n int) *failure {
	switch {
	case v.Kind() == reflect.Array && v.Len() != n:
		return failf("%d elements do not fit %v", n, v.Type())
	case v.Kind() == reflect.Array:
		return nil
	case n == 0:
		v.Set(l.empty)
		return nil
	}
	v.Grow(n)
	v.SetLen(n)
	v.SetCap(n) // so that appending to a shared slice makes a copy
	return d.remember(pos, l.plan, v)
}

func (l *listReader) getArray(d *Decoding, v reflect.Value) *failure {
	pos := d.r.Pos()
	k, elements := d.r.Array()
	n := len(elements) / k.Width()
	if n > d.arrayLength.Max {
		return exceeded(d.arrayLength, n, "elements")
	}
	if !l.isImageOf(k, d.signs) || n == 0 {
		if f := d.allocate(n, l.size); f != nil {
			return f
		}
		if f := l.allocate(d, v, pos, n); f != nil {
			return f
		}
		return l.convert(d, v, k, elements)
	}
	d.align(k.Width())
	image := d.clone(elements)
	if !mem.LittleEndian {
		value.SwapBytes(k, image)
	}
	mem.SetSliceImage(v, image)
	return d.remember(pos, l.plan, v)
}

// isImageOf reports whether an array of the kind has the slice's memory.
func (l *listReader) isImageOf(k value.Kind, signs signRule) bool {
	return k == l.image && (signs == sameBits || l.elem.goType.Kind() != reflect.Int8)
}

// convert reads a primitive array's elements one by one, as tokens of their own.
func (l *listReader) convert(d *Decoding, v reflect.Value, k value.Kind, elements []byte) *failure {
	if len(elements) == 0 {
		return nil
	}
	if k == value.Byte && d.signs == keptSigns && l.elem.goType.Kind() != reflect.Uint8 {
		k, elements = value.Short, unsignedShorts(elements)
	}
	var r value.Reader
	single := Decoding{plans: d.plans, r: &r, maxDepth: d.maxDepth, references: d.references, memory: d.memory}
	single.allocated = d.allocated
	defer func() { d.allocated = single.allocated }()
	i := 0
	for batch := range value.Unpack(k, elements) {
		for r.Load(batch); r.More(); i++ {
			if f := l.elem.get(&single, v.Index(i)); f != nil {
				return f.atIndex(i)
			}
		}
	}
	return nil
}

// mapReader reads a Go map from a map or an object's fields, and a map to
// struct{} from a set.
type mapReader struct {
	// keys and values are the types of the slices that a Gather fills.
	keys, values reflect.Type
	plan         *getter
	key, value   *getter // value is nil for a set
	size         uintptr // of an entry
}

func (c *compiler) getMap(plan *getter, t reflect.Type) (get getFunc, f *failure) {
	m := &mapReader{plan: plan, size: mapLoad * (t.Key().Size() + t.Elem().Size())}
	m.key, f = c.getter(t.Key())
	if f == nil && c.category(t) == catMap {
		m.value, f = c.getter(t.Elem())
	}
	plan.entries, m.keys, m.values = m, reflect.SliceOf(t.Key()), reflect.SliceOf(t.Elem())
	return m.get, f.at("[]")
}

func (m *mapReader) get(d *Decoding, v reflect.Value) *failure {
	if done, f := d.shared(m.plan, v); done {
		return f
	}
	pos, n := d.r.Pos(), 0
	var slots []value.Slot
	switch k := d.r.Peek(); {
	case k == value.Map && m.value != nil:
		_, n = d.r.Map()
	case k == value.Seq && m.value == nil:
		_, n = d.r.Seq()
	case k == value.Object && m.value != nil && m.key.kind == value.String:
		var class *value.Class
		class, slots = d.r.Object()
		n = len(slots)
		if (value.Type{Name: class.Name}).Kind() != value.Object {
			return failf("a %s with an order of its own does not fit %v: read it into an any", class.Name, v.Type())
		}
	default:
		return m.plan.otherwise(d, v)
	}
	if f := d.enterCollection(n, m.size); f != nil {
		return f
	}
	made := reflect.MakeMapWithSize(v.Type(), n)
	v.Set(made)
	if f := d.remember(pos, m.plan, made); f != nil {
		return f
	}
	entry := d.entryFor(m, v.Type())
	key, elem := entry.key, entry.elem
	for i := range n {
		switch ok, f := m.getKey(d, key, slots, i); {
		case f != nil:
			return f
		case !ok:
			continue
		}
		if f := m.getEntry(d, made, key, elem); f != nil {
			return f.atKey(key, i)
		}
	}
	d.keepEntry(entry)
	return d.leave()
}

// getKey reads the key of entry i, and reports whether it has a value.
func (m *mapReader) getKey(d *Decoding, key reflect.Value, slots []value.Slot, i int) (bool, *failure) {
	switch {
	case slots == nil:
		key.SetZero()
		if f := m.key.get(d, key); f != nil {
			return false, f.atKeyOf(i)
		}
		if m.key.kind == value.Invalid && !key.Comparable() {
			return false, failf("Go cannot hash this key: read the map as a jvm.Mapping").atKeyOf(i)
		}
	case d.absent():
		return false, nil
	case slots[i].Field == nil:
		return false, d.skipEmptyData(slots[i].Owner)
	default:
		key.SetString(slots[i].Field.Name)
	}
	return true, nil
}

func (m *mapReader) getEntry(d *Decoding, made, key, elem reflect.Value) *failure {
	if m.value != nil {
		elem.SetZero()
		if f := m.value.get(d, elem); f != nil {
			return f
		}
	}
	before := made.Len()
	made.SetMapIndex(key, elem)
	if made.Len() == before {
		return failf("two keys are equal as a %v", key.Type())
	}
	return nil
}
