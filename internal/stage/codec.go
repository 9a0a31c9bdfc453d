package stage

import (
	"context"
	"io"

	"github.com/blockserde/blockserde/sdk"
)

// Compress implements [Runner].
func (l *Local) Compress(ctx context.Context, job Job, w io.Writer) (Writer, error) {
	c := &compressor{layer: layer{destination: w}}
	if err := c.init(ctx, l, job.Codec, sdk.RoleCodec, job.Report); err != nil {
		return nil, err
	}
	if err := c.open(func() (err error) {
		c.stream, err = c.instance.codec.NewWriter((*tap)(&c.layer))
		return err
	}); err != nil {
		return nil, err
	}
	return c, nil
}

type compressor struct {
	layer
	stream sdk.Writer
}

func (c *compressor) Write(p []byte) (int, error) {
	if err := c.call(func() error {
		n, err := c.stream.Write(p)
		if err == nil && n != len(p) {
			return io.ErrShortWrite
		}
		return err
	}); err != nil {
		return 0, err
	}
	c.usage.In += int64(len(p))
	return len(p), nil
}

func (c *compressor) Flush() error { return c.call(func() error { return c.stream.Flush() }) }
func (c *compressor) Abort()       { c.release(c.stream) }

func (c *compressor) Close() error {
	wasOpen := !c.closed
	err := c.finish(c.stream)
	if wasOpen && err == nil && c.usage.In > 0 && c.usage.Out == 0 {
		return c.instance.blame(-1, NoOutput(c.usage.In))
	}
	return err
}

// NoOutput is the error of a codec that claims to have compressed bytes into none.
func NoOutput(in int64) error { return sdk.ErrFailed.Errorf("it wrote nothing for %d bytes", in) }

// Decompress implements [Runner].
func (l *Local) Decompress(ctx context.Context, job Job, r io.Reader) (io.ReadCloser, error) {
	d := &decompressor{layer: layer{source: r}}
	if err := d.init(ctx, l, job.Codec, sdk.RoleCodec, job.Report); err != nil {
		return nil, err
	}
	if err := d.open(func() (err error) {
		d.stream, err = d.instance.codec.NewReader((*tap)(&d.layer))
		return err
	}); err != nil {
		return nil, err
	}
	return d, nil
}

type decompressor struct {
	layer
	stream io.Reader
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	err = d.call(func() error {
		for range maxEmptyCalls {
			got, err := d.stream.Read(p)
			if got < 0 || got > len(p) {
				return sdk.ErrFailed.Errorf("Read claimed %d bytes of a buffer of %d", got, len(p))
			}
			if err == io.EOF && d.instance.info.Concatenation { //nolint:errorlint // only the bare value is a clean end
				err = d.checkEnd()
			}
			if n = got; n > 0 || err != nil || len(p) == 0 {
				return err
			}
		}
		return sdk.ErrFailed.Errorf("%v", io.ErrNoProgress)
	})
	d.usage.Out += int64(n)
	return n, err
}

// checkEnd returns io.EOF if the source has ended too.
func (d *decompressor) checkEnd() error {
	if d.drained {
		return io.EOF
	}
	if _, err := io.ReadFull((*tap)(&d.layer), make([]byte, 1)); err != nil {
		return err
	}
	return sdk.ErrFailed.Errorf("it declares concatenation, and ended a stream before its input ended")
}

func (d *decompressor) Close() error {
	closer, _ := d.stream.(io.Closer)
	d.release(closer)
	return nil
}
