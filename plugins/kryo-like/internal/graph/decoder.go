package graph

import (
	"errors"
	"io"
	"sync"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	// maxPooledBytes and maxPooledObjects keep one large record from pinning its memory.
	maxPooledBytes   = 1 << 20
	maxPooledObjects = 1 << 14
	// A class that a stream names takes about classSize bytes, and nameCopies of its name.
	classSize, nameCopies = 1 << 10, 8
	// maxNameLength is the JVM's limit on the name of a class.
	maxNameLength = 1<<16 - 1
)

var inputs = sync.Pool{New: func() any { return new(Input) }}

// decoder hands out only whole values, and stays at its first error.
type decoder struct {
	in      *Input
	records *columnReader // nil if the stream has only tokens
	// tokensHeld tells that a record which missed the last batch of columns is yet to be handed out.
	tokensHeld bool
	err        error
}

// NewDecoder implements [sdk.Serializer].
func (k *Kryo) NewDecoder(r io.Reader, stream sdk.Stream) (sdk.Decoder, error) {
	in := inputs.Get().(*Input)
	in.Src, in.Tokens = format.NewBuffer(r), value.NewWriter(value.ByName)
	in.Encoding, in.Limits, in.Advice = k.Encoding, stream.Limits, k.Hints.Corrupt
	in.References, in.Exact, in.resolver = k.References, stream.Exact, k.newResolver(stream.Classes)
	d := &decoder{in: in}
	if stream.Columns > 0 && stream.Limits.ColumnRecordSize() > 0 && k.Fields == Positional {
		d.records = newColumnReader(in, stream)
	}
	return d, nil
}

func (d *decoder) Decode() (value.Batch, error) {
	switch {
	case d.tokensHeld:
		d.tokensHeld = false
		return d.in.Tokens.Batch(), d.err
	case d.err != nil:
		return value.Batch{Order: value.ByName}, d.err
	}
	in := d.in
	in.Tokens.Reset()
	in.Src.Keep()
	d.err = in.Src.Begin()
	if d.err == nil && d.wantsColumns() {
		d.err = d.records.read()
		if columns := d.records.columns; columns.Len() > 0 {
			d.tokensHeld = in.Tokens.Len() > 0
			if d.tokensHeld {
				return columns.Batch(), nil
			}
			return columns.Batch(), d.err
		}
	}
	if d.err == nil {
		d.err = d.readTokens()
	}
	return in.Tokens.Batch(), d.err
}

// wantsColumns reports whether a record begins here, and is to be tried as columns.
func (d *decoder) wantsColumns() bool {
	return d.records != nil && d.in.values%d.records.roots == 0 && d.records.columns.Wanted()
}

// readTokens reads the values that have arrived, and waits only for the first.
func (d *decoder) readTokens() error {
	in, tokens := d.in, d.in.Tokens
	err := in.tryValues(func() {
		for in.Src.Buffered() > 0 && tokens.Len() < value.BatchSize && (tokens.Len() == 0 || !d.wantsColumns()) {
			in.MustNotWait = tokens.Len() > 0
			in.topLevelValue()
		}
	})
	if errors.Is(err, wire.ErrWouldWait) {
		return nil
	}
	return err
}

func (d *decoder) Close() error {
	in := d.in
	if in == nil {
		return nil
	}
	if d.records != nil {
		d.records.release()
	}
	*d = decoder{err: io.ErrClosedPipe}
	in.Src.Release()
	in.Tokens.Release()
	if cap(in.objects) <= maxPooledObjects && cap(in.Scratch) <= maxPooledBytes {
		*in = Input{Input: wire.Input{Scratch: in.Scratch}, readObjects: readObjects{objects: in.objects[:0]}}
		inputs.Put(in)
	}
	return nil
}

// topLevelValue reads a value as tokens, and holds it to the limits.
func (in *Input) topLevelValue() {
	in.Start, in.Complete = in.Src.Offset(), in.Tokens.Len()
	in.Value()
	if limit := in.Limits.RecordSize.Max; in.Src.Pos > limit || in.Tokens.Len() > limit {
		in.CheckSize(0)
	}
	in.values++
	in.forgetObjects()
	if in.listed != nil {
		in.forgetListings()
	}
}

// tryValues calls read. If that fails, it goes back to before the top-level value that did.
func (in *Input) tryValues(read func()) error {
	err := wire.Try(read)
	if err != nil {
		in.Tokens.Truncate(in.Tokens.Pos() - value.Pos(in.Tokens.Len()-in.Complete))
		in.Src.Rewind(in.Start)
		in.abandonValue()
	}
	return err
}
