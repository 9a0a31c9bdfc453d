package jsonview

import (
	"slices"
	"strings"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// layout is how an object's members become the slots of its class.
type layout struct {
	slots []value.Slot
	keys  []string
	index map[string]int
	plans []*plan // nil until needed, and for custom data
	// stateless is nil until needed.
	stateless *value.Class
}

func (p *Parser) layoutOf(c *value.Class) *layout {
	l := p.layouts[c]
	if l == nil {
		l = &layout{slots: c.Slots(p.w.Order()), index: map[string]int{}}
		l.keys, l.plans = slotKeys(c, l.slots), make([]*plan, len(l.slots))
		for i, key := range l.keys {
			l.index[key] = i
		}
		p.layouts[c] = l
	}
	return l
}

// lookup returns the layout of a plan's class, or nil if there is none.
func (p *Parser) lookup(pl *plan) *value.Class {
	if pl.class == nil && p.options.Classes != nil {
		c, err := p.options.Classes.Lookup(pl.typ.Name)
		if err != nil {
			p.fail(sdk.ErrUnknownClass, "the class %q: %v", pl.typ.Name, err)
			return nil
		}
		pl.class = c
	}
	return pl.class
}

func (p *Parser) mustLookup(pl *plan) *value.Class {
	c := p.lookup(pl)
	if c == nil {
		p.fail(sdk.ErrUnknownClass, "the class %.200q is unknown; give its jar with --classpath", pl.typ.Name)
	}
	return c
}

// constant reads what is no JSON object for a class: only an enum takes that.
func (p *Parser) constant(pl *plan) {
	c, start := p.mustLookup(pl), p.start()
	switch {
	case c == nil:
	case !c.Is(value.IsEnum):
		p.expected("an object for " + c.Name)
	default:
		name := mem.String(p.text())
		if len(c.Constants) > 0 && !slices.Contains(c.Constants, name) {
			p.expectedAt(start, "a constant of "+c.Name+" ("+someOf(c.Constants)+")")
		}
		p.w.Enum(c, name)
	}
}

func someOf(names []string) string {
	const most = 20
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
}

func (p *Parser) classLiteral() *value.Class {
	pl := p.planNamed(mem.String(p.text()))
	if pl.kind == value.Object && p.lookup(pl) != nil {
		return pl.class
	}
	return p.named(pl.typ.Name)
}

// special reads a JSON object that stands for no object, if one comes next.
func (p *Parser) special(pl *plan) bool {
	start := p.pos
	p.pos++
	isSpecial := p.takeWord(`"@`)
	p.pos = start
	switch {
	case !isSpecial:
		return false
	case p.takeKey('{', refKey) && p.takeKey('{', "up"):
		p.cycle()
		return true
	}
	p.seek(start)
	if (pl.kind == value.Invalid || pl.kind == value.String) && p.takeKey('{', bytesKey) {
		p.seek(start)
		p.w.StringBytes(p.text())
		return true
	}
	return false
}

// cycle reads the rest of {"@ref":{"up":N,"class":...}}.
func (p *Parser) cycle() {
	start := p.start()
	up := int(p.integer(value.Int))
	if up < 1 || up > len(p.open) {
		p.expectedAt(start, "the distance to an object or collection around the reference")
		return
	}
	if p.takeKey(',', "class") {
		p.text()
	}
	p.need('}')
	p.need('}')
	p.w.Ref(p.open[len(p.open)-up])
}

// object reads a JSON object that is declared as pl. It first notes where each
// member starts, since the class may come last and the slots have their own order.
func (p *Parser) object(pl *plan) {
	start, first := p.pos, len(p.starts)
	actual := pl
	for i := 0; p.member(i); i++ {
		at := p.start()
		if p.key() == classKey && pl.typ.Name != value.RowClass && actual == pl {
			actual = p.planNamed(mem.String(p.text()))
		} else {
			p.starts = append(p.starts, at)
			p.skip()
		}
	}
	end := p.pos
	if p.seek(start); p.err == nil {
		p.members(pl, actual, first)
	}
	p.seek(end)
	p.starts = p.starts[:first]
}

// members reads the members in starts[first:] of the object that comes next.
func (p *Parser) members(declared, actual *plan, first int) {
	isAlone := len(p.starts) == first+1
	switch {
	case actual == declared && declared.kind == value.Invalid:
		if isAlone && len(p.open) == 0 && p.takeKey('{', dataKey) {
			p.data()
		} else {
			p.collection(p.planNamed("java.util.LinkedHashMap"))
		}
	case actual != declared && isAlone && p.isMember(first, valueKey):
		p.cast(declared, actual)
	case actual.kind == value.ClassName && isAlone && p.isMember(first, "name"):
		p.cast(declared, actual)
	case actual.kind != value.Object:
		p.expected(actual.typ.String())
	default:
		if actual.typ.Name == declared.typ.Name {
			actual = declared
		}
		if c := p.mustLookup(actual); c != nil && p.canBe(declared, c) {
			p.fields(c, first)
		}
	}
}

// isMember moves to the value of the member at starts[i], if it has the key.
func (p *Parser) isMember(i int, key string) bool {
	start := p.pos
	if p.pos = p.starts[i]; p.key() == key {
		return true
	}
	p.seek(start)
	return false
}

// cast reads the one member that holds a whole value of the class beside it.
func (p *Parser) cast(declared, actual *plan) {
	if declared.kind != value.Invalid && declared.kind != value.Object && declared.kind != actual.kind {
		p.fail(sdk.ErrUnsupported, "%q cannot stand for %s", actual.typ.Name, declared.typ)
	}
	p.value(actual)
	p.endMember()
}

func (p *Parser) endMember() {
	if c := p.peek(); c != ',' && c != '}' {
		p.expected("',' or '}'")
	}
}

// canBe reports whether an object of c can be made where declared is expected.
func (p *Parser) canBe(declared *plan, c *value.Class) bool {
	switch {
	case c.Is(value.IsEnum):
		p.expected("the name of a constant of " + c.Name)
	case c.Is(value.IsAbstract):
		p.fail(sdk.ErrUnsupported, "%s is abstract; name the object's class under %q", c.Name, classKey)
	case !p.extends(c, declared):
		p.fail(sdk.ErrUnsupported, "%s cannot stand for %s", c.Name, declared.typ)
	}
	return p.err == nil
}

// extends reports false only where the layouts tell that c is no subtype.
func (p *Parser) extends(c *value.Class, declared *plan) bool {
	for level := c; level != nil; level = level.Super {
		if level.Name == declared.typ.Name || slices.Contains(level.Interfaces, declared.typ.Name) {
			return true
		}
	}
	switch declared.kind {
	case value.Invalid:
		return true
	case value.Seq:
		return !declared.typ.IsArray()
	case value.Object:
		parent := p.lookup(declared)
		return parent == nil || parent.Is(value.IsAbstract) && len(c.Interfaces) == 0
	default:
		return false
	}
}

// fields writes an object of c from the members in starts[first:].
func (p *Parser) fields(c *value.Class, first int) {
	if c.Is(value.IsModule) && len(p.starts) == first {
		p.w.Object(p.stateless(c), 0)
		return
	}
	l, values := p.layoutOf(c), len(p.starts)
	if !p.arrange(c, l, first) {
		return
	}
	p.open = append(p.open, p.w.Pos())
	p.w.Object(c, len(l.slots))
	for i, slot := range l.slots {
		if p.pos = p.starts[values+i]; p.pos == 0 {
			p.w.Data(0)
			continue
		}
		if slot.Field == nil {
			p.slotData()
		} else {
			if l.plans[i] == nil {
				l.plans[i] = p.planOf(slot.Field.Type)
			}
			p.value(l.plans[i])
		}
		if p.endMember(); p.err != nil {
			p.err.inMember(l.keys[i])
			break
		}
	}
	p.open = p.open[:len(p.open)-1]
}

// stateless returns a Scala object's class without its fields, since the JVM that
// reads it takes its own instance.
func (p *Parser) stateless(module *value.Class) *value.Class {
	l := p.layoutOf(module)
	if l.stateless == nil {
		const kept = value.IsModule | value.Serializable | value.HasUID
		l.stateless = &value.Class{Name: module.Name, UID: module.UID, Flags: module.Flags & kept}
	}
	return l.stateless
}

// arrange appends to starts where each slot's value is, or 0 for empty custom data.
func (p *Parser) arrange(c *value.Class, l *layout, first int) bool {
	start, values := p.pos, len(p.starts)
	p.starts = append(p.starts, make([]int, len(l.slots))...)
	for i, at := range p.starts[first:values] {
		p.pos = at
		key, known := p.key(), true
		if i >= len(l.keys) || l.keys[i] != key {
			i, known = l.index[key]
		}
		if !known || p.starts[values+i] != 0 {
			p.pos = at
			p.strayMember(c, l, key, known)
			return false
		}
		p.starts[values+i] = p.pos
	}
	for i, slot := range l.slots {
		if p.starts[values+i] == 0 && slot.Field != nil {
			p.pos = start
			p.fail(sdk.ErrUnsupported, "the field %q of %s is missing", l.keys[i], describe(c))
			return false
		}
	}
	return true
}

func (p *Parser) strayMember(c *value.Class, l *layout, key string, known bool) {
	if known {
		p.fail(sdk.ErrCorrupt, "the field %q is given twice", key)
	} else {
		p.fail(sdk.ErrUnsupported, "%s has no field %.80q (it has: %s)", describe(c), key, someOf(l.keys))
	}
}

func describe(c *value.Class) string {
	if c.Name == value.RowClass {
		return "the row"
	}
	return c.Name
}

// data reads custom data outside any object.
func (p *Parser) data() {
	p.open = append(p.open, p.w.Pos())
	p.slotData()
	p.endMember()
	p.open = p.open[:len(p.open)-1]
}

func (p *Parser) slotData() {
	head := p.w.Pos()
	p.w.Data(0)
	p.list(head, func() {
		if !p.raw() {
			p.value(p.planNamed(""))
		}
	})
}

// raw reads a value that is written bare, if one comes next.
func (p *Parser) raw() bool {
	start := p.pos
	if !p.take('{') || p.peek() != '"' {
		p.pos = start
		return false
	}
	key := p.key()
	name, isMarked := strings.CutPrefix(key, "@")
	switch k := primitiveNamed(name); {
	case key == rawKey:
		p.w.Raw()
		p.array(value.Byte)
	case key == utfKey:
		p.w.Raw()
		p.w.StringBytes(p.text())
	case isMarked && k != value.Invalid:
		p.w.Raw()
		writeBits(p.w, k, p.primitive(k))
	default:
		p.seek(start)
		return false
	}
	p.need('}')
	return true
}
