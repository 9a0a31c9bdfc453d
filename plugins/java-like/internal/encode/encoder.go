// Package encode turns tokens, columns and a host's own values into Java's object streams, as ObjectOutputStream
// would write them. A value for which it knows no form that the JVM reads is an error, never a guess.
package encode

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// Settings are what the configuration decides.
type Settings struct {
	Known *wire.Known
	// Reset is the number of values after which a reset follows, if it is positive.
	Reset int
	// Paths adds to an error the fields that lead to its value.
	Paths bool
}

// encoder writes one stream. The bytes of a record that fails are dropped, and the
// first error ends the stream, since handles have been given out by then.
type encoder struct {
	Settings
	sdk.Stream
	destination io.Writer
	in          value.Reader
	hasTokens   bool // in has been loaded since the stream began
	out         wire.Output
	err         error
	path        []string // of the error, innermost first

	count    int // values since the last reset
	start    int // of the current record in out
	records  int // since the stream's start
	depth    int
	expanded int // token bytes that this record has read again
	scope    value.Pos

	// firstHandle is that of the value which comes piece by piece.
	firstHandle int

	targets
	table                  table
	stale                  stamp // the last one before the latest reset
	boxes                  *boxCache
	boxStarts, arrayStarts [value.Double + 1]start
	timeStart              start
	classes                map[classKey]*class
	// firstClasses has some of those again, and classBytes is about the memory of all.
	firstClasses []resolved
	classBytes   int
	// walked has some classes by their index in the table of the tokens.
	walked [16]walkedClass
	ends   map[value.Pos]value.Pos // of large values that have been skipped
	block  []byte                  // block data that is yet to be written
	// field is the field whose value starts at fieldPos.
	field    *value.Field
	fieldPos value.Pos
}

var encoders = sync.Pool{New: func() any {
	return &encoder{boxes: new(boxCache), out: wire.Output{Bytes: make([]byte, 0, firstSize)}}
}}

// stream keeps a closed Encoder away from the pooled state.
type stream struct{ e *encoder }

// New returns an Encoder into w.
func New(w io.Writer, s sdk.Stream, settings Settings) sdk.Encoder {
	e := encoders.Get().(*encoder)
	e.Settings, e.Stream, e.destination = settings, s, w
	e.out.Bytes = append(e.out.Bytes[:0], wire.Header...)
	for kind, class := range settings.Known.Boxes {
		e.boxStarts[kind].class, e.arrayStarts[kind].class = class, settings.Known.Arrays[kind]
	}
	e.timeStart.class = settings.Known.ByName[wire.TimeProxy]
	return &stream{e}
}

const (
	firstSize = 2 << 10
	flushSize = 32 << 10
	maxPooled = 1 << 20

	maxHandles = math.MaxInt32 - wire.FirstHandle
)

func (s *stream) Encode(b value.Batch) error {
	e := s.e
	if e == nil {
		return io.ErrClosedPipe
	}
	if b.Order != value.PrimitivesFirst && slices.ContainsFunc(b.Classes, hasFields) {
		e.fail(sdk.ErrFailed.Errorf("the tokens do not have their fields in Java's order"))
	}
	e.hasTokens = true
	if b.Columns != nil {
		e.columns(b)
	} else {
		for e.in.Load(b); e.err == nil && e.in.More(); {
			e.record()
		}
	}
	e.flush()
	return e.err
}

func hasFields(c *value.Class) bool { return c != nil && len(c.Fields) > 0 }

func (s *stream) Close() (err error) {
	e := s.e
	if e == nil {
		return nil
	}
	s.e = nil
	if e.err == nil {
		e.flush() // the header of an empty stream
		err = e.err
	}
	if e.isSmall() {
		e.forget()
		e.out.Err = nil
		*e = encoder{out: e.out, targets: e.targets, stale: e.stale, boxes: e.boxes}
		encoders.Put(e)
	}
	return err
}

// Restart implements [sdk.Restarter].
func (s *stream) Restart() bool {
	e := s.e
	if e == nil || e.err != nil || !e.isSmall() {
		return false
	}
	if len(e.out.Bytes) > 0 {
		e.flush() // the header of an empty stream
	}
	e.forget()
	if e.hasTokens {
		e.in.Restart()
		e.scope, e.hasTokens = 0, false
	}
	e.out.Bytes = append(e.out.Bytes, wire.Header[0], wire.Header[1], wire.Header[2], wire.Header[3]) // spares a call of memmove
	e.records = 0
	return true
}

// Resume implements [sdk.Resumer]. A reset takes back the handles that the refused value was given.
func (s *stream) Resume() {
	e := s.e
	if e == nil {
		return
	}
	e.forget()
	e.err, e.out.Err, e.path, e.depth, e.scope, e.field = nil, nil, nil, 0, 0, nil
	e.table, e.block = table{}, e.block[:0]
	e.in.Restart()
	e.out.Byte(wire.Reset)
}

func (e *encoder) isSmall() bool {
	return max(cap(e.out.Bytes), cap(e.block), 16*cap(e.marks), 4*e.classBytes) <= maxPooled
}

func (e *encoder) flush() {
	if len(e.out.Bytes) > 0 {
		n, err := e.destination.Write(e.out.Bytes)
		if err == nil && n < len(e.out.Bytes) {
			err = io.ErrShortWrite
		}
		e.fail(err)
	}
	e.out.Bytes = e.out.Bytes[:0]
	if cap(e.out.Bytes) > maxPooled {
		e.out.Bytes = nil
	}
}

// forget drops all handles.
func (e *encoder) forget() {
	e.stale += stamp(e.out.Handles)
	e.out.Forget()
	e.unmark()
	e.count = 0
}

// beginTokens comes before a top-level value of the Reader.
func (e *encoder) beginTokens() {
	if scope := e.in.ScopeStart(); scope != e.scope {
		e.scope = scope
		e.unmark()
	}
	e.expanded, e.ends, e.field = 0, nil, nil
}

func (e *encoder) record() {
	start, first := len(e.out.Bytes), e.in.Pos()
	e.start = start
	e.beginTokens()
	switch {
	case e.Exact:
		e.exactRecord()
	case e.in.Peek() == value.Data:
		e.data()
	default:
		e.values(1)
		e.count++
		e.records++
	}
	e.within(e.Limits.RecordSize, max(len(e.out.Bytes)-start, int(e.in.Pos()-first)), "bytes in one record")
	e.within(e.Limits.References, len(e.marks)+len(e.strays), "objects since the last reset")
	e.endRecord()
}

// endRecord drops the bytes of a record that has failed, and else writes the reset that is due.
func (e *encoder) endRecord() {
	if e.out.Handles > maxHandles {
		e.unsupported("the stream has run out of handles; set spark.serializer.objectStreamReset")
	}
	if !e.isSound() {
		e.err, e.out.Bytes = e.explain(), e.out.Bytes[:e.start]
		return
	}
	e.resetIfDue()
	if len(e.out.Bytes) >= flushSize {
		e.flush()
	}
}

func (e *encoder) resetIfDue() {
	if e.count == e.Reset && e.count > 0 {
		e.reset()
	}
}

func (e *encoder) reset() {
	e.out.Byte(wire.Reset)
	e.forget()
}

func (e *encoder) isSound() bool { return e.err == nil && e.out.Err == nil && e.in.Err() == nil }

// minRoom is more than most values write before the next one starts.
const minRoom = 4 << 10

// makeRoom holds a record to its limits whenever its bytes need more memory, since
// they can be five times its tokens.
func (e *encoder) makeRoom() {
	if len(e.out.Bytes) > flushSize && cap(e.out.Bytes)-len(e.out.Bytes) < minRoom {
		e.grow()
	}
}

func (e *encoder) grow() {
	if e.within(e.Limits.RecordSize, len(e.out.Bytes)-e.start, "bytes in one record") {
		e.out.Bytes = value.Grow(e.out.Bytes, 2*minRoom)
	}
}

func (e *encoder) explain() error {
	if err := e.in.Err(); err != nil {
		return err
	}
	err := sdk.At(-1, cmp.Or(e.err, e.out.Err))
	if fault, ok := err.(*sdk.Error); ok && e.Paths && len(e.path) > 0 { //nolint:errorlint // a wrapped one keeps its own text
		slices.Reverse(e.path)
		return fault.Fault.Errorf("%s (at %s)", fault.Message, strings.Join(e.path, " > "))
	}
	return err
}

func (e *encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *encoder) unsupported(format string, args ...any) {
	if e.err == nil {
		e.err = sdk.ErrUnsupported.Errorf(format, args...)
	}
}

// refuse fails at a token that cannot stand where it does.
func (e *encoder) refuse(where string) {
	if kind := e.in.Peek(); kind == value.Invalid || kind >= value.Scope {
		e.fail(value.ErrMalformed)
	} else {
		e.unsupported("Java serialization cannot write a %s %s", kind, where)
	}
}

func (e *encoder) within(limit value.Limit, n int, things string) bool {
	if n > limit.Max {
		e.fail(limit.Check(n, things))
	}
	return e.err == nil
}

// deeper enters a value, and reports whether that is allowed. The caller leaves it again.
func (e *encoder) deeper() bool {
	e.depth++
	return e.within(e.Limits.Depth, e.depth, "levels of nesting")
}
