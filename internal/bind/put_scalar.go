package bind

import (
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

func putPrimitive(t reflect.Type, as value.Type) putFunc {
	switch k, from := as.Kind(), primitiveKind(t); {
	case t == durationType && as.Name == value.DurationClass:
		return putDuration
	case from == value.Bool && k == value.Bool:
		return func(e *Encoding, v reflect.Value) *failure { e.w.Bool(v.Bool()); return nil }
	case from == value.Bool || k == value.Bool:
		return nil
	case from == value.Float && k == value.Float:
		return func(e *Encoding, v reflect.Value) *failure { e.w.Float(*float32At(v)); return nil }
	case !isInteger(t.Kind()) && (k == value.Float || k == value.Double):
		return func(e *Encoding, v reflect.Value) *failure { return e.float(v.Float(), k) }
	case !isInteger(t.Kind()) || !k.IsPrimitive() && k != value.Decimal:
		return nil
	case t.Kind() == reflect.Uint8 && k == value.Byte:
		return func(e *Encoding, v reflect.Value) *failure { e.w.Byte(int8(v.Uint())); return nil }
	case k == value.Decimal:
		return func(e *Encoding, v reflect.Value) *failure {
			if v.CanInt() {
				return e.decimal(big.NewInt(v.Int()), 0, &as)
			}
			return e.decimal(new(big.Int).SetUint64(v.Uint()), 0, &as)
		}
	case isUnsigned(t.Kind()):
		return func(e *Encoding, v reflect.Value) *failure {
			if v.Uint() > math.MaxInt64 {
				return doesNotFit(v.Uint(), k)
			}
			return e.integer(int64(v.Uint()), k)
		}
	default:
		return func(e *Encoding, v reflect.Value) *failure { return e.integer(v.Int(), k) }
	}
}

// float32At is the variable v, or a copy. Reflection would pass it through a float64,
// which changes the bits of some NaNs.
func float32At(v reflect.Value) *float32 { return mem.At[float32](mem.Target(pointerTo(v))) }

func doesNotFit(x, target any) *failure { return failf("%v does not fit %v", x, target) }

func (e *Encoding) integer(n int64, k value.Kind) *failure {
	switch {
	case k == value.Long:
		e.w.Long(n)
	case k == value.Int && n == int64(int32(n)):
		e.w.Int(int32(n))
	case k == value.Short && n == int64(int16(n)):
		e.w.Short(int16(n))
	case k == value.Char && n == int64(uint16(n)):
		e.w.Char(uint16(n))
	case k == value.Byte && n == int64(int8(n)):
		e.w.Byte(int8(n))
	case (k == value.Float || k == value.Double) && isExactDouble(n):
		return e.float(float64(n), k)
	default:
		return doesNotFit(n, k)
	}
	return nil
}

func isExactDouble(n int64) bool  { return float64(n) < 1<<63 && int64(float64(n)) == n }
func isExactFloat(x float64) bool { return float64(float32(x)) == x || math.IsNaN(x) }

func (e *Encoding) float(x float64, k value.Kind) *failure {
	switch {
	case k == value.Double:
		e.w.Double(x)
	case isExactFloat(x):
		e.w.Float(float32(x))
	default:
		return doesNotFit(x, k)
	}
	return nil
}

// utf8StringClass is Spark's own string, which holds any bytes.
const utf8StringClass = "org.apache.spark.unsafe.types.UTF8String"

func (c *compiler) putString(plan *putter, as value.Type) (putFunc, *failure) {
	switch as.Kind() {
	case value.String:
		if !as.HasLength {
			plan.kind, plan.op, plan.shortcut = value.String, cellString, scalarWriter(value.String)
		}
		plan.readsOnly = true
		return func(e *Encoding, v reflect.Value) *failure { return e.string(v.String(), &as) }, nil
	case value.Text:
		class := &value.Class{Name: value.Concrete(as.Name)}
		return func(e *Encoding, v reflect.Value) *failure {
			e.w.Text(class, v.String())
			if class.Name == utf8StringClass {
				return nil
			}
			return e.checkText(v.String())
		}, nil
	}
	class, err := c.classPath(as.Name)
	if class == nil || !class.Is(value.IsEnum) {
		return nil, fail(err)
	}
	return func(e *Encoding, v reflect.Value) *failure { return e.enum(class, v.String()) }, nil
}

func (e *Encoding) enum(class *value.Class, constant string) *failure {
	if len(class.Constants) > 0 && !slices.Contains(class.Constants, constant) {
		return failf("the enum %s has no constant %q", class.Name, constant)
	}
	e.w.Enum(class, constant)
	return e.checkText(constant)
}

// putEnum writes a constant, or its name where a string is declared.
func (c *compiler) putEnum(t reflect.Type, as value.Type) (putFunc, *failure) {
	class, err := c.layout(t)
	asName := as.Kind() == value.String
	if err != nil || as.Name != class.Name && !asName {
		return nil, fail(err)
	}
	_, constants := c.enum(t)
	return func(e *Encoding, v reflect.Value) *failure {
		var name string
		switch {
		case v.Kind() == reflect.String:
			name = v.String()
		case v.CanInt() && uint64(v.Int()) < uint64(len(constants)):
			name = constants[v.Int()]
		case v.CanUint() && v.Uint() < uint64(len(constants)):
			name = constants[v.Uint()]
		default:
			return failf("the enum %s has no ordinal %v", class.Name, v)
		}
		if asName {
			return e.string(name, &as)
		}
		return e.enum(class, name)
	}, nil
}

func putWellKnown(plan *putter, from category, to value.Type) putFunc {
	switch k := to.Kind(); {
	case from == catTime && (k == value.Time || k == value.Date):
		plan.readsOnly = true
		if holdsAnyInstant(to.Name) {
			w := instantWriter{&value.Class{Name: to.Name}}
			plan.shortcut = w
			return w.put
		}
		return func(e *Encoding, v reflect.Value) *failure { return e.time(as[time.Time](v), to.Name) }
	case from == catDate && k == value.Date:
		plan.shortcut = scalarWriter(value.Date)
		return func(e *Encoding, v reflect.Value) *failure { e.w.Date(v.Int()); return nil }
	case from == catBigInt && k == value.Decimal:
		return func(e *Encoding, v reflect.Value) *failure { return e.decimal(as[*big.Int](pointerTo(v)), 0, &to) }
	case from == catDecimal && k == value.Decimal:
		return func(e *Encoding, v reflect.Value) *failure {
			d := as[decimal.Decimal](v)
			return e.decimal(d.Coefficient(), -int64(d.Exponent()), &to)
		}
	case from == catUUID && to.Name == value.UUIDClass:
		return func(e *Encoding, v reflect.Value) *failure {
			e.w.Text(e.w.Named(value.UUIDClass), as[uuid.UUID](v).String())
			return nil
		}
	case from == catUUID && k == value.String:
		return func(e *Encoding, v reflect.Value) *failure { return e.string(as[uuid.UUID](v).String(), &to) }
	case from == catBitmap && k == value.Bitmap:
		return putBitmap
	default:
		return nil
	}
}

func putBitmap(e *Encoding, v reflect.Value) *failure {
	portable, err := as[*roaring.Bitmap](pointerTo(v)).ToBytes()
	e.w.Bitmap(portable)
	return fail(err)
}

const secondsPerDay = 24 * 60 * 60

func holdsAnyInstant(class string) bool {
	return class == value.InstantClass || class == "java.sql.Timestamp"
}

func (w instantWriter) put(e *Encoding, v reflect.Value) *failure {
	t := mem.At[time.Time](mem.Data(v))
	if e.Rows {
		return e.time(*t, w.class.Name)
	}
	e.w.Time(w.class, t.Unix(), int32(t.Nanosecond()))
	return nil
}

func (e *Encoding) time(t time.Time, class string) *failure {
	seconds, nanos := t.Unix(), int32(t.Nanosecond())
	_, offset := t.Zone()
	if e.Rows && nanos%1e3 != 0 {
		return failf("%v does not fit a TIMESTAMP: truncate it to microseconds", t)
	}
	switch {
	case holdsAnyInstant(class):
	case class == value.LocalDateTimeClass:
		seconds += int64(offset)
	case class == value.LocalDateClass:
		seconds += int64(offset)
		if seconds%secondsPerDay != 0 || nanos != 0 {
			return failf("%v does not fit %s, which has no time of day", t, class)
		}
		e.w.Date(seconds / secondsPerDay)
		return nil
	default:
		if nanos%1e6 != 0 {
			return failf("%v does not fit %s: truncate it to milliseconds", t, class)
		}
	}
	e.w.Time(e.w.Named(class), seconds, nanos)
	return nil
}

// decimal writes unscaled × 10^-scale, at the scale that the type demands.
func (e *Encoding) decimal(unscaled *big.Int, scale int64, as *value.Type) *failure {
	if as.Precision > 0 || spark.WellKnown(as.Name).Integer {
		scaled, ok := rescale(unscaled, scale, int64(as.Scale))
		switch {
		case as.Precision > 0 && (!ok || scaled.CmpAbs(powerOfTen(int64(as.Precision))) >= 0):
			return failf("%s does not fit DECIMAL(%d,%d)", showDecimal(unscaled, scale), as.Precision, as.Scale)
		case !ok:
			return doesNotFit(showDecimal(unscaled, scale), as.Name)
		}
		unscaled, scale = scaled, int64(as.Scale)
	}
	if scale != int64(int32(scale)) {
		return doesNotFit(showDecimal(unscaled, scale), as.Name)
	}
	e.w.Decimal(e.w.Named(as.Name), value.Unscaled(unscaled), int32(scale))
	return nil
}
