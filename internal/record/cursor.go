package record

import (
	"errors"
	"io"
	"reflect"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Batches is a stream that is being read.
type Batches interface {
	// Next returns a batch with values, or else io.EOF or the error that ended the stream.
	Next() (value.Batch, error)
}

// Cursor walks over the top-level values of a stream, and stays at its first error.
type Cursor struct {
	Batches Batches
	Tokens  value.Reader
	Err     error // nil at a clean end
	// end is where the tokens end, if the stream is known to end cleanly there.
	end value.Pos
}

// NextBatch returns the next batch, once the tokens have been read to their end.
func (c *Cursor) NextBatch() (batch value.Batch, ok bool) {
	err := c.Tokens.Err()
	if err == nil {
		batch, err = c.Batches.Next()
	}
	if err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		c.Err = err
	}
	return batch, err == nil
}

// More reports whether the stream has another value, and leaves the tokens at it.
func (c *Cursor) More() bool {
	for !c.Tokens.More() {
		batch, ok := c.NextBatch()
		if !ok {
			return false
		}
		c.Tokens.Load(batch)
	}
	return true
}

// LoadRest leaves the tokens at the top-level values of a batch of columns that follow the first n.
func (c *Cursor) LoadRest(batch value.Batch, n int) {
	c.Tokens.Load(batch)
	for c.Tokens.More() && n > 0 {
		c.Tokens.Skip()
		n--
	}
}

// Only reads a stream of size bytes, which is to hold exactly one value, into v, which is zero.
func (c *Cursor) Only(decoding *bind.Decoding, v reflect.Value, size int) error {
	switch {
	case c.More():
	case c.Err != nil:
		return c.Err
	default:
		return sdk.ErrTruncated.At(int64(size), "the data holds no value")
	}
	if err := decoding.DecodeInto(v); err != nil {
		return err
	}
	if c.Tokens.Pos() == c.end && c.Tokens.Err() == nil {
		return nil
	}
	if c.More() {
		return sdk.ErrCorrupt.Errorf("the data holds more than one value; read it as a stream")
	}
	if c.Err == nil {
		return nil
	}
	if damage, ok := errors.AsType[*sdk.Error](c.Err); ok && damage.Fault != sdk.ErrFailed {
		return sdk.ErrCorrupt.Errorf("the data goes on after its value: %v", c.Err)
	}
	return c.Err
}
