package bind

import (
	"reflect"

	"github.com/blockserde/blockserde/internal/bind/marshaling"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// directPlan is the steps that write one value, with the structs that lie within it flattened.
// What lies behind a pointer or in a collection is compiled when a value first gets there,
// so a type within itself is unrolled as far as its values go.
type directPlan struct {
	steps []directStep // nil until they are needed
	plan  *putter
	at    site
}

// site is where a value lies in memory, and its place in the stream.
type site struct {
	goType reflect.Type
	offset uintptr
	place  sdk.DirectPlace
	depth  int
}

type directAction uint8

const (
	directCall directAction = iota // of the step's write
	direct8
	direct32
	direct64
	directString
	directOpen // the steps of its fields follow
)

type directStep struct {
	action directAction
	// nullable tells that a nil pointer or interface is no error.
	nullable bool
	offset   uintptr
	sdk.Emitter
	write func(d *Direct, s *directStep, at mem.Address) bool

	parts  []directPlan // what is pointed to, the elements, or the keys and the values
	size   uintptr      // of a number, or of an element
	length int          // of an array
	// identity is that of a pointer, slice or map, if it has one.
	identity *putter
	// tokens writes the value if nothing else does.
	tokens    *putter
	entries   *mapWriter
	held      *heldPlans
	marshaled *marshaledWriter
	view      mem.View
	pointers  mem.Pointers
	at        site
}

func (at site) step(action directAction) directStep {
	return directStep{action: action, offset: at.offset, at: at}
}

func (at site) call(write func(*Direct, *directStep, mem.Address) bool) directStep {
	s := at.step(directCall)
	s.write, s.view = write, mem.ViewOf(at.goType)
	return s
}

// open gives a step the emitter of a container, if there is one and the value is not too deep.
func (s *directStep) open(k value.Kind, class *value.Class, parts int) bool {
	if s.at.depth+1 >= value.MaxColumnDepth {
		return false
	}
	s.Emitter = s.at.place.Emitter(value.Head{Kind: k, Class: class, Parts: parts})
	return s.Open != nil && len(s.Places) == parts
}

// within returns the site of a value of type t in one of the places that the step opens.
func (s *directStep) within(i int, t reflect.Type, offset uintptr) site {
	return site{t, offset, s.Places[i], s.at.depth + 1}
}

// addIf adds a step if it is sound, and reports that.
func (p *directPlan) addIf(sound bool, s *directStep) bool {
	if sound {
		p.steps = append(p.steps, *s)
	}
	return sound
}

func (d *Direct) stepsOf(p *directPlan) []directStep {
	if p.steps == nil {
		d.compile(p)
	}
	return p.steps
}

func (d *Direct) compile(p *directPlan) { d.add(p, p.plan, p.at) }

// add adds the steps for a value that a putter writes.
func (d *Direct) add(to *directPlan, plan *putter, at site) {
	if !d.addShortcut(to, plan, at) {
		s := at.call((*Direct).viaTokens)
		s.tokens = plan
		to.steps = append(to.steps, s)
	}
}

func (d *Direct) addShortcut(to *directPlan, plan *putter, at site) bool {
	d.steps++
	return plan.shortcut != nil && d.steps <= maxSteps && plan.shortcut.addDirect(d, to, at)
}

// heldPlans has the plans for the Go types that the root, or an interface at one site, has held.
type heldPlans struct {
	plans  []*heldPlan
	at     site
	holder *dynamic // nil at the root
}

// maxHeld is the number of those past which others go as tokens.
const maxHeld = 32

// heldPlan has no steps if its values go as tokens.
type heldPlan struct {
	goType mem.Address
	steps  []directStep
	// target has the steps for what a top-level pointer leads to, if no value in that can lead back to it.
	target    []directStep
	readsOnly bool
	copy      reflect.Value // gives a value an address
}

var onlyTokens = new(heldPlan)

func (h *heldPlans) find(v reflect.Value) *heldPlan {
	for _, plan := range h.plans {
		if plan.goType == mem.TypeOf(v) {
			return plan
		}
	}
	return nil
}

func (d *Direct) addHeld(h *heldPlans, t reflect.Type) *heldPlan {
	if len(h.plans) == maxHeld {
		return onlyTokens
	}
	d.InUserCode = true // a type's methods name its class
	plan, root, f := d.putterOf(h, t)
	d.InUserCode = false
	if f != nil {
		return onlyTokens // for now: those may teach the stream the type
	}
	held := &heldPlan{goType: mem.OfType(t), readsOnly: plan.readsOnly}
	h.plans = append(h.plans, held)
	var compiled directPlan
	if d.keepsClasses() && d.addShortcut(&compiled, plan, site{t, 0, h.at.place, h.at.depth}) {
		held.steps = compiled.steps
		if root != nil && root.target != nil {
			held.target = d.stepsOf(&held.steps[0].parts[0])
		}
	}
	return held
}

// putterOf returns the plan for a held type, and that again as a root's if it is one.
func (d *Direct) putterOf(h *heldPlans, t reflect.Type) (plan *putter, root *rootPlan, f *failure) {
	e := d.e
	if h.holder != nil {
		plan, f = e.plans.putterFor(t, h.holder.declared, e.w.Order())
	} else if root, f = e.plans.rootPlanFor(t, e.w.Order()); f == nil {
		plan = root.putter
	}
	if f == nil && plan.kind == value.Invalid {
		f = e.learn(t)
	}
	return plan, root, f
}

func (w scalarWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	k, size := value.Kind(w), int(at.goType.Size())
	var s directStep
	switch {
	case k == value.String:
		s = at.step(directString)
	case k == value.Float || k == value.Char || k == value.Long && isUnsigned(at.goType.Kind()):
		s = at.call((*Direct).bits)
	case k == value.Int && size == 8:
		s = at.call((*Direct).narrowed)
	case k == value.Short:
		s = at.call((*Direct).short)
	case k.Width() == size:
		s = at.step([...]directAction{1: direct8, 4: direct32, 8: direct64}[size])
	default:
		return false
	}
	s.size, s.Emitter = at.goType.Size(), at.place.Emitter(value.Head{Kind: k})
	return to.addIf(k == value.String && s.String != nil || k != value.String && s.Primitive != nil, &s)
}

func (w instantWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	s := at.call((*Direct).time)
	s.Emitter = at.place.Emitter(value.Head{Kind: value.Time, Class: w.class})
	return to.addIf(s.Time != nil, &s)
}

func (w *marshaledWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	s := at.call((*Direct).marshaled)
	s.marshaled, s.pointers = w, mem.PointersTo(at.goType)
	if w.Form == marshaling.Text {
		s.Emitter = at.place.Emitter(value.Head{Kind: value.String})
		return to.addIf(s.String != nil && !w.declared.HasLength, &s)
	}
	s.Emitter = at.place.Emitter(value.Head{Kind: value.Array, Elem: value.Byte})
	return to.addIf(s.Array != nil, &s)
}

func (w *structWriter) addDirect(d *Direct, to *directPlan, at site) bool {
	k := value.Object
	if w.class == nil {
		k = value.Tuple
	}
	s := at.step(directOpen)
	if !to.addIf(s.open(k, w.class, len(w.parts)), &s) {
		return false
	}
	for i, part := range w.parts {
		t, offset := fieldOf(w.goType, part.index)
		d.add(to, part.putter, s.within(i, t, at.offset+offset))
	}
	s.action, s.write = directCall, (*Direct).close
	to.addIf(s.Close != nil, &s)
	return true
}

func (p *pointerWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	s := at.call((*Direct).pointer)
	s.nullable, s.parts = !p.as.IsPrimitive(), []directPlan{{plan: p.elem, at: site{at.goType.Elem(), 0, at.place, at.depth}}}
	if p.tracked {
		s.identity = p.identity
	}
	return to.addIf(p.elem.shortcut != nil && (!p.tracked || p.identity != nil), &s)
}

func (h *dynamic) addDirect(_ *Direct, to *directPlan, at site) bool {
	s := at.call((*Direct).dynamic)
	s.nullable, s.tokens, s.held = !h.declared.IsPrimitive(), &putter{put: h.put}, &heldPlans{at: at, holder: h}
	to.steps = append(to.steps, s)
	return true
}

func (l *listWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	s, elem := at.call((*Direct).slice), at.goType.Elem()
	s.identity, s.size = l.plan, elem.Size()
	if at.goType.Kind() == reflect.Array {
		s.write, s.length = (*Direct).array, at.goType.Len()
	}
	if l.kind != value.Invalid {
		s.Emitter = at.place.Emitter(value.Head{Kind: value.Array, Elem: l.kind})
		isImage := l.image || l.elem.kind == l.kind && int(s.size) == l.kind.Width()
		return to.addIf(s.Array != nil && isImage && mem.LittleEndian, &s)
	}
	if l.rules.object.ChecksKeys() || l.elem.shortcut == nil || !s.open(value.Seq, l.class, 1) {
		return false
	}
	s.parts = []directPlan{{plan: l.elem, at: s.within(0, elem, 0)}}
	to.steps = append(to.steps, s)
	return true
}

func (m *mapWriter) addDirect(_ *Direct, to *directPlan, at site) bool {
	k, parts := value.Map, []directPlan{{plan: m.key}, {plan: m.value}}
	if m.value == nil {
		k, parts = value.Seq, parts[:1]
	}
	s := at.call((*Direct).entries)
	if !m.distinct || m.rules.object.ChecksValues() || parts[len(parts)-1].plan.shortcut == nil || !s.open(k, m.class, len(parts)) {
		return false
	}
	for i, t := range []reflect.Type{at.goType.Key(), at.goType.Elem()}[:len(parts)] {
		parts[i].at = s.within(i, t, 0)
	}
	s.identity, s.entries, s.parts = m.plan, m, parts
	to.steps = append(to.steps, s)
	return true
}

func (*optionWriter) addDirect(*Direct, *directPlan, site) bool { return false }
func (notNullWriter) addDirect(*Direct, *directPlan, site) bool { return false }
