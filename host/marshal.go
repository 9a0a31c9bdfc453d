package host

import (
	"bytes"
	"context"

	"github.com/blockserde/blockserde/sdk"
)

// single sets up a stream of one value, with the serializer alone.
func single(options []StreamOption) []StreamOption {
	return append([]StreamOption{func(o *streamOptions) { o.single, o.plain = true, true }}, options...)
}

// Marshal returns one value as the default serializer writes it, like Spark's
// SerializerInstance.serialize: no auto-pick, no compression, no encryption.
func Marshal[T any](ctx context.Context, m *Manager, v T, options ...StreamOption) ([]byte, error) {
	var buffer bytes.Buffer
	one := func(yield func(T) bool) { yield(v) }
	if err := Write(ctx, m, BlockID{}, &buffer, one, single(options)...); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

// Unmarshal is the reverse of [Marshal]. The data must hold exactly one value.
func Unmarshal[T any](ctx context.Context, m *Manager, data []byte, options ...StreamOption) (T, error) {
	var result, none T
	found := false
	for v, err := range Read[T](ctx, m, BlockID{}, bytes.NewReader(data), single(options)...) {
		if err != nil {
			return none, err
		}
		if found {
			return none, sdk.ErrCorrupt.Errorf("the data holds more than one value; read it with Read")
		}
		result, found = v, true
	}
	if !found {
		return none, sdk.ErrTruncated.At(int64(len(data)), "the data holds no value")
	}
	return result, nil
}
