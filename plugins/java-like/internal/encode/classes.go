package encode

import (
	"math"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// A use is what a token needs its class for.
type use uint8

const (
	asObject use = iota
	asEnum
	asArray
	asName // a java.lang.Class, or a module of Scala 2.13
	asCollection
	asList
	asMap
)

// A classKey has the token's class, or else the name of a known one.
type classKey struct {
	token *value.Class
	name  string
	use   use
}

// A class is a token's class made ready for writing.
type class struct {
	// descriptor has its UID, and its fields in the stream's order. For a collection it is nil.
	descriptor *value.Class
	// start begins its objects or arrays.
	start start
	// slots are those of its objects.
	slots []value.Slot
	// kinds has the primitive of each slot that holds one, and Seq for a parent's elements.
	kinds []value.Kind
	// onlyFields tells that an object of the class has no custom data.
	onlyFields bool
	// A collection has the name of its concrete class, and may have a frame.
	name  string
	frame *frame
	// These are the values that exist once: the module, the Class, the factory
	// that a companion makes, and the constants by name.
	module, classValue, factory stamp
	constants                   map[string]stamp
}

// A resolved is an entry of the encoder's classes, for a token's.
type resolved struct {
	token *value.Class
	use   use
	*class
}

// scannedClasses is the number of classes up to which a scan beats a map.
const scannedClasses = 16

// classSize is about the bytes of a class, and constantSize those of a constant without its name.
const classSize, constantSize = 256, 48

// cached keeps nothing after a failure, so that a class which cannot be written fails each time.
func (e *encoder) cached(key classKey, describe func() *value.Class) *class {
	c := e.classes[key]
	if c == nil {
		if e.classes == nil {
			e.classes = map[classKey]*class{}
		}
		c = &class{descriptor: describe()}
		c.start.class = c.descriptor
		if e.err == nil {
			e.classes[key] = c
			e.classBytes += classSize
		}
	}
	return c
}

// known returns a class of the version's own, or an array class.
func (e *encoder) known(name string) *class {
	return e.cached(classKey{name: name}, func() *value.Class {
		if c := e.Known.ByName[name]; c != nil {
			return c
		}
		return wire.ArrayClass(name)
	})
}

// named returns a class that is only named: a known one, or else without its UID.
func (e *encoder) named(name string) *class {
	if e.Known.ByName[name] != nil {
		return e.known(name)
	}
	return e.cached(classKey{name: name, use: asName}, func() *value.Class { return &value.Class{Name: name} })
}

func (e *encoder) resolve(c *value.Class, u use) *class {
	for i := range e.firstClasses {
		if r := &e.firstClasses[i]; r.token == c && r.use == u {
			return r.class
		}
	}
	found := e.resolveByMap(c, u)
	if len(e.firstClasses) < scannedClasses && e.err == nil {
		e.firstClasses = append(e.firstClasses, resolved{c, u, found})
	}
	return found
}

func (e *encoder) resolveByMap(c *value.Class, u use) *class {
	return e.cached(classKey{token: c, use: u}, func() *value.Class {
		switch {
		case u == asList || u == asMap:
			return nil // see framing
		case u == asName:
			return e.nameDescriptor(c)
		case u == asArray && c.Is(value.HasUID):
			return &value.Class{Name: c.Name, UID: c.UID, Flags: value.Serializable}
		case u == asArray:
			return e.known(c.Name).descriptor
		}
		return e.objectDescriptor(c)
	})
}

func (e *encoder) lookUp(name string) *value.Class {
	if e.Classes == nil {
		return nil
	}
	c, err := e.Classes.Lookup(name)
	e.fail(err)
	return c
}

// enum returns an enum's class, of which the stream holds only the name.
func (e *encoder) enum(name string) *class {
	return e.cached(classKey{name: name, use: asEnum}, func() *value.Class {
		return &value.Class{Name: name, Flags: value.Serializable | value.IsEnum, Super: e.Known.ByName["java.lang.Enum"]}
	})
}

// nameDescriptor describes a class that is only named. The JVM checks the UID
// of such a one only if the descriptor calls it Serializable.
func (e *encoder) nameDescriptor(c *value.Class) *value.Class {
	if known := e.Known.ByName[c.Name]; known != nil {
		return known
	}
	if c.Flags == 0 {
		// Whether it is an enum has to be right.
		if found := e.lookUp(c.Name); found != nil {
			c = found
		}
	}
	switch {
	case c.Is(value.IsEnum) || c.Super != nil && c.Super.Is(value.IsEnum):
		return e.enum(c.Name).descriptor
	case c.Is(value.IsProxy):
		return e.resolve(c, asObject).descriptor
	case strings.HasPrefix(c.Name, "["):
		return e.resolve(c, asArray).descriptor
	}
	return &value.Class{Name: c.Name}
}

func (e *encoder) objectDescriptor(c *value.Class) *value.Class {
	if !c.Is(value.Serializable | value.Externalizable) {
		e.unsupported("%s is not Serializable", c.Name)
		return c
	}
	if c.IsElements() {
		if known := e.Known.ByName[c.Name]; known != nil {
			return known
		}
		e.unsupported("a subclass of %s cannot be written from its elements; use --typed", c.Name)
		return c
	}
	d := &value.Class{Name: c.Name, Flags: c.Flags, Interfaces: c.Interfaces}
	own := value.Class{Flags: value.Serializable, Fields: c.Fields}
	for _, slot := range own.Slots(value.PrimitivesFirst) {
		if !c.Is(value.Externalizable) {
			d.Fields = append(d.Fields, *slot.Field)
		}
	}
	if len(d.Fields) > math.MaxInt16 {
		e.unsupported("%s has more fields than a descriptor holds", c.Name)
	}
	var ok bool
	d.UID, ok = e.uid(c)
	if !ok {
		e.fail(sdk.ErrUnknownClass.Errorf(
			"the serialVersionUID of %s is not known; put its jar on the class path, or give the UID in its Go type's tag", c.Name))
	}
	// The JVM accepts a hierarchy without a parent that holds nothing.
	for parent := c.Super; parent != nil && d.Super == nil && e.err == nil; parent = parent.Super {
		if !parent.Is(value.Serializable | value.Externalizable) {
			continue
		}
		holds := !c.Is(value.Externalizable) && (len(parent.Fields) > 0 || parent.Is(value.WritesObject))
		if _, ok := e.uid(parent); ok || holds {
			d.Super = e.resolve(parent, asObject).descriptor
		}
	}
	return d
}

func (e *encoder) uid(c *value.Class) (uid int64, ok bool) {
	if c.Is(value.HasUID | value.IsRecord | value.IsProxy) {
		return c.UID, true
	}
	if found := e.lookUp(c.Name); found != nil && found.Is(value.HasUID|value.IsRecord) {
		return found.UID, true
	}
	if known := e.Known.ByName[c.Name]; known != nil {
		return known.UID, true
	}
	return 0, false
}
