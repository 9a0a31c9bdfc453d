// Package decode turns Java's object streams into tokens and columns.
//
// The general path parses a value into nodes, one for each handle (parse.go), and emits
// it from those: as it is written (exact.go), or as what it means (semantic.go).
//
// Where a stream takes columns, whole scopes go there (columns.go), by a table that is
// compiled as their classes are met (table.go, run.go). In any other scope, a record
// without custom data, times apart, goes straight from bytes to tokens (direct.go).
package decode

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

var be = binary.BigEndian

// errWait puts off a record whose bytes have yet to arrive, while whole ones are in hand.
var errWait = errors.New("the input has no more bytes yet")

// decoder reads one stream. A batch holds only whole records, and the first error ends
// the stream. Nodes last until the next reset, since any later record may refer to them.
type decoder struct {
	in     format.Buffer
	out    *value.Writer
	limits value.Limits
	exact  bool
	single bool // the stream is one value
	err    error

	batchSize, columnBatchSize int

	scope uint64 // counts the scopes, from 1

	started   bool // the header has been read
	ended     bool // a line end has followed the last header
	scoped    bool // the Scope token of the current handles is out
	hasValues bool // the batch has values
	start     int64
	firstPos  value.Pos
	depth     int
	work      int  // what this record has cost beyond its tokens, counted in bytes
	aborted   bool // the record met the mark of an aborted write
	exception bool // the next record is that write's exception

	graph
	gatherer
	guesses
	layoutCache
	classes    sdk.Classes
	layoutKey  []byte
	fieldTypes []item // of the descriptor that was read last
	// layoutBytes is about the memory that the stream's classes take.
	layoutBytes int
	text        []byte
	implicit    wire.Output // the descriptors that an exact encoder knows by their Class
	explicit    bool        // no further descriptor of this scope can be implicit
}

// A layoutCache outlives its stream. A layout depends only on its descriptor's
// bytes and on what the host's classes say, so a stream with the same classes can share it.
type layoutCache struct {
	layouts   map[string]*layout
	keyBytes  int
	sightings map[string]*sighting // by the class's name
	// lookedUp tells that the classes with this ID have been asked, and lookupFailed that they failed.
	classesID                          uint64
	hasClasses, lookedUp, lookupFailed bool
}

func (c *layoutCache) keepFor(classes sdk.Classes) {
	var id uint64
	if classes != nil {
		id = classes.ID()
	}
	if c.layouts == nil || c.lookupFailed || c.lookedUp && (id != c.classesID || c.hasClasses != (classes != nil)) {
		*c = layoutCache{layouts: map[string]*layout{}}
	}
	c.classesID, c.hasClasses = id, classes != nil
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// stream keeps a closed Decoder away from the pooled state.
type stream struct{ d *decoder }

// New returns a Decoder of r.
func New(r io.Reader, s sdk.Stream) sdk.Decoder {
	d := decoders.Get().(*decoder)
	d.in, d.out, d.limits, d.exact = format.NewBuffer(r), value.NewWriter(value.PrimitivesFirst), s.Limits, s.Exact
	d.classes, d.single = s.Classes, s.Single
	d.batchSize, d.columnBatchSize = cmp.Or(s.BatchSize, value.BatchSize), cmp.Or(s.BatchSize, value.ColumnBatchSize)
	d.keepFor(s.Classes)
	d.scope = 1
	d.startColumns(s)
	return &stream{d}
}

func (s *stream) Decode() (value.Batch, error) {
	d := s.d
	if d == nil {
		return value.Batch{}, io.ErrClosedPipe
	}
	b, err := d.batch()
	if !d.ready {
		d.in.Idle()
	}
	return b, err
}

func (d *decoder) batch() (value.Batch, error) {
	d.out.Reset()
	if d.hasColumns() {
		d.columns.Reset()
	}
	for d.hasValues = false; d.err == nil && d.out.Len() < d.batchSize; {
		if d.wantsColumns() {
			if d.hasValues {
				break
			}
			d.gatherBatch()
			if d.hasColumns() {
				return d.columns.Batch(), d.err
			}
			d.hasValues = false
			continue
		}
		before := d.out.Pos()
		d.record()
		if d.err != nil {
			d.out.Truncate(before)
		}
		d.hasValues = d.out.Len() > 0
	}
	if d.err != io.EOF && errors.Is(d.err, errWait) { //nolint:errorlint // the bare value is the usual one
		d.in.Rewind(d.start)
		d.err = nil
	}
	return d.out.Batch(), d.err
}

// maxPooled bounds the elements of a table that outlives its stream.
const maxPooled = 16 << 10

func (s *stream) Close() error {
	d := s.d
	if d == nil {
		return nil
	}
	s.d = nil
	d.in.Release()
	d.out.Release()
	d.columns.Release()
	if !d.isSmall() {
		return nil
	}
	d.forget()
	*d = decoder{graph: d.graph, layoutCache: d.layoutCache, layoutKey: d.layoutKey, fieldTypes: d.fieldTypes, text: d.text}
	decoders.Put(d)
	return nil
}

// Restart implements [sdk.Restarter].
func (s *stream) Restart() bool {
	d := s.d
	if d == nil || d.columns != nil || d.lookupFailed || !d.isSmall() {
		return false
	}
	d.in.Restart()
	d.out.Restart()
	d.forget()
	d.err, d.guesses, d.layoutBytes = nil, guesses{}, 0
	d.started, d.ended, d.aborted, d.exception = false, false, false, false
	return true
}

func (d *decoder) isSmall() bool {
	return max(cap(d.nodes), cap(d.items), cap(d.stack), cap(d.bytes)/16, cap(d.text)/16, d.keyBytes) <= maxPooled
}

// forget drops all handles.
func (d *decoder) forget() {
	d.truncate(extent{})
	d.implicit.Forget()
	d.scoped, d.explicit = false, false
	d.scope++
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = sdk.At(d.in.Offset(), err)
	}
}

// failAtEnd ends the stream where its input has no further item.
func (d *decoder) failAtEnd() {
	if d.err != nil {
		return
	}
	d.err = d.in.Begin()
	if d.err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		d.err = sdk.At(d.in.Offset(), d.err)
	}
}

func (d *decoder) corrupt(back int, format string, args ...any) {
	if d.err == nil {
		d.err = sdk.ErrCorrupt.At(d.in.Offset()-int64(back), format, args...)
	}
}

func (d *decoder) within(limit value.Limit, n int, things string) bool {
	if n > limit.Max {
		d.fail(limit.Check(n, things))
	}
	return d.err == nil
}

// need makes n bytes available.
func (d *decoder) need(n int) bool { return len(d.in.Data)-d.in.Pos >= n || d.fill(n) }

func (d *decoder) fill(n int) bool {
	switch size := int(d.in.Offset()-d.start) + n; {
	case d.err != nil:
	case size > d.limits.RecordSize.Max:
		d.refuseSize(size)
	case d.gathering && d.weight()+int64(n) > d.end:
		d.miss()
	case d.hasValues && !d.ready && d.in.Available() < n:
		d.err = errWait
	case !d.checkTokens():
	default:
		if err := d.in.Fill(n); err != nil {
			d.err = sdk.At(d.in.Offset()+int64(d.in.Buffered()), err)
		}
	}
	return d.err == nil
}

// take reads n bytes that need has made available.
func (d *decoder) take(n int) []byte {
	d.in.Pos += n
	return d.in.Data[d.in.Pos-n : d.in.Pos]
}

// number reads an unsigned big-endian number of n bytes, or 0 after a failure.
func (d *decoder) number(n int) uint64 {
	if rest := d.in.Data[d.in.Pos:]; len(rest) >= n && cap(rest) >= 8 {
		d.in.Pos += n
		return be.Uint64(rest[:8]) >> uint(64-8*n)
	}
	if !d.need(n) {
		return 0
	}
	return bigEndian(d.take(n))
}

// byte is number for one byte, at a third of the cost.
func (d *decoder) byte() byte {
	if pos := d.in.Pos; uint(pos) < uint(len(d.in.Data)) {
		d.in.Pos++
		return d.in.Data[pos]
	}
	return byte(d.number(1))
}

func bigEndian(b []byte) (n uint64) {
	switch len(b) {
	case 8:
		return be.Uint64(b)
	case 4:
		return uint64(be.Uint32(b))
	}
	for _, digit := range b {
		n = n<<8 | uint64(digit)
	}
	return n
}

// more reports whether a byte follows, where the input may properly end.
func (d *decoder) more() bool {
	if d.in.Buffered() > 0 {
		return true
	}
	if d.hasValues && !d.ready && d.in.Available() == 0 {
		d.err = errWait
		return false
	}
	return d.in.Begin() == nil
}

// record reads one item of the top level.
func (d *decoder) record() {
	d.in.Keep()
	d.start, d.firstPos, d.depth, d.work = d.in.Offset(), d.out.Pos(), 0, 0
	switch {
	case !d.started:
		d.header()
	case d.exception:
		d.thrown()
	case !d.more():
		d.failAtEnd()
	case d.in.Data[d.in.Pos] == '\n':
		d.lineEnd(wire.NoteLineFeed)
	case d.in.Data[d.in.Pos] == '\r':
		d.lineEnd(wire.NoteCarriageReturn)
	case d.in.Data[d.in.Pos] == wire.Header[0] || d.ended:
		d.header()
	case d.in.Data[d.in.Pos] == wire.Reset:
		d.in.Pos++
		d.restart(wire.NoteReset)
	default:
		d.value()
	}
}

// header also accepts a further header, as where streams lie back to back in a spill file.
func (d *decoder) header() {
	i := 0
	if d.need(1) && d.in.Buffered() >= len(wire.Header) && string(d.in.Data[d.in.Pos:][:len(wire.Header)]) == wire.Header {
		i = len(d.take(len(wire.Header)))
	}
	for ; i < len(wire.Header); i++ {
		if b := d.byte(); b != wire.Header[i] {
			d.corrupt(i+1, "not a Java object stream, which starts with %x", wire.Header)
		}
	}
	if d.err == nil && d.started {
		d.restart(wire.NoteHeader)
	}
	if d.err == nil {
		d.started, d.ended = true, false
	}
}

// lineEnd takes what a tool such as redis-cli prints after each stream. No item begins with
// such a byte, and only another stream can follow it.
func (d *decoder) lineEnd(note string) {
	d.in.Pos++
	d.ended = true
	d.restart(note)
}

func (d *decoder) restart(note string) {
	d.forget()
	if d.exact {
		d.out.Note(note, 0)
	}
}

func (d *decoder) value() {
	if !d.scoped {
		d.out.Scope()
		d.firstPos = d.out.Pos()
	}
	before := d.extent()
	if d.exact || !d.direct() {
		d.truncate(before)
		// A single value may have failed where only the general path can go on, by its guesses.
		if d.err != nil && !d.single {
			return
		}
		d.in.Rewind(d.start)
		d.out.Truncate(d.firstPos)
		d.emit(d.parseRecord())
		d.trim()
	}
	if d.within(d.limits.References, len(d.nodes), "objects since the last reset") &&
		d.within(d.limits.RecordSize, max(int(d.in.Offset()-d.start), int(d.out.Pos()-d.firstPos)), "bytes in one record") {
		d.scoped, d.declined = true, false
		if d.columns != nil {
			d.passTurn()
		}
	}
}

func (d *decoder) emit(it item) {
	switch {
	case d.err != nil:
		return
	case d.exact && it.kind == absent:
	case d.exact:
		d.exactItem(it)
	case d.aborted:
		d.out.Truncate(d.firstPos)
	case it.kind == block:
		d.data([]item{it})
	default:
		d.semantic(it)
	}
	if d.aborted {
		d.forget()
		d.exception = true
	}
}

// thrown reads the exception that follows an aborted write, between two resets.
func (d *decoder) thrown() {
	it := d.parseRecord()
	if d.err == nil && (d.aborted || d.object(it) == nil) {
		d.corrupt(0, "no exception follows an aborted write")
	}
	if d.err != nil {
		return
	}
	if !d.exact {
		reason := d.object(it).layout.class.Name
		if message, ok := d.string(d.field(d.object(it), "detailMessage")); ok {
			reason += ": " + string(message)
		}
		d.err = sdk.ErrCorrupt.At(d.start-1, "the write was aborted by %s", reason)
		return
	}
	d.out.Scope()
	d.firstPos = d.out.Pos()
	d.out.Note(wire.NoteException, 1)
	d.exactItem(it)
	d.forget()
	d.exception = false
}

// deeper enters a value, and reports whether that is allowed. The caller leaves it again.
func (d *decoder) deeper() bool {
	d.depth++
	return d.within(d.limits.Depth, d.depth, "levels of nesting")
}

// spend bounds what a record makes of shared parts: its tokens and work
// beyond what its own bytes account for.
func (d *decoder) spend(work int) bool {
	const tokensPerByte = 4
	d.work += work
	made := int(d.out.Pos() - d.firstPos)
	return d.checkTokens() && d.within(d.limits.RecordSize, made, "bytes in one record") &&
		d.within(d.limits.Expansion, made+d.work-tokensPerByte*int(d.in.Offset()-d.start), "bytes expanded from shared values")
}
