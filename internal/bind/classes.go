package bind

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/blockserde/blockserde/sdk/value"
)

// typeSet holds the Go types that name their own class and lie within some others.
// A serializer may ask for them, though no registry has them.
type typeSet struct {
	byClass map[string]reflect.Type
	// conflicts holds the classes of which two types give different layouts. That
	// matters only to a serializer that has to ask.
	conflicts map[string]error
	// untagged holds such structs by their class's name, and by their fingerprint.
	untagged map[string]reflect.Type
	visited  map[reflect.Type]bool
	// open tells that a value of the types can hold one of any other.
	open bool

	// id is equal for streams that have learnt the same types in the same order.
	id uint64
	// after maps a type that a stream learns next to the *typeSet that it then has.
	after sync.Map
}

func newTypeSet() *typeSet {
	return &typeSet{
		byClass: map[string]reflect.Type{}, conflicts: map[string]error{},
		untagged: map[string]reflect.Type{}, visited: map[reflect.Type]bool{},
	}
}

// answers counts what the set tells a serializer.
func (s *typeSet) answers() int { return len(s.byClass) + len(s.conflicts) + len(s.untagged) }

// addTypes adds the classes within t to a set.
func (p *plans) addTypes(set *typeSet, t reflect.Type) (err error) {
	if set.visited[t] {
		return nil
	}
	set.visited[t] = true
	defer func() { set.visited[t] = err == nil }()
	if c := p.category(t); c == catInterface || c == catGeneric || c == catStruct && p.structure(t).writesItself() {
		set.open = true
	}
	if err := p.addClass(set, t); err != nil {
		return err
	}
	for _, part := range p.parts(t) {
		if err := p.addTypes(set, part); err != nil {
			return err
		}
	}
	return nil
}

func (p *plans) addClass(set *typeSet, t reflect.Type) error {
	name := p.className(t)
	if name == "" {
		return nil
	}
	if p.isUntagged(t) {
		p.addUntagged(set, t)
		return nil
	}
	layout, err := p.layout(t)
	if err != nil {
		return err
	}
	if known, _ := p.classPath(name); known == layout {
		return nil // the type adds nothing
	}
	if set.byClass[name] == nil {
		set.byClass[name] = t
	}
	for _, first := range []reflect.Type{set.byClass[name], p.registered(name)} {
		if first == nil {
			continue
		}
		if other, err := p.layout(first); err != nil || !sameLayout(layout, other) {
			set.conflicts[name] = fmt.Errorf("%v and %v describe the class %s differently: make them agree, or use a registry for each", first, t, name)
		}
	}
	return nil
}

// registered returns the tagged struct or the enum that the registry has for a class, or nil.
func (p *plans) registered(class string) reflect.Type {
	if t, ok := p.registry.Type(class); ok && p.className(pointee(t)) == class && !p.isUntagged(pointee(t)) {
		return pointee(t)
	}
	return nil
}

// withinRegistered returns the types that lie within the registered ones.
func (p *plans) withinRegistered() *typeSet {
	if p.others == nil {
		p.others = newTypeSet()
		for _, t := range p.registry.Types() {
			_ = p.addTypes(p.others, t) // a faulty type fails only the streams that use it
		}
		p.size.Add(int64(len(p.others.visited)) * planSize)
	}
	return p.others
}

// lookup returns a class's layout: by the stream's own types, else by the
// registry's, else by the class path.
func (c *Classes) lookup(name string) (*value.Class, error) {
	t, own := c.registered(name), c.own
	if t == nil && own.byClass[name] == nil {
		own = c.withinRegistered()
	}
	if err := own.conflicts[name]; err != nil {
		return nil, err
	}
	if t == nil {
		t = own.byClass[name]
	}
	if t == nil {
		return c.lookupUntagged(name)
	}
	return c.layout(t)
}

// Classes implements sdk.Classes for one stream. Its answers depend on the
// stream's own Go types, the registry and the class path, and on no other stream.
type Classes struct {
	*plans
	id  uint64
	own *typeSet // which does not change, and is replaced under the Binder's lock
	// frozen tells that they neither learn nor answer for now: see [Direct.setFrozen].
	frozen bool
}

// ForReading returns the classes of a stream that is read.
func (b *Binder) ForReading() *Classes { return &b.current().shared }

// ForWriting returns the classes of a stream that is written. They come to include
// the types that its interfaces hold, and so are no other stream's until they are sealed.
func (b *Binder) ForWriting() *Classes {
	shared := b.ForReading()
	if !shared.own.open {
		return shared
	}
	return &Classes{plans: shared.plans, id: lastID.Add(1), own: shared.own}
}

// IsCurrent reports whether the registry is as it was, and the plans for that take at most size bytes.
func (c *Classes) IsCurrent(size int) bool {
	return c.version == c.registry.Version() && c.size.Load() <= int64(size)
}

// ID implements sdk.Classes.
func (c *Classes) ID() uint64 { return c.id }

// Lookup implements sdk.Classes.
func (c *Classes) Lookup(name string) (*value.Class, error) {
	if c.frozen {
		return nil, errOnlyTokens
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lookup(name)
}

// Learns reports whether the answers can still change as the stream is written.
func (c *Classes) Learns() bool { return c != &c.shared }

// Seal tells that no more will be written. The ID becomes that of every stream that
// has learnt the same, which helps a serializer that has not asked for it yet.
func (c *Classes) Seal() {
	if c.Learns() {
		c.id = c.own.id
	}
}

// learn adds a type that an interface holds.
func (c *Classes) learn(t reflect.Type) error {
	if !c.Learns() {
		return nil
	}
	if c.frozen {
		return errOnlyTokens
	}
	if next, ok := c.own.after.Load(t); ok {
		c.become(next.(*typeSet))
		return nil
	}
	next, err := c.extend(c.own, t)
	if err == nil {
		c.become(next)
	}
	return err
}

func (c *Classes) become(set *typeSet) {
	if set != c.own {
		c.mu.Lock()
		c.own = set
		c.mu.Unlock()
	}
}

// extend returns a set with the classes within t too: the same one if it has them already.
func (p *plans) extend(set *typeSet, t reflect.Type) (*typeSet, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := &typeSet{
		byClass: maps.Clone(set.byClass), conflicts: maps.Clone(set.conflicts), untagged: maps.Clone(set.untagged),
		visited: map[reflect.Type]bool{}, id: lastID.Add(1),
	}
	if err := p.addTypes(next, t); err != nil {
		return nil, err
	}
	const entrySize = 64
	size := entrySize
	if next.answers() == set.answers() {
		next = set
	} else {
		size += planSize + entrySize*(next.answers()+len(next.visited))
	}
	p.size.Add(int64(size))
	kept, _ := set.after.LoadOrStore(t, next)
	return kept.(*typeSet), nil
}

// sameLayout reports whether bytes without field names read alike by both classes.
func sameLayout(a, b *value.Class) bool {
	return a == b || a.Wire == b.Wire && slices.Equal(a.Constants, b.Constants) &&
		slices.EqualFunc(a.Slots(value.ByName), b.Slots(value.ByName), func(x, y value.Slot) bool {
			if x.Field == nil || y.Field == nil {
				return x.Field == y.Field
			}
			return x.Field.Name == y.Field.Name && x.Field.Final == y.Field.Final && x.Field.Type.Name == y.Field.Type.Name
		})
}
