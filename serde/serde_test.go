package serde_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/serde"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	item struct {
		_     jvm.Class `jvm:"com.example.Item"`
		Sku   string
		Count int32
	}

	order struct {
		_      jvm.Class `jvm:"com.example.Order"`
		ID     int64
		Note   *string
		Items  []item
		Prices map[string]float64
		Raw    []byte
		Extra  any
	}

	// oldItem is another version of item's class.
	oldItem struct {
		_   jvm.Class `jvm:"com.example.Item"`
		Sku string
	}

	node struct {
		_    jvm.Class `jvm:"com.example.Node"`
		Name string
		Next *node
	}
)

func anOrder() order {
	return order{
		ID: 7, Note: new("fragile"), Items: []item{{Sku: "a", Count: 1}, {Sku: "b", Count: 2}},
		Prices: map[string]float64{"a": 1.5, "b": 2}, Raw: []byte{1, 2, 3}, Extra: "gift",
	}
}

// eachSerializer runs a test under Java and under Spark's Kryo.
func eachSerializer(t *testing.T, test func(t *testing.T, serializer serde.Option)) {
	t.Helper()
	for _, name := range []string{"java", "kryo"} {
		t.Run(name, func(t *testing.T) { test(t, serde.WithSerializer(name)) })
	}
}

// fataler is a *testing.T or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func marshal(t fataler, v any, options ...serde.Option) []byte {
	t.Helper()
	data, err := serde.Marshal(v, options...)
	if err != nil {
		t.Fatalf("Marshal: %v", err)
	}
	return data
}

func unmarshal[T any](t fataler, data []byte, options ...serde.Option) (v T) {
	t.Helper()
	if err := serde.Unmarshal(data, &v, options...); err != nil {
		t.Fatalf("Unmarshal: %v", err)
	}
	return v
}

func equal[T any](t fataler, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("-want +got:\n%s", cmp.Diff(want, got, cmp.Exporter(func(reflect.Type) bool { return true })))
	}
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("the error is %v, want one with %q", err, part)
		}
	}
}

func TestAValueAndItsAddressGiveTheSameBytes(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		for _, v := range []any{anOrder(), int64(3), "text", []string{"a"}, map[string]int32{"a": 1}, []float64{1}} {
			pointer := reflect.New(reflect.TypeOf(v))
			pointer.Elem().Set(reflect.ValueOf(v))
			data := marshal(t, v, s)
			equal(t, data, marshal(t, pointer.Interface(), s))
			equal(t, data, marshal(t, &v, s))

			pointer.Elem().SetZero()
			if err := serde.Unmarshal(data, pointer.Interface(), s); err != nil {
				t.Fatal(err)
			}
			equal(t, v, pointer.Elem().Interface())
		}
	})
}

func TestNilIsNull(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		data := marshal(t, nil, s)
		equal(t, data, marshal(t, (*order)(nil), s))
		equal(t, nil, unmarshal[*order](t, data, s))
		failsWith(t, serde.Unmarshal(data, new(order), s), "null does not fit", "use a pointer")
	})
}

func TestBadTargets(t *testing.T) {
	data := marshal(t, "text")
	for want, target := range map[string]any{"into nil": nil, "no pointer": "text", "a nil *string": (*string)(nil)} {
		failsWith(t, serde.Unmarshal(data, target), want)
		failsWith(t, serde.NewDecoder(bytes.NewReader(data)).Decode(target), want)
	}
}

func TestATargetIsReplacedWholeOrNotAtAll(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		want := order{ID: 1, Items: []item{{Sku: "z"}}, Prices: map[string]float64{"z": 9}}
		data, target := marshal(t, want, s), anOrder()
		before := target
		for _, bad := range [][]byte{data[:len(data)-1], append(bytes.Clone(data), data...), marshal(t, "text", s)} {
			if err := serde.Unmarshal(bad, &target, s); err == nil {
				t.Fatalf("%x was read", bad)
			}
			equal(t, anOrder(), target)
		}
		if err := serde.Unmarshal(data, &target, s); err != nil {
			t.Fatal(err)
		}
		equal(t, want, target)
		equal(t, anOrder(), before) // its slice and its map were not used again
	})
}

func TestDataHoldsExactlyOneValue(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		data := marshal(t, anOrder(), s)
		for n := range len(data) {
			if err := serde.Unmarshal(data[:n], new(order), s); !errors.Is(err, io.ErrUnexpectedEOF) && n >= 4 || err == nil {
				t.Fatalf("%d of %d bytes: %v", n, len(data), err)
			}
		}
		failsWith(t, serde.Unmarshal(append(bytes.Clone(data), data...), new(order), s), "more than one value")
		err := serde.Unmarshal(append(bytes.Clone(data), 0xff), new(order), s)
		failsWith(t, err, "goes on after its value")
		if !errors.Is(err, sdk.ErrCorrupt) {
			t.Errorf("%v is not ErrCorrupt", err)
		}
	})
}

func TestJavaIsRecognisedAndKryoIsNamed(t *testing.T) {
	kryo := serde.WithSerializer("kryo")
	java := marshal(t, anOrder())
	equal(t, anOrder(), unmarshal[order](t, java, kryo))
	equal(t, []order{anOrder()}, decodeAll[order](t, bytes.NewReader(java), kryo))

	data := marshal(t, anOrder(), kryo)
	failsWith(t, serde.Unmarshal(data, new(order)), `serde.WithSerializer("kryo")`)
	failsWith(t, serde.NewDecoder(bytes.NewReader(data)).Decode(new(order)), `serde.WithSerializer("kryo")`)
}

func TestResultsShareNoMemory(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		data := marshal(t, anOrder(), s)
		kept, got := bytes.Clone(data), unmarshal[order](t, data, s)
		other := order{Note: new("overwritten"), Raw: []byte{9, 9, 9}, Extra: "else"}
		for range 3 {
			second := unmarshal[order](t, marshal(t, other, s), s)
			clear(second.Raw[:cap(second.Raw)])
		}
		equal(t, kept, data)
		clear(data)
		equal(t, anOrder(), got)
	})
}

func TestACycleReadsIntoAPointer(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		ring := &node{Name: "a", Next: &node{Name: "b"}}
		ring.Next.Next = ring
		var last *node
		for range 3 {
			got := unmarshal[*node](t, marshal(t, ring, s), s)
			if got.Next.Next != got || got.Next.Name != "b" || got == last {
				t.Fatalf("got %+v", got)
			}
			last = got
		}
	})
}

func TestNoCallLearnsFromAnEarlierOne(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		generic := order{Extra: &jvm.Object{Class: "com.example.Node", Fields: []jvm.Field{{Name: "name", Value: "n"}, {Name: "next"}}}}
		outcome := func(v any) string { return fmt.Sprint(serde.Marshal(v, s)) }
		values := []any{generic, []any{item{Sku: "new", Count: 1}}, []any{oldItem{Sku: "old"}}, order{Extra: node{}}, order{Extra: make(chan int)}}
		var first []string
		for _, v := range values {
			first = append(first, outcome(v))
		}
		for _, before := range values {
			for i, v := range values {
				outcome(before)
				equal(t, first[i], outcome(v))
			}
		}
		equal(t, []oldItem{{Sku: "old"}}, unmarshal[[]oldItem](t, marshal(t, values[2], s), s))
	})
}

func TestATypeThatIsRegisteredLaterIsSeen(t *testing.T) {
	types := jvm.NewRegistry()
	data := marshal(t, item{Sku: "a"})
	if _, ok := unmarshal[any](t, data, serde.WithTypes(types)).(*jvm.Object); !ok {
		t.Fatal("an unknown class is no generic object")
	}
	if err := jvm.Register[item](types); err != nil {
		t.Fatal(err)
	}
	equal[any](t, item{Sku: "a"}, unmarshal[any](t, data, serde.WithTypes(types)))
	if _, ok := unmarshal[any](t, data).(*jvm.Object); !ok {
		t.Fatal("a call without the registry has seen it")
	}
}

func TestConcurrentCalls(t *testing.T) {
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 200 {
				s, want := serde.WithSerializer([]string{"java", "kryo"}[(worker+i)%2]), anOrder()
				want.ID, want.Extra = int64(worker*1000+i), []any{int64(i), "text", nil}[i%3]
				var got order
				data, err := serde.Marshal(want, s)
				if err == nil {
					err = serde.Unmarshal(data, &got, s)
				}
				if err != nil || !reflect.DeepEqual(want, got) {
					t.Errorf("got %+v, %v; want %+v", got, err, want)
					return
				}
			}
		})
	}
	group.Wait()
}
