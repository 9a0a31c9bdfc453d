package host

import (
	"reflect"

	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/value"
)

func recordsOf[T any]() record.GoTypes { return record.GoTypes{reflect.TypeFor[T]()} }

func pairsOf[K, V any]() record.GoTypes {
	return record.GoTypes{reflect.TypeFor[K](), reflect.TypeFor[V]()}
}

// binderKey returns the key for a stream that is read. The serializer may be nil.
func (p *plan) binderKey(serializer *stage.Handle) record.BinderKey {
	key := record.NewBinderKey(p.typeRegistry, p.classPath, serializer)
	key.GoTypes = p.goTypes
	return key
}

// planFor plans a stream of Go values, whose types stand in for [OfTypes].
func (m *Manager) planFor(id BlockID, options []StreamOption, types record.GoTypes) (p *plan, err error) {
	p = m.plan(id, options)
	p.goTypes, p.columns = types, types.Count()
	if p.types == nil {
		binder := m.binders.Get(p.binderKey(nil))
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
