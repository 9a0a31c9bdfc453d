package graph

import (
	"math"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// namedFields is CompatibleFieldSerializer, in the [Chunked] or the [Tagged] format.
//
// A semantic stream has the fields that a known class has today, as Kryo's reader does: one that it has
// gained is Absent, and one that it has lost is dropped. Otherwise the tokens have the fields that the bytes list.
type namedFields struct{}

// listing is the fields that the bytes list for a class, merged with the class's own.
type listing struct {
	token  *value.Class
	fields []listedField
	// slots is the number of the token's fields.
	slots int
}

type listedField struct {
	name string
	// own is nil if the class lacks the field.
	own             *Field
	listed, inToken bool
}

// listedAt is a listing, and the offset at which the current top-level value has it.
type listedAt struct {
	*listing
	offset int64
}

func (namedFields) Read(in *Input, c *Class) {
	outer := in.scope.enter(c, in.depth)
	l := in.listingOf(c)
	in.Tokens.Object(l.token, l.slots)
	for _, f := range l.fields {
		switch {
		case !f.listed && f.own.skipped:
			in.Zero(f.own.Bare)
		case !f.listed && f.inToken:
			in.Tokens.Absent()
			in.CheckTokens()
		case !f.listed:
		case in.kryo.Fields == Chunked:
			in.chunked(f.name, func() { in.chunkedField(c, f) })
		case f.inToken:
			in.taggedField(c, f.own)
		default:
			in.Discard(func() { in.taggedField(c, nil) })
		}
	}
	in.scope.leave(outer)
}

func (in *Input) chunkedField(c *Class, f listedField) {
	switch {
	case f.own != nil:
		in.Field(f.own)
	case f.inToken:
		in.Fail(sdk.ErrUnsupported.Errorf("class %q has lost the field %q, whose type the bytes do not tell; "+
			"an exact stream (--typed) needs the writer's version of the class", c.Name, f.name))
	default:
		in.skipContent()
	}
}

// taggedField reads a value with its class. Its field is nil if that is not known.
func (in *Input) taggedField(c *Class, f *Field) {
	switch {
	case f == nil || f.missing != "":
		in.ValueAs(Declaration{arguments: unknownArguments})
	case f.Bare != value.Invalid:
		in.taggedPrimitive(c, f)
	case f.generic != nil:
		in.ValueAs(Declaration{arguments: f.generic.arguments})
	default:
		in.Value()
	}
}

func (in *Input) taggedPrimitive(c *Class, f *Field) {
	switch class := in.Class(); {
	case class == nil && !in.Exact: // it was a box
		in.Tokens.Absent()
	case class == nil:
		in.Tokens.Null()
	case class.Primitive == f.Bare:
		in.Primitive(f.Bare, f.encoding)
	default:
		in.Fail(sdk.ErrUnsupported.Errorf("the field %q of %s is a %v, and was written as a %s", f.Name, c.Name, f.Bare, class.Name))
	}
}

// listingOf reads the names of a class's fields, unless the top-level value has had them.
func (in *Input) listingOf(c *Class) *listing {
	at := in.Src.Offset()
	known, ok := in.listed[c.Name]
	if ok && known.offset != at {
		return known.listing
	}
	key := in.listingKey(c)
	l := in.listings[string(key)]
	if l == nil {
		names := strings.Split(string(key), nameSeparator)[1:]
		const fieldSize = 32 // in units of a name's bytes
		in.keepClass(len(key) + fieldSize*(len(names)+len(c.Fields)))
		l = in.newListing(c, names)
		if in.listings == nil {
			in.listings = map[string]*listing{}
		}
		in.listings[string(key)] = l
	}
	if in.listed == nil {
		in.listed = map[string]listedAt{}
	}
	in.listed[c.Name] = listedAt{l, at}
	return l
}

func (in *Input) forgetListings() {
	in.listed, in.readChunks = emptied(in.listed), readChunks{mirror: in.mirror[:0]}
}

// nameSeparator is in no name of a class or a field.
const nameSeparator = "\n"

// listingKey reads the names of fields, and joins them to that of their class.
func (in *Input) listingKey(c *Class) []byte {
	key, n := []byte(c.Name), in.VarInt()
	// An unknown class may have another serializer, whose bytes then fail here.
	isList := n <= math.MaxUint16 && (n > 0 || !c.Unknown())
	for ; isList && n > 0; n-- {
		name, _ := in.Text()
		isList = isClassName(string(name)) && !strings.ContainsAny(string(name), ".;[/")
		key = append(append(key, nameSeparator...), name...)
	}
	if !isList {
		in.failListing(c)
	}
	return key
}

func (in *Input) failListing(c *Class) {
	in.NeedLayout(c)
	in.Corrupt("a %s does not begin with the names of its fields", c.Name)
}

func (in *Input) newListing(c *Class, names []string) *listing {
	followsBytes := in.Exact || c.Unknown()
	l := &listing{token: c.Exact}
	var added []value.Field
	var missing []*value.Field
	for _, f := range mergeFields(c, names) {
		f.inToken = f.own != nil && (f.listed || f.own.skipped || !followsBytes) || f.own == nil && followsBytes
		switch {
		case f.own == nil && f.inToken:
			added = append(added, value.Field{Name: f.name})
		case f.own != nil && !f.inToken:
			missing = append(missing, f.own.Field)
		}
		l.fields = append(l.fields, f)
	}
	if len(added)+len(missing) > 0 {
		l.token = withoutFields(c.Exact, missing)
		l.token.Fields = append(l.token.Fields, added...)
	}
	// Kryo lists the names in order, and only so do the values meet their slots.
	slots := l.token.Slots(value.ByName)
	inToken := slices.DeleteFunc(slices.Clone(l.fields), func(f listedField) bool { return !f.inToken })
	if !slices.EqualFunc(slots, inToken, func(s value.Slot, f listedField) bool { return s.Field.Name == f.name }) {
		in.failListing(c)
	}
	l.slots = len(slots)
	return l
}

// mergeFields pairs the names with the class's fields, both of which are in order.
func mergeFields(c *Class, names []string) (merged []listedField) {
	own := c.Fields
	for len(own) > 0 || len(names) > 0 {
		switch {
		case len(own) > 0 && len(names) > 0 && own[0].Name == names[0] && !own[0].skipped:
			merged, own, names = append(merged, listedField{name: names[0], own: &own[0], listed: true}), own[1:], names[1:]
		case len(own) > 0 && (len(names) == 0 || value.CompareNames(own[0].Name, names[0]) <= 0):
			merged, own = append(merged, listedField{name: own[0].Name, own: &own[0]}), own[1:]
		default:
			merged, names = append(merged, listedField{name: names[0], listed: true}), names[1:]
		}
	}
	return merged
}

// withoutFields returns a copy of a layout and its parents.
func withoutFields(layout *value.Class, dropped []*value.Field) *value.Class {
	if layout == nil {
		return nil
	}
	level := *layout
	level.Super, level.Fields = withoutFields(layout.Super, dropped), nil
	for i := range layout.Fields {
		if !slices.Contains(dropped, &layout.Fields[i]) {
			level.Fields = append(level.Fields, layout.Fields[i])
		}
	}
	return &level
}

func (namedFields) Write(out *Output, c *Class) {
	outer := out.scope.enter(c, out.depth)
	out.Expect(value.Object, c)
	token := out.Tokens.PeekClass()
	slots := out.OpenObject(c)
	if len(slots) == 1 && slots[0].Field == nil {
		out.failFields(c, slots)
	}
	out.listFields(c, token, slots)
	own := c.Fields
	for _, slot := range slots {
		for len(own) > 0 && own[0].Name != slot.Field.Name && value.CompareNames(own[0].Name, slot.Field.Name) < 0 {
			own = own[1:]
		}
		var f *Field
		if len(own) > 0 && own[0].Name == slot.Field.Name {
			f, own = &own[0], own[1:]
		}
		switch {
		case slot.Field.Synthetic:
			out.Tokens.Skip()
		case out.kryo.Fields == Tagged:
			out.taggedField(c, f)
		case f == nil || f.skipped:
			out.failFields(c, slots)
		default:
			if moved := out.Chunked(func() { out.Field(c, f) }); out.depth > shallowDepth {
				out.Expand(moved)
			}
		}
	}
	out.scope.leave(outer)
}

// taggedField writes the next value with its class. Its field is nil if that is not known.
func (out *Output) taggedField(c *Class, f *Field) {
	switch {
	case f == nil || f.missing != "" || f.skipped || out.Tokens.Peek() == value.Null:
		out.Value()
	case f.Bare != value.Invalid:
		out.Class(out.ClassOfKind(f.Bare))
		out.Field(c, f)
	default:
		d := out.declarationOf(f)
		// Kryo may take a variable for that of an outer object of the same class, so the value has to tell.
		isVariable := f.generic != nil && f.generic.isVariable
		if out.Exact || isVariable || d.class == nil || out.nextIsNull() {
			d = Declaration{arguments: d.arguments}
		} else {
			d.notNull = true
			out.Class(d.class)
		}
		out.ValueAs(d)
	}
}

// listedLayout is one whose fields were listed in the top-level value at which Output.values was inValue.
type listedLayout struct {
	token   *value.Class
	inValue int
}

// listFields writes the names of a token's fields, unless the top-level value has had them for class c.
func (out *Output) listFields(c *Class, token *value.Class, slots []value.Slot) {
	if first := out.listed[c.Name]; first.token != nil && first.inValue == out.values {
		sameName := func(a, b value.Slot) bool { return a.Field.Name == b.Field.Name }
		if first.token != token && !slices.EqualFunc(first.token.Slots(value.ByName), slots, sameName) {
			out.Unsupported("two objects of class %s in one value have different fields, and Kryo lists those once", c.Name)
		}
		return
	}
	if out.listed == nil {
		out.listed = map[string]listedLayout{}
	}
	out.listed[c.Name] = listedLayout{token, out.values}
	var n uint32
	for _, slot := range slots {
		if !slot.Field.Synthetic {
			n++
		}
	}
	out.VarInt(n)
	for _, slot := range slots {
		if !slot.Field.Synthetic {
			out.String(slot.Field.Name)
		}
	}
}
