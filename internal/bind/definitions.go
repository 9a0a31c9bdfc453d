package bind

import (
	"fmt"
	"reflect"

	"github.com/blockserde/blockserde/sdk/value"
)

// Definition is a class that a JVM must have to read a Go type.
type Definition struct {
	GoType reflect.Type
	Class  *value.Class
	// Versioned is the name of an untagged struct's subclass, and else "".
	Versioned string
}

// Definitions returns the classes of the structs and enums within the roots, each Go type once.
func (b *Binder) Definitions() ([]Definition, error) {
	p := b.current()
	if p.err != nil {
		return nil, p.err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	list := definitionList{visited: map[visit]bool{}}
	for _, t := range b.roots {
		if f := list.add(resolver{plans: p}, t); f != nil {
			return nil, f.report(t, true)
		}
	}
	return list.definitions, nil
}

type definitionList struct {
	definitions []Definition
	visited     map[visit]bool
}

type visit struct {
	goType reflect.Type
	byKind bool
}

func (l *definitionList) add(p resolver, t reflect.Type) *failure {
	hasClass := p.className(t) != ""
	key := visit{t, p.byKind && !hasClass}
	if l.visited[key] || p.usesMarshaler(t) {
		return nil
	}
	l.visited[key] = true
	if hasClass {
		return l.addClass(p.plans, t)
	}
	parts := p.parts(t)
	if p.category(t) == catSet {
		parts = parts[:1]
	}
	for _, part := range parts {
		if f := l.add(p, part); f != nil {
			return f
		}
	}
	return nil
}

func (l *definitionList) addClass(p *plans, t reflect.Type) *failure {
	class, err := p.layout(t)
	if err != nil {
		return fail(err)
	}
	l.definitions = append(l.definitions, Definition{GoType: t, Class: class})
	if t.Kind() != reflect.Struct {
		return nil
	}
	s := p.structure(t)
	switch {
	case s.writesItself() || class.Is(value.WritesObject|value.IsModule):
		return fail(fmt.Errorf("the bytes of %s depend on its code, and not on the fields of %v alone", class.Name, t))
	case s.hidden != nil:
		return fail(s.hidden)
	case s.untagged:
		versioned, err := p.versionedClass(t)
		if err != nil {
			return fail(err)
		}
		l.definitions[len(l.definitions)-1].Versioned = versioned.Name
	}
	if s.parent != nil {
		if f := l.add(resolver{plans: p}, s.parent.goType); f != nil {
			return f
		}
	}
	for _, m := range s.elements() {
		if f := l.add(p.resolverOf(&m), m.goType); f != nil {
			return f.atField(m.goName)
		}
	}
	return nil
}
