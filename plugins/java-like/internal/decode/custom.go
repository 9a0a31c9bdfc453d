package decode

import (
	"errors"
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// A part is the share of an object that belongs to one class. Where the class has
// a writeObject, the stream does not tell whether its fields are there, or where.
// The method's steps do, and without them guess.go decides.
type part struct {
	*layout
	steps []value.WriteStep
	// start is the Walk at the start of the steps.
	start wire.Walk
	// fieldless tells that the method never writes the fields.
	fieldless bool
}

// fieldless lists the library classes whose writeObject leaves out their fields.
var fieldless = []string{"scala.collection.mutable.ListBuffer", "scala.collection.concurrent.TrieMap"}

// loadSteps gives each part of a class the steps of its writeObject, if the class
// path has the version of it that wrote the stream.
func (d *decoder) loadSteps(l *layout) {
	odd := map[*value.Class][]value.WriteStep{}
	for i := range l.parts {
		p := &l.parts[i]
		if len(p.own) == 0 || !p.class.Is(value.WritesObject) || isJDK(p.class) {
			continue
		}
		if slices.Contains(fieldless, p.class.Name) {
			p.fieldless = true
			continue
		}
		if readerOf(p.class.Name) != nil {
			continue // any other collection is known to write its fields first
		}
		p.steps = d.stepsOf(l.class, p.class)
		if p.steps == nil {
			continue
		}
		p.start = wire.StartWalk(p.steps)
		p.fieldless = !slices.ContainsFunc(p.steps, func(s value.WriteStep) bool { return s.Action == value.WriteFields })
		if p.start.CanWriteData() {
			odd[p.class] = p.steps
		}
	}
	if len(odd) > 0 {
		l.token = withSteps(l.class, odd)
	}
}

// stepsOf asks for the object's own class first, which may override what a parent's writeObject calls.
func (d *decoder) stepsOf(object, level *value.Class) []value.WriteStep {
	for _, name := range slices.Compact([]string{object.Name, level.Name}) {
		for known := d.lookUp(name); known != nil; known = known.Super {
			if known.Name == level.Name && (known.UID == level.UID || !known.Is(value.HasUID)) {
				return known.WriteSteps
			}
		}
	}
	return nil
}

// lookUp fails only where a class is there and one that it needs is not, since a
// guess would then pass for what the class file says.
func (d *decoder) lookUp(name string) *value.Class {
	d.lookedUp = true
	if d.classes == nil {
		return nil
	}
	class, err := d.classes.Lookup(name)
	d.lookupFailed = d.lookupFailed || err != nil
	if errors.Is(err, sdk.ErrUnknownClass) {
		d.fail(err)
	}
	return class
}

// withSteps returns a class that tells an encoder where its fields belong.
func withSteps(class *value.Class, steps map[*value.Class][]value.WriteStep) *value.Class {
	if class == nil {
		return nil
	}
	told := *class
	told.WriteSteps, told.Super = steps[class], withSteps(class.Super, steps)
	return &told
}

// part reads one part of an object: its fields, and then its custom data if it can have any.
func (d *decoder) part(p *part) {
	switch {
	case !p.class.Is(value.WritesObject):
		d.fieldValues(p.own)
	case len(p.own) == 0 || p.fieldless:
		d.onlyData(p, len(d.stack))
	case p.steps == nil && d.skipsFields(p.layout):
		d.onlyData(p, len(d.stack))
	case p.steps == nil || !p.start.CanWriteData() && !p.start.Can(value.WriteEnd):
		d.fieldsFirst(p)
	case p.own[0] == value.Object:
		d.objectsAmongData(p)
	default:
		d.primitivesAmongData(p, p.start, len(d.stack))
	}
}

func (d *decoder) fieldValues(kinds []value.Kind) {
	for i := 0; i < len(kinds) && !d.stopped(); i++ {
		if kind := kinds[i]; kind == value.Object {
			d.push()
		} else {
			d.stackUp(item{kind: primitive, primitive: kind, bits: d.number(kind.Width())})
		}
	}
}

// onlyData reads a part without its fields. Its data starts with the stack's items from base on.
func (d *decoder) onlyData(p *part, base int) { d.withoutFields(p, d.customFrom(base)) }

func (d *decoder) withoutFields(p *part, data item) {
	if d.spend(16 * len(p.own)) {
		d.stack = d.collect(d.stack, make([]item, len(p.own))...)
	}
	d.stackUp(data)
}

func (d *decoder) fieldsFirst(p *part) {
	base := len(d.stack)
	for i := 0; i < len(p.own) && !d.stopped(); i++ {
		if p.own[0] == value.Object && (isBlock(d.peek()) || d.peek() == wire.EndBlock) {
			// No field starts like that, so what looked like fields was custom data.
			d.onlyData(p, base)
			return
		}
		d.fieldValues(p.own[i : i+1])
	}
	if !d.stopped() {
		data := d.custom()
		d.stackUp(data)
	}
}

// objectsAmongData reads a part whose fields are all objects, and so look like
// custom data. They get their names only if the steps leave one place for them.
func (d *decoder) objectsAmongData(p *part) {
	data := d.custom()
	items := d.inside(data)
	place, certain := p.start.Place(pieces(items), len(p.own), d.spend)
	if !certain || d.stopped() {
		d.withoutFields(p, data)
		return
	}
	end := place + len(p.own)
	d.stack = d.collect(d.stack, items[place:end]...)
	base := len(d.stack)
	d.pushLeading(p, items[:place])
	d.stack = d.collect(d.stack, items[end:]...)
	start, size := d.pop(base)
	data.bits, data.size = start, uint32(size)
	d.stackUp(data)
}

func pieces(items []item) []wire.Piece {
	list := make([]wire.Piece, len(items))
	for i, it := range items {
		list[i] = wire.ObjectPiece
		if it.kind == block {
			list[i] = wire.Piece(it.size)
		}
	}
	return list
}

// pushLeading starts a part's custom data with what came before its fields.
func (d *decoder) pushLeading(p *part, leading []item) {
	if len(leading) > 0 {
		d.stack = d.collect(d.stack, leading...)
		d.stackUp(item{kind: fieldsMark, size: uint32(len(p.own))})
	}
}

// primitivesAmongData reads custom data until the steps allow the fields. Those
// start with a primitive, which can look like more data; then both are tried.
// The part's data so far is on the stack from base on.
func (d *decoder) primitivesAmongData(p *part, walk wire.Walk, base int) {
	for !d.stopped() {
		if walk.Can(value.WriteFields) && (!d.canBeData(walk) || d.areFieldsNext(p, walk, base)) {
			d.fieldsAfter(p, base)
			return
		}
		walk = d.dataItem(p, walk)
		if walk.Lost() {
			break
		}
	}
	d.onlyData(p, base)
}

// canBeData reports whether the next byte can start what the steps allow besides fields.
func (d *decoder) canBeData(walk wire.Walk) bool {
	switch tag := d.peek(); {
	case tag == wire.EndBlock:
		return walk.Can(value.WriteEnd)
	case isBlock(tag):
		return walk.Can(value.WriteByte)
	default:
		return isTag(tag) && walk.Can(value.WriteObject)
	}
}

// dataItem reads the next item of custom data. The Walk is lost at the data's end.
func (d *decoder) dataItem(p *part, walk wire.Walk) wire.Walk {
	top := len(d.stack)
	switch tag := d.peek(); {
	case tag == wire.EndBlock && walk.Can(value.WriteEnd):
		return wire.Walk{}
	case isBlock(tag):
		d.stackUp(d.newBlock())
	case isTag(tag) && tag != wire.EndBlock:
		d.push()
	default:
		walk = wire.Walk{}
	}
	walk = walk.Past(pieces(d.stack[top:])...)
	if walk.Lost() && !d.stopped() {
		d.corrupt(0, "the writeObject of %.200q cannot have written this; is the class path that of the writer?", p.class.Name)
	}
	return walk
}

// fieldsAfter reads the fields and the rest of a part whose data so far is on the
// stack from base on. It returns the data after the fields.
func (d *decoder) fieldsAfter(p *part, base int) []item {
	leading := slices.Clone(d.stack[base:])
	d.stack = d.stack[:base]
	d.fieldValues(p.own)
	d.stack = d.collect(d.stack, make([]item, max(base+len(p.own)-len(d.stack), 0))...) // what an aborted write lacks
	base = len(d.stack)
	d.pushLeading(p, leading)
	before := len(d.stack) - base
	data := d.customFrom(base)
	d.stackUp(data)
	if d.err != nil {
		return nil
	}
	return d.inside(data)[before:]
}

// areFieldsNext decides a place where the steps allow both fields and data.
func (d *decoder) areFieldsNext(p *part, walk wire.Walk, base int) bool {
	asFields := d.parses(func() bool {
		rest := d.fieldsAfter(p, len(d.stack))
		return walk.After(value.WriteFields).Past(pieces(rest)...).Can(value.WriteEnd)
	})
	if !asFields {
		return false
	}
	// A primitive starts like an end mark far more often than fields parse by chance.
	if d.peek() == wire.EndBlock {
		return true
	}
	// Unless it is flushed, the JVM cuts data into blocks only where one is full.
	if top := len(d.stack) - 1; top >= base && d.stack[top].kind == block && d.stack[top].size < wire.BlockSize && isBlock(d.peek()) {
		return true
	}
	asData := d.parses(func() bool {
		start := len(d.stack)
		if after := d.dataItem(p, walk); !after.Lost() {
			d.primitivesAmongData(p, after, start)
		}
		return true
	})
	if asData {
		d.fail(sdk.ErrUnsupported.Errorf("the writeObject of %.200q can have written its fields here or data of its own, "+
			"and the bytes fit both; only the class's readObject can tell", p.class.Name))
	}
	return true
}

// parses reports whether a reading of what comes next succeeds, and takes it back.
func (d *decoder) parses(read func() bool) bool {
	before, stack, offset := d.extent(), len(d.stack), d.in.Offset()
	d.trials++
	ok := read() && !d.stopped()
	d.trials--
	if d.isRefuted() {
		d.err = nil
	}
	work := int(d.in.Offset()-offset) + visit
	d.nodes, d.items, d.bytes = d.nodes[:before.nodes], d.items[:before.items], d.bytes[:before.bytes]
	d.stack, d.aborted = d.stack[:stack], false
	d.in.Rewind(offset)
	return d.spend(work) && ok
}
