package decode

import (
	"math/big"

	"github.com/google/uuid"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/format/jtext"
	"github.com/blockserde/blockserde/sdk/format/jtime"
	"github.com/blockserde/blockserde/sdk/value"
)

func (d *decoder) own(n *node) *value.Class { return d.out.Named(n.layout.class.Name) }

// integer returns the value of a java.math.BigInteger, or nil.
func (d *decoder) integer(n *node) *big.Int {
	magnitude, ok := d.primitivesOf(d.field(n, "magnitude"), value.Byte)
	const copies = 4 // on the way to two's complement
	if !ok || !d.within(d.limits.Share(), copies*len(magnitude), "bytes to convert a big number") {
		return nil
	}
	number := new(big.Int).SetBytes(magnitude)
	if d.intField(n, "signum") < 0 {
		number.Neg(number)
	}
	return number
}

func (d *decoder) decimal(n *node, unscaled *big.Int, scale int) bool {
	if unscaled != nil {
		d.out.Decimal(d.own(n), value.Unscaled(unscaled), int32(scale))
	}
	return unscaled != nil
}

func (d *decoder) bigInteger(n *node) bool { return d.decimal(n, d.integer(n), 0) }
func (d *decoder) bigDecimal(n *node) bool { return d.decimalOf(n, n) }

func (d *decoder) decimalOf(n, number *node) bool {
	return d.decimal(n, d.integer(d.object(d.field(number, "intVal"))), d.intField(number, "scale"))
}

func (d *decoder) scalaBigDecimal(n *node) bool {
	return d.decimalOf(n, d.object(d.field(n, "bigDecimal")))
}

func (d *decoder) scalaBigInt(n *node) bool {
	number := d.field(n, "_bigInteger")
	switch small := d.field(n, "_long"); {
	case number.kind == null && small.primitive == value.Long:
		return d.decimal(n, big.NewInt(int64(small.bits)), 0)
	case number.kind == absent:
		number = d.field(n, "bigInteger")
	}
	return d.decimal(n, d.integer(d.object(number)), 0)
}

// onlyBytes returns custom data that holds no objects.
func (d *decoder) onlyBytes(n *node) cursor {
	head, rest := d.head(d.written(n))
	return cursor{rest: head, short: len(rest) > 0}
}

// date converts java.util.Date and its subclasses. A Timestamp has the
// fraction of its second in a field of its own.
func (d *decoder) date(n *node) bool {
	c := d.onlyBytes(n)
	seconds, nanos, ok := instantOf(int64(c.number(8)), int32(d.intField(n, "nanos")))
	if !ok || !c.done() {
		return false
	}
	d.out.Time(d.own(n), seconds, nanos)
	return true
}

func instantOf(millis int64, moreNanos int32) (seconds int64, nanos int32, ok bool) {
	seconds, fraction := millis/1000, millis%1000*1e6+int64(max(moreNanos, 0))
	if fraction < 0 {
		seconds, fraction = seconds-1, fraction+1e9
	}
	return seconds + fraction/1e9, int32(fraction % 1e9), moreNanos < 1e9
}

func (d *decoder) time(n *node) bool {
	c := d.onlyBytes(n)
	return d.emitTime(&c)
}

// emitTime emits the data of a [wire.TimeProxy], if that is as expected.
func (d *decoder) emitTime(c *cursor) bool {
	class, v, ok := c.taggedTime()
	switch {
	case !ok:
		return false
	case class == value.InstantClass:
		d.out.Time(d.out.Named(class), v.Seconds, v.Nano)
	case class == value.LocalDateTimeClass:
		d.out.Time(d.out.Named(class), v.EpochSecond(), v.Nano)
	case class == value.LocalDateClass:
		d.out.Date(v.EpochDay())
	default:
		text, _ := jtime.Format(class, v)
		d.out.Text(d.out.Named(class), text)
	}
	return true
}

// taggedTime reads all the data of a [wire.TimeProxy].
func (c *cursor) taggedTime() (class string, v jtime.Value, ok bool) {
	tag := c.number(1)
	if tag >= uint64(len(wire.TimeClasses)) {
		return "", v, false
	}
	class = wire.TimeClasses[tag]
	v = c.time(class)
	return class, v, c.done() && v.Valid(class)
}

func (c *cursor) time(class string) (v jtime.Value) {
	parts := jtime.PartsOf(class)
	if parts&jtime.HasSeconds != 0 {
		v.Seconds, v.Nano = int64(c.number(8)), c.int()
	}
	if parts&jtime.HasAmounts != 0 {
		v.Year, v.Month, v.Day = c.int(), c.int(), c.int()
	}
	if parts&jtime.HasYear != 0 {
		v.Year = c.int()
	}
	if parts&jtime.HasMonth != 0 {
		v.Month = c.byte()
	}
	if parts&jtime.HasDay != 0 {
		v.Day = c.byte()
	}
	if parts&jtime.HasClock != 0 {
		c.clock(&v)
	}
	if parts&jtime.HasOffset != 0 {
		v.Offset = c.offset()
	}
	switch {
	case parts&jtime.HasZone == 0:
	case class == jtime.ZoneID || c.byte() == wire.RegionZone:
		v.Zone = string(c.utf())
	case c.offset() != v.Offset:
		c.short = true
	}
	return v
}

// clock reads units up to one with its bits inverted, after which all are zero.
func (c *cursor) clock(v *jtime.Value) {
	for _, unit := range []*int32{&v.Hour, &v.Minute, &v.Second} {
		*unit = c.byte()
		if *unit < 0 {
			*unit = ^*unit
			return
		}
	}
	v.Nano = c.int()
}

func (c *cursor) offset() int32 {
	if quarters := c.byte(); quarters != wire.OddOffset {
		return quarters * wire.QuarterHour
	}
	return c.int()
}

func (d *decoder) uuid(n *node) bool {
	high, low := d.field(n, "mostSigBits"), d.field(n, "leastSigBits")
	if high.primitive != value.Long || low.primitive != value.Long {
		return false
	}
	var id uuid.UUID
	be.PutUint64(id[:], high.bits)
	be.PutUint64(id[8:], low.bits)
	d.out.Text(d.own(n), id.String())
	return true
}

func (d *decoder) uri(n *node) bool {
	text, ok := d.string(d.field(n, "string"))
	if ok {
		d.out.Text(d.own(n), string(text))
	}
	return ok
}

// builder converts a count and a char array: a StringBuffer's fields, or a StringBuilder's custom data.
func (d *decoder) builder(n *node) bool {
	count, array := d.intField(n, "count"), d.field(n, "value")
	if head, rest := d.head(d.written(n)); len(head) == 4 && len(rest) == 1 {
		count, array = int(int32(be.Uint32(head))), rest[0]
	}
	chars, ok := d.primitivesOf(array, value.Char)
	if !ok || count < 0 || count > len(chars)/2 {
		return false
	}
	// Any unit may take three bytes in modified UTF-8.
	modified := value.Grow([]byte(nil), 3*count)
	for i := range count {
		unit := be.Uint16(chars[2*i:])
		modified = append(modified, 0xe0|byte(unit>>12), 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
	}
	text, _ := jtext.Decode(modified[:0], modified) // in place, since text only shrinks
	if d.within(d.limits.RecordSize, len(text), "bytes in one record") {
		d.out.Text(d.own(n), string(text))
	}
	return true
}

func (d *decoder) utf8String(n *node) bool {
	c := d.onlyBytes(n)
	if size := int(c.int()); c.short || size != len(c.rest) {
		return false
	}
	d.out.Text(d.own(n), string(c.rest))
	return true
}

func (d *decoder) bitmap(n *node) bool {
	c := d.onlyBytes(n)
	if !c.short {
		d.out.Bitmap(c.rest)
	}
	return !c.short
}
