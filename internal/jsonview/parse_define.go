package jsonview

import (
	"strconv"

	"github.com/blockserde/blockserde/sdk/value"
)

// record reads the rest of an object, of which the given number of members are read.
func (p *Parser) record(read int, readers map[string]func()) {
	for ; p.member(read); read++ {
		start := p.start()
		key := p.key()
		reader := readers[key]
		if reader == nil {
			p.expectedAt(start, "a known key, once")
			return
		}
		delete(readers, key)
		reader()
	}
}

func readList[T any](p *Parser, read func() T) (items []T) {
	for p.item(len(items)) {
		start := p.pos
		items = append(items, read())
		p.keepClass(partSize + max(p.pos-start, 0))
	}
	return items
}

// define reads the rest of a class's definition.
func (p *Parser) define() {
	start := p.start()
	label := string(p.quoted())
	if p.classes[label] != nil {
		p.expectedAt(start, "a class that is not yet defined or used")
	}
	p.keepClass(classSize + len(label))
	c := &value.Class{Name: label}
	p.record(1, map[string]func(){
		"name":       func() { c.Name = p.name() },
		"flags":      func() { c.Flags = p.flags() },
		"uid":        func() { c.UID = p.uid() },
		"super":      func() { c.Super = p.label() },
		"fields":     func() { c.Fields = readList(p, p.field) },
		"constants":  func() { c.Constants = readList(p, p.name) },
		"interfaces": func() { c.Interfaces = readList(p, p.name) },
		"wire":       func() { c.Wire = p.name() },
		"signature":  func() { c.Signature = p.name() },
	})
	p.classes[label] = c
}

func (p *Parser) flags() (flags value.Flags) {
	for i := 0; p.item(i); i++ {
		start, bit := p.start(), 0
		for name := p.name(); bit < 32 && flagName(bit) != name; {
			bit++
		}
		if bit == 32 {
			p.expectedAt(start, "a class's flag")
		}
		flags |= 1 << bit
	}
	return flags
}

func (p *Parser) uid() int64 {
	start := p.start()
	uid, err := strconv.ParseInt(p.name(), 10, 64)
	if err != nil {
		p.expectedAt(start, "a serialVersionUID in decimal")
	}
	return uid
}

func (p *Parser) field() (f value.Field) {
	p.record(0, map[string]func(){
		"name":      func() { f.Name = p.name() },
		"type":      func() { f.Type = p.staticType() },
		"final":     func() { f.Final = p.primitive(value.Bool) != 0 },
		"synthetic": func() { f.Synthetic = p.primitive(value.Bool) != 0 },
		"signature": func() { f.Signature = p.name() },
	})
	return f
}

// typeDepth bounds the nesting of a type, far above any that a compiler makes.
var typeDepth = value.Limit{Max: 1000, Setting: "the typed view"}

func (p *Parser) staticType() (t value.Type) {
	if p.peek() == '"' {
		return value.Type{Name: p.name()}
	}
	p.depth++
	p.check(typeDepth, p.depth, "levels in a type")
	p.record(0, map[string]func(){
		"name":      func() { t.Name = p.name() },
		"args":      func() { t.Args = readList(p, p.staticType) },
		"fields":    func() { t.Fields = readList(p, p.field) },
		"precision": func() { t.Precision = int(p.integer(value.Int)) },
		"scale":     func() { t.Scale = int(p.integer(value.Int)) },
	})
	p.depth--
	return t
}
