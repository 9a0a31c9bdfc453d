package stage

import (
	"context"
	"io"

	"github.com/blockserde/blockserde/sdk"
)

// Handle gives an instance the plain interfaces of the SDK: it is an sdk.Codec,
// an sdk.Serializer or an sdk.Registrator, by the class's role. Its streams have
// no context: they end when they are closed, or when their provider is.
type Handle struct {
	Instance Instance
	// Registered is what a serializer's registrators gave it.
	Registered []sdk.Registration
}

// NewWriter implements [sdk.Codec].
func (h *Handle) NewWriter(w io.Writer) (sdk.Writer, error) {
	return h.Instance.Provider().Compress(context.Background(), Job{Codec: h.Instance}, w)
}

// NewReader implements [sdk.Codec].
func (h *Handle) NewReader(r io.Reader) (io.Reader, error) {
	return h.Instance.Provider().Decompress(context.Background(), Job{Codec: h.Instance}, r)
}

// NewEncoder implements [sdk.Serializer].
func (h *Handle) NewEncoder(w io.Writer, s sdk.Stream) (sdk.Encoder, error) {
	return Encode(context.Background(), Job{Serializer: h.Instance, Stream: s}, w)
}

// NewDecoder implements [sdk.Serializer].
func (h *Handle) NewDecoder(r io.Reader, s sdk.Stream) (sdk.Decoder, error) {
	return Decode(context.Background(), Job{Serializer: h.Instance, Stream: s}, r)
}

// Registrations implements [sdk.Registrator].
func (h *Handle) Registrations() ([]sdk.Registration, error) {
	return h.Instance.Provider().Registrations(context.Background(), h.Instance)
}
