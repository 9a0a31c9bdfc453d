package classfile

import (
	"github.com/blockserde/blockserde/sdk/format/jsig"
	"github.com/blockserde/blockserde/sdk/value"
)

// Type returns the field's declared type, with the arguments that its signature
// gives. Like the JVM, it passes over a signature that makes no sense.
func (f Field) Type() value.Type {
	erased, _ := parseSignature(f.Descriptor)
	if generic, ok := parseSignature(f.Signature); ok && generic.Name == erased.Name {
		return generic
	}
	return erased
}

// parseSignature reads a field's signature or descriptor. Type variables become any.
func parseSignature(text string) (value.Type, bool) {
	t, ok := jsig.Field(text)
	return upperBounds(t, false), ok
}

// GenericType is [Field.Type] with its type variables.
func (f Field) GenericType() (value.Type, bool) {
	t, ok := jsig.Field(f.Signature)
	return upperBounds(t, true), ok
}

// Generics returns a class's type parameters, and its direct supertypes with
// their arguments, which may be variables. Like the JVM, it passes over a signature
// that makes no sense.
func (c *Class) Generics() (parameters []string, supertypes []value.Type) {
	parameters, supertypes = jsig.Class(c.Signature)
	for i, t := range supertypes {
		supertypes[i] = upperBounds(t, true)
	}
	if supertypes != nil {
		return parameters, supertypes
	}
	supertypes = []value.Type{{Name: c.Super}}
	for _, name := range c.Interfaces {
		supertypes = append(supertypes, value.Type{Name: name})
	}
	return nil, supertypes
}

// upperBounds replaces each wildcard in t by its upper bound or by any, in place.
func upperBounds(t value.Type, keepVariables bool) value.Type {
	_, isVariable := jsig.Variable(t)
	switch {
	case t.Name == jsig.Super || isVariable && !keepVariables:
		return value.Type{}
	case t.Name == jsig.Extends:
		return upperBounds(t.Args[0], keepVariables)
	case t.IsArray() && len(t.Args) == 1:
		return value.ArrayOf(upperBounds(t.Args[0], keepVariables))
	}
	for i, arg := range t.Args {
		t.Args[i] = upperBounds(arg, keepVariables)
	}
	return t
}
