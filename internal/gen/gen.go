// Package gen prints Go types for JVM classes, with the tags of package jvm. Names come
// from class files that anyone may have made, so none reaches the source unescaped.
// For the other direction, it runs package javasource within a user's Go package.
package gen

import (
	"fmt"
	"go/format"
	"go/token"
	"io"
	"strings"

	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/sdk/value"
)

// Classes gives layouts, as a [classpath.Path] does.
type Classes interface {
	// Lookup returns nil for a class that it does not know.
	Lookup(name string) (*value.Class, error)
}

// Write prints a Go file with a type for each named class and for all that their
// fields and parents reach, and a function Register. It writes nothing if it fails.
func Write(w io.Writer, path Classes, pkg string, classes ...string) error {
	if !token.IsIdentifier(pkg) || pkg == "_" {
		return fmt.Errorf("%q is not a name for a Go package", pkg)
	}
	set := &typeSet{path: path, byClass: map[string]*goType{}, names: namespace{registerFunc: 1}}
	for _, name := range classes {
		if err := set.addNamed(name); err != nil {
			return err
		}
	}
	// The list grows while it is walked.
	for i := 0; i < len(set.types); i++ {
		if err := set.addReached(set.types[i].class); err != nil {
			return err
		}
	}
	text, err := set.print(pkg)
	if err != nil {
		return err
	}
	text, err = format.Source(text)
	if err != nil {
		return fmt.Errorf("formatting the generated types: %w", err)
	}
	_, err = w.Write(text)
	return err
}

// goType is the Go type of one class.
type goType struct {
	name  string
	class *value.Class
	// extended tells that another generated class can stand in for this one.
	extended bool
}

type typeSet struct {
	path    Classes
	types   []*goType
	byClass map[string]*goType
	names   namespace
}

func (s *typeSet) addNamed(name string) error {
	if t := (value.Type{Name: name}); t.Kind() != value.Object || t.IsAny() {
		return fmt.Errorf("class %q needs no generated type: Go has one for it", name)
	}
	class, err := s.path.Lookup(name)
	if err != nil {
		return err
	}
	if class == nil {
		return fmt.Errorf("class %q is not on the class path: add its jar, or spell it as in com.example.Outer$Inner", name)
	}
	if class.Super != nil && class.Super.Is(value.IsEnum) { // the body of one constant
		class = class.Super
	}
	s.add(class)
	return nil
}

func (s *typeSet) add(class *value.Class) *goType {
	t := s.byClass[class.Name]
	if t == nil {
		t = &goType{name: s.names.claim(identifier(value.SimpleName(class.Name))), class: class}
		s.byClass[class.Name], s.types = t, append(s.types, t)
	}
	return t
}

func (s *typeSet) addReached(class *value.Class) error {
	if class.Is(value.IsEnum) {
		return nil
	}
	if parent := parentOf(class); parent != nil {
		s.add(parent).extended = true
	}
	for _, f := range class.Fields {
		if err := s.addUsed(class, f, f.Type); err != nil {
			return err
		}
	}
	return nil
}

// addUsed adds the classes in t, which is the type of a field or a part of it.
func (s *typeSet) addUsed(owner *value.Class, f value.Field, t value.Type) error {
	switch {
	case t.IsAny(), t.Kind() == value.ClassName:
		return nil
	case t.IsArray():
		return s.addUsed(owner, f, t.Arg(0))
	case t.Kind() == value.Object:
		class, err := s.path.Lookup(t.Name)
		switch {
		case isLibrary(t.Name) && (class == nil || !class.Is(value.IsEnum)):
		case err != nil:
			return err
		case class == nil:
			return &classpath.MissingError{Class: owner.Name, Missing: t.Name, Role: fmt.Sprintf("a type in its field %q", f.Name)}
		case class.Is(value.IsEnum) || !class.Is(value.IsAbstract):
			s.add(class)
		}
	}
	for _, arg := range t.Args {
		if err := s.addUsed(owner, f, arg); err != nil {
			return err
		}
	}
	return nil
}

// isLibrary reports whether a class is the JDK's or Scala's. Serializers have forms of
// their own for many of those, which the classes' fields do not describe.
func isLibrary(class string) bool {
	return strings.HasPrefix(class, "java.") || strings.HasPrefix(class, "javax.") || strings.HasPrefix(class, "scala.")
}

// parentOf returns the parent that a class's struct embeds, or nil.
func parentOf(class *value.Class) *value.Class {
	if class.Is(value.IsRecord) {
		return nil
	}
	return class.Super
}

// writesItself reports whether code decides the bytes of a class, and not its fields alone.
func writesItself(class *value.Class) bool {
	for level := class; level != nil && !class.Is(value.IsEnum); level = level.Super {
		if level.Is(value.Externalizable | value.KryoSerializable | value.WritesObject) {
			return true
		}
	}
	return false
}
