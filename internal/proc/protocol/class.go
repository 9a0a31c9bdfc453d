package protocol

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/blockserde/blockserde/internal/cache"
	"github.com/blockserde/blockserde/sdk/value"
)

func toBytes(s string) []byte  { return []byte(s) }
func toString(b []byte) string { return string(b) }

func fromType(t value.Type) *Type {
	return &Type{
		Name: []byte(t.Name), Args: each(t.Args, fromType), Fields: each(t.Fields, fromField),
		Precision: int64(t.Precision), Scale: int64(t.Scale), Length: int64(t.Length), HasLength: t.HasLength,
	}
}

func toType(t *Type) value.Type {
	return value.Type{
		Name: string(t.GetName()), Args: each(t.GetArgs(), toType), Fields: each(t.GetFields(), toField),
		Precision: int(t.GetPrecision()), Scale: int(t.GetScale()), Length: int(t.GetLength()), HasLength: t.GetHasLength(),
	}
}

func fromField(f value.Field) *Field {
	return &Field{Name: []byte(f.Name), Type: fromType(f.Type), Final: f.Final, NotNull: f.NotNull, Synthetic: f.Synthetic, Signature: []byte(f.Signature)}
}

func toField(f *Field) value.Field {
	return value.Field{
		Name: string(f.Name), Type: toType(f.Type), Final: f.Final, NotNull: f.NotNull, Synthetic: f.Synthetic, Signature: string(f.Signature),
	}
}

func fromWriteStep(s value.WriteStep) *WriteStep {
	return &WriteStep{Action: uint32(s.Action), Next: each(s.Next, func(i int) uint32 { return uint32(i) })}
}

func toWriteStep(s *WriteStep) value.WriteStep {
	return value.WriteStep{Action: value.WriteAction(s.Action), Next: each(s.Next, func(i uint32) int { return int(i) })}
}

func fromClass(c *value.Class, parent uint32) *Class {
	return &Class{
		Name: []byte(c.Name), Flags: uint32(c.Flags), Uid: c.UID, Parent: parent, Fields: each(c.Fields, fromField),
		Constants: each(c.Constants, toBytes), Interfaces: each(c.Interfaces, toBytes), Wire: []byte(c.Wire), Signature: []byte(c.Signature),
		WriteSteps: each(c.WriteSteps, fromWriteStep),
	}
}

// ClassSender turns a stream's growing class table into entries. Parents are
// sent once, so that classes which share one still do at the other end.
type ClassSender struct {
	places  map[*value.Class]uint32
	entries uint32
	listed  int
}

// NewEntries returns the entries for the classes that table has gained.
func (s *ClassSender) NewEntries(table []*value.Class) (entries []*Class) {
	for ; s.listed < len(table); s.listed++ {
		entries = s.appendClass(entries, table[s.listed])
	}
	return entries
}

func (s *ClassSender) appendClass(entries []*Class, c *value.Class) []*Class {
	if c == nil {
		c = &value.Class{}
	}
	if place := s.places[c]; place != 0 {
		s.entries++
		return append(entries, &Class{SameAs: place})
	}
	if s.places == nil {
		s.places = map[*value.Class]uint32{}
	}
	var levels []*value.Class
	for level := c; level != nil; level = level.Super {
		if _, seen := s.places[level]; seen {
			break
		}
		s.places[level] = 0
		levels = append(levels, level)
	}
	for _, level := range slices.Backward(levels) {
		entry := fromClass(level, s.places[level.Super])
		entry.Unlisted = level != c
		s.entries++
		s.places[level] = s.entries
		entries = append(entries, entry)
	}
	return entries
}

// ClassReceiver rebuilds the table that a [ClassSender] sends.
type ClassReceiver struct {
	// Table is what the tokens index.
	Table []*value.Class
	// Known, if not nil, makes a class that many streams send the same pointer in
	// all of them, as it is at the sender, so that caches of plans keep working.
	Known *cache.Cache[ClassKey, *value.Class]
	// MemorySize is about the bytes that the table takes, with the slots of its classes.
	MemorySize int64

	entries []*value.Class
	slots   []int64 // of each entry: its fields and levels, with those of its parents
	used    map[*value.Class]bool
}

// ClassKey identifies a class by its content.
type ClassKey struct {
	parent *value.Class
	entry  string
}

// Add takes the next entry in its wire form.
func (r *ClassReceiver) Add(wire []byte) error {
	var entry Class
	if err := proto.Unmarshal(wire, &entry); err != nil {
		return fmt.Errorf("a class does not parse: %w", err)
	}
	return r.add(&entry, wire)
}

func (r *ClassReceiver) add(entry *Class, wire []byte) error {
	if place := max(entry.Parent, entry.SameAs); uint64(place) > uint64(len(r.entries)) {
		return fmt.Errorf("a class refers to entry %d of %d", place, len(r.entries))
	}
	var c *value.Class
	var slots int64
	size := len(wire) + classSize(entry)
	if entry.SameAs != 0 {
		c, slots = r.entries[entry.SameAs-1], r.slots[entry.SameAs-1]
	} else {
		c, slots = r.build(entry, wire, size), int64(1+len(entry.Fields))
		if entry.Parent != 0 {
			slots += r.slots[entry.Parent-1]
		}
	}
	r.entries, r.slots, r.MemorySize = append(r.entries, c), append(r.slots, slots), r.MemorySize+int64(size)
	if !entry.Unlisted {
		r.Table, r.MemorySize = append(r.Table, c), r.MemorySize+slots*slotSize
	}
	return nil
}

// The bytes in memory of things that may take two on the wire.
const (
	nodeSize = 160 // a class, a field or a type argument
	slotSize = 16  // a slot or a string
)

// MemorySize returns about the bytes that the message and its types take in memory.
func (o *Open) MemorySize() int {
	const limitsSize = 1536
	return limitsSize + 2*(proto.Size(o)+typeSize(&Type{Args: o.Types}))
}

// MemorySize returns about the bytes that the layout takes in memory.
func (l *Layout) MemorySize() int {
	size := proto.Size(l)
	for _, entry := range l.Classes {
		size += classSize(entry)
	}
	return size
}

func classSize(entry *Class) int {
	slots := len(entry.Constants) + len(entry.Interfaces)
	for _, step := range entry.WriteSteps {
		slots += 2 + len(step.Next)
	}
	return typeSize(&Type{Fields: entry.Fields}) + slotSize*slots
}

func typeSize(t *Type) int {
	size := nodeSize
	for _, arg := range t.GetArgs() {
		size += typeSize(arg)
	}
	for _, f := range t.GetFields() {
		size += typeSize(f.Type)
	}
	return size
}

func (r *ClassReceiver) build(entry *Class, wire []byte, size int) *value.Class {
	var parent *value.Class
	if entry.Parent != 0 {
		parent = r.entries[entry.Parent-1]
	}
	if r.Known == nil {
		return toClass(entry, parent)
	}
	key := ClassKey{parent, string(wire)}
	c, ok := r.Known.Get(key)
	switch {
	case !ok:
		c = toClass(entry, parent)
		r.Known.Put(key, c, len(wire)+size)
	case r.used[c]: // twins within one stream stay apart
		return toClass(entry, parent)
	}
	if r.used == nil {
		r.used = map[*value.Class]bool{}
	}
	r.used[c] = true
	return c
}

func toClass(entry *Class, parent *value.Class) *value.Class {
	return &value.Class{
		Name: string(entry.Name), Flags: value.Flags(entry.Flags), UID: entry.Uid, Super: parent,
		Fields: each(entry.Fields, toField), Constants: each(entry.Constants, toString),
		Interfaces: each(entry.Interfaces, toString), Wire: string(entry.Wire), WriteSteps: each(entry.WriteSteps, toWriteStep),
		Signature: string(entry.Signature),
	}
}

// FromLayout returns the entries for one class and its parents, or none for nil.
func FromLayout(c *value.Class) []*Class {
	if c == nil {
		return nil
	}
	return new(ClassSender).appendClass(nil, c)
}

// ToLayout is the reverse of [FromLayout].
func ToLayout(entries []*Class) (*value.Class, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var r ClassReceiver
	for _, entry := range entries {
		if err := r.add(entry, nil); err != nil {
			return nil, err
		}
	}
	return r.entries[len(entries)-1], nil
}
