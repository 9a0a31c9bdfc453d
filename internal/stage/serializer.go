package stage

import (
	"context"
	"errors"
	"io"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// Encode implements [Runner].
func (l *Local) Encode(ctx context.Context, job Job, w io.Writer) (Encoder, error) {
	if job.Codec != nil {
		return encodeInSteps(ctx, job, w)
	}
	e := &encoder{layer: layer{ctx: ctx, report: job.Report, destination: w}, history: job.Stream.Limits.Share()}
	if err := e.open(l, job.Serializer, sdk.RoleSerializer, func() (err error) {
		e.stream, err = e.instance.serializer.NewEncoder(e.asDestination(), job.Stream)
		return err
	}); err != nil {
		return nil, err
	}
	return e, nil
}

type encoder struct {
	layer
	stream  sdk.Encoder
	history value.Limit
}

func (e *encoder) Encode(b value.Batch) error {
	e.usage.In += int64(b.Size())
	b.History = e.history
	return e.call(func() error { return e.stream.Encode(b) })
}

// Flush has nothing to write, since a serializer holds nothing back.
func (e *encoder) Flush() error { return e.call(func() error { return nil }) }
func (e *encoder) Close() error { return e.finish(e.stream) }
func (e *encoder) Abort()       { e.release(e.stream) }

// Decode implements [Runner].
func (l *Local) Decode(ctx context.Context, job Job, r io.Reader) (sdk.Decoder, error) {
	if job.Codec != nil {
		return decodeInSteps(ctx, job, r)
	}
	d := &decoder{layer: layer{ctx: ctx, report: job.Report, source: r}}
	if err := d.open(l, job.Serializer, sdk.RoleSerializer, func() (err error) {
		d.stream, err = d.instance.serializer.NewDecoder(d.asSource(), job.Stream)
		return err
	}); err != nil {
		return nil, err
	}
	return d, nil
}

var errNoProgress = sdk.ErrFailed.Errorf("Decode keeps returning neither values nor an error")

type decoder struct {
	layer
	stream sdk.Decoder
}

func (d *decoder) Decode() (b value.Batch, err error) {
	var size int
	err = d.call(func() (err error) {
		size, err = format.ReadSome(func() (_ int, err error) {
			b, err = d.stream.Decode()
			if b.Columns != nil && (len(b.Columns.Roots) == 0 || b.Columns.Len() == 0) {
				b.Columns = nil
			}
			return b.Size(), err
		})
		if errors.Is(err, io.ErrNoProgress) {
			return errNoProgress
		}
		return err
	})
	b.Order = d.instance.info.Order
	d.usage.Out += int64(size)
	return b, err
}

func (d *decoder) Close() error {
	d.release(d.stream)
	return nil
}
