package bind

import (
	"errors"
	"reflect"

	"github.com/blockserde/blockserde/internal/contract"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Encoding is the state of one stream that is being written. A record that fails
// leaves no tokens, and the stream goes on.
type Encoding struct {
	// Rows tells that the serializer writes SQL rows, whose strings hold any bytes
	// and whose collections are ARRAYs and MAPs.
	Rows bool

	plans *Classes
	w     *value.Writer
	debug bool

	recordSize, arrayLength, maxDepth, references value.Limit
	columnRecordSize                              int

	start value.Pos // of the current record
	depth int
	seen  seenTable
	// trying tells that the tokens are a part of a shortcut, and may be written again.
	trying bool

	checker  *contract.Checker
	checking bool // it has started on the current record

	classes map[string]*value.Class         // what Lookup has answered
	layouts map[genericClass]*genericLayout // of generic objects
	held    map[reflect.Type]bool           // the types that interfaces have held

	maps     [keptMaps]*mapEntries
	usedMaps int // by the current record

	// last is the plan that Encode had last, and copy gives a struct of its type an address.
	last *rootPlan
	copy reflect.Value
}

// NewEncoding starts a stream. debug is spark.serializer.extraDebugInfo.
func (c *Classes) NewEncoding(w *value.Writer, limits value.Limits, debug bool) *Encoding {
	return &Encoding{
		plans: c, w: w, debug: debug,
		recordSize: limits.RecordSize, arrayLength: limits.ArrayLength, maxDepth: limits.Depth, references: limits.References,
		columnRecordSize: limits.ColumnRecordSize(),
	}
}

// Encoder writes values of one Go type.
type Encoder[T any] struct {
	e      *Encoding
	plan   *putter
	record T // gives the value an address without an allocation
	value  reflect.Value
}

// EncoderOf returns a handle that writes a T as the declared type, which may be zero.
func EncoderOf[T any](e *Encoding, declared value.Type) (*Encoder[T], error) {
	t := reflect.TypeFor[T]()
	plan, f := e.plans.putterFor(t, declared, e.w.Order())
	if f != nil {
		return nil, f.report(t, e.debug)
	}
	if e.Rows && hasColumns(declared) {
		plan = wholeRow(plan)
	}
	enc := &Encoder[T]{e: e, plan: plan}
	enc.value = reflect.ValueOf(&enc.record).Elem()
	return enc, nil
}

// Encode appends one top-level value, or nothing if it fails.
func (enc *Encoder[T]) Encode(v T) error {
	var zero T
	enc.record = v
	err := enc.e.record(enc.plan, enc.value)
	enc.record = zero
	return err
}

// Encode is [Encoder.Encode] for a type that only the run time knows.
func (e *Encoding) Encode(v reflect.Value) error {
	if e.last == nil || mem.TypeOf(v) != mem.OfType(e.last.goType) {
		t := v.Type()
		plan, f := e.plans.rootPlanFor(t, e.w.Order())
		if f == nil {
			f = e.learn(t)
		}
		if f != nil {
			return f.report(t, e.debug)
		}
		e.last, e.copy = plan, reflect.Value{}
	}
	switch plan := e.last; {
	case plan.target != nil && !mem.Pointee(v).IsNil():
		return e.record(plan.target.plan, plan.target.view.At(mem.Pointee(v)))
	case !plan.needsAddress || v.CanAddr():
		return e.record(plan.putter, v)
	case !e.copy.IsValid():
		e.copy = reflect.New(plan.goType).Elem()
	}
	e.copy.Set(v)
	err := e.record(e.last.putter, e.copy)
	e.copy.SetZero()
	return err
}

// rootPlan is the plan for a top-level value of a Go type.
type rootPlan struct {
	*putter
	goType reflect.Type
	// target is the plan for what a pointer leads to, if no value in that can lead back to it.
	target *cell
	// needsAddress tells that a copy with an address is written faster.
	needsAddress bool
}

type rootKey struct {
	goType reflect.Type
	order  value.Order
}

func (p *plans) rootPlanFor(t reflect.Type, order value.Order) (*rootPlan, *failure) {
	if plan, ok := p.rootPlans.Load(rootKey{t, order}); ok {
		return plan.(*rootPlan), nil
	}
	own, f := p.putterFor(t, value.Type{}, order)
	if f != nil {
		return nil, f
	}
	plan := &rootPlan{putter: own, goType: t}
	if pointer, ok := own.shortcut.(*pointerWriter); ok && t.Kind() == reflect.Pointer && !p.mayHold(t.Elem(), t) {
		plan.target = &pointer.target[0]
	}
	if t.Kind() == reflect.Struct {
		w, ok := own.shortcut.(*structWriter)
		plan.needsAddress = !ok || !w.inPlace
	}
	p.rootPlans.Store(rootKey{t, order}, plan)
	return plan, nil
}

// mayHold reports whether a value of one type may have one of another within it.
func (p *plans) mayHold(outer, inner reflect.Type) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	within := newTypeSet()
	return p.addTypes(within, outer) != nil || within.open || within.visited[inner]
}

func (e *Encoding) record(plan *putter, v reflect.Value) error {
	f := e.put(plan, v)
	if len(e.seen.values) > 0 || e.usedMaps > 0 {
		e.endRecord()
	}
	if f == nil {
		return nil
	}
	e.w.Truncate(e.start)
	return f.report(v.Type(), e.debug)
}

// endRecord lets go of the record's values.
func (e *Encoding) endRecord() {
	e.seen.reset()
	if e.usedMaps > 0 {
		e.releaseMaps()
	}
}

// Restart begins another stream of the Binder's root types, which knows nothing of
// the types that interfaces have held so far.
func (e *Encoding) Restart() {
	e.w.Restart()
	if e.classes != nil || e.layouts != nil {
		e.classes, e.layouts = nil, nil
	}
	if len(e.held) > 0 {
		clear(e.held)
		e.plans.become(e.plans.shared.own)
	}
}

// put appends a top-level value, or a part of one if it fails.
func (e *Encoding) put(plan *putter, v reflect.Value) *failure {
	e.start, e.depth, e.checking = e.w.Pos(), 0, false
	if f := plan.put(e, v); f != nil || int(e.w.Pos()-e.start) <= e.recordSize.Max {
		return f
	}
	return e.checkSize()
}

// errOnlyTokens ends a shortcut at what only the tokens of the whole record can hold.
var errOnlyTokens = errors.New("the value is to come as tokens")

// try is put for a part of a shortcut, which may take size bytes. It gives up early
// on a large one, and before any WriteExternal, which is to run once.
func (e *Encoding) try(plan *putter, v reflect.Value, size int) *failure {
	recordSize, arrayLength, maxDepth := e.recordSize.Max, e.arrayLength.Max, e.maxDepth.Max
	e.trying, e.recordSize.Max, e.arrayLength.Max, e.maxDepth.Max = true, size, size, 2*value.MaxColumnDepth
	f := e.put(plan, v)
	e.trying, e.recordSize.Max, e.arrayLength.Max, e.maxDepth.Max = false, recordSize, arrayLength, maxDepth
	return f
}

func (e *Encoding) checkSize() *failure {
	if size := int(e.w.Pos() - e.start); size > e.recordSize.Max {
		return exceeded(e.recordSize, size, "bytes in a record")
	}
	return nil
}

func exceeded(limit value.Limit, n int, things string) *failure {
	if err := limit.Check(n, things); err != nil {
		return failf("%w: %w", sdk.ErrLimit, err)
	}
	return nil
}

// enter goes one level down. After a failure there is no need to leave.
func (e *Encoding) enter() *failure {
	e.depth++
	if e.depth > e.maxDepth.Max {
		return e.tooDeep()
	}
	return nil
}

// tooDeep stays a call, so that enter is small enough to be inlined.
//
//go:noinline
func (e *Encoding) tooDeep() *failure { return tooDeep(e.maxDepth) }

func tooDeep(limit value.Limit) *failure { return exceeded(limit, limit.Max+1, "levels of nesting") }

// enterCollection is enter for a collection of n elements.
func (e *Encoding) enterCollection(n int) *failure {
	if n > e.arrayLength.Max {
		return exceeded(e.arrayLength, n, "elements")
	}
	return e.enter()
}

func (e *Encoding) leave() *failure {
	e.depth--
	return nil
}

// identity tells pointers, maps and slices apart. The same memory written by
// another plan is another value on the JVM.
type identity struct {
	address mem.Address // which prevents its use for another value within the record
	length  int
	plan    *putter
}

type seenValue struct {
	identity
	pos value.Pos
}

// seenTable holds the values of the current record that a reference can name.
type seenTable struct {
	values []seenValue
	index  map[identity]value.Pos // of those past the first scannedValues
}

// scannedValues is the size up to which scanning the table beats a map.
const scannedValues = 16

// keptValues is the largest table whose memory serves the next record.
const keptValues = 1024

func (t *seenTable) reset() {
	if len(t.values) > 0 {
		t.clear()
	}
}

func (t *seenTable) clear() {
	switch {
	case len(t.values) > keptValues:
		*t = seenTable{}
	case len(t.values) > scannedValues:
		clear(t.index)
	}
	for i := range t.values {
		t.values[i].address = mem.Address{}
	}
	t.values = t.values[:0]
}

func (t *seenTable) find(id identity) (pos value.Pos, ok bool) {
	for i := range min(len(t.values), scannedValues) {
		if t.values[i].identity == id {
			return t.values[i].pos, true
		}
	}
	if len(t.values) > scannedValues {
		pos, ok = t.index[id]
	}
	return pos, ok
}

func (t *seenTable) add(id identity, pos value.Pos) {
	if len(t.values) >= scannedValues {
		if t.index == nil {
			t.index = map[identity]value.Pos{}
		}
		t.index[id] = pos
	}
	t.values = append(t.values, seenValue{id, pos})
}

// shared writes null for a nil pointer or map, and a reference for one
// that the record holds already. Otherwise it notes that v comes next.
func (e *Encoding) shared(v reflect.Value, plan *putter) (done bool, f *failure) {
	to := mem.Pointee(v)
	if to.IsNil() {
		e.w.Null()
		return true, nil
	}
	return e.seenBefore(v, identity{address: to, plan: plan})
}

// sharedSlice is shared for a slice.
func (e *Encoding) sharedSlice(v reflect.Value, plan *putter) (done bool, f *failure) {
	switch slice := mem.At[mem.Slice](mem.Data(v)); {
	case slice.Len > 0:
		return e.seenBefore(v, identity{slice.Elements, slice.Len, plan})
	case slice.Elements.IsNil():
		e.w.Null()
		return true, nil
	default:
		return false, nil
	}
}

// seenBefore is shared for a value that is not nil.
func (e *Encoding) seenBefore(v reflect.Value, id identity) (done bool, f *failure) {
	t := &e.seen
	if pos, ok := t.find(id); ok {
		if e.trying {
			return true, fail(errOnlyTokens)
		}
		if pos == e.w.Pos() {
			return true, failf("%v holds nothing but itself", v.Type())
		}
		e.w.Ref(pos)
		return true, nil
	}
	if len(t.values) >= e.references.Max {
		return true, exceeded(e.references, len(t.values)+1, "pointers, maps and slices")
	}
	t.add(id, e.w.Pos())
	return false, nil
}

// isFirstUse is seenBefore for a shortcut, which gives up at a second use.
func (e *Encoding) isFirstUse(id identity) bool {
	if _, seen := e.seen.find(id); seen {
		return false
	}
	e.seen.add(id, 0)
	return true
}
