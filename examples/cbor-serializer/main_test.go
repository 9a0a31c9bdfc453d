package main

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/blockserde/blockserde/examples/internal/dropin"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/conformance"
)

func TestConformance(t *testing.T) { conformance.TestSerializer(t, class) }

type item struct {
	_        jvm.Class `jvm:"com.example.Item"`
	SKU      string    `jvm:"sku"`
	Quantity int32
	Tags     jvm.List[string]
}

func TestDropIn(t *testing.T) {
	m := dropin.Manager(t, dropin.Build(t, "cbor"), new(config.Config).Set(config.KeySerializer, "com.example.CborSerializer"))
	want := item{SKU: "ab", Quantity: 2, Tags: jvm.List[string]{"gift"}}
	data, err := host.Marshal(t.Context(), m, want)
	if err != nil {
		t.Fatal(err)
	}
	const notation = `27(["com.example.Item", "ab", 27(["int", 2]), 27(["scala.collection.immutable.List", "gift"])])`
	if got, err := cbor.Diagnose(data); err != nil || got != notation {
		t.Errorf("wrote %s (%v), want %s", got, err, notation)
	}
	if got, err := host.Unmarshal[item](t.Context(), m, data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v (%v), want %+v", got, err, want)
	}

	// Tuples of longs are plain CBOR: [1, [2, 3], [4, 5]].
	type pair = jvm.Tuple2[int64, int64]
	data, err = host.Marshal(t.Context(), m, jvm.Tuple3[int64, pair, pair]{V1: 1, V2: pair{V1: 2, V2: 3}, V3: pair{V1: 4, V2: 5}})
	if err != nil || !bytes.Equal(data, []byte{0x83, 1, 0x82, 2, 3, 0x82, 4, 5}) {
		t.Errorf("wrote %x (%v)", data, err)
	}
}
