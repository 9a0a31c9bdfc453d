package stage

import (
	"sync"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// checkedDecoder lets only sound columns out of a linked serializer. They take the
// way of another process's, through their bytes, so one parser checks both.
type checkedDecoder struct {
	sdk.Decoder
	serializer *instance
	roots      int
	parser     value.ColumnParser
	buffer     *[]byte
	err        error
}

var columnBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (d *checkedDecoder) Decode() (value.Batch, error) {
	if d.err != nil {
		return value.Batch{}, d.err
	}
	b, err := d.Decoder.Decode()
	if b.Columns == nil {
		return b, err
	}
	if d.buffer == nil {
		d.buffer = columnBuffers.Get().(*[]byte)
	}
	*d.buffer = b.Columns.Append((*d.buffer)[:0])
	b.Data = *d.buffer
	b, malformed := d.parser.Parse(b, d.roots)
	if malformed != nil {
		d.err = d.serializer.attribute(-1, malformed)
		return b, d.err
	}
	return b, err
}

func (d *checkedDecoder) Close() error {
	if d.buffer != nil {
		columnBuffers.Put(d.buffer)
	}
	d.buffer, d.err = nil, nil
	return d.Decoder.Close()
}

// OffsetOf does as [sdk.Stepper.Offset] says, if the decoder is a linked serializer's that has the method.
func OffsetOf(stream sdk.Decoder) (offset int64, ok bool) {
	if checked, isChecked := stream.(*checkedDecoder); isChecked && checked.err == nil {
		stream = checked.Decoder
	}
	if d, isLinked := stream.(*decoder); isLinked {
		_ = protect(func() error {
			if stepper, isStepper := d.stream.(sdk.Stepper); isStepper {
				offset, ok = stepper.Offset(), true
			}
			return nil
		})
	}
	return offset, ok
}
