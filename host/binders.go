package host

import (
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/value"
)

// goTypes holds the Go type of a stream's records, or those of its keys and
// values. A place that is not used is nil.
type goTypes [2]reflect.Type

func recordsOf[T any]() goTypes  { return goTypes{reflect.TypeFor[T]()} }
func pairsOf[K, V any]() goTypes { return goTypes{reflect.TypeFor[K](), reflect.TypeFor[V]()} }

// count returns the number of top-level values in a record.
func (t goTypes) count() int {
	if t[1] != nil {
		return 2
	}
	return 1
}

func (t goTypes) list() (list []reflect.Type) {
	for _, one := range t {
		if one != nil {
			list = append(list, one)
		}
	}
	return list
}

// binderKey is all that a binder depends on. Streams share one only if they agree
// in all of it, so that none sees what another has taught it.
type binderKey struct {
	types     *jvm.Registry
	classPath *classpath.Path
	goTypes   goTypes
	schema    string // of rows that are written
	order     value.Order
	// namedFields is the serializer's capability of that name.
	namedFields bool
	// serializer is nil unless it has registrators, which may bring layouts.
	serializer *stage.Handle
}

// sizedBinder is a binder with the size under which the cache holds it.
type sizedBinder struct {
	*bind.Binder
	size int
}

// binderKey returns the key for a stream that is read. The serializer may be nil.
func (p *plan) binderKey(serializer *stage.Handle) binderKey {
	key := binderKey{types: p.typeRegistry, classPath: p.classPath, goTypes: p.goTypes}
	key.order, key.namedFields = value.PrimitivesFirst, true // as Java has them, which needs the fewest classes
	if serializer != nil {
		info := serializer.Instance.Info()
		key.order, key.namedFields = info.Order, info.NamedFields
		if len(serializer.Registered) > 0 {
			key.serializer = serializer
		}
	}
	return key
}

// binder returns the plans and layouts for the streams of a key.
func (m *Manager) binder(key binderKey) *bind.Binder {
	binder, ok := m.binders.Get(key)
	if !ok {
		binder.Binder = bind.New(key.types, key.layout, key.goTypes.list()...)
		binder.Declarations, binder.NamedFields = key.classPath, key.namedFields
	}
	// A binder grows as it compiles. The plans for a schema are foreseen, since
	// its first stream may be its last.
	const minSize, sizePerSchemaByte = 8 << 10, 48
	if size := max(binder.Size(), minSize+sizePerSchemaByte*len(key.schema)); size != binder.size {
		m.binders.Put(key, sizedBinder{binder.Binder, size}, size)
	}
	return binder.Binder
}

// layout prefers a compiled class to a registrator's account of it.
func (key binderKey) layout(name string) (*value.Class, error) {
	class, err := key.classPath.LookupFor(name, key.order)
	if class != nil || key.serializer == nil {
		return class, err
	}
	for _, registration := range key.serializer.Registered {
		if registration.Class == name && registration.Layout != nil {
			return registration.Layout, nil
		}
	}
	return nil, err
}

// planFor plans a stream of Go values, whose types stand in for [OfTypes].
func (m *Manager) planFor(id BlockID, options []StreamOption, types goTypes) (p *plan, err error) {
	p = m.plan(id, options)
	p.goTypes, p.columns = types, types.count()
	if p.types == nil {
		binder := m.binder(p.binderKey(nil))
		p.types, err = binder.Types()
		p.pickSerializer(binder.TypesByKind())
	}
	return p, err
}

// schema returns the row type that Go values are written as, if there is one.
func (p *plan) schema() value.Type {
	if p.hasSchema() {
		return p.types[0]
	}
	return value.Type{}
}
