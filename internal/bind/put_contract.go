package bind

import (
	"cmp"
	"reflect"
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/contract"
	"github.com/blockserde/blockserde/sdk/value"
)

// check returns the stream's Checker, which most records never need.
func (e *Encoding) check() *contract.Checker {
	if e.checker == nil {
		e.checker = contract.NewChecker(e.w, e.plans.Declarations)
	}
	if !e.checking {
		e.checking = true
		e.checker.StartRecord(e.start)
	}
	return e.checker
}

// collectionRules are a class's rules outside a row and within one. One plan may
// serve both.
type collectionRules struct{ object, row contract.Rules }

func (c *compiler) rulesOf(name string, k value.Kind) collectionRules {
	class := &value.Class{Name: name}
	if (value.Type{Name: name}).Kind() == value.Object {
		known, _ := c.classPath(name) // the serializer reports a class that it cannot write
		class = cmp.Or(known, class)
	}
	return collectionRules{contract.RulesOf(class, k, false), contract.RulesOf(class, k, true)}
}

func (r *collectionRules) in(row bool) *contract.Rules {
	if row {
		return &r.row
	}
	return &r.object
}

// genericRules returns the rules of a generic collection's class, which may be a subclass.
func (e *Encoding) genericRules(class *value.Class, k value.Kind) contract.Rules {
	if class.Super == nil && (value.Type{Name: class.Name}).Kind() == value.Object {
		known, _ := e.layoutOf(class.Name, nil) // the serializer reports a class that it cannot write
		class = cmp.Or(known, class)
	}
	return contract.RulesOf(class, k, e.Rows)
}

// checks are those of one collection that is being written.
type checks struct {
	contract.Collection
	keys, values bool
}

// beginChecks starts a collection whose elements or keys are of the Go type t.
func (e *Encoding) beginChecks(rules contract.Rules, t reflect.Type) (c checks) {
	c.keys, c.values = rules.ChecksKeys(), rules.ChecksValues()
	if c.keys {
		c.Collection = e.check().Begin(rules)
		c.ObjectsAreValues = t.Kind() == reflect.Struct
	}
	return c
}

// key checks the element or key at pos, unless writing it has failed.
func (c *checks) key(e *Encoding, pos value.Pos, f *failure) *failure {
	if f != nil || !c.keys {
		return f
	}
	return fail(e.checker.Key(&c.Collection, pos))
}

// value is key for a map's value.
func (c *checks) value(e *Encoding, pos value.Pos, f *failure) *failure {
	if f != nil || !c.values {
		return f
	}
	return fail(e.checker.Value(&c.Collection, pos))
}

func (c *checks) end(e *Encoding) *failure {
	if c.keys {
		e.checker.End(&c.Collection)
	}
	return e.leave()
}

// column returns the plan for a field, which refuses null if the field does.
func column(plan *putter, field *value.Field) *putter {
	if !field.NotNull || plan.kind != value.Invalid {
		return plan
	}
	return &putter{shortcut: notNullWriter{plan}, put: func(e *Encoding, v reflect.Value) *failure {
		pos := e.w.Pos()
		return e.checkColumn(field, pos, plan.put(e, v))
	}}
}

// wholeRow returns the plan for a record that is a row.
func wholeRow(plan *putter) *putter {
	return &putter{put: func(e *Encoding, v reflect.Value) *failure {
		f := plan.put(e, v)
		if f == nil && v.Kind() != reflect.Struct && e.check().Column(e.start) != nil {
			return failf("a record cannot be null where it is to be a row")
		}
		return f
	}}
}

// checkColumn checks the field's value at pos, unless writing it has failed.
func (e *Encoding) checkColumn(field *value.Field, pos value.Pos, f *failure) *failure {
	if f != nil || !field.NotNull {
		return f
	}
	return fail(e.check().Column(pos))
}

// checkText refuses what the serializer would. A SQL string may hold any bytes.
func (e *Encoding) checkText(s string) *failure {
	if e.Rows || utf8.ValidString(s) {
		return nil
	}
	return fail(contract.CheckText(s))
}

// string writes a String of the declared type.
func (e *Encoding) string(s string, as *value.Type) *failure {
	if as.HasLength {
		if err := contract.CheckLength(s, as.Length); err != nil {
			return fail(err)
		}
	}
	if e.w.ValidString(s) {
		return nil
	}
	e.w.String(s)
	return e.checkText(s)
}
