package host

import (
	"bytes"
	"context"
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/internal/stage"
)

// single sets up a stream of one value, with the serializer alone.
func single(options []StreamOption) []StreamOption {
	return append([]StreamOption{func(o *streamOptions) { o.single, o.plain = true, true }}, options...)
}

// Marshal returns one value as the default serializer writes it, like Spark's
// SerializerInstance.serialize: no auto-pick, no compression, no encryption.
func Marshal[T any](ctx context.Context, m *Manager, v T, options ...StreamOption) ([]byte, error) {
	if kept := m.keptStreams(ctx, reflect.TypeFor[T](), options); kept != nil {
		return kept.Append(nil, reflect.ValueOf(&v).Elem())
	}
	var buffer bytes.Buffer
	one := func(yield func(T) bool) { yield(v) }
	if err := Write(ctx, m, BlockID{}, &buffer, one, single(options)...); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

// Unmarshal is the reverse of [Marshal]. The data must hold exactly one value.
func Unmarshal[T any](ctx context.Context, m *Manager, data []byte, options ...StreamOption) (T, error) {
	var v, none T
	if err := m.unmarshal(ctx, data, reflect.ValueOf(&v).Elem(), options); err != nil {
		return none, err
	}
	return v, nil
}

func (m *Manager) unmarshal(ctx context.Context, data []byte, v reflect.Value, options []StreamOption) error {
	if kept := m.keptStreams(ctx, v.Type(), options); kept != nil {
		return kept.Read(data, v)
	}
	types := record.GoTypes{v.Type()}
	block, err := m.openFor(ctx, BlockID{}, bytes.NewReader(data), single(options), types)
	if err != nil {
		return err
	}
	defer block.Close()
	var c record.Cursor
	return c.Only(block.decodingAs(&c, types), v, len(data))
}

// singleKey is all that the streams of a [record.Single] depend on within a manager.
type singleKey struct {
	goType     reflect.Type
	serializer string
	types      *jvm.Registry
}

// keptStreams returns the open streams that serve single values of a type. It returns nil if the
// value needs a stream of its own, which then also reports any error.
func (m *Manager) keptStreams(ctx context.Context, t reflect.Type, options []StreamOption) *record.Single {
	if m.hooks.Stage != nil || m.closed.Load() || ctx.Err() != nil {
		return nil
	}
	key := singleKey{goType: t, types: m.types}
	if len(options) > 0 {
		o := streamOptions{typeRegistry: m.types}
		for _, option := range options {
			option(&o)
		}
		if !o.isSimple() {
			return nil
		}
		key.serializer, key.types = o.serializer.Class, o.typeRegistry
	}
	if kept, ok := m.singles.Get(key, mem.OfType(t).Hash()+len(key.serializer)); ok && (kept == nil || kept.IsCurrent()) {
		return kept
	}
	return m.keepStreams(ctx, key, options)
}

// isSimple reports whether the options choose no more than a serializer's class and a registry.
func (o *streamOptions) isSimple() bool {
	return o.serializer.Settings == nil && !o.hasCodec && o.types == nil && !o.exact && o.memory == 0 && o.onTruncated == nil && o.err == nil
}

func (m *Manager) keepStreams(ctx context.Context, key singleKey, options []StreamOption) *record.Single {
	p, err := m.planFor(BlockID{}, single(options), record.GoTypes{key.goType})
	if err != nil {
		return nil
	}
	job, binderKey, err := m.newRecordJob(ctx, p, true)
	if err != nil {
		return nil
	}
	if job.Codec != nil || !stage.IsLinked(job.Serializer) {
		m.singles.Put(key, nil, instanceSize/8)
		return nil
	}
	format := record.Format{Serializer: job.Serializer, Limits: p.block.Limits, Single: true, Debug: m.settings.ExtraDebugInfo}
	kept, err := record.NewSingle(format, m.binders.Get(binderKey))
	if err == nil {
		m.singles.Put(key, kept, kept.Size())
	}
	return kept
}
