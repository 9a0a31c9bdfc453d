package shufflekeys

import (
	"math"
	"time"

	"github.com/blockserde/blockserde/host/jvm"
)

type (
	userID  int32
	country string
	visit   struct {
		_      jvm.Tuple
		User   userID
		Cached []byte `jvm:"-"`
		From   country
	}
	nested = jvm.Tuple3[jvm.Tuple2[bool, jvm.Char], *jvm.Tuple1[uint8], jvm.Option[jvm.Tuple2[*string, int16]]]
)

var (
	negativeZero = math.Copysign(0, -1)

	longs   = []int64{0, 1, -1, -2, 42, math.MaxInt32, math.MaxInt32 + 1, math.MinInt32, math.MinInt32 - 1, 1 << 40, math.MaxInt64, math.MinInt64}
	doubles = []float64{
		0, negativeZero, 1, -1, 0.5, 0.1, -2.75, 1<<31 - 1, 1 << 31, -1 << 31, -1<<31 - 1, 1<<53 + 2, 1 << 63, -1 << 63, 1 << 64, 1e300, 5e-324,
		math.Inf(1), math.Inf(-1), math.Float64frombits(0xfff8000000000123),
	}
	floats = []float32{
		0, float32(negativeZero), 1, -1, 0.1, 1 << 24, 1 << 31, -1 << 31, 1 << 40, 1 << 63, -1 << 63, 1 << 64, math.MaxFloat32, 1e-45,
		float32(math.Inf(1)), float32(math.Inf(-1)), math.Float32frombits(0xffc00123),
	}
	// Aa and BB have one hash code, and that of polygenelubricants is the least int. The escapes are lone surrogates.
	texts = []string{
		"", "a", "ab", "Aa", "BB", "polygenelubricants", "\x00", "é", "日本語", "\ud7ff", "\ue000", "\uffff", "\U00010000", "😀", "😁", "a😀b", "a\uff5e",
		"\U0010ffff", "\xed\xa0\xbd", "\xed\xa0\xbda", "\xed\xa0\xbd\uffff", "\xed\xa0\xbd😀", "\xed\xb8\x80", "\xed\xb8\x80\xed\xa0\xbd",
	}
)

// Sets has no two keys in a set that are equal on the JVM, but for 0.0 and -0.0 within a tuple.
var Sets = []Set{
	of("bool", "boolean", true, false),
	of[int8]("int8", "byte", 0, 1, -1, math.MinInt8, math.MaxInt8),
	of[uint8]("uint8", "byte", 0, 1, 127, 128, 255),
	of[int16]("int16", "short", 0, -1, 300, math.MinInt16, math.MaxInt16),
	of[jvm.Char]("char", "char", 0, 'a', 'é', 0xd800, 0xffff),
	of[int32]("int32", "int", 0, 1, -1, -7, math.MinInt32, math.MaxInt32),
	of("int64", "long", longs...),
	of("int", "long", 0, -1, -7, math.MaxInt32, math.MinInt32),
	of[uint16]("uint16", "long", 0, 1, math.MaxUint16),
	of[uint32]("uint32", "long", 0, 1, 1<<31, math.MaxUint32),
	of[uint64]("uint64", "long", 0, 1<<32, math.MaxInt64),
	of[uint]("uint", "long", 0, 7, math.MaxUint32),
	of("float32", "float", floats...),
	of("float64", "double", doubles...),
	of("string", "string", texts...),
	of("duration", "long", 0, -time.Second, time.Hour),
	of[userID]("named-int32", "int", 5, -5, math.MinInt32),
	of("named-string", "string", each(texts, func(s string) country { return country(s) })...),
	of("pointer-int64", "any", append(each(longs, pointer), nil)...),
	of("pointer-float64", "any", append(each(doubles, pointer), nil)...),
	of("pointer-string", "string", append(each(texts, pointer), nil)...),
	of("tuple-int64", "any", each(longs, func(n int64) jvm.Tuple2[int64, *int64] { return jvm.Tuple2[int64, *int64]{V1: n, V2: new(^n)} })...),
	of("tuple-float32", "any", each(floats, func(x float32) jvm.Tuple1[float32] { return jvm.Tuple1[float32]{V1: x} })...),
	of("tuple-float64", "any", each(doubles, func(x float64) jvm.Tuple2[int32, float64] { return jvm.Tuple2[int32, float64]{V1: 1, V2: x} })...),
	of("tuple-struct", "any", each(texts, func(s string) visit { return visit{User: userID(len(s) % 3), From: country(s)} })...),
	of("option", "any", append(each(longs, jvm.Some), jvm.Option[int64]{Value: 9})...),
	of("nested", "any",
		nested{},
		nested{V1: jvm.Tuple2[bool, jvm.Char]{V1: true, V2: 0xffff}},
		nested{V2: &jvm.Tuple1[uint8]{V1: 200}},
		nested{V2: &jvm.Tuple1[uint8]{V1: 100}},
		nested{V3: jvm.Some(jvm.Tuple2[*string, int16]{V2: -3})},
		nested{V3: jvm.Some(jvm.Tuple2[*string, int16]{V1: new("😀")})},
	),
	of("tuple-10", "any",
		jvm.Tuple10[int, int, int, int, int, int, int, int, int, string]{V1: -1, V10: "z"},
		jvm.Tuple10[int, int, int, int, int, int, int, int, int, string]{V2: 1},
	),
}

func pointer[T any](v T) *T { return &v }

func each[T, K any](values []T, key func(T) K) (keys []K) {
	for _, v := range values {
		keys = append(keys, key(v))
	}
	return keys
}
