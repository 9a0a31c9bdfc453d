package graph

import (
	"slices"

	"github.com/blockserde/blockserde/sdk/value"
)

// tableDepth is more than the general path counts for the levels that a table has gone down.
const tableDepth = 2 * value.MaxColumnDepth

// asTokens reads one value by the general path, and reports whether it fits its column.
func (t *readTable) asTokens(s *readStep, at int) (end int, fits bool) {
	in, p := t.inputAt(at), s.place
	if p.depth == 0 {
		t.endValue()
	}
	t.meet(s, at)
	t.lendObjects()
	in.Src.Pos, in.depth = at, tableDepth
	in.Start = in.Src.Offset()
	firstToken, firstObject := in.Tokens.Pos(), len(in.objects)
	in.scope.bindings = append(in.scope.bindings[:0], p.bindings...)
	if p.field != nil {
		in.Field(p.field)
	} else {
		in.ValueAs(p.declaration())
	}
	in.scope.bindings = in.scope.bindings[:0]
	t.implied += in.Tokens.Len() + in.expanded
	in.depth, in.expanded = 0, 0
	in.Tokens.Reread(&in.reread, firstToken)
	fits = in.Tokens.Len() <= t.maxRecord && t.columns.AppendValue(s.column, p.depth, &in.reread)
	in.Tokens.Truncate(firstToken)
	t.adoptObjects(firstObject)
	if p.depth == 0 {
		t.endValue()
	}
	if t.isDue() {
		t.stop = 0
	}
	return in.Src.Pos, fits
}

// hiddenObject stands for an object that is in the columns. The general path fails at a reference to it.
var hiddenObject = readObject{class: new(Class), pos: NoToken}

// lendObjects tells the general path of the objects that the table has read.
func (t *readTable) lendObjects() {
	in := t.in
	if !in.References {
		return
	}
	base := in.Src.Offset() - int64(in.Src.Pos)
	first := len(in.objects)
	for len(in.objects) < t.objects {
		in.objects = append(in.objects, hiddenObject)
	}
	for _, r := range slices.Backward(t.repeatables) {
		if r.index < first {
			break
		}
		if start := base + int64(r.body); r.class.Singleton {
			in.objects[r.index] = readObject{class: r.class, pos: NoToken, start: start, end: start + 1, next: r.index + 1}
		}
	}
}

// adoptObjects counts the objects that the general path has read, whose tokens are gone.
func (t *readTable) adoptObjects(first int) {
	objects := t.in.objects
	for i := first; i < len(objects); i++ {
		t.objects++
		if o := &objects[i]; !o.class.Singleton || o.next != i+1 {
			*o = hiddenObject
		}
	}
}
