package classfile

import (
	"errors"
	"strings"

	"github.com/blockserde/blockserde/sdk/value"
)

var scalaPrimitives = map[string]value.Kind{
	"scala.Boolean": value.Bool, "scala.Byte": value.Byte, "scala.Char": value.Char, "scala.Short": value.Short,
	"scala.Int": value.Int, "scala.Long": value.Long, "scala.Float": value.Float, "scala.Double": value.Double,
}

// maxSteps bounds the work on one class: a pickle's types share parts and can form cycles.
const maxSteps = 1 << 17

// maxTypeDepth is above the JVM's 255 dimensions of an array.
const maxTypeDepth = 300

// Unerase puts back the primitives that Scala erases to Object in a signature,
// as in Option[Long]. One Unerase serves the fields of one class.
type Unerase struct {
	// Find returns the pickle that covers a class, whose name may have dots for
	// its dollars, or nil.
	Find func(class string) (*Pickle, error)

	steps int
	found map[string]*Pickle
	failure
}

// spend reports whether the work may go on.
func (u *Unerase) spend(steps int) bool {
	u.steps += steps
	if u.steps > maxSteps {
		u.fail("%w", errTypeTooLarge)
	}
	return u.err == nil
}

func (u *Unerase) find(class string) *Pickle {
	const searchSteps = 64 // a search may open files
	if !u.spend(1 + len(class)/64) {
		return nil
	}
	p, ok := u.found[class]
	if !ok && u.spend(searchSteps) {
		if u.found == nil {
			u.found = map[string]*Pickle{}
		}
		p, u.err = u.Find(class)
		u.found[class] = p
	}
	return p
}

// Field returns the type t of a field with its primitives, and whether the
// class or trait named owner declares that field.
func (u *Unerase) Field(owner, field string, t value.Type) (value.Type, bool, error) {
	p := u.find(owner)
	if p == nil {
		return t, false, u.err
	}
	// A private field that another class reaches has its owner's name in front.
	field = strings.TrimPrefix(field, strings.ReplaceAll(strings.TrimSuffix(owner, "$"), ".", "$")+"$$")
	i, ok := p.member(owner, valueSymbol, field)
	if !ok {
		return t, false, nil
	}
	return restore(t, u.resolve(scope{pickle: p}, p.symbol(i).info, 0)), true, u.err
}

func restore(erased, scala value.Type) value.Type {
	if len(erased.Args) == 0 || len(erased.Args) != len(scala.Args) {
		return erased
	}
	args := make([]value.Type, len(erased.Args))
	for i, arg := range erased.Args {
		kind, primitive := scalaPrimitives[scala.Args[i].Name]
		if primitive && arg.IsAny() && !erased.IsArray() {
			args[i] = value.Primitive(kind)
		} else {
			args[i] = restore(arg, scala.Args[i])
		}
	}
	return value.Type{Name: erased.Name, Args: args}
}

// scope is a pickle with the arguments of the alias that is being expanded.
type scope struct {
	pickle *Pickle
	bound  map[int]value.Type
}

var errTypeTooLarge = errors.New("the ScalaSignature has a type that is cyclic or too large")

// resolve returns a type under its Scala name, with aliases expanded.
func (u *Unerase) resolve(s scope, i, depth int) value.Type {
	if depth > maxTypeDepth {
		u.fail("%w", errTypeTooLarge)
	}
	tag, body := s.pickle.at(i)
	switch {
	case !u.spend(1):
	case tag == polyType, tag == annotatedType, tag == existential:
		return u.resolve(s, body.next(), depth+1)
	case tag == typeRef:
		body.next() // the prefix
		symbol := body.next()
		var args []value.Type
		for len(body) > 0 && u.err == nil {
			args = append(args, u.resolve(s, body.next(), depth+1))
		}
		return u.apply(s, symbol, args, depth)
	}
	return value.Type{}
}

func (u *Unerase) apply(s scope, symbol int, args []value.Type, depth int) value.Type {
	switch tag, _ := s.pickle.at(symbol); tag {
	case typeSymbol:
		return s.bound[symbol]
	case aliasSymbol:
		return u.expand(s.pickle, symbol, args, depth)
	}
	name := s.pickle.path(symbol)
	u.spend(len(name) / 64)
	// The aliases of Scala's library keep the order of their arguments.
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && !strings.HasPrefix(name, "scala.") {
		if p := u.find(name[:dot]); p != nil {
			for _, owner := range []string{name[:dot] + "$", name[:dot]} {
				if alias, ok := p.member(owner, aliasSymbol, name[dot+1:]); ok {
					return u.expand(p, alias, args, depth)
				}
			}
		}
	}
	return value.Type{Name: name, Args: args}
}

func (u *Unerase) expand(p *Pickle, alias int, args []value.Type, depth int) value.Type {
	inner := scope{p, map[int]value.Type{}}
	info := p.symbol(alias).info
	if tag, body := p.at(info); tag == polyType {
		info = body.next()
		for _, arg := range args {
			inner.bound[body.next()] = arg
		}
	}
	return u.resolve(inner, info, depth+1)
}
