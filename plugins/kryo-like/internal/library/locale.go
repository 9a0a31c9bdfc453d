package library

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// noHashCode is what Java serialization stores for the hash code of a Locale or a URL.
const noHashCode = -1

// locale is the serializer of java.util.Locale: its language, country and variant.
// Its tokens have the fields that Java serialization gives it.
type locale struct{}

func (locale) Read(in *graph.Input, c *graph.Class) {
	language, country, variant := readString(in, c), readString(in, c), readString(in, c)
	in.Tokens.Object(c.Exact, len(c.Fields))
	in.Tokens.String(country)
	in.Tokens.String("") // the extensions
	in.Tokens.Int(noHashCode)
	in.Tokens.String(language)
	in.Tokens.String("") // the script
	in.Tokens.String(variant)
}

func readString(in *graph.Input, c *graph.Class) string {
	s, ok := in.String()
	if !ok {
		in.Corrupt("a part of a %s is null", c.Name)
	}
	return s
}

func (locale) Write(out *graph.Output, c *graph.Class) {
	out.OpenFields(c)
	country, extensions := nextString(out, c), nextString(out, c)
	out.Tokens.Skip() // the hash code
	language, script, variant := nextString(out, c), nextString(out, c), nextString(out, c)
	if script != "" || extensions != "" {
		out.Unsupported("Kryo stores neither the script nor the extensions of a %s, and this has %q", c.Name, script+extensions)
	}
	out.String(language)
	out.String(country)
	out.String(variant)
}

// calendar is the serializer of java.util.Calendar. Its tokens name the parts
// as Java serialization does, and have the time zone by its id.
type calendar struct{}

func (calendar) Read(in *graph.Input, c *graph.Class) {
	zone, millis, lenient := readString(in, c), in.Long(true), in.Bool()
	firstDay, minimalDays, cutover := in.Int(true), in.Int(true), in.Long(false)
	in.Tokens.Object(c.Exact, len(c.Fields))
	in.Tokens.Int(firstDay)
	in.Tokens.Long(cutover)
	in.Tokens.Bool(lenient)
	in.Tokens.Int(minimalDays)
	in.Tokens.Long(millis)
	in.Tokens.String(zone)
}

func (calendar) Write(out *graph.Output, c *graph.Class) {
	next := func(k value.Kind) *value.Reader {
		out.Expect(k, c)
		return &out.Tokens
	}
	out.OpenFields(c)
	firstDay, cutover, lenient := next(value.Int).Int(), next(value.Long).Long(), next(value.Bool).Bool()
	minimalDays, millis := next(value.Int).Int(), next(value.Long).Long()
	out.String(nextString(out, c))
	out.Long(millis, true)
	out.Bool(lenient)
	out.Int(firstDay, true)
	out.Int(minimalDays, true)
	out.Long(cutover, false)
}
