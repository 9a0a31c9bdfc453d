// Package bind turns Go values into tokens and back, by plans that it compiles
// once for each Go type: a putter writes a value, and a getter reads one.
package bind

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/catalog"
	"github.com/blockserde/blockserde/sdk/value"
)

// Binder holds the plans for one registry and class path. It implements
// sdk.Classes, and is safe for concurrent use.
type Binder struct {
	registry  *jvm.Registry
	classPath func(name string) (*value.Class, error)
	plans     atomic.Pointer[plans]
	id        atomic.Uint64

	mu sync.Mutex // held while compiling
	// met holds the types that name their own class and have been part of a
	// record's type. A serializer may ask for them, though no registry has them.
	met map[string]reflect.Type
	// disputed holds the classes of which two types give different layouts. That
	// matters only to a serializer that has to ask.
	disputed map[string]error
}

// plans is all that has been compiled for one version of the registry.
type plans struct {
	*Binder
	version uint64

	types   sync.Map // reflect.Type to value.Type
	putters sync.Map // putterKey to *putter
	getters sync.Map // reflect.Type to *getter

	// Under the Binder's lock:
	structs map[reflect.Type]*structure
	layouts map[reflect.Type]*value.Class
	visited map[reflect.Type]bool
	readers int // the number of structReaders
}

// lastID keeps the IDs of different Binders apart.
var lastID atomic.Uint64

// New returns a Binder. Either argument may be nil; classPath returns nil for a
// class that it does not know.
func New(registry *jvm.Registry, classPath func(name string) (*value.Class, error)) *Binder {
	if registry == nil {
		registry = jvm.NewRegistry()
	}
	if classPath == nil {
		classPath = func(string) (*value.Class, error) { return nil, nil }
	}
	return &Binder{registry: registry, classPath: classPath, met: map[string]reflect.Type{}, disputed: map[string]error{}}
}

func (b *Binder) entries() *catalog.Catalog { return (*catalog.Catalog)(b.registry) }

// current returns the plans for the registry as it is now.
func (b *Binder) current() *plans {
	if p := b.plans.Load(); p != nil && p.version == b.entries().Version() {
		return p
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p, version := b.plans.Load(), b.entries().Version()
	if p == nil || p.version != version {
		p = &plans{
			Binder: b, version: version, structs: map[reflect.Type]*structure{},
			layouts: map[reflect.Type]*value.Class{}, visited: map[reflect.Type]bool{},
		}
		b.id.Store(lastID.Add(1))
		b.plans.Store(p)
	}
	return p
}

// ID implements sdk.Classes.
func (b *Binder) ID() uint64 {
	b.current()
	return b.id.Load()
}

// Lookup implements sdk.Classes.
func (b *Binder) Lookup(name string) (*value.Class, error) {
	p := b.current()
	b.mu.Lock()
	defer b.mu.Unlock()
	t := p.goType(name)
	if t == nil {
		return b.classPath(name)
	}
	if err := p.meet(t); err != nil {
		return nil, err
	}
	if err := b.disputed[name]; err != nil {
		return nil, err
	}
	return p.layout(t)
}

// goType returns the struct or enum that stands for a class, or nil.
func (p *plans) goType(class string) reflect.Type {
	if t, ok := p.registry.Type(class); ok && p.className(catalog.Pointee(t)) == class {
		return catalog.Pointee(t)
	}
	return p.met[class]
}

// TypeOf returns the static type of T, and makes the classes of T known to
// Lookup. Call it before opening a serializer's stream.
func TypeOf[T any](b *Binder) (value.Type, error) {
	p, t := b.current(), reflect.TypeFor[T]()
	if known, ok := p.types.Load(t); ok {
		return known.(value.Type), nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := p.meet(t); err != nil {
		return value.Type{}, err
	}
	static := p.resolve(t, value.Type{})
	p.types.Store(t, static)
	return static, nil
}

// compiler makes the plans for one type and its parts. They refer to each other
// while they are unfinished, so none is published before all have succeeded.
type compiler struct {
	*plans
	order      value.Order
	newPutters map[putterKey]*putter
	newGetters map[reflect.Type]*getter
}

func compile[P any](p *plans, t reflect.Type, order value.Order, build func(*compiler) (P, *failure)) (plan P, f *failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.meet(t); err != nil {
		return plan, fail(err)
	}
	c := &compiler{plans: p, order: order, newPutters: map[putterKey]*putter{}, newGetters: map[reflect.Type]*getter{}}
	if plan, f = build(c); f != nil {
		return plan, f
	}
	for key, made := range c.newPutters {
		p.putters.Store(key, made)
	}
	for key, made := range c.newGetters {
		p.getters.Store(key, made)
	}
	return plan, nil
}
