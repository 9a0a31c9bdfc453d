// Package record joins the plans of package bind with a serializer's streams, for
// packages host and serde alike.
//
// [Binders] says which streams may share plans. A [Cursor] walks over the values in any
// stream's batches. A [Writer], a [Reader] and a [Stepper] move one value at a time through a
// linked serializer, and a [Single] keeps Writers and Readers for streams of one value.
package record

import (
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/cache"
	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/value"
)

// GoTypes holds the Go type of a stream's records, or those of its keys and
// values. A place that is not used is nil.
type GoTypes [2]reflect.Type

// Count returns the number of top-level values in a record.
func (t GoTypes) Count() int {
	if t[1] != nil {
		return 2
	}
	return 1
}

func (t GoTypes) list() (list []reflect.Type) {
	for _, one := range t {
		if one != nil {
			list = append(list, one)
		}
	}
	return list
}

// BinderKey is all that a binder depends on. Streams share one only if they agree
// in all of it, so that none sees what another has taught it.
type BinderKey struct {
	GoTypes           GoTypes
	Schema            string // of rows that are written
	SkipUnknownFields bool

	types     *jvm.Registry
	classPath *classpath.Path
	order     value.Order
	// namedFields is the serializer's capability of that name.
	namedFields bool
	// serializer is nil unless it has registrators, which may bring layouts.
	serializer *stage.Handle
}

// NewBinderKey returns a key without Go types. The serializer may be nil.
func NewBinderKey(types *jvm.Registry, classPath *classpath.Path, serializer *stage.Handle) BinderKey {
	key := BinderKey{types: types, classPath: classPath}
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

// layout prefers a compiled class to a registrator's account of it.
func (key BinderKey) layout(name string) (*value.Class, error) {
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

// Binders is a cache of binders. Its zero value is ready for concurrent use.
type Binders struct {
	cache cache.Cache[BinderKey, sizedBinder]
}

// sizedBinder is a binder with the size under which the cache holds it.
type sizedBinder struct {
	*bind.Binder
	size int
}

// Get returns the plans and layouts for the streams of a key.
func (b *Binders) Get(key BinderKey) *bind.Binder {
	binder, ok := b.cache.Get(key)
	if !ok {
		binder.Binder = bind.New(key.types, key.layout, key.GoTypes.list()...)
		binder.Declarations, binder.NamedFields, binder.SkipUnknownFields = key.classPath, key.namedFields, key.SkipUnknownFields
	}
	// A binder grows as it compiles. The plans for a schema are foreseen, since
	// its first stream may be its last.
	const minSize, sizePerSchemaByte = 8 << 10, 48
	if size := max(binder.Size(), minSize+sizePerSchemaByte*len(key.Schema)); size != binder.size {
		b.cache.Put(key, sizedBinder{binder.Binder, size}, size)
	}
	return binder.Binder
}
