// Package bind turns Go values into tokens and back. It knows no serializer's bytes:
// all that it asks of one is its order of fields, whether it names them, and whether it
// writes SQL rows.
//
// It keeps four rules:
//
//   - A Go type is examined once. A [Binder] compiles a plan for it, which all streams
//     share: a putter writes a Go type as one JVM type (put*.go), and a getter reads
//     one from whatever tokens fit it (get*.go). Per-stream state lies in an [Encoding]
//     or a [Decoding].
//   - No value changes silently. A number that does not fit, a field with no place,
//     and a null or a repeat that the JVM's collection refuses are errors with a path.
//   - A record fails alone. This is the last place that can drop one and go on, so
//     what a serializer would refuse is checked here (put_contract.go).
//   - Data cannot ask for more than the limits allow. Counts, depth, references that
//     are read again and the Go values' memory are all counted (memory.go, references.go).
//
// Where the serializer takes columns, a [Scatter] and a [Gather] move records to and from
// those, by the same plans. They leave every fault, and all sharing, to the tokens.
//
// To compile a plan, it sorts the Go type into a category (category.go), reads a struct's
// tags (structure.go, tag.go), finds the JVM type for the declared one (resolve.go), and
// joins the struct with the class path's layout (layout.go). [Classes] gives a
// serializer those same layouts. A struct without a tag gets its class by rule (untagged.go,
// package javaname), unless it crosses by its own methods (marshaler.go).
package bind
