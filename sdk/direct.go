package sdk

import "github.com/blockserde/blockserde/sdk/value"

// DirectEncoder is an [Encoder] that takes a value piece by piece while the host walks it, with no
// tokens between. It gives the bytes that the value's tokens would, and such values may alternate with
// batches. A serializer need not offer it.
//
// The host gives only values that hold no reference and are within [value.Limits.ColumnRecordSize],
// so the only limit to check is that on the bytes of a record. No piece returns an error. Where either
// side cannot go on, the value is taken back, and comes again as tokens, which report what is wrong with it.
// A Lookup of the stream's [Classes] may fail within such a value. The encoder then refuses it, and keeps
// nothing of that answer.
type DirectEncoder interface {
	// Root returns the place of the top-level values, or nil if the stream takes only tokens.
	// Places and their emitters last until the encoder is closed.
	Root() DirectPlace
	// Begin starts a top-level value.
	Begin()
	// End ends it, and returns the bytes that are not yet at the destination, which the host then writes.
	// They are valid until the next call. If it reports false, it has done as Cancel does.
	End() (data []byte, ok bool)
	// Cancel makes the stream what it was before Begin.
	Cancel()
}

// DirectPlace is where values stand in a top-level value: at its root, in one field, or among the
// elements, keys or values of a collection there.
type DirectPlace interface {
	// Emitter returns what writes the values with this head here. It writes nothing itself.
	// The zero Emitter has them come as tokens.
	Emitter(value.Head) Emitter
	// Null writes null.
	Null()
	// Tokens writes the one value of a batch, which takes no positions in the
	// stream: see [value.Reader.LoadApart].
	Tokens(value.Batch)
}

// Emitter writes the values of one kind and class at one [DirectPlace]. It has the functions
// for that kind, which keep nothing of their arguments.
type Emitter struct {
	// Primitive takes what [value.Reader.Bits] would return.
	Primitive func(bits uint64)
	// String reports whether s is valid UTF-8. If it is not, the host cancels the value.
	String func(s string) bool
	// Array takes little-endian elements, which it must not change.
	Array func(elements []byte)
	Time  func(seconds int64, nanos int32)

	// Open starts an Object or a Tuple of n slots, a Seq of n elements, or a Map of n entries.
	// Their values follow, and then Close, unless that is nil.
	Open  func(n int)
	Close func()
	// Places has one for each slot, one for the elements, or one for the keys and one for the values.
	Places []DirectPlace
}
