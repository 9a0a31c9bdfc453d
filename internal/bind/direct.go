package bind

import (
	"math"
	"reflect"
	"time"

	"github.com/blockserde/blockserde/internal/bind/marshaling"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk"
)

// Direct hands values to a linked serializer piece by piece, so that each is walked once and not
// twice. Like a [Scatter], it takes only what the putters would write without a reference or an
// error, and leaves any other value to them whole. So it has no errors of its own.
type Direct struct {
	// InUserCode is set while a method of the value may be running, and tells whose a panic is.
	InUserCode bool

	e       *Encoding
	encoder sdk.DirectEncoder
	root    heldPlans
	// sealed tells that the stream's classes must stay those of the Binder's root types.
	sealed bool
	steps  int // that have been compiled

	// left is about the bytes that the current value may still take, and detours counts its parts that went as tokens.
	left, detours int
	// After a miss, skip values are not tried. streak counts the values since.
	skip, backOff, streak int
}

const (
	// stepSize is the most bytes that a step takes in columns, without its strings and elements.
	stepSize = timeSize + 1
	// maxDetours is the number past which the tokens of a whole value cost less than those of its parts.
	maxDetours = 4
	// maxSteps bounds the memory of a stream, in which a type within itself is unrolled.
	maxSteps = 512
	// A miss after minStreak values is taken for an exception. Others double the back-off.
	minStreak, maxBackOff = 16, 256
)

// NewDirect returns a Direct into an open stream, or nil if that takes only tokens. sealed
// tells that its classes are final, which they can stay only if they are those of the root types.
func NewDirect(e *Encoding, encoder sdk.DirectEncoder, sealed bool) *Direct {
	d := &Direct{e: e, encoder: encoder, root: heldPlans{at: site{place: encoder.Root()}}, sealed: sealed}
	if d.root.at.place == nil || e.columnRecordSize == 0 || !d.keepsClasses() {
		return nil
	}
	return d
}

// Write writes a top-level value, and returns the bytes as [sdk.DirectEncoder.End] does.
// If it reports false, it has written nothing.
func (d *Direct) Write(v reflect.Value) (data []byte, ok bool) {
	if d.skip > 0 {
		d.skip--
		return nil, false
	}
	plan := d.root.find(v)
	d.setFrozen(true)
	if plan == nil {
		plan = d.addHeld(&d.root, v.Type())
	}
	if plan.steps == nil {
		d.setFrozen(false)
		return nil, false
	}
	d.left, d.detours = d.e.columnRecordSize, 0
	d.encoder.Begin()
	if d.held(plan, v) {
		data, ok = d.encoder.End()
	} else {
		d.encoder.Cancel()
	}
	d.setFrozen(false)
	if len(d.e.seen.values) > 0 {
		d.e.endRecord()
	}
	if d.sealed && d.detours > 0 {
		d.e.Restart()
	}
	d.streak++
	if !ok {
		d.miss()
	}
	return data, ok
}

// setFrozen keeps a stream that goes on from learning a type, or telling what it has learnt, within a
// value. Its tokens bring all of a value's types before the serializer asks for any.
func (d *Direct) setFrozen(frozen bool) {
	if !d.sealed && d.e.plans.Learns() {
		d.e.plans.frozen = frozen
	}
}

// Abandon drops all that is left of a value whose Write has panicked. The Direct is not used again.
func (d *Direct) Abandon() {
	d.e.endRecord()
	d.e.Restart()
}

func (d *Direct) miss() {
	d.backOff = min(2*d.backOff+1, maxBackOff)
	if d.streak > minStreak {
		d.backOff = 0
	}
	d.skip, d.streak = d.backOff, 0
}

// take counts n more bytes of the value, and reports whether it is still small enough.
func (d *Direct) take(n int) bool {
	d.left -= n
	return d.left >= 0
}

// held writes a top-level value, or one that an interface holds.
func (d *Direct) held(plan *heldPlan, v reflect.Value) bool {
	if plan.target != nil && !mem.Pointee(v).IsNil() {
		return d.run(plan.target, mem.Pointee(v))
	}
	if at, ok := mem.Indirect(v); ok && (plan.readsOnly || v.CanAddr()) {
		return d.run(plan.steps, at)
	}
	if !plan.copy.IsValid() {
		plan.copy = reflect.New(v.Type()).Elem()
	}
	at := mem.Data(plan.copy)
	if k := v.Kind(); k == reflect.Pointer || k == reflect.Map {
		*mem.At[mem.Address](at) = mem.Pointee(v)
		ok := d.run(plan.steps, at)
		*mem.At[mem.Address](at) = mem.Address{}
		return ok
	}
	plan.copy.Set(v)
	ok := d.run(plan.steps, at)
	plan.copy.SetZero()
	return ok
}

func (d *Direct) run(steps []directStep, base mem.Address) bool {
	d.left -= len(steps) * stepSize
	for i := range steps {
		s := &steps[i]
		at := base.Add(s.offset)
		switch s.action {
		case directString:
			text := *mem.At[string](at)
			if !d.take(len(text)) || !s.String(text) {
				return false
			}
		case directOpen:
			s.Open(len(s.Places))
		case direct64:
			s.Primitive(*mem.At[uint64](at))
		case direct32:
			s.Primitive(uint64(*mem.At[int32](at)))
		case direct8:
			s.Primitive(uint64(*mem.At[int8](at)))
		default:
			if !s.write(d, s, at) {
				return false
			}
		}
	}
	return d.left >= 0
}

func (*Direct) short(s *directStep, at mem.Address) bool {
	s.Primitive(uint64(*mem.At[int16](at)))
	return true
}

// narrowed writes an int64 as an Int.
func (*Direct) narrowed(s *directStep, at mem.Address) bool {
	n := *mem.At[int64](at)
	s.Primitive(uint64(int32(n)))
	return n == int64(int32(n))
}

// bits writes an unsigned number, a Char or a Float, none of which has a sign to extend.
func (*Direct) bits(s *directStep, at mem.Address) bool {
	n := unsignedAt(at, s.size)
	s.Primitive(n)
	return n <= math.MaxInt64
}

func (*Direct) time(s *directStep, at mem.Address) bool {
	t := mem.At[time.Time](at)
	s.Time(t.Unix(), int32(t.Nanosecond()))
	return true
}

func (*Direct) close(s *directStep, _ mem.Address) bool {
	if s.Close != nil {
		s.Close()
	}
	return true
}

func (d *Direct) pointer(s *directStep, at mem.Address) bool {
	to := *mem.At[mem.Address](at)
	if to.IsNil() {
		s.at.place.Null()
		return s.nullable
	}
	return (s.identity == nil || d.e.isFirstUse(identity{address: to, plan: s.identity})) && d.run(d.stepsOf(&s.parts[0]), to)
}

func (d *Direct) slice(s *directStep, at mem.Address) bool {
	slice := mem.At[mem.Slice](at)
	if slice.Elements.IsNil() {
		s.at.place.Null()
		return true
	}
	return (slice.Len == 0 || d.e.isFirstUse(identity{slice.Elements, slice.Len, s.identity})) && d.elements(s, slice.Elements, slice.Len)
}

func (d *Direct) array(s *directStep, at mem.Address) bool { return d.elements(s, at, s.length) }

func (d *Direct) elements(s *directStep, first mem.Address, n int) bool {
	if n > d.left {
		return false
	}
	if s.parts == nil {
		size := n * int(s.size)
		if !d.take(size) {
			return false
		}
		s.Array(first.Bytes(size))
		return true
	}
	s.Open(n)
	for i := range uintptr(n) {
		if !d.run(d.stepsOf(&s.parts[0]), first.Add(i*s.size)) {
			return false
		}
	}
	return d.close(s, first)
}

func (d *Direct) entries(s *directStep, at mem.Address) bool {
	to := *mem.At[mem.Address](at)
	if to.IsNil() {
		s.at.place.Null()
		return true
	}
	m, v := s.entries, s.view.At(at)
	n := v.Len()
	if n*stepSize > d.left || !d.e.isFirstUse(identity{address: to, plan: s.identity}) {
		return false
	}
	entries := d.e.entriesFor(m, n)
	order := m.sorted(entries, v)
	s.Open(len(order))
	for _, i := range order {
		if !d.run(d.stepsOf(&s.parts[0]), m.keyRun.at(entries.firstKey, i)) ||
			m.value != nil && !d.run(d.stepsOf(&s.parts[1]), m.valueRun.at(entries.firstValue, i)) {
			return false
		}
	}
	return d.close(s, at)
}

func (d *Direct) dynamic(s *directStep, at mem.Address) bool {
	v := s.view.At(at).Elem()
	if !v.IsValid() {
		s.at.place.Null()
		return s.nullable
	}
	plan := s.held.find(v)
	if plan == nil {
		plan = d.addHeld(s.held, v.Type())
	}
	if plan.steps == nil {
		return d.viaTokens(s, at)
	}
	return d.held(plan, v)
}

func (d *Direct) marshaled(s *directStep, at mem.Address) bool {
	if s.marshaled.nilable && mem.At[mem.Address](at).IsNil() { // a slice begins with a pointer too
		s.at.place.Null()
		return true
	}
	d.InUserCode = true
	data, err := s.marshaled.Marshal(s.pointers.To(at))
	d.InUserCode = false
	switch {
	case err != nil || !d.take(len(data)):
		return false
	case s.marshaled.Form == marshaling.Text:
		return s.String(mem.String(data))
	}
	s.Array(data)
	return true
}

// viaTokens has the putter write a value of a rarer type.
func (d *Direct) viaTokens(s *directStep, at mem.Address) bool {
	d.detours++
	if d.detours > maxDetours {
		return false
	}
	e := d.e
	d.InUserCode = true
	f := e.try(s.tokens, s.view.At(at), d.left)
	d.InUserCode = false
	ok := f == nil && d.keepsClasses() && d.take(e.w.Len())
	if ok {
		s.at.place.Tokens(e.w.Batch())
	}
	e.w.Truncate(e.start)
	return ok
}

// keepsClasses reports whether the serializer's stream may go on after what interfaces have held.
func (d *Direct) keepsClasses() bool { return !d.sealed || d.e.plans.own == d.e.plans.shared.own }
