// Package bind turns Go values into tokens and back, by plans that it compiles
// once for each Go type.
package bind

import (
	"errors"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

// Binder holds the plans for one registry and class path. It implements
// sdk.Classes, and is safe for concurrent use.
type Binder struct{}

// New returns a Binder. Either argument may be nil; classPath returns nil for a
// class that it does not know.
func New(*jvm.Registry, func(name string) (*value.Class, error)) *Binder { return &Binder{} }

// Lookup implements sdk.Classes.
func (*Binder) Lookup(string) (*value.Class, error) { return nil, errors.ErrUnsupported }

// ID implements sdk.Classes.
func (*Binder) ID() uint64 { return 0 }

// TypeOf returns the static type of T, and makes the classes of T known to
// Lookup. Call it before opening a serializer's stream.
func TypeOf[T any](*Binder) (value.Type, error) { return value.Type{}, errors.ErrUnsupported }

// Encoding is the state of one stream that is being written.
type Encoding struct{}

// NewEncoding starts a stream. debug is spark.serializer.extraDebugInfo.
func (*Binder) NewEncoding(_ *value.Writer, _ value.Limits, _ bool) *Encoding { return &Encoding{} }

// Encoder writes values of one Go type.
type Encoder[T any] struct{}

// EncoderOf returns a handle that writes a T as the declared type, which may be zero.
func EncoderOf[T any](_ *Encoding, _ value.Type) (*Encoder[T], error) {
	return nil, errors.ErrUnsupported
}

// Encode appends one top-level value, or nothing if it fails.
func (*Encoder[T]) Encode(T) error { return errors.ErrUnsupported }

// Decoding is the state of one stream that is being read.
type Decoding struct{}

// NewDecoding starts a stream.
func (*Binder) NewDecoding(*value.Reader, value.Limits) *Decoding { return &Decoding{} }

// Decoder reads values of one Go type.
type Decoder[T any] struct{}

// DecoderOf returns a handle that reads a T.
func DecoderOf[T any](*Decoding) (*Decoder[T], error) { return nil, errors.ErrUnsupported }

// Decode reads the top-level value that the Reader's More has announced. If the
// value does not fit, the Reader is left after it.
func (*Decoder[T]) Decode() (v T, err error) { return v, errors.ErrUnsupported }
