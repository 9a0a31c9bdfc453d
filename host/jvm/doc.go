// Package jvm names the JVM's values in Go: the types that Go lacks, the tags
// that make a struct a class, the generic values that stand for anything else,
// and the [Registry] that finds a Go type by its class.
//
// # Structs
//
// A struct names its class in the tag of a blank field of type [Class], or is
// given one by [RegisterAs]. Any other struct is untagged: it is written as a class
// named after its package and type, and reads an object of any class by field name.
// An embedded struct that is tagged is the parent; the fields of an untagged one
// count as the outer struct's own.
//
//	type Order struct {
//		_ jvm.Class `jvm:"com.example.shop.Order,uid=42,final"`
//		Entity
//		ID    int64    `jvm:"id"`
//		Items []Item   `jvm:"items,type=scala.collection.immutable.Seq"`
//		Tags  []string `jvm:"tags,type=java.util.List,as=java.util.LinkedList"`
//		Cache []byte   `jvm:",transient"`
//	}
//
// After a class's name may come:
//
//	uid=N        its serialVersionUID; 1 if neither the tag nor the class path gives it
//	final        it has no subclasses
//	abstract     it has no instances of its own
//	record       it is a Java record
//	module       it is a Scala object
//	writeObject  an [Externalizable] writes its fields first, and then its own data
//
// A field's name defaults to its Go name with the leading capitals lowered.
// After the name may come:
//
//	type=T       its declared type: a class or a primitive, T[], or T<A,B>
//	as=T         the class that is written, where T is not the usual one for the declared type
//	final        the declared type is a final class, which Kryo's bytes depend on
//	open         it is not final though it seems so: an enum whose constants have bodies
//	transient    it is neither written nor read; the tag "-" says the same
//
// Where the class path holds the class, its layout and serialVersionUID win,
// and only the names matter. An unexported field must be transient.
package jvm
