package library

import (
	"maps"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// addableRows has the serializers that come with Kryo 5, and that a program may add to its defaults.
func addableRows() []row {
	return []row{
		{"java.net.URI", all, by(text{})},
		{"java.sql.Timestamp", all, by(date{nanos: true, wholeSeconds: true})},
		{"java.util.UUID", all, by(fixedUUID{})},
		{"java.util.concurrent.atomic.AtomicBoolean", all, withFields(atomicBoolean{}, "value:int")},
		{"java.util.concurrent.atomic.AtomicInteger", all, fields("value:fixed32")},
		{"java.util.concurrent.atomic.AtomicLong", all, fields("value:fixed64")},
		{"java.util.concurrent.atomic.AtomicReference", all, fields("value")},
		{"java.util.regex.Pattern", all, withFields(flagsLastPattern{}, patternFields)},
	}
}

// Addable returns the classes whose serializers can be added to a Library.
func (l *Library) Addable() (classes []string) {
	for _, r := range l.addable {
		classes = append(classes, r.class)
	}
	return classes
}

// With returns a Library to which the serializers of some [Library.Addable] classes have been added.
func (l *Library) With(classes []string) *Library {
	if len(classes) == 0 {
		return l
	}
	with, added := *l, formsOf(l.addable, all)
	with.forms = maps.Clone(l.forms)
	for _, class := range classes {
		with.forms[class] = added[class]
	}
	return &with
}

// fixedUUID is Kryo 5's UUIDSerializer, whose halves have a fixed width.
type fixedUUID struct{}

func (fixedUUID) Read(in *graph.Input, c *graph.Class) { appendUUID(in, c, in.Fixed64(), in.Fixed64()) }

func (fixedUUID) Write(out *graph.Output, c *graph.Class) {
	high, low := nextUUID(out, c)
	out.Fixed64(high)
	out.Fixed64(low)
}

// atomicBoolean is one byte, where the class has an int.
type atomicBoolean struct{}

func (atomicBoolean) Read(in *graph.Input, c *graph.Class) {
	in.Tokens.Object(c.Exact, len(c.Fields))
	if in.Bool() {
		in.Tokens.Int(1)
	} else {
		in.Tokens.Int(0)
	}
}

func (atomicBoolean) Write(out *graph.Output, c *graph.Class) {
	out.OpenFields(c)
	out.Expect(value.Int, c)
	out.Bool(out.Tokens.Int() != 0)
}

// flagsLastPattern is Kryo 5's PatternSerializer.
type flagsLastPattern struct{}

func (flagsLastPattern) Read(in *graph.Input, c *graph.Class) {
	expression, flags := readString(in, c), in.Int(true)
	in.Tokens.Object(c.Exact, len(c.Fields))
	in.Tokens.Int(flags)
	in.Tokens.String(expression)
}

func (flagsLastPattern) Write(out *graph.Output, c *graph.Class) {
	expression, flags := nextPattern(out, c)
	out.String(expression)
	out.Int(flags, true)
}
