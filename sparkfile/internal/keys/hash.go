package keys

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"strconv"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

const productSeed = 0xcafebabe

// productSeeds gives, for each line of Scala, where the hash of a case class of some name starts.
var productSeeds = map[spark.Scala]func(name string) uint32{
	spark.Scala212: func(string) uint32 { return productSeed },
	spark.Scala213: func(name string) uint32 { return mix(productSeed, hashString(name)) },
}

// HashCode returns the hashCode method of the objects that keys are written as. Null has 0.
func HashCode[K any](registry *jvm.Registry, scala spark.Scala) (func(K) int32, error) {
	for _, direct := range []any{StringHashCode, longHashCode[int], longHashCode[int64], func(n int32) int32 { return n }} {
		if hashCode, ok := direct.(func(K) int32); ok {
			return hashCode, nil
		}
	}
	s, err := shapeOf(reflect.TypeFor[K](), registry)
	if err != nil {
		return nil, err
	}
	if err := s.setSeeds(scala); err != nil {
		return nil, err
	}
	return func(key K) int32 { return int32(s.hash(addressOf(&key), false)) }, nil
}

func (s *shape) setSeeds(scala spark.Scala) error {
	seedOf := productSeeds[scala]
	switch {
	case s.kind != value.Tuple && s.kind != value.Some:
	case seedOf == nil:
		return fmt.Errorf("the hash of a tuple or an option under Scala %s is not known", scala)
	case s.kind == value.Some:
		s.seed = seedOf("Some")
	default:
		s.seed = seedOf("Tuple" + strconv.Itoa(len(s.parts)))
	}
	for i := range s.parts {
		if err := s.parts[i].setSeeds(scala); err != nil {
			return err
		}
	}
	return nil
}

// hash returns Java's hashCode, or for an element Scala's ##, under which equal numbers
// of different types agree.
func (s *shape) hash(at mem.Address, isElement bool) uint32 {
	switch s.kind {
	case value.String:
		return hashString(*mem.At[string](at))
	case value.Bool:
		const ofTrue, ofFalse = 1231, 1237
		if *mem.At[bool](at) {
			return ofTrue
		}
		return ofFalse
	case value.Float, value.Double:
		if isElement {
			return hashNumber(s.float(at), s.kind)
		}
		return hashFloat(s.float(at), s.kind)
	case value.Null:
		if target, ok := s.content(at); ok {
			return s.parts[0].hash(target, isElement)
		}
		return 0
	case value.Some:
		if content, ok := s.content(at); ok {
			return finalize(mix(s.seed, s.parts[0].hash(content, true)), 1)
		}
		return hashString("None")
	case value.Tuple:
		h := s.seed
		for i := range s.parts {
			h = mix(h, s.parts[i].hash(at.Add(s.parts[i].offset), true))
		}
		return finalize(h, len(s.parts))
	default:
		n := s.integer(at)
		if s.kind != value.Long || isElement && n == int64(int32(n)) {
			return uint32(n)
		}
		return fold(uint64(n))
	}
}

func longHashCode[T int | int64](n T) int32 { return int32(fold(uint64(n))) }

// fold is Long.hashCode.
func fold(n uint64) uint32 { return uint32(n ^ n>>32) }

// hashFloat is Float.hashCode or Double.hashCode, which know only one NaN.
func hashFloat(x float64, kind value.Kind) uint32 {
	const floatNaN, doubleNaN = 0x7fc00000, 0x7ff80000
	switch {
	case kind == value.Float && math.IsNaN(x):
		return floatNaN
	case kind == value.Float:
		return math.Float32bits(float32(x))
	case math.IsNaN(x):
		return doubleNaN
	default:
		return fold(math.Float64bits(x))
	}
}

// hashNumber is ## of a float or a double: the hash of the first of int, long and float
// that compares equal. The JVM's casts saturate, so the largest int equals the float 2^31,
// and the largest long equals 2^63.
func hashNumber(x float64, kind value.Kind) uint32 {
	isWhole := x == math.Trunc(x)
	switch {
	case isWhole && math.MinInt32 <= x && x <= math.MaxInt32:
		return uint32(int32(x))
	case x == 1<<31 && kind == value.Float:
		return math.MaxInt32
	case isWhole && math.MinInt64 <= x && x < 1<<63:
		return fold(uint64(int64(x)))
	case x == 1<<63:
		return fold(math.MaxInt64)
	case float64(float32(x)) == x:
		return hashFloat(x, value.Float)
	default:
		return hashFloat(x, kind)
	}
}

// mix and finalize are the steps of MurmurHash3. Libraries offer it only over bytes,
// whose count differs from the one that Scala ends with.
func mix(h, data uint32) uint32 {
	h ^= bits.RotateLeft32(data*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h, 13)*5 + 0xe6546b64
}

func finalize(h uint32, count int) uint32 {
	h ^= uint32(count)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
