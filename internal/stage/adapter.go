package stage

import (
	"context"
	"io"

	"github.com/blockserde/blockserde/sdk"
)

// handle gives an instance the plain interfaces of the SDK. Its streams have no
// context: they end when they are closed, or when their provider is.
type handle struct{ instance Instance }

// AsCodec returns a codec's instance as an sdk.Codec.
func AsCodec(i Instance) sdk.Codec { return handle{i} }

// AsSerializer returns a serializer's instance as an sdk.Serializer.
func AsSerializer(i Instance) sdk.Serializer { return handle{i} }

// AsRegistrator returns a registrator's instance as an sdk.Registrator.
func AsRegistrator(i Instance) sdk.Registrator { return handle{i} }

// InstanceOf is the reverse of [AsCodec], [AsSerializer] and [AsRegistrator].
func InstanceOf[T any](object T) Instance { return any(object).(handle).instance }

func (h handle) NewWriter(w io.Writer) (sdk.Writer, error) {
	return h.instance.Provider().Compress(context.Background(), Job{Codec: h.instance}, w)
}

func (h handle) NewReader(r io.Reader) (io.Reader, error) {
	return h.instance.Provider().Decompress(context.Background(), Job{Codec: h.instance}, r)
}

func (h handle) NewEncoder(w io.Writer, s sdk.Stream) (sdk.Encoder, error) {
	return Encode(context.Background(), Job{Serializer: h.instance, Stream: s}, w)
}

func (h handle) NewDecoder(r io.Reader, s sdk.Stream) (sdk.Decoder, error) {
	return Decode(context.Background(), Job{Serializer: h.instance, Stream: s}, r)
}

func (h handle) Registrations() ([]sdk.Registration, error) {
	return h.instance.Provider().Registrations(context.Background(), h.instance)
}
