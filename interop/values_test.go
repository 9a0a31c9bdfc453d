//go:build interop

package interop

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk"
)

// The Go counterparts of the classes in fixtures/.
type (
	item struct {
		_        jvm.Class `jvm:"com.example.Item"`
		Sku      *string
		Quantity int32
		Price    float64
	}
	order struct {
		_        jvm.Class `jvm:"com.example.Order"`
		ID       int64
		Customer *string
		Items    jvm.List[item]
		Coupon   jvm.Option[int64]
		Tags     jvm.Map[string, int32]
		Paid     bool
	}
	point struct {
		_    jvm.Class `jvm:"com.example.Point,uid=42,final"`
		X, Y int32
	}
	node struct {
		_       jvm.Class `jvm:"com.example.Node,uid=2"`
		Label   string
		Next    *node
		Payload any
	}
	Living struct {
		_   jvm.Class `jvm:"com.example.Living"`
		Age int32
	}
	Animal struct {
		_ jvm.Class `jvm:"com.example.Animal"`
		Living
		Name string
		Legs int32
	}
	dog struct {
		_ jvm.Class `jvm:"com.example.Dog"`
		Animal
		Breed   string
		Trained bool
	}
	reading struct {
		_      jvm.Class `jvm:"com.example.Reading,record"`
		Sensor string
		At     int64
		Value  float64
	}
	money struct {
		_        jvm.Class `jvm:"com.example.Money,uid=3"`
		Cents    int64
		Currency string
		Note     any
	}
	color string
)

func (color) JVMClass() string       { return "com.example.Color" }
func (color) JVMConstants() []string { return []string{"RED", "GREEN", "BLUE"} }

func (money) WireShape() string { return "long, utf, object" }

func (m money) WriteExternal(out jvm.ObjectOutput) error {
	out.WriteInt64(m.Cents)
	out.WriteUTF(m.Currency)
	out.WriteObject(m.Note)
	return out.Err()
}

func (m *money) ReadExternal(in jvm.ObjectInput) error {
	m.Cents, m.Currency = in.ReadInt64(), in.ReadUTF()
	in.ReadObject(&m.Note)
	return in.Err()
}

type shopRegistrator struct{}

func (shopRegistrator) Registrations() ([]sdk.Registration, error) {
	return []sdk.Registration{{Class: "com.example.Order"}, {Class: "com.example.Item"}, {Class: "com.example.Point", ID: 500}}, nil
}

var registrator = sdk.RegistratorClass("com.example.ShopRegistrator", sdk.WithNoArgs(func() (sdk.Registrator, error) {
	return shopRegistrator{}, nil
}))

var streamBlock = host.StreamBlock(0, 0)

// newEnv returns a linked host that knows the fixtures.
func newEnv(t *testing.T, version string, keys map[string]string) *host.Env {
	t.Helper()
	conf := new(config.Config).Set(config.KeySparkVersion, version).Set(config.KeyIsolation, "linked").Set(config.KeyClassPath, golden.Jar(t, version))
	for key, value := range keys {
		conf.Set(key, value)
	}
	env, err := host.New(t.Context(), conf, host.WithClasses(append(builtin.Classes(), registrator)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := env.Close(); err != nil {
			t.Error(err)
		}
	})
	return env
}

func read[T any](t *testing.T, m *host.Manager, data []byte) (records []T) {
	t.Helper()
	for record, err := range host.Read[T](t.Context(), m, streamBlock, bytes.NewReader(data)) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

func write[T any](t *testing.T, m *host.Manager, records []T) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := host.Write(t.Context(), m, streamBlock, &out, slices.Values(records)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestGenericValues(t *testing.T) {
	eachStream(t, func(t *testing.T, version string, s golden.Stream, env *host.Env) {
		m := env.Manager()
		sparkVerifies(t, version, s, write(t, m, read[any](t, m, s.Bytes)))
	})
}

var equalValues = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b *roaring.Bitmap) bool { return a.Equals(b) }),
	// Java serialization leaves out a parent that is not serializable.
	cmpopts.IgnoreFields(Living{}, "Age"),
}

// spelled returns a test that the records are a case's, for Spark and for us.
func spelled[T any](records ...T) func(*testing.T, string, golden.Stream) {
	return func(t *testing.T, version string, s golden.Stream) {
		m := newEnv(t, version, s.Conf).Manager()
		if err := jvm.Register[point](m.Types()); err != nil {
			t.Fatal(err)
		}
		sparkVerifies(t, version, s, write(t, m, records))
		noDiff(t, "read (-want +got)", cmp.Diff(records, read[T](t, m, s.Bytes), equalValues))
	}
}

func ring(labels ...string) *node {
	nodes := make([]node, len(labels))
	for i, label := range labels {
		nodes[i] = node{Label: label, Next: &nodes[(i+1)%len(nodes)]}
	}
	return &nodes[0]
}

// sized returns the catalogue's collections of ints, one of each size.
func sized[S ~[]int32]() (all []S) {
	for _, size := range []int32{0, 1, 2, 4, 5, 32, 33, 1025} {
		elements := S{}
		for i := range size {
			elements = append(elements, i*3-4)
		}
		all = append(all, elements)
	}
	return all
}

func TestGoValues(t *testing.T) {
	cases := map[string]func(*testing.T, string, golden.Stream){
		"order": spelled(
			order{
				ID: 7, Customer: new("ada"), Coupon: jvm.Some[int64](10), Tags: map[string]int32{"gift": 1}, Paid: true,
				Items: []item{{Sku: new("sku-1"), Quantity: 2, Price: 3.25}, {Sku: new("sku-2"), Price: -1}},
			},
			order{ID: -1, Customer: new(""), Items: []item{}, Tags: map[string]int32{}},
			order{ID: 1<<63 - 1, Items: []item{{Quantity: 300, Price: 0.1}}, Coupon: jvm.Some[int64](-1), Tags: map[string]int32{"ab": 1, "cd": 2}},
		),
		"inheritance":     spelled(dog{Animal: Animal{Living: Living{Age: 3}, Name: "rex", Legs: 4}, Breed: "collie", Trained: true}),
		"cycle":           spelled(ring("self"), ring("ab", "cd", "ef")),
		"record":          spelled(reading{Sensor: "t1", At: 1700000000000, Value: 21.5}),
		"externalizable":  spelled(money{Cents: 1999, Currency: "EUR", Note: "tip"}, money{Cents: -1}, money{Currency: "€", Note: point{X: 1, Y: 2}}),
		"enum-user":       spelled[color]("RED", "BLUE", "RED"),
		"scala-list":      spelled(sized[jvm.List[int32]]()...),
		"scala-vector":    spelled(sized[jvm.Vector[int32]]()...),
		"java-array-list": spelled(sized[jvm.JavaList[int32]]()...),
		"array-tuple":     spelled([]*jvm.Tuple2[string, int32]{{V1: "ab", V2: 1}, {V1: "cd", V2: 2}, nil}),
		"uuid":            spelled(uuid.Nil, uuid.MustParse("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")),
		"bitmap-array":    spelled(roaring.New(), roaring.BitmapOf(1, 2, 65536, 1<<32-1)),
		"local-date":      spelled(jvm.DateOf(2024, 2, 29), jvm.DateOf(1969, 12, 31), jvm.DateOf(1, 1, 1)),
		"instant":         spelled(time.Unix(0, 0), time.UnixMilli(1709210096789), time.UnixMilli(-500), time.Unix(1<<31, 123456789)),
	}
	eachVersion(t, func(t *testing.T, version string) {
		for _, s := range golden.Streams(t, version) {
			if test, ok := cases[s.Case]; ok {
				t.Run(s.Name(), func(t *testing.T) { test(t, version, s) })
			}
		}
	})
}
