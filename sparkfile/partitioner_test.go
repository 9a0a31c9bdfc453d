package sparkfile_test

import (
	"errors"
	"math"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/golden/shufflekeys"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sparkfile"
)

func TestKeysHaveTheirPlacesInSpark(t *testing.T) {
	for _, version := range spark.Versions() {
		m, got := newEnv(t, map[string]string{config.KeySparkVersion: version}, nil).Manager(), ""
		for _, set := range shufflekeys.Sets {
			places, err := set.Places(m)
			check(t, err)
			got += shufflekeys.Line(set, places)
		}
		want, err := shufflekeys.Table(golden.Release(t, version).Scala)
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("Spark %s: %s", version, diff)
		}
	}
}

type (
	level  int32
	colour string
	link   string
	chain  struct {
		_    jvm.Tuple
		Next *chain
	}
)

func (level) MarshalText() ([]byte, error) { return []byte("high"), nil }
func (*level) UnmarshalText([]byte) error  { return nil }
func (link) JVMClass() string              { return "java.net.URI" }

func refusals[K any](m *host.Manager) []error {
	_, ofHash := sparkfile.HashPartitioner[K](m, 2)
	_, ofOrder := sparkfile.NaturalOrder[K](m)
	return []error{ofHash, ofOrder}
}

func TestKeysThatSparkWouldPlaceOtherwiseAreRefused(t *testing.T) {
	type narrowed struct {
		_  jvm.Tuple
		ID int64 `jvm:",type=int"`
	}
	m := newEnv(t, nil, nil).Manager()
	check(t, jvm.RegisterEnum[colour](m.Types(), "test.Colour", "RED"))
	for i, err := range slices.Concat(
		refusals[[]byte](m), refusals[[2]int](m), refusals[map[string]int](m), refusals[struct{ ID int }](m), refusals[any](m), refusals[**int](m),
		refusals[level](m), refusals[*level](m), refusals[colour](m), refusals[link](m), refusals[jvm.Date](m), refusals[time.Time](m),
		refusals[jvm.Tuple2[int, []int]](m), refusals[jvm.Option[level]](m), refusals[narrowed](m), refusals[chain](m),
	) {
		if !errors.Is(err, sparkfile.ErrOptions) || !strings.Contains(err.Error(), "of your own") {
			t.Errorf("type %d: %v", i/2, err)
		}
	}
	if _, err := sparkfile.HashPartitioner[string](m, 0); !errors.Is(err, sparkfile.ErrOptions) {
		t.Errorf("no partitions: %v", err)
	}
}

func TestPlacingAKeyAllocatesNothing(t *testing.T) {
	type key = jvm.Tuple2[string, *float64]
	m, a := newEnv(t, nil, nil).Manager(), key{V1: "é", V2: new(0.5)}
	partitioner := hashPartitioner[key](t, m, 7)
	order, err := sparkfile.NaturalOrder[key](m)
	check(t, err)
	if allocs := testing.AllocsPerRun(10, func() { _ = partitioner.Of(a) + order(a, a) }); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// expectGroups checks that the keys of each group are combined with each other, and with no others.
func expectGroups[K any](t *testing.T, m *host.Manager, groups ...[]K) {
	t.Helper()
	var want []int64
	for i, group := range groups {
		want = append(want, int64(2*len(group))<<(4*i))
	}
	for _, options := range []sparkfile.ShuffleOptions[K, int64]{{}, {Memory: 1, OpenFiles: 2}, {Memory: 1, Order: func(K, K) int { return 0 }}} {
		options.Combine = sum
		var got []int64
		for _, pair := range shuffled(t, m, options, func(yield func(K, int64) bool) {
			for i, group := range slices.Repeat(groups, 2) {
				for _, key := range group {
					yield(key, 1<<(4*(i%len(groups))))
				}
			}
		}) {
			got = append(got, pair.Value)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("keys of type %T in %d bytes: the sums are %x, want %x", groups[0][0], options.Memory, got, want)
		}
	}
}

func TestKeysAreCombinedByTheirContent(t *testing.T) {
	type (
		pair  = jvm.Tuple2[string, string]
		float = jvm.Tuple1[float64]
		place struct {
			_      jvm.Class `jvm:"test.Place"`
			Path   []string
			Height *float32
			Cached int `jvm:"-"`
		}
	)
	m, minusZero, instant := newEnv(t, nil, nil).Manager(), math.Copysign(0, -1), time.Unix(1e9, 5)
	nans := []float64{math.NaN(), math.Float64frombits(0xfff8000000000123)}
	expectGroups(t, m, nans, []float64{0}, []float64{minusZero})
	expectGroups(t, m, []float{{V1: 0}, {V1: minusZero}}, []float{{V1: nans[0]}, {V1: nans[1]}})
	expectGroups(t, m, []*string{new("a"), new("a")}, []*string{new("")}, []*string{nil})
	expectGroups(t, m, [][]byte{{1, 2}, {1, 2}}, [][]byte{{1}}, [][]byte{{}}, [][]byte{nil})
	expectGroups(t, m, []pair{{V1: "ab", V2: "c"}}, []pair{{V1: "a", V2: "bc"}})
	expectGroups(t, m, []jvm.Option[int]{{}, {Value: 3}}, []jvm.Option[int]{jvm.Some(0)})
	expectGroups(t, m, []map[string]int{{"a": 1, "b": 2, "c": 3}, {"c": 3, "b": 2, "a": 1}}, []map[string]int{{"a": 2, "b": 1, "c": 3}})
	expectGroups(t, m, []jvm.JavaSet[int]{{1, 2}, {2, 1}}, []jvm.JavaSet[int]{{1}})
	expectGroups(t, m, []jvm.List[int]{{1, 2}}, []jvm.List[int]{{2, 1}})
	expectGroups(t, m, []place{{Path: []string{"a"}, Height: new(float32(1))}, {Path: []string{"a"}, Height: new(float32(1)), Cached: 7}}, []place{{}})
	expectGroups(t, m, []time.Time{instant, instant.In(time.FixedZone("", 3600))}, []time.Time{instant.Add(1)})
	expectGroups(t, m, []*big.Int{new(big.Int), new(big.Int).Sub(big.NewInt(5), big.NewInt(5))}, []*big.Int{big.NewInt(-1)})
	expectGroups(t, m, []decimal.Decimal{decimal.New(10, -1), decimal.RequireFromString("1.0")}, []decimal.Decimal{decimal.New(100, -2)})
	expectGroups(t, m, []netip.Addr{netip.MustParseAddr("10.0.0.1")}, []netip.Addr{netip.MustParseAddr("::ffff:10.0.0.1")})
	expectGroups(t, m, []net.IP{net.IPv4(10, 0, 0, 1), {10, 0, 0, 1}}, []net.IP{{10, 0, 0, 2}})
	expectGroups(t, m, []any{1, int64(1)}, []any{int32(1)}, []any{"1"}, []any{nil}, []any{jvm.Tuple1[int]{V1: 1}, jvm.Product{1.0}})
}

func TestAKeyInAnInterfaceStaysItselfInASpill(t *testing.T) {
	address := netip.MustParseAddr("10.0.0.1")
	keys := []any{
		[]any{1, "a"}, []string{"a"}, [][]int{{1}}, []int8{-1}, [2]int8{1, 2}, []int{1}, jvm.List[int]{2, 1}, jvm.Vector[string]{}, jvm.JavaList[int]{3},
		jvm.Set[int]{1}, jvm.Set[int]{7, 6, 5, 4, 3, 2}, jvm.JavaSet[int]{2, 1}, map[string]struct{}{"b": {}, "a": {}},
		map[string]int{"a": 1, "b": 2}, jvm.Map[int, []string]{1: {"a"}},
		address, []netip.Addr{address}, &url.URL{Path: "a"}, big.NewInt(5), "5", jvm.Date(5), 5, uuid.UUID{1}, uuid.UUID{1}.String(),
	}
	// A spill is in the order of its keys' hashes, which takes many keys to disturb.
	for i := range 40 {
		keys = append(keys, int32(i))
	}
	for _, serializer := range []string{"java", "kryo"} {
		m := newEnv(t, map[string]string{config.KeySerializer: serializer}, nil).Manager()
		options := sparkfile.ShuffleOptions[any, int64]{Combine: sum[int64], Memory: 6 << 10}
		pairs := shuffled(t, m, options, func(yield func(any, int64) bool) {
			for _, key := range slices.Repeat(keys, 3) {
				yield(key, 1)
			}
		})
		for _, pair := range pairs {
			if pair.Value != 3 {
				t.Errorf("%s: the sum of %#v is %d", serializer, pair.Key, pair.Value)
			}
		}
		if len(pairs) != len(keys) {
			t.Errorf("%s: %d keys have become %d", serializer, len(keys), len(pairs))
		}
	}
}

func TestAKeyThatHoldsItselfCannotBeCombined(t *testing.T) {
	ring := new(chain)
	ring.Next = ring
	options := sparkfile.ShuffleOptions[*chain, int64]{Combine: sum[int64]}
	_, err := mapTask(t.Context(), newEnv(t, nil, nil).Manager(), outputIn(t.TempDir(), 0), onePartition[*chain](), options,
		func(yield func(*chain, int64) bool) { yield(ring, 1) })
	if _, ok := errors.AsType[*jvm.ValueError](err); !ok {
		t.Errorf("got %v", err)
	}
}
