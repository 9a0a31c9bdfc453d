// Package graph translates between tokens or columns and Kryo's graphs of objects: class ids
// and names, references, arrays, enums, and objects by their fields.
//
// It knows no class but those of the Java language, and no setting by name. Ids come from
// a [Registry], and all other classes from a [Library], so one program's use of Kryo
// differs from another's only in its [Config].
//
// The general path, an [Input] or an [Output] with the classes' serializers, handles every
// value and reports every error. Columns bypass it through tables of steps, which are compiled
// from their tree of classes, and which hand it any value or record that they do not know.
package graph

import (
	"cmp"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Config is all that decides Kryo's bytes.
type Config struct {
	wire.Encoding
	References, RegistrationRequired bool
	// UntrackedEnums tells that no reference names an enum's constant.
	UntrackedEnums bool
	// Generics tells that a field's type arguments declare classes, as its own type does.
	Generics bool
	// Fields is how the [DefaultSerializer] writes an object.
	Fields FieldFormat
	// SingleLimit bounds the bytes of a value that is serialized alone.
	SingleLimit value.Limit

	Registry *Registry
	Library  Library
	// Layouts come before those of a stream, and Serializers before the Library's. Both go by class.
	Layouts     map[string]*value.Class
	Serializers map[string]Serializer

	Hints Hints
}

// Hints are the parts of error messages that name settings.
type Hints struct {
	// Registry describes the ids, and IDSettings lists the keys that decide them.
	Registry, IDSettings string
	// Corrupt and UnknownID say what to try at such input.
	Corrupt, UnknownID string
	// The keys of References and RegistrationRequired, and those that register a class and describe one.
	ReferencesKey, RequiredKey, ClassesKey, RegistratorKey string
}

// Kryo is an [sdk.Serializer] under one Config, which must not change. Its streams share
// the classes that were resolved most recently, and nothing else.
type Kryo struct {
	Config
	dense   *lru.Cache[classesID, *denseClasses]
	classes *lru.Cache[classKey, *Class]

	// The classes of the tokens that name none.
	byKind [value.Bitmap + 1]*Class
	arrays [value.Double + 1]*Class
	tuples []*Class // from one element up
}

// New returns a Kryo. Its Library must have the forms of primitives, their boxes and arrays, String and Class.
func New(config Config) (*Kryo, error) {
	k := &Kryo{Config: config}
	// They fail only for a size that is not positive.
	k.dense, _ = lru.New[classesID, *denseClasses](maxDenseTables)
	k.classes, _ = lru.New[classKey, *Class](maxKeptClasses)

	var failed error
	r := resolver{kryo: k}
	resolve := func(name string) *Class {
		c, err := r.resolve(name)
		failed = cmp.Or(failed, err)
		return c
	}
	for kind := value.Bool; kind <= value.Double; kind++ {
		k.byKind[kind], k.arrays[kind] = resolve(value.Box(kind).Name), resolve(value.ArrayOf(value.Primitive(kind)).Name)
	}
	k.byKind[value.String], k.byKind[value.ClassName] = resolve(value.StringClass), resolve("java.lang.Class")
	byKind, tuples := k.Library.Implied()
	for kind, name := range byKind {
		k.byKind[kind] = resolve(name)
	}
	for _, name := range tuples {
		k.tuples = append(k.tuples, resolve(name))
	}
	return k, failed
}

func (k *Kryo) unknownID(id int) error {
	return sdk.ErrUnknownClass.Errorf("class id %d is not in %s; %s", id, k.Hints.Registry, k.Hints.UnknownID)
}

func (k *Kryo) unregistered(c *Class) error {
	return sdk.ErrUnknownClass.Errorf("class %q is not registered in %s, and %s is true; add it to %s",
		c.Name, k.Hints.Registry, k.Hints.RequiredKey, k.Hints.ClassesKey)
}

func (k *Kryo) noLayout(c *Class) error {
	return sdk.ErrUnknownClass.Errorf("%s has no known layout, and Kryo's bytes hold none; "+
		"put its jar on the class path (--classpath), register a Go type for it, or describe it through %s",
		k.describe(c), k.Hints.RegistratorKey)
}

// describe names a class for messages, with its id.
func (k *Kryo) describe(c *Class) string {
	if id, ok := k.Registry.ID(c.Name); ok {
		return fmt.Sprintf("class %q (id %d in %s; %s decide the ids)", c.Name, id, k.Hints.Registry, k.Hints.IDSettings)
	}
	return fmt.Sprintf("class %q", c.Name)
}
