package graph

import (
	"encoding/binary"
	"math"

	"github.com/blockserde/blockserde/sdk/value"
)

var le = binary.LittleEndian

// A value starts with a tag: one of these, or its class's id plus firstID.
const (
	TagNull = iota
	tagName
	tagInt
	tagString
	tagFloat
	tagBool
	tagByte
	tagChar
	tagShort
	tagLong
	tagDouble

	firstID = tagInt
)

// A reference marker is one of these, or an object's index plus firstIndex.
const (
	markNull = iota
	markNew
	firstIndex
)

// MaxID is the highest id of a class.
const MaxID = math.MaxInt32 - firstID

// Registry is the ids of classes. An id names one class, and a primitive's box has the
// primitive's id.
type Registry struct {
	ids    map[string]int
	names  map[int]string
	nextID int
}

// NewRegistry gives ids from 0 to the classes, which start with the primitives and String in the order of their tags.
func NewRegistry(classes ...string) *Registry {
	r := &Registry{ids: map[string]int{}, names: map[int]string{}}
	r.Register(classes...)
	for k := value.Bool; k <= value.Double; k++ {
		r.ids[value.Box(k).Name] = r.ids[k.String()]
	}
	return r
}

// Register gives each class that has no id the lowest free one.
func (r *Registry) Register(classes ...string) {
	for _, class := range classes {
		if _, ok := r.ids[class]; ok {
			continue
		}
		for r.names[r.nextID] != "" {
			r.nextID++
		}
		r.ids[class], r.names[r.nextID] = r.nextID, class
	}
}

// Assign gives a class an id, which any other class loses.
func (r *Registry) Assign(class string, id int) {
	delete(r.ids, r.names[id])
	r.ids[class], r.names[id] = id, class
}

// Share has a class without an id written under that of another, if the other has one.
func (r *Registry) Share(class, other string) {
	id, registered := r.ids[other]
	if _, own := r.ids[class]; registered && !own {
		r.ids[class] = id
	}
}

// ID returns the id of a class, if it has one.
func (r *Registry) ID(class string) (int, bool) {
	id, ok := r.ids[class]
	return id, ok
}

// Class returns the class of an id, or "".
func (r *Registry) Class(id int) string { return r.names[id] }

// Len returns the number of ids in use.
func (r *Registry) Len() int { return len(r.names) }

// tag returns the bytes that stand for a registered class, and nil for any other.
func (r *Registry) tag(class string) []byte {
	id, ok := r.ids[class]
	if !ok {
		return nil
	}
	return binary.AppendUvarint(nil, uint64(id+firstID))
}
