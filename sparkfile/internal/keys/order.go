package keys

import (
	"cmp"
	"math"
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/mem"
	"github.com/blockserde/blockserde/sdk/value"
)

// Order returns Scala's implicit Ordering of the objects that keys are written as. Null comes first.
func Order[K any](registry *jvm.Registry) (func(a, b K) int, error) {
	for _, direct := range []any{compareStrings, cmp.Compare[int], cmp.Compare[int64], cmp.Compare[int32]} {
		if compare, ok := direct.(func(a, b K) int); ok {
			return compare, nil
		}
	}
	s, err := shapeOf(reflect.TypeFor[K](), registry)
	if err != nil {
		return nil, err
	}
	return func(a, b K) int { return s.compare(addressOf(&a), addressOf(&b)) }, nil
}

func (s *shape) compare(a, b mem.Address) int {
	switch s.kind {
	case value.String:
		return compareStrings(*mem.At[string](a), *mem.At[string](b))
	case value.Float, value.Double:
		return compareFloats(s.float(a), s.float(b))
	case value.Null, value.Some:
		inA, hasA := s.content(a)
		inB, hasB := s.content(b)
		if hasA && hasB {
			return s.parts[0].compare(inA, inB)
		}
		return compareBools(hasA, hasB)
	case value.Tuple:
		for i := range s.parts {
			part := &s.parts[i]
			if order := part.compare(a.Add(part.offset), b.Add(part.offset)); order != 0 {
				return order
			}
		}
		return 0
	default:
		return cmp.Compare(s.integer(a), s.integer(b))
	}
}

// compareFloats is Double.compare: -0.0 comes before 0.0, and NaN last.
func compareFloats(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return compareBools(math.IsNaN(a), math.IsNaN(b))
	}
	return cmp.Or(cmp.Compare(a, b), compareBools(math.Signbit(b), math.Signbit(a)))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
