package jsonview

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// tags are the first keys of the typed view's objects. Like flagNames they are
// part of a stored format.
var tags = [...]string{
	value.Bool: "boolean", value.Byte: "byte", value.Char: "char", value.Short: "short", value.Int: "int",
	value.Long: "long", value.Float: "float", value.Double: "double",
	value.Seq: "seq", value.Map: "map", value.None: "none", value.Some: "some", value.Object: "object",
	value.Enum: "enum", value.ClassName: "class", value.Decimal: "decimal", value.Time: "time",
	value.Date: "date", value.Text: "text", value.Bitmap: "bitmap", value.Ref: "ref", value.Data: "data",
	value.Raw: "raw", value.Absent: "absent", value.Note: "note", value.Scope: "scope",
}

// flagNames name the bits of value.Flags, from the lowest.
var flagNames = []string{
	"serializable", "externalizable", "writesObject", "kryoSerializable", "hasUID",
	"final", "abstract", "enum", "module", "record", "proxy",
}

// typedState is what the typed view knows of the current stream.
type typedState struct {
	begun       bool
	scope       value.Pos
	values      valueIDs // of the scope
	labels      map[*value.Class]string
	taken       nameSet
	definitions []byte // the lines that must precede the current one
}

func (p *Printer) typedBatch() {
	s := &p.typed
	if !s.begun {
		p.header(Header{})
	}
	for p.ok() {
		// More reads past the Scope tokens, which are one byte each.
		before := p.r.Pos()
		more := p.r.More()
		for range p.r.Pos() - before {
			p.put(`{"scope":null}`)
			p.endLine()
		}
		if !more {
			break
		}
		if scope := p.r.ScopeStart(); scope != s.scope {
			s.scope = scope
			s.values.reset()
		}
		isRecord := p.nextIsRecord()
		if p.options.Pairs && isRecord {
			p.keyed = !p.keyed
		}
		p.typedValue()
		if isRecord && p.ok() {
			p.values++
		}
		if len(s.definitions) > 0 && p.ok() {
			p.out = slices.Insert(p.out, p.whole, s.definitions...)
			p.whole, s.definitions = p.whole+len(s.definitions), s.definitions[:0]
		}
		p.endLine()
	}
}

// nextIsRecord tells a key or a value from a Note that stands between them.
func (p *Printer) nextIsRecord() bool {
	if p.r.Peek() != value.Note {
		return true
	}
	start := p.r.Pos()
	_, n := p.r.Note()
	p.r.Jump(start)
	return n > 0
}

func (p *Printer) typedValue() {
	s := &p.typed
	if err := s.values.add(p.r.Pos(), &p.options.Limits); err != nil {
		p.fail(sdk.At(-1, err))
	}
	switch k := p.r.Peek(); k {
	case value.Null, value.Bool, value.Int, value.String:
		p.value()
	case value.Tuple, value.Seq, value.Map, value.Object, value.Some, value.Data, value.Raw, value.Note:
		p.descend()
		if p.err == nil {
			p.typedContainer(k)
		}
		p.depth--
	case value.Array:
		elem, elements := p.r.Array()
		p.put(`{"` + tags[elem] + `[]":`)
		p.array(elem, elements, true)
		p.put("}")
	default:
		if k == value.Invalid || k >= value.Scope {
			p.fail(value.ErrMalformed)
			return
		}
		p.tag(k)
		p.typedLeaf(k)
		p.put("}")
	}
}

func (p *Printer) tag(k value.Kind) {
	p.out = append(append(append(p.out, `{"`...), tags[k]...), `":`...)
}

func (p *Printer) typedLeaf(k value.Kind) {
	switch r := &p.r; k {
	case value.None, value.Absent:
		p.leaf(k)
	case value.Enum, value.Text:
		read := r.Text
		if k == value.Enum {
			read = r.Enum
		}
		c, text := read()
		p.classOf(c)
		p.string(text)
	case value.ClassName:
		p.put(p.label(r.ClassName()))
	case value.Decimal:
		c, unscaled, scale := r.Decimal()
		p.classOf(c)
		p.decimal(unscaled, scale)
		if p.ok() && !bytes.Equal(unscaled, value.Unscaled(value.BigInt(unscaled))) {
			p.out = appendBase64(append(p.out, `,"unscaled":`...), unscaled)
		}
	case value.Time:
		c, seconds, nanos := r.Time()
		p.classOf(c)
		p.out = appendTime(p.out, seconds, nanos)
	case value.Date:
		p.leaf(k)
	case value.Bitmap:
		p.base64(r.Bitmap())
	case value.Ref:
		id, found := p.typed.values.id(r.Ref())
		if !found {
			p.fail(value.ErrMalformed)
		}
		p.out = strconv.AppendInt(p.out, int64(id), 10)
	default:
		p.out = appendPrimitive(p.out, k, r.Bits(k), true)
	}
}

func (p *Printer) classOf(c *value.Class) {
	p.put(p.label(c))
	p.put(`,"of":`)
}

// classAndID opens a container that shows its id, which helps to follow a reference.
func (p *Printer) classAndID(c *value.Class) {
	p.put(p.label(c))
	p.out = strconv.AppendInt(append(p.out, `,"id":`...), int64(p.typed.values.count-1), 10)
	p.put(`,"of":`)
}

func (p *Printer) typedContainer(k value.Kind) {
	if k == value.Tuple {
		p.list(p.r.Tuple())
		return
	}
	p.tag(k)
	switch k {
	case value.Seq:
		c, n := p.r.Seq()
		p.classAndID(c)
		p.list(n)
	case value.Map:
		c, n := p.r.Map()
		p.classAndID(c)
		for p.put("["); n > 0 && p.more(); n-- {
			p.list(2)
			p.put(",")
		}
		p.out = shut(p.out, ']')
	case value.Object:
		p.typedObject()
	case value.Data:
		p.list(p.r.Data())
	case value.Note:
		name, n := p.r.Note()
		p.out = append(appendName(p.out, name), `,"of":`...)
		p.list(n)
	default:
		p.r.Take(k)
		p.typedValue()
	}
	p.put("}")
}

func (p *Printer) typedObject() {
	c, slots := p.r.Object()
	p.classAndID(c)
	p.put("{")
	for _, key := range p.shapeOf(c, slots).keys {
		if !p.more() {
			return
		}
		p.out = append(p.out, key...)
		p.typedValue()
		p.put(",")
	}
	p.out = shut(p.out, '}')
}

// label returns the JSON string that stands for c, and defines it and its
// parents where they are new.
func (p *Printer) label(c *value.Class) string {
	s := &p.typed
	var fresh []*value.Class
	for level := c; level != nil && s.labels[level] == ""; level = level.Super {
		fresh = append(fresh, level)
	}
	for _, level := range slices.Backward(fresh) {
		label := s.taken.claim(level.Name)
		s.labels[level] = string(appendName(nil, label))
		details := s.appendDetails(nil, level)
		if label != level.Name {
			details = append(appendName([]byte(`,"name":`), level.Name), details...)
		}
		if len(details) > 0 {
			s.definitions = append(s.definitions, `{"define":`+s.labels[level]+string(details)+"}\n"...)
		}
	}
	return s.labels[c]
}

// appendDetails appends all that a class has besides its name.
func (s *typedState) appendDetails(dst []byte, c *value.Class) []byte {
	var flags []string
	for bit := range 32 {
		if c.Is(1 << bit) {
			flags = append(flags, flagName(bit))
		}
	}
	dst = appendList(dst, "flags", flags, appendName)
	if c.UID != 0 {
		// As a string it survives tools that hold every number in a double.
		dst = append(strconv.AppendInt(append(dst, `,"uid":"`...), c.UID, 10), '"')
	}
	if c.Super != nil {
		dst = append(append(dst, `,"super":`...), s.labels[c.Super]...)
	}
	dst = appendList(dst, "fields", c.Fields, appendField)
	dst = appendList(dst, "constants", c.Constants, appendName)
	dst = appendList(dst, "interfaces", c.Interfaces, appendName)
	return appendUnlessEmpty(appendUnlessEmpty(dst, "wire", c.Wire), "signature", c.Signature)
}

// appendUnlessEmpty appends a further member that holds the text, if there is any.
func appendUnlessEmpty(dst []byte, key, text string) []byte {
	if text == "" {
		return dst
	}
	return appendName(append(dst, `,"`+key+`":`...), text)
}

func flagName(bit int) string {
	if bit < len(flagNames) {
		return flagNames[bit]
	}
	return "bit" + strconv.Itoa(bit)
}

// appendList appends a further member that holds the items, if there are any.
func appendList[T any](dst []byte, key string, items []T, appendItem func([]byte, T) []byte) []byte {
	if len(items) == 0 {
		return dst
	}
	dst = append(dst, `,"`+key+`":[`...)
	for _, item := range items {
		dst = append(appendItem(dst, item), ',')
	}
	return shut(dst, ']')
}

func appendField(dst []byte, f value.Field) []byte {
	dst = appendName(append(dst, `{"name":`...), f.Name)
	dst = appendType(append(dst, `,"type":`...), f.Type)
	if f.Final {
		dst = append(dst, `,"final":true`...)
	}
	if f.Synthetic {
		dst = append(dst, `,"synthetic":true`...)
	}
	return append(appendUnlessEmpty(dst, "signature", f.Signature), '}')
}

func appendType(dst []byte, t value.Type) []byte {
	if len(t.Args) == 0 && len(t.Fields) == 0 && t.Precision == 0 && t.Scale == 0 {
		if out, ok := appendText(dst, []byte(t.Name)); ok {
			return out
		}
	}
	dst = appendName(append(dst, `{"name":`...), t.Name)
	dst = appendList(dst, "args", t.Args, appendType)
	dst = appendList(dst, "fields", t.Fields, appendField)
	if t.Precision != 0 || t.Scale != 0 {
		dst = append(dst, `,"precision":`+strconv.Itoa(t.Precision)+`,"scale":`+strconv.Itoa(t.Scale)...)
	}
	return append(dst, '}')
}
