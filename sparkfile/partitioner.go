package sparkfile

import (
	"fmt"
	"math"
	"reflect"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sparkfile/internal/keys"
)

// Partitioner assigns keys to the partitions of a shuffle.
type Partitioner[K any] struct {
	Partitions int
	// Of returns a key's partition, from 0 to Partitions-1.
	Of func(key K) int
}

func checkPartitions(partitions int) error {
	if partitions < 1 || partitions > math.MaxInt32 {
		return fmt.Errorf("%w: a shuffle has from 1 to %d partitions, not %d", ErrOptions, math.MaxInt32, partitions)
	}
	return nil
}

// HashPartitioner returns Spark's: it puts each key where the manager's release of Spark puts the
// object that the key is written as. It is safe for concurrent use.
//
// K is a boolean, a number or a string, or a pointer, tuple or jvm.Option of those. Any other type is
// refused, and so is one with a class or a marshaled form of its own.
func HashPartitioner[K any](m *host.Manager, partitions int) (Partitioner[K], error) {
	if err := checkPartitions(partitions); err != nil {
		return Partitioner[K]{}, err
	}
	hashCode, err := keys.HashCode[K](m.Types(), m.Settings().Release.Scala)
	if err != nil {
		return Partitioner[K]{}, refuseKey[K]("hashed", err, "a Partitioner")
	}
	count := int32(partitions)
	return Partitioner[K]{Partitions: partitions, Of: func(key K) int {
		partition := hashCode(key) % count
		// This adds count to a negative remainder, without a branch that would be mispredicted.
		return int(partition + partition>>31&count)
	}}, nil
}

// NaturalOrder returns the order of Spark's sortByKey, for the types that [HashPartitioner] takes.
// Strings compare by UTF-16 units, a byte has a sign, -0.0 comes before 0.0, NaN last, and nil and None
// first. It is safe for concurrent use.
func NaturalOrder[K any](m *host.Manager) (func(a, b K) int, error) {
	order, err := keys.Order[K](m.Types())
	if err != nil {
		return nil, refuseKey[K]("ordered", err, "an Order")
	}
	return order, nil
}

func refuseKey[K any](verb string, reason error, remedy string) error {
	return fmt.Errorf("%w: keys of type %v cannot be %s as in Spark: %w; use a number, a string or a jvm.Tuple of those as the key, or give %s of your own",
		ErrOptions, reflect.TypeFor[K](), verb, reason, remedy)
}
