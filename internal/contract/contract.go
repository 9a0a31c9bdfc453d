// Package contract holds a collection that is being written to what its class
// promises on the JVM: no null where the class throws at one, and no two equal
// elements of a set or keys of a map. A serializer would write such a collection,
// and the JVM would fail to read it or silently drop a part.
//
// The producers of tokens call it, since only they can refuse one record and go on.
package contract

import (
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// Rules are what a class of collections demands of its elements or keys, and of
// its values. The zero value demands nothing.
type Rules struct {
	class        string
	unique       equality
	noNullKeys   bool
	noNullValues bool
	isQueue      bool // it equals only itself
}

var equalities = map[spark.Equality]equality{spark.JavaEquals: javaEquals, spark.ScalaEquals: scalaEquals, spark.CompareTo: compareTo}

// RulesOf returns the rules of a class whose token is of kind k: Seq or Map. A
// subclass has its parent's. In a row, whatever the class, it is an ARRAY or a MAP.
func RulesOf(class *value.Class, k value.Kind, inRow bool) Rules {
	switch {
	case inRow && k == value.Map:
		return Rules{class: "MAP", unique: sqlEquals, noNullKeys: true}
	case inRow:
		return Rules{}
	}
	for level := class; level != nil; level = level.Super {
		if c := spark.WellKnown(knownName(level.Name)); c.Unique != "" || c.NoNullKeys {
			return Rules{class.Name, equalities[c.Unique], c.NoNullKeys, c.NoNullValues, c.Queue}
		}
	}
	switch {
	case slices.Contains(class.Interfaces, "scala.collection.Set") || slices.Contains(class.Interfaces, "scala.collection.Map"):
		return Rules{class: class.Name, unique: scalaEquals}
	case k == value.Map || slices.Contains(class.Interfaces, "java.util.Set"):
		return Rules{class: class.Name, unique: equalityWithin(class.Name)}
	default:
		return Rules{}
	}
}

// knownName returns the name under which the table of classes has a class. Spark and many
// others bring a copy of Guava under a package of their own.
func knownName(class string) string {
	if _, simple, ok := strings.Cut(class, ".collect.Immutable"); ok {
		return "com.google.common.collect.Immutable" + simple
	}
	return value.Concrete(class)
}

// equalityWithin returns how a collection compares what it holds.
func equalityWithin(class string) equality {
	if strings.HasPrefix(class, "scala.") {
		return scalaEquals
	}
	return javaEquals
}

// ChecksKeys reports whether the elements or keys are to go to [Checker.Key].
func (r *Rules) ChecksKeys() bool { return r.unique != 0 || r.noNullKeys }

// ChecksValues reports whether a map's values are to go to [Checker.Value].
func (r *Rules) ChecksValues() bool { return r.noNullValues }
