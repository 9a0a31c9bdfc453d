package bench

import (
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

// workloadFor returns the workload whose Go types fit the given ones. Go makes no
// types at run time, so those compiled in are int, long, double and string, alone,
// in pairs and in tuples of two and three, and the arrays of numbers. For any
// other, the records are generic values, which are slower.
func workloadFor(types []value.Type) (work loadable, typed bool) {
	t := types[0]
	switch {
	case len(types) == 2:
		work = byScalar(t, pairOf[int32], pairOf[int64], pairOf[float64], pairOf[string])(types[1:])
	case t.Kind() == value.Tuple && len(t.Args) > 0:
		work = byScalar(t.Args[0], tupleOf[int32], tupleOf[int64], tupleOf[float64], tupleOf[string])(t.Args[1:])
	case t.Kind() == value.Array:
		work = map[string]loadable{
			"[B": new(singles[[]byte]), "[I": new(singles[[]int32]), "[J": new(singles[[]int64]),
			"[F": new(singles[[]float32]), "[D": new(singles[[]float64]),
		}[t.Name]
	default:
		work = byScalar(t, one[int32], one[int64], one[float64], one[string])(nil)
	}
	switch {
	case work != nil:
		return work, true
	case len(types) == 2:
		return new(pairs[any, any]), false
	default:
		return new(singles[any]), false
	}
}

// builder has some Go types settled, and settles the rest. It returns nil for
// types that are not compiled in.
type builder func(rest []value.Type) loadable

func byScalar(t value.Type, ofInt, ofLong, ofDouble, ofString builder) builder {
	if b := map[string]builder{"int": ofInt, "long": ofLong, "double": ofDouble, value.StringClass: ofString}[t.Name]; b != nil {
		return b
	}
	return func([]value.Type) loadable { return nil }
}

func one[T any](rest []value.Type) loadable {
	if len(rest) > 0 {
		return nil
	}
	return new(singles[T])
}

func two[K, V any]([]value.Type) loadable { return new(pairs[K, V]) }

func pairOf[K any](rest []value.Type) loadable {
	return byScalar(rest[0], two[K, int32], two[K, int64], two[K, float64], two[K, string])(nil)
}

func tupleOf[A any](rest []value.Type) loadable {
	if len(rest) == 0 {
		return nil
	}
	return byScalar(rest[0], tupleOf2[A, int32], tupleOf2[A, int64], tupleOf2[A, float64], tupleOf2[A, string])(rest[1:])
}

func tupleOf2[A, B any](rest []value.Type) loadable {
	if len(rest) == 0 {
		return new(singles[jvm.Tuple2[A, B]])
	}
	return byScalar(rest[0], one[jvm.Tuple3[A, B, int32]], one[jvm.Tuple3[A, B, int64]],
		one[jvm.Tuple3[A, B, float64]], one[jvm.Tuple3[A, B, string]])(rest[1:])
}
