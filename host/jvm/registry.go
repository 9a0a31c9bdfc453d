package jvm

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blockserde/blockserde/sdk/value"
)

// Registry finds Go types by their class's name, as Spark's class loader finds
// classes, and the functions of closures by theirs. A type needs an entry only
// to be read into an interface, or to be given a class without a tag.
//
// The zero Registry is empty and ready. It is safe for concurrent use; a stream
// sees what was registered before it was opened.
type Registry struct {
	version atomic.Uint64

	mu      sync.RWMutex
	types   map[string]reflect.Type
	classes map[reflect.Type]entry
	funcs   map[string]any
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry { return new(Registry) }

type entry struct {
	class     string
	constants []string
}

// addType enters a struct, a pointer to one, or an enum with its constants.
func (r *Registry) addType(t reflect.Type, class string, constants []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.add(t, entry{class, constants})
}

// addUntagged lets a struct be found by the class that it has anyway.
func (r *Registry) addUntagged(t reflect.Type, class string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.classes[pointee(t)].class != "" {
		return nil // it is found by the class that it was given
	}
	return r.enter(t, class)
}

// addFunc enters a closure's function. Its state, unless that is nil or has a
// class already, is entered under the same name.
func (r *Registry) addFunc(name string, f any, state reflect.Type) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.funcs[name] != nil {
		return fmt.Errorf("a function is already registered as %q", name)
	}
	if state != nil && r.classes[pointee(state)].class == "" {
		if err := r.add(state, entry{class: name}); err != nil {
			return err
		}
	}
	if r.funcs == nil {
		r.funcs = map[string]any{}
	}
	r.funcs[name] = f
	return nil
}

func (r *Registry) add(t reflect.Type, e entry) error {
	if e.class == "" || (value.Type{Name: e.class}).Kind() != value.Object {
		return fmt.Errorf("%v cannot be registered as %q: that is no name of a user's class", t, e.class)
	}
	other, known := r.classes[pointee(t)]
	if known && (other.class != e.class || !slices.Equal(other.constants, e.constants)) {
		return fmt.Errorf("%v is already registered differently, as %s", t, other.class)
	}
	if err := r.enter(t, e.class); err != nil || known {
		return err
	}
	r.classes[pointee(t)] = e
	r.version.Add(1)
	return nil
}

// enter makes t the type of a class.
func (r *Registry) enter(t reflect.Type, class string) error {
	switch other := r.types[class]; {
	case other == t:
		return nil
	case other != nil:
		return fmt.Errorf("the class %s is already registered as %v", class, other)
	case r.types == nil:
		r.types, r.classes = map[string]reflect.Type{}, map[reflect.Type]entry{}
	}
	r.types[class] = t
	r.version.Add(1)
	return nil
}

var primitiveTypes = map[string]reflect.Type{
	"boolean": reflect.TypeFor[bool](), "byte": reflect.TypeFor[int8](), "char": reflect.TypeFor[Char](),
	"short": reflect.TypeFor[int16](), "int": reflect.TypeFor[int32](), "long": reflect.TypeFor[int64](),
	"float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](), "void": reflect.TypeFor[struct{}](),
}

// Type returns the Go type of a registered class or of a primitive, such as "int".
func (r *Registry) Type(class string) (reflect.Type, bool) {
	if t, ok := primitiveTypes[class]; ok {
		return t, true
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	t, ok := r.types[class]
	return t, ok
}

// Types returns all that were registered, in the order of their classes.
func (r *Registry) Types() []reflect.Type {
	r.mu.RLock()
	defer r.mu.RUnlock()
	types := make([]reflect.Type, 0, len(r.types))
	for _, class := range slices.Sorted(maps.Keys(r.types)) {
		types = append(types, r.types[class])
	}
	return types
}

// Class returns the class that a struct or an enum was registered as, or "", and an
// enum's constants.
func (r *Registry) Class(t reflect.Type) (class string, constants []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := r.classes[t]
	return e.class, slices.Clone(e.constants)
}

// Func returns the function that was registered under the name.
func (r *Registry) Func(name string) (f any, ok bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	f, ok = r.funcs[name]
	return f, ok
}

// Version changes whenever a type is registered.
func (r *Registry) Version() uint64 { return r.version.Load() }

// pointee returns what t points to, or t if it is no pointer.
func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
