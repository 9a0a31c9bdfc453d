package graph

import (
	"io"
	"sync"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// flushSize is the number of bytes at which whole values go to the destination.
const flushSize = 64 << 10

const smallBatch = 4 << 10

// workspace is the memory of an Output. An encoder borrows one for each batch,
// so that one that is idle holds none.
type workspace struct {
	buf, scratch []byte
	states       []segmentState
	writtenObjects
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// encoder writes only whole values, and stays at its first error.
type encoder struct {
	out         Output
	destination io.Writer
	types       []value.Type
	values      int         // counts the top-level values that came as tokens
	table       *writeTable // for the last batch of columns
	singleLimit value.Limit // zero unless the stream is a single value
	// maxValueSize is the lower of that and the limit on a record.
	maxValueSize int
	direct       directValue
	restarted    bool
	err          error
}

// NewEncoder implements [sdk.Serializer].
func (k *Kryo) NewEncoder(w io.Writer, stream sdk.Stream) (sdk.Encoder, error) {
	e := &encoder{destination: w, types: stream.Types}
	e.out.Encoding, e.out.Limits = k.Encoding, stream.Limits
	e.out.References, e.out.Exact, e.out.resolver = k.References, stream.Exact, k.newResolver(stream.Classes)
	if stream.Single {
		e.singleLimit = k.SingleLimit
	}
	e.maxValueSize = stream.Limits.RecordSize.Max
	if e.singleLimit.Max > 0 {
		e.maxValueSize = min(e.maxValueSize, e.singleLimit.Max)
	}
	return e, nil
}

func (e *encoder) Encode(b value.Batch) error {
	if e.err != nil {
		return e.err
	}
	// A stream that serves one small value after another keeps their little memory.
	if e.restarted && b.Columns == nil && len(b.Data) <= smallBatch {
		e.err = wire.Try(func() {
			e.writeTokens(&b)
			e.flush()
		})
		return e.err
	}
	borrowed := workspaces.Get().(*workspace)
	e.out.Buf, e.out.Scratch, e.out.writtenObjects = borrowed.buf, borrowed.scratch, borrowed.writtenObjects
	if len(b.Data) > maxPooledBytes {
		// Kryo's bytes are seldom more than their tokens, so this is mostly all the room that they need.
		e.out.Buf = value.Grow(e.out.Buf, len(b.Data))
	}
	e.err = wire.Try(func() { e.batch(b, borrowed) })
	*borrowed = workspace{e.out.Buf, e.out.Scratch, borrowed.states, e.out.writtenObjects}
	e.out.Buf, e.out.Scratch, e.out.writtenObjects = nil, nil, writtenObjects{}
	if e.err == nil && cap(borrowed.buf)+cap(borrowed.scratch) <= maxPooledBytes && cap(borrowed.objects) <= maxPooledObjects {
		workspaces.Put(borrowed)
	}
	return e.err
}

func (e *encoder) Close() error {
	*e = encoder{err: io.ErrClosedPipe}
	return nil
}

func (e *encoder) batch(b value.Batch, w *workspace) {
	if b.Columns != nil && e.out.kryo.Fields == Positional && e.suitsTable(b) {
		e.writeColumns(b, w)
	} else {
		e.writeTokens(&b)
	}
	e.flush()
}

// suitsTable reports whether each root of the columns has one static type throughout.
func (e *encoder) suitsTable(b value.Batch) bool {
	types := len(e.types)
	return b.Order == value.ByName && (types <= 1 || types == len(b.Columns.Roots) && e.values%types == 0)
}

func (e *encoder) writeColumns(b value.Batch, w *workspace) {
	if e.table == nil || e.table.shape != b.Columns.Shape() {
		e.table = &writeTable{out: &e.out, types: e.types, shape: b.Columns.Shape(), roots: make([]value.Cursor, len(b.Columns.Roots))}
	}
	e.table.load(b, w.states)
	defer func() { w.states = e.table.unload() }()
	// A record seldom outgrows this, and if one does, it only costs a copy.
	margin := 2*b.Size()/max(b.Columns.Len(), 1) + e.table.flat.maxSize + 1<<10
	for e.table.left() > 0 {
		room := format.AvailableBuffer(e.destination)
		if cap(room) < 2*margin {
			e.table.write(flushSize)
			e.flush()
			continue
		}
		own := e.out.Buf
		e.out.Buf = room
		e.table.write(min(cap(room)-margin, 4*flushSize))
		e.flush()
		e.out.Buf = own
	}
}

func (e *encoder) writeTokens(b *value.Batch) {
	out := &e.out
	for out.Tokens.Load(*b); out.Tokens.More(); e.values++ {
		if len(out.Buf) >= flushSize {
			e.flush()
		}
		out.start = len(out.Buf)
		if out.Tokens.Peek() > value.Tuple && len(e.types) > 0 {
			out.static, out.staticAt = &e.types[e.values%len(e.types)], out.Tokens.Pos()
		}
		out.Value()
		if len(out.Buf)-out.start > e.maxValueSize {
			e.tooLarge(len(out.Buf) - out.start)
		}
		out.endValue()
	}
	wire.Must(out.Tokens.Err())
}

func (e *encoder) tooLarge(size int) {
	e.out.Check(e.out.Limits.RecordSize, size, "bytes in a record")
	e.out.Check(e.singleLimit, size, "bytes in Kryo's buffer")
}

func (e *encoder) flush() {
	pending := e.out.Buf
	if len(pending) == 0 {
		return
	}
	e.out.Buf = pending[:0]
	n, err := e.destination.Write(pending)
	if err == nil && n < len(pending) {
		err = io.ErrShortWrite
	}
	wire.Must(err)
}
