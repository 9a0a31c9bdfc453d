package library

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format/jtime"
	"github.com/blockserde/blockserde/sdk/value"
)

// date is the serializer of java.util.Date and its subclasses: milliseconds, and for
// a Timestamp all the nanoseconds of the second too.
type date struct {
	nanos bool
	// wholeSeconds tells that the milliseconds leave out what the nanoseconds have.
	wholeSeconds bool
}

func (date) Kind() value.Kind { return value.Time }

func (d date) Read(in *graph.Input, c *graph.Class) {
	seconds, nanos := d.read(in)
	in.Tokens.Time(c.Exact, seconds, nanos)
}

func (d date) ReadColumn(in *graph.Input, _ *graph.Class, to *value.Column) {
	to.AppendTime(d.read(in))
}

func (d date) read(in *graph.Input) (seconds int64, nanos int32) {
	t := time.UnixMilli(in.Long(true))
	nanos = int32(t.Nanosecond())
	if d.nanos {
		nanos = in.Int(true)
		if nanos < 0 || nanos >= 1e9 {
			in.Corrupt("a Timestamp has %d nanoseconds", nanos)
		}
	}
	return t.Unix(), nanos
}

func (d date) Write(out *graph.Output, c *graph.Class) {
	out.Expect(value.Time, c)
	_, seconds, nanos := out.Tokens.Time()
	d.WriteTime(out, c, seconds, nanos)
}

func (d date) WriteColumn(out *graph.Output, c *graph.Class, from *value.Cursor) {
	seconds, nanos := nextTime(out, from)
	d.WriteTime(out, c, seconds, nanos)
}

func nextTime(out *graph.Output, from *value.Cursor) (seconds int64, nanos int32) {
	seconds, nanos = from.Time()
	if nanos < 0 || nanos >= 1e9 {
		out.Fail(value.ErrMalformed)
	}
	return seconds, nanos
}

func (d date) WriteTime(out *graph.Output, c *graph.Class, seconds int64, nanos int32) {
	t := time.Unix(seconds, int64(nanos))
	millis := t.UnixMilli()
	if seconds < math.MinInt64/1000-1 || seconds > math.MaxInt64/1000 || time.UnixMilli(millis).Unix() != seconds {
		out.Unsupported("a %s cannot lie %d seconds from 1970", c.Name, seconds)
	}
	if !d.nanos && nanos%1e6 != 0 {
		out.Unsupported("a %s holds milliseconds, and the time has %d nanoseconds", c.Name, nanos)
	}
	if d.wholeSeconds {
		millis -= int64(nanos / 1e6)
	}
	out.Long(millis, true)
	if d.nanos {
		out.Int(nanos, true)
	}
}

// temporal is the serializer of this class of java.time.
type temporal string

const (
	// An offset is a byte of quarter hours, or else oddOffset and its seconds.
	quarterHour = 900
	oddOffset   = 127
)

func (t temporal) parts() jtime.Parts {
	parts := jtime.PartsOf(string(t))
	if parts&jtime.HasZone != 0 {
		parts &^= jtime.HasOffset
	}
	return parts
}

// Kind is Invalid for the classes that are read as text.
func (t temporal) Kind() value.Kind {
	switch t {
	case value.InstantClass, value.LocalDateTimeClass:
		return value.Time
	case value.LocalDateClass:
		return value.Date
	}
	return value.Invalid
}

func (t temporal) read(in *graph.Input, c *graph.Class) jtime.Value {
	v := t.readParts(in)
	if !v.Valid(string(t)) {
		in.Corrupt("a %s has the impossible parts %+v", c.Name, v)
	}
	if t == value.LocalDateTimeClass {
		v.Seconds = v.EpochSecond()
	}
	return v
}

func (t temporal) ReadColumn(in *graph.Input, c *graph.Class, to *value.Column) {
	if v := t.read(in, c); t == value.LocalDateClass {
		to.Append64(uint64(v.EpochDay()))
	} else {
		to.AppendTime(v.Seconds, v.Nano)
	}
}

func (t temporal) Read(in *graph.Input, c *graph.Class) {
	switch v := t.read(in, c); t.Kind() {
	case value.Time:
		in.Tokens.Time(c.Exact, v.Seconds, v.Nano)
	case value.Date:
		in.Tokens.Date(v.EpochDay())
	default:
		if t == jtime.ZonedDateTime && v.Zone != "" {
			v.Offset = offsetIn(in, v.Zone, v.EpochSecond())
		}
		text, _ := jtime.Format(string(t), v)
		in.Tokens.Text(c.Semantic, text)
	}
}

func (t temporal) readParts(in *graph.Input) (v jtime.Value) {
	parts := t.parts()
	switch {
	case t == value.InstantClass:
		v.Seconds, v.Nano = in.Long(true), in.Int(true)
	case parts&jtime.HasSeconds != 0:
		v.Seconds, v.Nano = in.Fixed64(), in.Int(true)
	case parts&jtime.HasAmounts != 0:
		v.Year, v.Month, v.Day = in.Int(true), in.Int(true), in.Int(true)
	case parts&jtime.HasYear != 0:
		v.Year = in.Int(true)
	}
	if parts&jtime.HasMonth != 0 {
		v.Month = int32(in.Byte())
	}
	if parts&jtime.HasDay != 0 {
		v.Day = int32(in.Byte())
	}
	if parts&jtime.HasClock != 0 {
		readClock(in, &v)
	}
	if parts&jtime.HasOffset != 0 {
		v.Offset = int32(int8(in.Byte())) * quarterHour
		if v.Offset == oddOffset*quarterHour {
			v.Offset = in.Fixed32()
		}
	}
	if parts&jtime.HasZone != 0 {
		id, _ := in.String()
		zone, err := jtime.Parse(jtime.ZoneID, id)
		if err != nil {
			in.Corrupt("%.80q is not the id of a time zone", id)
		}
		v.Zone, v.Offset = zone.Zone, zone.Offset
	}
	return v
}

// readClock reads a time of day. It ends early, with an inverted byte, if the rest is 0.
func readClock(in *graph.Input, v *jtime.Value) {
	for _, part := range []*int32{&v.Hour, &v.Minute, &v.Second} {
		*part = int32(int8(in.Byte()))
		if *part < 0 {
			*part = ^*part
			return
		}
	}
	v.Nano = in.Int(true)
}

// locations holds the zones that have been loaded, by id.
var locations sync.Map

// offsetIn returns a zone's offset at a local time, and the earlier of two, as
// ZonedDateTime.of does.
func offsetIn(in *graph.Input, zone string, local int64) int32 {
	earlier, _, err := offsetsIn(zone, local)
	if err != nil {
		in.Fail(err)
	}
	return earlier
}

// offsetsIn is offsetsAt for a zone's id.
func offsetsIn(zone string, local int64) (earlier, later int32, err error) {
	for _, prefix := range []string{"UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(zone, prefix); ok {
			if fixed, err := jtime.Parse(jtime.ZoneOffset, rest); err == nil || rest == "" {
				return fixed.Offset, fixed.Offset, nil
			}
		}
	}
	location, ok := locationOf(zone)
	if !ok {
		return 0, 0, sdk.ErrUnsupported.Errorf(`the rules of the time zone %q are not known; `+
			`if the machine lacks its zone file, a Go program brings its own with import _ "time/tzdata"`, zone)
	}
	earlier, later = offsetsAt(location, local)
	return earlier, later, nil
}

func locationOf(zone string) (*time.Location, bool) {
	if location, ok := locations.Load(zone); ok {
		return location.(*time.Location), true
	}
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" || strings.Contains(zone, "//") || strings.Contains(zone, ".") {
		return nil, false
	}
	locations.Store(zone, location)
	return location, true
}

// offsetsAt returns the offsets of a local time. They differ if it comes twice, as when clocks are put back.
func offsetsAt(location *time.Location, local int64) (earlier, later int32) {
	at := func(instant int64) int32 {
		_, offset := time.Unix(instant, 0).In(location).Zone()
		return int32(offset)
	}
	const day = 24 * 3600
	earlier, later = at(local-day), at(local+day)
	switch {
	case at(local-int64(earlier)) != earlier:
		return later, later
	case at(local-int64(later)) != later:
		return earlier, earlier
	default:
		return earlier, later
	}
}

// isRepeat reports whether a ZonedDateTime is the second instant that has its local time.
func isRepeat(out *graph.Output, v jtime.Value) bool {
	if v.Zone == "" {
		return false
	}
	earlier, later, err := offsetsIn(v.Zone, v.EpochSecond())
	if err != nil {
		out.Fail(err)
	}
	return v.Offset == later && later != earlier
}

func (t temporal) Write(out *graph.Output, c *graph.Class) {
	v, ok := t.next(out, c)
	t.write(out, c, v, ok)
}

func (t temporal) WriteColumn(out *graph.Output, c *graph.Class, from *value.Cursor) {
	if t == value.LocalDateClass {
		v, ok := jtime.FromEpochDay(int64(from.Uint64()))
		t.write(out, c, v, ok)
		return
	}
	seconds, nanos := nextTime(out, from)
	t.WriteTime(out, c, seconds, nanos)
}

func (t temporal) WriteTime(out *graph.Output, c *graph.Class, seconds int64, nanos int32) {
	v, ok := t.at(seconds, nanos)
	t.write(out, c, v, ok)
}

func (t temporal) write(out *graph.Output, c *graph.Class, v jtime.Value, inRange bool) {
	if !inRange || !v.Valid(string(t)) {
		out.Unsupported("a value is outside the range of a %s", c.Name)
	}
	if t == jtime.ZonedDateTime && isRepeat(out, v) {
		text, _ := jtime.Format(string(t), v)
		out.Unsupported("Kryo stores no offset, so %s would be read as the earlier instant with that local time; use an OffsetDateTime, or the zone UTC", text)
	}
	t.writeParts(out, v)
}

// at returns the value of a Time.
func (t temporal) at(seconds int64, nanos int32) (v jtime.Value, ok bool) {
	if t == value.InstantClass {
		return jtime.Value{Seconds: seconds, Nano: nanos}, true
	}
	return jtime.FromEpochSecond(seconds, nanos)
}

func (t temporal) next(out *graph.Output, c *graph.Class) (v jtime.Value, ok bool) {
	switch t.Kind() {
	case value.Date:
		out.Expect(value.Date, c)
		return jtime.FromEpochDay(out.Tokens.Date())
	case value.Time:
		out.Expect(value.Time, c)
		_, seconds, nanos := out.Tokens.Time()
		return t.at(seconds, nanos)
	default:
		v, err := jtime.Parse(string(t), string(nextText(out, c)))
		if err != nil {
			out.Fail(err)
		}
		return v, true
	}
}

func (t temporal) writeParts(out *graph.Output, v jtime.Value) {
	parts := t.parts()
	switch {
	case t == value.InstantClass:
		out.Long(v.Seconds, true)
		out.Int(v.Nano, true)
	case parts&jtime.HasSeconds != 0:
		out.Fixed64(v.Seconds)
		out.Int(v.Nano, true)
	case parts&jtime.HasAmounts != 0:
		out.Int(v.Year, true)
		out.Int(v.Month, true)
		out.Int(v.Day, true)
	case parts&jtime.HasYear != 0:
		out.Int(v.Year, true)
	}
	if parts&jtime.HasMonth != 0 {
		out.Byte(byte(v.Month))
	}
	if parts&jtime.HasDay != 0 {
		out.Byte(byte(v.Day))
	}
	if parts&jtime.HasClock != 0 {
		writeClock(out, v)
	}
	switch {
	case parts&jtime.HasZone != 0:
		out.String(v.ZoneID())
	case parts&jtime.HasOffset == 0:
	case v.Offset%quarterHour == 0:
		out.Byte(byte(v.Offset / quarterHour))
	default:
		out.Byte(oddOffset)
		out.Fixed32(v.Offset)
	}
}

func writeClock(out *graph.Output, v jtime.Value) {
	hour, minute, second := byte(v.Hour), byte(v.Minute), byte(v.Second)
	switch {
	case v.Nano != 0:
		out.Buf = append(out.Buf, hour, minute, second)
		out.Int(v.Nano, true)
	case second != 0:
		out.Buf = append(out.Buf, hour, minute, ^second)
	case minute != 0:
		out.Buf = append(out.Buf, hour, ^minute)
	default:
		out.Byte(^hour)
	}
}
