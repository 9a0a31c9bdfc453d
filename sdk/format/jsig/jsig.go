// Package jsig reads the generic signatures of the JVM's classes and fields, of which
// descriptors are a subset. Its types keep their variables and wildcards.
package jsig

import (
	"strings"

	"github.com/blockserde/blockserde/sdk/value"
)

// The names of wildcards, whose one argument is their bound. No class's name has a space.
const (
	Extends = "? extends"
	Super   = "? super"
)

// variablePrefix starts the name of a type variable. No class's name has a slash.
const variablePrefix = "/"

// maxDepth is above the JVM's 255 dimensions of an array.
const maxDepth = 300

// TypeVariable returns the type that stands for a variable.
func TypeVariable(name string) value.Type { return value.Type{Name: variablePrefix + name} }

// Variable returns the name of t if it is a type variable.
func Variable(t value.Type) (name string, ok bool) { return strings.CutPrefix(t.Name, variablePrefix) }

// Field returns the type in a field's signature. A wildcard without a bound is any.
func Field(text string) (t value.Type, ok bool) {
	s := signature{rest: text}
	t = s.readType(0)
	return t, !s.bad && s.rest == ""
}

// Class returns the type parameters in a class's signature, and its direct supertypes,
// the parent first. Both are nil if the signature is empty or makes no sense.
func Class(text string) (parameters []string, supertypes []value.Type) {
	s := signature{rest: text}
	if s.accept("<") {
		for !s.bad && !s.accept(">") {
			parameters = append(parameters, s.until(":"))
			for s.accept(":") {
				if !strings.HasPrefix(s.rest, ":") { // a bound of interfaces only names no class
					s.readType(0)
				}
			}
		}
	}
	for !s.bad && s.rest != "" {
		supertypes = append(supertypes, s.readType(0))
	}
	if s.bad || supertypes == nil {
		return nil, nil
	}
	return parameters, supertypes
}

// signature reads a generic signature from the left. Once bad is set, its results mean nothing.
type signature struct {
	rest string
	bad  bool
}

func (s *signature) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// until takes a name that ends before one of the characters.
func (s *signature) until(ends string) string {
	i := strings.IndexAny(s.rest, ends)
	if i <= 0 {
		s.bad = true
		return ""
	}
	name := s.rest[:i]
	s.rest = s.rest[i:]
	return name
}

func (s *signature) readType(depth int) value.Type {
	switch {
	case s.rest == "" || depth > maxDepth:
		s.bad = true
		return value.Type{}
	case s.accept("["):
		return value.ArrayOf(s.readType(depth + 1))
	case s.accept("L"):
		return s.readClass(depth)
	case s.accept("T"):
		name := s.until(";")
		s.accept(";")
		return TypeVariable(name)
	default:
		t, ok := value.ParseDescriptor(s.rest[:1])
		s.rest, s.bad = s.rest[1:], s.bad || !ok
		return t
	}
}

func (s *signature) readClass(depth int) value.Type {
	var names []string
	var args []value.Type
	for more := true; more && !s.bad; more = s.accept(".") {
		names, args = append(names, s.until("<.;[")), nil
		if s.accept("<") {
			for !s.bad && !s.accept(">") {
				args = append(args, s.readArgument(depth+1))
			}
		}
	}
	s.bad = s.bad || !s.accept(";")
	return value.Type{Name: strings.ReplaceAll(strings.Join(names, "$"), "/", "."), Args: args}
}

func (s *signature) readArgument(depth int) value.Type {
	switch {
	case s.accept("*"):
		return value.Type{}
	case s.accept("-"):
		return value.Type{Name: Super, Args: []value.Type{s.readType(depth)}}
	case s.accept("+"):
		return value.Type{Name: Extends, Args: []value.Type{s.readType(depth)}}
	default:
		return s.readType(depth)
	}
}
