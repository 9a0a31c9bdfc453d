package bind

import (
	"reflect"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// A leaf is a boolean, a number or a string whose memory is its token's payload. Most fields and
// elements are leaves, so structs and slices move them by address, without reflection. Whatever
// needs a conversion or an error is left to the plan.

// leafKind returns the token of a leaf that the plan writes from a t, or Invalid if that is no leaf.
func (p *putter) leafKind(t reflect.Type) value.Kind {
	if p == nil || p.scatterer != scalarWriter(p.kind) {
		return value.Invalid
	}
	return asLeaf(p.kind, t)
}

func asLeaf(k value.Kind, t reflect.Type) value.Kind {
	switch k {
	case value.String:
		return k
	case value.Bool, value.Int, value.Long, value.Float, value.Double:
		if int(t.Size()) == k.Width() && !isUnsigned(t.Kind()) {
			return k
		}
	}
	return value.Invalid
}

// leaf is where one lies in a variable. Its kind is Invalid if what lies there is none.
type leaf struct {
	kind   value.Kind
	offset uintptr
}

// putLeaves writes leaves of the variable at base, up to the first that it cannot, and returns how many.
func (e *Encoding) putLeaves(leaves []leaf, base mem.Address) int {
	w := e.w
	for i := range leaves {
		switch at := base.Add(leaves[i].offset); leaves[i].kind {
		case value.String:
			if !w.ValidString(*mem.At[string](at)) {
				return i
			}
		case value.Long:
			w.Long(*mem.At[int64](at))
		case value.Int:
			w.Int(*mem.At[int32](at))
		case value.Double:
			w.Double(*mem.At[float64](at))
		case value.Float:
			w.Float(*mem.At[float32](at))
		case value.Bool:
			w.Bool(*mem.At[bool](at))
		default:
			return i
		}
	}
	return len(leaves)
}

// leafRun lets a slice's elements be written a few at a time, as if they were the fields of a struct.
type leafRun struct {
	leaves []leaf  // nil unless the elements are leaves
	size   uintptr // of an element
}

func (p *putter) leafRun(element reflect.Type) leafRun {
	const runLength = 8
	run := leafRun{size: element.Size()}
	if k := p.leafKind(element); k != value.Invalid {
		for i := range uintptr(runLength) {
			run.leaves = append(run.leaves, leaf{k, i * run.size})
		}
	}
	return run
}

func (r *leafRun) at(first mem.Address, i int) mem.Address { return first.Add(uintptr(i) * r.size) }

// putOne writes an element of the slice that begins at first if that is a leaf, and reports whether it has.
func (r *leafRun) putOne(e *Encoding, first mem.Address, i int) bool {
	return r.leaves != nil && e.putLeaves(r.leaves[:1], r.at(first, i)) > 0
}

// putAll writes the first elements of a list that are leaves, and returns how many.
func (r *leafRun) putAll(e *Encoding, list reflect.Value) (done int) {
	if r.leaves == nil || list.Kind() != reflect.Slice {
		return 0
	}
	for first, length := mem.Target(list), list.Len(); done < length; {
		next := r.leaves[:min(length-done, len(r.leaves))]
		n := e.putLeaves(next, r.at(first, done))
		done += n
		if n < len(next) {
			break
		}
	}
	return done
}

// getLeaf reads the next token, which is a leaf of kind k, to an address.
func (d *Decoding) getLeaf(k value.Kind, at mem.Address) {
	switch k {
	case value.String:
		*mem.At[string](at) = d.text(d.r.StringBytes())
	case value.Long:
		*mem.At[int64](at) = d.r.Long()
	case value.Int:
		*mem.At[int32](at) = d.r.Int()
	case value.Double:
		*mem.At[float64](at) = d.r.Double()
	case value.Float:
		*mem.At[float32](at) = d.r.Float()
	case value.Bool:
		*mem.At[bool](at) = d.r.Bool()
	}
}

// getLeaves reads the first elements of a list for which leaves of kind k come, and returns how many.
func (d *Decoding) getLeaves(k value.Kind, list reflect.Value, size uintptr) (n int) {
	if k == value.Invalid || list.Kind() != reflect.Slice {
		return 0
	}
	for first, length := mem.Target(list), list.Len(); n < length && d.r.Peek() == k; n++ {
		d.getLeaf(k, first.Add(uintptr(n)*size))
	}
	return n
}
