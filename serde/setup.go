package serde

import (
	"bytes"
	"reflect"
	"sync/atomic"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/cache"
	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/sdk"
)

// setup is what is costly to make of some options. All calls whose options mean the same share
// one, for as long as its class path's files stay as they are.
type setup struct {
	java *serializer
	// named is nil if no option names one.
	named     *serializer
	classPath *classpath.Path

	binders record.Binders
	singles cache.Hot[singleKey, *record.Single]
}

var (
	setups cache.Hot[string, *setup]
	// bySerializer has those again that are no more than a serializer's name, as most are.
	bySerializer cache.Hot[string, *setup]
	defaultSetup atomic.Pointer[setup]
)

// These are about the bytes of Kryo's table of classes, and of the index of some jars.
const setupSize, classPathSize = 64 << 10, 192 << 10

func newSetup(r request) (s *setup, err error) {
	s = new(setup)
	conf, offered := sdk.NewConf(r.settings), r.classes
	if err := offered.checkKeys(conf, r.hasOwnClasses); err != nil {
		return nil, err
	}
	s.java, err = offered.newSerializer(conf, javaName)
	if err != nil {
		return nil, err
	}
	if name, ok := conf.Lookup(serializerKey); ok {
		s.named, err = offered.newSerializer(conf, name)
		if err != nil {
			return nil, err
		}
	}
	release, err := conf.Release()
	if err != nil {
		return nil, err
	}
	s.classPath = classpath.BuiltIn(release)
	if r.open != nil {
		s.classPath, err = r.open(release, r.classPath...)
	}
	return s, err
}

// configuration is the meaning of a call's options.
type configuration struct {
	*setup
	types  *jvm.Registry // or nil
	strict bool
}

func configure(options []Option) (c configuration, err error) {
	if len(options) == 0 {
		if c.setup = defaultSetup.Load(); c.setup == nil {
			c, err = configureByKey(nil)
			defaultSetup.Store(c.setup)
		}
		return c, err
	}
	if first := &options[0]; len(options) == 1 && first.key == serializerKey {
		var ok bool
		if c.setup, ok = bySerializer.Get(first.value, len(first.value)); ok {
			return c, nil
		}
		c, err = configureByKey(options)
		if err == nil {
			bySerializer.Put(first.value, c.setup, setupSize+len(first.value))
		}
		return c, err
	}
	return configureByKey(options)
}

func configureByKey(options []Option) (c configuration, err error) {
	key := make([]byte, 0, 128)
	for i := range options {
		switch o := &options[i]; o.kind {
		case typesOption:
			c.types = o.types
		case strictOption:
			c.strict = true
		default:
			key = o.appendKey(key)
		}
	}
	kept, ok := setups.Get(mem.String(key), len(key))
	if ok && !kept.classPath.Changed() {
		c.setup = kept
		return c, nil
	}
	r := requestOf(options)
	c.setup, err = newSetup(r)
	if err == nil {
		setups.Put(string(key), c.setup, setupSize+len(key)+classPathSize*min(len(r.classPath), 1))
	}
	return c, err
}

func (s *setup) writing() *serializer {
	if s.named != nil {
		return s.named
	}
	return s.java
}

// reading returns the serializer of the data that begins with head, which is as long as Java's
// header unless the data is shorter or differs before.
func (s *setup) reading(head []byte) (*serializer, error) {
	switch magic := s.java.magic; {
	case bytes.HasPrefix(head, magic):
		return s.java, nil
	case s.named != nil:
		return s.named, nil
	case bytes.HasPrefix(magic, head):
		return s.java, nil // which reports that it is cut short
	default:
		return nil, sdk.ErrCorrupt.At(0, "the data is no Java object stream, which starts with %x; Kryo's bytes have no header, "+
			`so name their serializer: serde.WithSerializer("kryo") for Spark's, and "kryo4" or "kryo5" for plain Kryo`, magic)
	}
}

// singleKey is all that a [record.Single] depends on within a setup.
type singleKey struct {
	goType     mem.Address // of its description, which compares faster than an interface
	serializer *serializer
	types      *jvm.Registry
	mode       singleMode
}

// singleMode is apart so that the key has four fields, and stays in registers.
type singleMode struct{ strict, only bool }

// single returns what writes and reads values of a type, each as a stream of its own. only
// tells that no other value follows.
func (c *configuration) single(of *serializer, t reflect.Type, only bool) (*record.Single, error) {
	key := singleKey{mem.OfType(t), of, c.types, singleMode{c.strict, only}}
	if single, ok := c.singles.Get(key, key.goType.Hash()); ok && single.IsCurrent() {
		return single, nil
	}
	format := of.format
	format.Single = only
	single, err := record.NewSingle(format, c.binder(of, t))
	if err == nil {
		c.singles.Put(key, single, single.Size())
	}
	return single, err
}

// binder returns the plans for streams of a type, which may be nil.
func (c *configuration) binder(of *serializer, t reflect.Type) *bind.Binder {
	key := record.NewBinderKey(c.types, c.classPath, of.handle)
	key.GoTypes, key.SkipUnknownFields = record.GoTypes{t}, !c.strict
	return c.binders.Get(key)
}
