// Package sdk is what a plugin's author implements: a [Codec], a [Serializer], a
// [Registrator] or an [Unpacker], and the [Class] that gives it a name and constructors. It
// knows nothing of processes; package plugin serves classes to a host, and
// package conformance proves them.
package sdk

import (
	"io"

	"github.com/blockserde/blockserde/sdk/value"
)

// Codec compresses streams of bytes, like Spark's CompressionCodec. One Codec
// serves many streams at once; each stream is used by one goroutine at a time.
type Codec interface {
	// NewWriter returns a stream that compresses into w.
	NewWriter(w io.Writer) (Writer, error)
	// NewReader returns a stream that decompresses r. It delivers all that
	// decodes before it reports damage, and returns io.EOF only at a proper end.
	// If it is an io.Closer, it is closed when the host is done with it.
	NewReader(r io.Reader) (io.Reader, error)
}

// Writer is a stream that compresses. It writes to its destination only during
// its own calls.
type Writer interface {
	io.Writer
	// Flush writes out enough for a reader to decode all that came before.
	Flush() error
	// Close ends the stream and leaves the destination open.
	Close() error
}

// Serializer translates between tokens and its bytes, like Spark's Serializer.
// One Serializer serves many streams at once, and carries nothing from one to
// the next.
type Serializer interface {
	NewEncoder(w io.Writer, s Stream) (Encoder, error)
	NewDecoder(r io.Reader, s Stream) (Decoder, error)
}

// Encoder is a stream of values being written. After an error it is only closed.
type Encoder interface {
	// Encode writes the bytes of all the batch's values to the destination
	// before it returns, and keeps nothing of the batch's Data or Columns.
	Encode(b value.Batch) error
	// Close ends the stream and leaves the destination open.
	Close() error
}

// Decoder is a stream of values being read.
type Decoder interface {
	// Decode returns the next whole values, valid until the next call: about
	// [value.BatchSize] bytes of tokens or [value.ColumnBatchSize] of columns, and
	// fewer rather than wait for input. The batch may hold values even with an error,
	// which then follows them. The error is io.EOF only if the input ends between values.
	Decode() (value.Batch, error)
	// Close releases the stream and leaves the source open.
	Close() error
}

// Restarter is an [Encoder] or a [Decoder] that can serve one short stream after another,
// and so spare each the cost of opening. A serializer need not offer it.
type Restarter interface {
	// Restart ends the stream as Close does, and begins another with the same [Stream] and
	// the same destination or source. Positions start from 0 again, input that was read ahead
	// is dropped, and the class table goes on. If it reports false, as it may when its tables
	// have grown large, it has done nothing. It is not called after a failure.
	Restart() bool
}

// Resumer is an [Encoder] that can go on after a value that it has refused.
type Resumer interface {
	// Resume makes the stream as sound as it was before the value. The tokens that follow
	// start from position 0 again, and their class table goes on.
	Resume()
}

// Stepper is a [Decoder] of values that need nothing of the bytes before them. It lets
// a caller read each one under other [Classes].
type Stepper interface {
	// Step is Decode for one top-level value, as tokens.
	Step() (value.Batch, error)
	// Offset returns where the values that have been given end in the input. It is asked
	// only after Step, and once Decode has given its last value and then an error or io.EOF.
	Offset() int64
}

// Stream is what the host knows when it opens a serializer's stream.
type Stream struct {
	// Types holds the static type of the records, or those of keys and values,
	// which alternate. It is empty if they are unknown. A schema is a type.
	Types []value.Type
	// Exact asks for an exact stream instead of a semantic one: see package value.
	Exact bool
	// Single tells that the stream is one value alone, as in Spark's serialize.
	Single  bool
	Limits  value.Limits
	Classes Classes
	// Columns is the number of top-level values in a record, if batches may hold whole
	// records as columns: 1, or 2 for keys and values. If it is 0 they hold only tokens.
	Columns int
	// BatchSize asks a linked decoder for batches of about that size, unless it is 0. A decoder may ignore it.
	BatchSize int
	// Ready tells that a decoder's source never waits, as a file does not. The decoder
	// may then read on though it has values in hand.
	Ready bool
}

// Classes gives the layouts that the host knows: those of its class path, its
// registered Go types and its registrators.
type Classes interface {
	// Lookup returns the layout of a class, or nil if there is none.
	Lookup(name string) (*value.Class, error)
	// ID is equal for streams whose lookups give equal answers, so that it can
	// key a cache.
	ID() uint64
}

// Registrator gives classes their ids and layouts, like Spark's KryoRegistrator.
type Registrator interface {
	Registrations() ([]Registration, error)
}

// Registration enters one class in a serializer's table.
type Registration struct {
	Class string
	// ID is the class's id, or 0 for the next free one.
	ID int
	// Layout describes a class that neither the class path nor a Go type does.
	Layout *value.Class
	// Serializer names a class serializer of the serializer's plugin, if the
	// class is not to get its usual one.
	Serializer string
}
