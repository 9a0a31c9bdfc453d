package jvm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blockserde/blockserde/sdk/value"
)

// Registry finds Go types by their class's name, as Spark's class loader finds
// classes, and the functions of closures by theirs. A type needs an entry only
// if it has no tag, or is to be read into an interface.
//
// The zero Registry is empty and ready. It is safe for concurrent use; a stream
// sees what was registered before it was opened.
type Registry struct {
	version atomic.Uint64

	mu      sync.RWMutex
	types   map[string]reflect.Type
	classes map[reflect.Type]registered
	funcs   map[string]any
}

type registered struct {
	class     string
	constants []string
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry { return new(Registry) }

// Register enters a struct under the class in its tag, or an [Enum]. An
// interface then receives a T for that class. Register a pointer to the struct
// to keep the sharing and cycles of such values.
func Register[T any](r *Registry) error {
	t := reflect.TypeFor[T]()
	if enum, ok := reflect.New(t).Interface().(Enum); ok && t.Kind() != reflect.Struct {
		return r.add(t, registered{enum.JVMClass(), enum.JVMConstants()})
	}
	class := taggedClass(pointee(t))
	if class == "" {
		return fmt.Errorf("%v names no class: give it a jvm.Class field with a tag, or use RegisterAs", t)
	}
	return r.add(t, registered{class: class})
}

// RegisterAs is [Register] for a struct, under a name that overrides any tag.
func RegisterAs[T any](r *Registry, class string) error {
	t := reflect.TypeFor[T]()
	if pointee(t).Kind() != reflect.Struct {
		return fmt.Errorf("%v cannot be the class %s: it is no struct", t, class)
	}
	return r.add(t, registered{class: class})
}

// RegisterEnum enters T as a Java enum with the given constants, by ordinal. A
// string holds the constant's name, and an integer its ordinal.
func RegisterEnum[T ~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8](r *Registry, class string, constants ...string) error {
	t := reflect.TypeFor[T]()
	if t.PkgPath() == "" || len(constants) == 0 {
		return fmt.Errorf("the enum %s needs a Go type of its own and at least one constant", class)
	}
	return r.add(t, registered{class, slices.Clone(constants)})
}

// RegisterFunc enters the function of a closure, which is given its captured
// state and an argument. Every process that runs it must use the same name. A
// state that is a struct without a class is entered under that name too.
func RegisterFunc[S, A, R any](r *Registry, name string, f func(ctx context.Context, state S, arg A) (R, error)) error {
	if name == "" || f == nil {
		return errors.New("a closure needs a name and a function")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.funcs[name] != nil {
		return fmt.Errorf("a function is already registered as %q", name)
	}
	t := reflect.TypeFor[S]()
	if s := pointee(t); s.Kind() == reflect.Struct && taggedClass(s) == "" && r.classes[s].class == "" {
		if err := r.addLocked(t, registered{class: name}); err != nil {
			return err
		}
	}
	if r.funcs == nil {
		r.funcs = map[string]any{}
	}
	r.funcs[name] = f
	return nil
}

func (r *Registry) add(t reflect.Type, entry registered) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.addLocked(t, entry)
}

func (r *Registry) addLocked(t reflect.Type, entry registered) error {
	if entry.class == "" || (value.Type{Name: entry.class}).Kind() != value.Object {
		return fmt.Errorf("%v cannot be registered as %q: that is no name of a user's class", t, entry.class)
	}
	if other := r.types[entry.class]; other != nil && other != t {
		return fmt.Errorf("the class %s is already registered as %v", entry.class, other)
	}
	if other, ok := r.classes[pointee(t)]; ok {
		if other.class != entry.class || !slices.Equal(other.constants, entry.constants) {
			return fmt.Errorf("%v is already registered differently, as %s", t, other.class)
		}
		return nil
	}
	if r.types == nil {
		r.types, r.classes = map[string]reflect.Type{}, map[reflect.Type]registered{}
	}
	r.types[entry.class], r.classes[pointee(t)] = t, entry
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

// Class returns the class that a struct or an enum is registered as, or "", and
// an enum's constants.
func (r *Registry) Class(t reflect.Type) (class string, constants []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	entry := r.classes[t]
	return entry.class, slices.Clone(entry.constants)
}

// Func returns the function that [RegisterFunc] entered under the name.
func (r *Registry) Func(name string) (f any, ok bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	f, ok = r.funcs[name]
	return f, ok
}

// Version changes whenever a type is entered.
func (r *Registry) Version() uint64 { return r.version.Load() }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func taggedClass(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return ""
	}
	for f := range t.Fields() {
		if f.Type == reflect.TypeFor[Class]() {
			name, _, _ := strings.Cut(f.Tag.Get("jvm"), ",")
			return name
		}
	}
	return ""
}
