package host

import (
	"sync"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxBinders bounds the plans kept for registries that were given for one call.
const maxBinders = 64

type binderKey struct {
	types *jvm.Registry
	order value.Order
	// serializer is nil unless it has registrators, which may bring layouts.
	serializer *stage.Handle
}

type binderCache struct {
	mu      sync.RWMutex
	binders map[binderKey]*bind.Binder
}

// binder returns the plans and layouts for a registry of Go types. The
// serializer may be nil.
func (m *Manager) binder(types *jvm.Registry, serializer *stage.Handle) *bind.Binder {
	key := binderKey{types: types, order: value.PrimitivesFirst} // which needs the fewest classes
	if serializer != nil {
		if key.order = serializer.Instance.Info().Order; len(serializer.Registered) > 0 {
			key.serializer = serializer
		}
	}
	c := &m.binders
	c.mu.RLock()
	binder := c.binders[key]
	c.mu.RUnlock()
	if binder != nil {
		return binder
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.binders == nil || len(c.binders) == maxBinders {
		c.binders = map[binderKey]*bind.Binder{}
	}
	if c.binders[key] == nil {
		c.binders[key] = bind.New(types, func(name string) (*value.Class, error) {
			return m.layout(name, key)
		})
	}
	return c.binders[key]
}

// layout prefers a compiled class to a registrator's account of it.
func (m *Manager) layout(name string, key binderKey) (*value.Class, error) {
	class, err := m.classPath.LookupFor(name, key.order)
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

// typeOf is [bind.TypeOf] for one Go type.
type typeOf func(*bind.Binder) (value.Type, error)

// planFor plans a stream of Go values, whose types stand in for [OfTypes].
func (m *Manager) planFor(id BlockID, options []StreamOption, goTypes ...typeOf) (*plan, error) {
	p := m.plan(id, options)
	if p.goTypes = goTypes; p.types != nil {
		return p, nil
	}
	binder := m.binder(p.typeRegistry, nil)
	p.types = make([]value.Type, len(goTypes))
	for i, goType := range goTypes {
		var err error
		if p.types[i], err = goType(binder); err != nil {
			return nil, err
		}
	}
	p.pickSerializer()
	return p, nil
}

// schema returns the row type that Go values are written as, if there is one.
func (p *plan) schema() value.Type {
	if p.hasSchema() {
		return p.types[0]
	}
	return value.Type{}
}
