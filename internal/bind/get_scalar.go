package bind

import (
	"bytes"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

func (g *getter) setScalar(t reflect.Type, c category) {
	g.get = map[category]getFunc{
		catBool: g.getBool, catInteger: g.getInteger, catFloat: g.getFloat, catString: g.getString,
		catTime: g.getTime, catDate: g.getDate, catBigInt: g.getBigInt, catDecimal: g.getDecimal,
		catUUID: g.getUUID, catBitmap: g.getBitmap,
	}[c]
	switch {
	case t == durationType:
		g.get = g.getDuration
	case c == catString:
		g.kind = value.String
	case c == catBool || c == catFloat || c == catInteger && !isUnsigned(t.Kind()):
		g.kind = primitiveKind(t)
	}
}

func (g *getter) getBool(d *Decoding, v reflect.Value) *failure {
	if d.r.Peek() != value.Bool {
		return g.otherwise(d, v)
	}
	v.SetBool(d.r.Bool())
	return nil
}

// integer reads the next token if it is an integer.
func (d *Decoding) integer() (n int64, ok bool) {
	switch d.r.Peek() {
	case value.Long:
		return d.r.Long(), true
	case value.Int:
		return int64(d.r.Int()), true
	case value.Short:
		return int64(d.r.Short()), true
	case value.Char:
		return int64(d.r.Char()), true
	case value.Byte:
		return int64(d.r.Byte()), true
	default:
		return 0, false
	}
}

func (g *getter) getInteger(d *Decoding, v reflect.Value) *failure {
	if v.Kind() == reflect.Uint8 && d.r.Peek() == value.Byte && d.signs == sameBits {
		v.SetUint(uint64(uint8(d.r.Byte())))
		return nil
	}
	if n, ok := d.integer(); ok {
		return setInteger(v, n)
	}
	if d.r.Peek() != value.Decimal {
		return g.otherwise(d, v)
	}
	switch n, f := d.wholeNumber(v.Type()); {
	case f != nil:
		return f
	case n.IsInt64():
		return setInteger(v, n.Int64())
	case n.IsUint64() && v.CanUint() && !v.OverflowUint(n.Uint64()):
		v.SetUint(n.Uint64())
		return nil
	default:
		return doesNotFit(showDecimal(n, 0), v.Type())
	}
}

func setInteger(v reflect.Value, n int64) *failure {
	switch {
	case v.CanInt() && !v.OverflowInt(n):
		v.SetInt(n)
	case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	default:
		return doesNotFit(n, v.Type())
	}
	return nil
}

// wholeNumber reads a decimal that has no fraction.
func (d *Decoding) wholeNumber(target reflect.Type) (*big.Int, *failure) {
	_, b, scale := d.r.Decimal()
	if f := d.allocate(bigCopies, uintptr(len(b))); f != nil {
		return nil, f
	}
	unscaled := value.BigInt(b)
	if n, ok := rescale(unscaled, int64(scale), 0); ok {
		return n, nil
	}
	return nil, doesNotFit(showDecimal(unscaled, int64(scale)), target)
}

func (g *getter) getFloat(d *Decoding, v reflect.Value) *failure {
	var x float64
	switch d.r.Peek() {
	case value.Double:
		x = d.r.Double()
	case value.Float:
		if v.Kind() == reflect.Float32 {
			*float32At(v) = d.r.Float()
			return nil
		}
		x = float64(d.r.Float())
	default:
		n, ok := d.integer()
		if !ok {
			return g.otherwise(d, v)
		}
		x = float64(n)
		if !isExactDouble(n) {
			return doesNotFit(n, v.Type())
		}
	}
	if v.Kind() == reflect.Float32 && !isExactFloat(x) {
		return doesNotFit(x, v.Type())
	}
	v.SetFloat(x)
	return nil
}

// name reads the next token if it is a string, or is described by one.
func (d *Decoding) name() (text []byte, ok bool) {
	switch d.r.Peek() {
	case value.String:
		text = d.r.StringBytes()
	case value.Text:
		_, text = d.r.Text()
	case value.Enum:
		_, text = d.r.Enum()
	default:
		return nil, false
	}
	return text, true
}

func (g *getter) getString(d *Decoding, v reflect.Value) *failure {
	text, ok := d.name()
	if !ok {
		return g.otherwise(d, v)
	}
	v.SetString(d.text(text))
	return nil
}

// getEnum reads a constant of the type's own class, or the name of one.
func (c *compiler) getEnum(g *getter, t reflect.Type) getFunc {
	class, constants := c.enum(t)
	return func(d *Decoding, v reflect.Value) *failure {
		if k := d.r.Peek(); k != value.String && (k != value.Enum || d.r.PeekClass().Name != class) {
			return g.otherwise(d, v)
		}
		name, _ := d.name()
		switch i := slices.IndexFunc(constants, func(s string) bool { return s == string(name) }); {
		case i < 0:
			return failf("%v has no constant %.80q", t, name)
		case v.Kind() == reflect.String:
			v.SetString(constants[i])
			return nil
		default:
			return setInteger(v, int64(i))
		}
	}
}

// set assigns x to v, whose type is T, without the allocation of reflect.ValueOf.
func set[T any](v reflect.Value, x T) *failure {
	*as[*T](v.Addr()) = x
	return nil
}

// maxSeconds lies beyond Java's years, and within what time.Time can count.
const maxSeconds = 1 << 56

func (g *getter) getTime(d *Decoding, v reflect.Value) *failure {
	switch d.r.Peek() {
	case value.Time:
		_, seconds, nanos := d.r.Time()
		if seconds < -maxSeconds || seconds > maxSeconds {
			return failf("the second %d does not fit time.Time", seconds)
		}
		*mem.At[time.Time](mem.AddressOf(v)) = time.Unix(seconds, int64(nanos)).UTC()
		return nil
	case value.Date:
		days := d.r.Date()
		if days < -maxSeconds/secondsPerDay || days > maxSeconds/secondsPerDay {
			return failf("the day %d does not fit time.Time", days)
		}
		return set(v, jvm.Date(days).Time())
	default:
		return g.otherwise(d, v)
	}
}

func (g *getter) getDate(d *Decoding, v reflect.Value) *failure {
	if d.r.Peek() != value.Date {
		return g.otherwise(d, v)
	}
	v.SetInt(d.r.Date())
	return nil
}

func (g *getter) getBigInt(d *Decoding, v reflect.Value) *failure {
	if n, ok := d.integer(); ok {
		as[*big.Int](v.Addr()).SetInt64(n)
		return nil
	}
	if d.r.Peek() != value.Decimal {
		return g.otherwise(d, v)
	}
	n, f := d.wholeNumber(v.Type())
	if f == nil {
		as[*big.Int](v.Addr()).Set(n)
	}
	return f
}

func (g *getter) getDecimal(d *Decoding, v reflect.Value) *failure {
	if n, ok := d.integer(); ok {
		return set(v, decimal.NewFromInt(n))
	}
	if d.r.Peek() != value.Decimal {
		return g.otherwise(d, v)
	}
	_, unscaled, scale := d.r.Decimal()
	if scale == math.MinInt32 {
		return failf("the scale %d does not fit %v", scale, v.Type())
	}
	if f := d.allocate(bigCopies, uintptr(len(unscaled))); f != nil {
		return f
	}
	return set(v, decimal.NewFromBigInt(value.BigInt(unscaled), -scale))
}

func (g *getter) getUUID(d *Decoding, v reflect.Value) *failure {
	text, ok := d.name()
	if !ok {
		return g.otherwise(d, v)
	}
	id, err := uuid.ParseBytes(text)
	if err != nil {
		return failf("%.80q is no UUID", text)
	}
	return set(v, id)
}

func (g *getter) getBitmap(d *Decoding, v reflect.Value) (f *failure) {
	if d.r.Peek() != value.Bitmap {
		return g.otherwise(d, v)
	}
	// The library trusts its input in places.
	defer func() {
		if p := recover(); p != nil {
			f = failf("the bitmap is damaged: %v", p)
		}
	}()
	bitmap, portable := as[*roaring.Bitmap](v.Addr()), bytes.NewReader(d.r.Bitmap())
	if _, err := bitmap.ReadFrom(portable); err != nil {
		return failf("the bitmap is damaged: %w", err)
	}
	if portable.Len() > 0 {
		return failf("the bitmap is damaged: %d bytes follow its end", portable.Len())
	}
	return checkBitmap(bitmap)
}

// checkBitmap refuses a bitmap that breaks the library's invariants. Validate
// also faults runs that another container would hold in fewer bytes, which do
// no harm and which Java leaves behind.
func checkBitmap(bitmap *roaring.Bitmap) *failure {
	if bitmap.Validate() == nil {
		return nil
	}
	compact := bitmap.Clone()
	compact.RunOptimize()
	if err := compact.Validate(); err != nil {
		return failf("the bitmap is damaged: %w", err)
	}
	return nil
}
