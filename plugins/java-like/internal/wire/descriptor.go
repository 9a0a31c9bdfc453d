package wire

import (
	"bytes"
	"slices"

	"github.com/blockserde/blockserde/sdk/value"
)

// descriptors lets an [Output] spell a class once, and copy its bytes after each reset.
type descriptors struct {
	// first has the classes that were written first since the last reset, up to written. Those
	// after it are from before, and spare a look-up if the classes come in that order again.
	first   [scanned]described
	written int
	// scope counts the resets, so that one need not clear the handles below.
	scope     int64
	spellings map[*value.Class]*spelling
	typeNames map[string]*typeName
	// spelledBytes is about the memory that the two take.
	spelledBytes int
}

type described struct {
	class    *value.Class
	handle   int
	spelling *spelling
}

// scanned is the number of descriptors up to which a scan beats a map.
const scanned = 8

// maxSpelledBytes bounds the spellings that outlast a reset.
const maxSpelledBytes = 256 << 10

// A spelling is a descriptor without its parent. It has cuts at the types of its fields,
// since each of those is a string once and a reference from then on.
type spelling struct {
	lastHandle
	bytes []byte
	cuts  []cut
}

// A cut is where a field's type belongs. The bytes hold the type there if it was new
// when the class was spelled, as it mostly is again after a reset, and else a reference.
type cut struct {
	start, end  int
	isReference bool
	*typeName
}

// A typeName is a field's type, as a string object.
type typeName struct {
	lastHandle
	bytes []byte
	// spelledIn is the last class whose spelling has got the bytes.
	spelledIn *value.Class
}

// A lastHandle holds only in the scope before expiry.
type lastHandle struct {
	handle int
	expiry int64
}

func (d *descriptors) holds(h lastHandle) bool { return h.expiry > d.scope }

func (o *Output) newHandle() lastHandle { return lastHandle{o.Handle(), o.scope + 1} }

// Forget drops all handles, as a reset does.
func (o *Output) Forget() {
	o.Handles, o.written = 0, 0
	o.scope++
	if o.spelledBytes > maxSpelledBytes || o.Err != nil {
		o.descriptors = descriptors{}
	}
}

// TakeBack drops the handles from first on, and any error since then.
func (o *Output) TakeBack(first int) {
	for o.written > 0 && o.first[o.written-1].handle >= first {
		o.written--
	}
	// A spelling that has failed must fail again.
	failed := o.Err != nil
	if failed {
		clear(o.first[o.written:])
	}
	for class, s := range o.spellings {
		if !o.outlasts(&s.lastHandle, first) && failed {
			delete(o.spellings, class)
		}
	}
	for name, t := range o.typeNames {
		if !o.outlasts(&t.lastHandle, first) && failed {
			delete(o.typeNames, name)
		}
	}
	o.Handles, o.Err = first, nil
}

// outlasts reports whether a handle holds and is below first, and else makes it expire.
func (d *descriptors) outlasts(h *lastHandle, first int) bool {
	if h.handle >= first {
		h.expiry = 0
	}
	return d.holds(*h)
}

// Described returns the handle of a class's descriptor, if it has been written.
func (o *Output) Described(c *value.Class) (handle int, ok bool) {
	first := o.first[:o.written]
	for i := range first {
		if first[i].class == c {
			return first[i].handle, true
		}
	}
	if len(first) < scanned {
		return 0, false
	}
	if s := o.spellings[c]; s != nil && o.holds(s.lastHandle) {
		return s.handle, true
	}
	return 0, false
}

// Descriptor appends a class and its parents, with the fields in their given order. It
// returns the handle of the class's descriptor.
func (o *Output) Descriptor(c *value.Class) (handle int) {
	handle = o.Handles
	for level := c; level != nil; level = level.Super {
		var s *spelling
		if o.written < scanned && o.first[o.written].class == level {
			s = o.first[o.written].spelling
		} else {
			s = o.spellingOf(level)
		}
		if o.holds(s.lastHandle) {
			o.Reference(s.handle)
			if level == c {
				return s.handle
			}
			return handle
		}
		s.lastHandle = o.newHandle()
		if o.written < scanned {
			next := &o.first[o.written]
			if next.class != level {
				next.class, next.spelling = level, s
			}
			next.handle = s.handle
			o.written++
		}
		o.spelled(s)
	}
	o.Byte(Null)
	return handle
}

func (o *Output) spellingOf(c *value.Class) *spelling {
	if s := o.spellings[c]; s != nil {
		return s
	}
	return o.spell(c)
}

// spelled appends a spelling. That is mostly one copy, in which only the handles of types differ from the last time.
func (o *Output) spelled(s *spelling) {
	start := len(o.Bytes)
	o.Bytes = append(o.Bytes, s.bytes...)
	for i := range s.cuts {
		switch c := &s.cuts[i]; {
		case o.holds(c.lastHandle) != c.isReference:
			o.Bytes = o.Bytes[:start+c.start]
			o.respelled(s, i)
			return
		case c.isReference:
			be.PutUint32(o.Bytes[start+c.start+1:], uint32(FirstHandle+c.handle))
		default:
			c.lastHandle = o.newHandle()
		}
	}
}

// respelled appends the rest of a spelling, from one of its cuts on.
func (o *Output) respelled(s *spelling, from int) {
	done := s.cuts[from].start
	for _, c := range s.cuts[from:] {
		o.Bytes = append(o.Bytes, s.bytes[done:c.start]...)
		done = c.end
		if o.holds(c.lastHandle) {
			o.Reference(c.handle)
		} else {
			c.lastHandle = o.newHandle()
			o.Bytes = append(o.Bytes, c.bytes...)
		}
	}
	o.Bytes = append(o.Bytes, s.bytes[done:]...)
}

// spell makes a class's spelling in the room after Bytes.
func (o *Output) spell(c *value.Class) *spelling {
	if o.spellings == nil {
		o.spellings, o.typeNames = map[*value.Class]*spelling{}, map[string]*typeName{}
	}
	s, start := new(spelling), len(o.Bytes)
	if c.Is(value.IsProxy) {
		o.proxy(c)
	} else {
		s.cuts = o.class(c)
	}
	o.Byte(EndBlock)
	s.bytes = o.takeFrom(start)
	o.spellings[c] = s
	return s
}

// takeFrom removes the bytes from start on, and returns a copy to be kept.
func (o *Output) takeFrom(start int) []byte {
	// A spelling keeps its class alive too, whose fields take many times their bytes.
	const overhead, classFactor = 128, 16
	taken := slices.Clone(o.Bytes[start:])
	o.Bytes, o.spelledBytes = o.Bytes[:start], o.spelledBytes+overhead+classFactor*len(taken)
	return taken
}

// name appends s as writeUTF does, without an allocation.
func (o *Output) name(s string) {
	start := len(o.Bytes)
	o.Bytes = append(append(o.Bytes, 0, 0), s...)
	modified := o.Modified(o.Bytes[start+2:])
	o.Bytes = o.Bytes[:start]
	o.UTF(modified)
}

func (o *Output) proxy(c *value.Class) {
	o.Byte(ProxyDesc)
	o.Int(len(c.Interfaces))
	for _, name := range c.Interfaces {
		o.name(name)
	}
}

// class appends a descriptor with only the new types of its fields, and returns where all belong.
func (o *Output) class(c *value.Class) (cuts []cut) {
	start := len(o.Bytes)
	o.Byte(ClassDesc)
	o.name(c.Name)
	o.Long(c.UID)
	o.Bytes = be.AppendUint16(append(o.Bytes, Flags(c)), uint16(len(c.Fields)))
	for i := range c.Fields {
		f := &c.Fields[i]
		if f.Type.IsPrimitive() {
			o.Byte(TypeCode(f.Type.Kind()))
			o.name(f.Name)
			continue
		}
		name := f.Type.Name
		if f.Type.IsAny() {
			name = value.ObjectClass
		}
		if f.Type.IsArray() {
			o.Byte('[')
		} else {
			o.Byte('L')
		}
		o.name(f.Name)
		at, t := len(o.Bytes)-start, o.typeNames[name]
		if t == nil {
			t = o.spellType(name, f.Type.IsArray())
		}
		isReference := o.holds(t.lastHandle) || t.spelledIn == c
		if isReference {
			o.Reference(0)
		} else {
			o.Bytes, t.spelledIn = append(o.Bytes, t.bytes...), c
		}
		cuts = append(cuts, cut{at, len(o.Bytes) - start, isReference, t})
	}
	return cuts
}

func (o *Output) spellType(class string, isArray bool) *typeName {
	start := len(o.Bytes)
	o.Byte(String)
	if isArray {
		o.name(class)
	} else {
		o.name("L" + class + ";")
	}
	const headSize = 3
	text := o.Bytes[start+headSize:]
	copy(text, bytes.ReplaceAll(text, []byte("."), []byte("/")))
	t := &typeName{bytes: o.takeFrom(start)}
	o.typeNames[class] = t
	return t
}
