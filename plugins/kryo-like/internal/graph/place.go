package graph

import (
	"cmp"
	"slices"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// place is where the values of one column stand in a record. It decides what precedes
// their bodies, in the same way for the tables that read and those that write.
type place struct {
	// declared is nil if each value goes with its class.
	declared *Class
	// notNull and arguments are those of a [Declaration], and bindings those of the objects around the place.
	notNull   bool
	arguments TypeArguments
	bindings  []binding
	// field is set for a field of the class owner.
	field *Field
	owner *Class
	// static is the declared type, where the general path knows one.
	static *value.Type
	// depth is 0 for a top-level value.
	depth int
	// tokensOnly leaves all values to the general path.
	tokensOnly bool
}

// inner returns the place of an element that goes with its class.
func (p place) inner() place { return place{depth: p.depth + 1, bindings: p.bindings} }

// declaring returns the place under a declaration. Only the general path can do with one that is open.
func (k *Kryo) declaring(p place, d Declaration) place {
	p.declared, p.notNull, p.arguments = d.class, d.notNull, d.arguments
	p.tokensOnly = p.tokensOnly || d.open != "" || d.class != nil && !k.allows(d.class)
	return p
}

func (p place) declaration() Declaration {
	return Declaration{class: p.declared, notNull: p.notNull, arguments: p.arguments}
}

// isBare reports whether the place holds a primitive without tag or marker.
func (p place) isBare() bool { return p.field != nil && p.field.Bare != value.Invalid }

// placeOfField returns the place of a field in an object of class c that stands at outer.
func (r *resolver) placeOfField(outer place, c *Class, f *Field) place {
	p := place{field: f, owner: c, static: &f.Type, depth: outer.depth + 1}
	p.bindings = c.parameters.bind(slices.Clip(outer.bindings), outer.arguments)
	d, err := r.declareField(f, p.bindings)
	p.tokensOnly = err != nil || f.missing != "" || f.skipped || f.Bare == value.String
	return r.kryo.declaring(p, d)
}

// placeOfElements returns the place of the elements in an array that stands at outer.
func (k *Kryo) placeOfElements(outer place, element *Class) place {
	p := outer.inner()
	if element.Final {
		p.declared, p.tokensOnly = element, !k.allows(element)
	}
	return p
}

// allows reports whether a class may be used, registered or not.
func (k *Kryo) allows(c *Class) bool { return c.tag != nil || !k.RegistrationRequired }

// isNamed reports whether a value of class c begins with the class's name, or that name's number.
func (p place) isNamed(c *Class) bool { return p.declared == nil && c.tag == nil }

// tag returns the constant bytes that name the class c at this place.
func (p place) tag(c *Class) string {
	if p.declared != nil {
		return ""
	}
	return string(c.tag)
}

// head returns the constant bytes before the body of a new value of class c.
func (k *Kryo) head(p place, c *Class) string {
	if c.tracked || p.declared != nil && !p.notNull && k.marksNull(c) {
		return p.tag(c) + string(rune(markNew))
	}
	return p.tag(c)
}

// marksNull reports whether a value begins with a marker where its class is declared and it may be null.
func (k *Kryo) marksNull(declared *Class) bool { return k.References || !declared.acceptsNull() }

// null returns the bytes of null where a class is declared, or none is.
func (k *Kryo) null(declared *Class) string {
	if declared == nil || k.marksNull(declared) {
		return string(rune(markNull))
	}
	return declared.Null
}

// word returns up to eight bytes as a little-endian number.
func word(s string) uint64 {
	var b [8]byte
	copy(b[:], s)
	return le.Uint64(b[:])
}

// isVarint reports whether a primitive at this place has no fixed width.
func (k *Kryo) isVarint(p place, kind value.Kind) bool {
	return !k.Unsafe && (kind == value.Int || kind == value.Long) && p.encoding() != wire.Fixed
}

func (p place) encoding() wire.IntEncoding {
	if p.isBare() {
		return p.field.encoding
	}
	return wire.ZigZag
}

// needsForgetting reports whether the objects and names of the root at i must be forgotten
// before the next one. Next to a primitive, which has none and refers to none, they need not.
func needsForgetting(roots []value.Column, i int) bool {
	return i+1 < len(roots) && !roots[i].Kind.IsPrimitive() && !roots[i+1].Kind.IsPrimitive()
}

// classOf returns the one class of the values with a head, whatever their place, or nil.
func (out *Output) classOf(h value.Head) *Class {
	switch kind := h.Kind; {
	case kind == value.Array:
		return out.ArrayOf(h.Elem)
	case kind == value.String || kind == value.Date || kind.IsPrimitive():
		return out.ClassOfKind(kind)
	case kind == value.Tuple:
		return out.TupleClass(h.Parts)
	case kind == value.Object || kind == value.Enum || kind == value.Time || kind == value.Decimal:
		return out.ClassOf(h.Class, kind)
	}
	return nil
}

// classAt is classOf for the values at a place.
func (out *Output) classAt(p place, h value.Head) *Class {
	c := out.classOf(h)
	switch {
	case c == nil || p.declared == nil:
		return c
	case p.declared.Name != c.Name:
		return nil
	case p.declared.Unknown():
		return c
	}
	return p.declared
}

// collectionAt is classAt for a Seq or a Map. Unless the class is declared, it may yet pick a concrete one.
func (out *Output) collectionAt(p place, h value.Head) *Class {
	switch {
	case p.declared != nil && p.declared.Unknown():
		return nil
	case p.declared != nil:
		return p.declared
	}
	c := out.ClassOf(h.Class, h.Kind)
	if c.hasStandIn {
		c = out.standIn(c, *cmp.Or(p.static, new(value.Type)))
	}
	return c
}

// valueAt writes the one value that has been loaded, by the general path. It takes the number
// of objects that the top-level value has so far, and returns that after it.
func (out *Output) valueAt(p *place, objects int) int {
	for out.References && len(out.objects) < objects {
		out.objects = append(out.objects, writtenObject{pos: NoToken})
	}
	out.start = len(out.Buf)
	out.static, out.staticAt = p.static, out.Tokens.Pos()
	out.scope.bindings = append(out.scope.bindings[:0], p.bindings...)
	if p.field != nil {
		out.Field(p.owner, p.field)
	} else {
		out.ValueAs(p.declaration())
	}
	out.scope.bindings = out.scope.bindings[:0]
	if out.Tokens.More() || out.Tokens.Err() != nil {
		out.Fail(value.ErrMalformed)
	}
	return len(out.objects)
}
