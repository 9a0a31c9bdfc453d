package detach

import (
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

type node struct {
	Next, Same *node
	Numbers    []int64
	Held       any
	ByName     map[string]any
	Cache      []byte `jvm:",transient"`
}

func TestACopyKeepsItsSharingAndCycles(t *testing.T) {
	ring := &node{Numbers: []int64{1, 2, 3}[:2], ByName: map[string]any{}, Cache: []byte{1}}
	ring.Held, ring.ByName["self"] = ring.Numbers, ring.ByName
	last := ring
	for range 40 {
		last.Next = new(node)
		last.Same, last = last.Next, last.Next
	}
	last.Next = ring

	copied := ring
	NewCopier[*node]().Detach(&copied, new(Arena))
	at := copied
	for range 40 {
		if at.Same != at.Next {
			t.Fatal("a shared node has been copied twice")
		}
		at = at.Next
	}
	ring.Numbers[0], ring.ByName["new"] = 9, 1
	copied.Numbers[1], copied.ByName["mine"] = 7, 2
	if at == last || at.Next != copied || !reflect.DeepEqual(copied.Held, []int64{1, 7}) || cap(copied.Numbers) != 2 ||
		len(copied.ByName) != 2 || copied.ByName["self"].(map[string]any)["mine"] != 2 || copied.Cache != nil || ring.Cache == nil {
		t.Errorf("the copy has %v, %v and %d names", copied.Numbers, copied.Held, len(copied.ByName))
	}
}

func TestTypesWithHiddenFieldsStayWhatTheyWere(t *testing.T) {
	type values struct {
		When    time.Time
		Address netip.Addr
		Count   *big.Int
		Empty   []string
		None    []string
	}
	original := values{When: time.Now(), Address: netip.MustParseAddr("10.0.0.1"), Count: big.NewInt(5), Empty: []string{}}
	copied := original
	NewCopier[values]().Detach(&copied, nil)
	original.Count.SetInt64(6)
	if copied.When != original.When || copied.Address != original.Address || copied.Count.Int64() != 5 || copied.Empty == nil || copied.None != nil {
		t.Errorf("got %+v", copied)
	}
}

func expectHeapSize[T any](t *testing.T, v T) {
	t.Helper()
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, arena := range []*Arena{nil, new(Arena)} {
		copier, copies, counted := NewCopier[T](), make([]T, 2000), 0
		before := heap()
		for i := range copies {
			copies[i] = v
			counted += copier.Detach(&copies[i], arena)
		}
		if held := heap() - before; counted < held*3/4 || counted > held*3/2 {
			t.Errorf("copies of a %T hold %d bytes, and %d were counted", v, held, counted)
		}
		runtime.KeepAlive(copies)
	}
}

func TestTheCountIsWhatTheHeapHolds(t *testing.T) {
	byName := map[string][]float64{}
	for i := range 20 {
		byName[fmt.Sprint("name ", i)] = make([]float64, i)
	}
	expectHeapSize(t, strings.Repeat("x", 300))
	expectHeapSize(t, strings.Fields(strings.Repeat("longish-word ", 30)))
	expectHeapSize(t, byName)
	expectHeapSize(t, map[int32]bool{1: true})
	expectHeapSize(t, &node{Next: &node{Held: []any{"text", make([]byte, 100)}}})
}
