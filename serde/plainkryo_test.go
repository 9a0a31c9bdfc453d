package serde_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/golden/kryomodel"
	"github.com/blockserde/blockserde/serde"
)

func ExampleWithSerializer_kryo5() {
	kryo5 := serde.WithSerializer("kryo5")
	data, _ := serde.Marshal("hello", kryo5)
	var text string
	err := serde.Unmarshal(data, &text, kryo5)
	fmt.Printf("%x %s %v\n", data, text, err)
	// Output: 0368656c6cef hello <nil>
}

func TestGoValuesHavePlainKryosBytes(t *testing.T) {
	for _, serializer := range golden.PlainKryos {
		for _, s := range golden.KryoStreams(t, serializer) {
			if s.Case != "orders" {
				continue
			}
			options := []serde.Option{serde.WithSerializer(serializer)}
			for key, val := range s.Conf() {
				options = append(options, serde.WithSetting(key, val))
			}
			t.Run(serializer+"/"+s.Mode, func(t *testing.T) { checkOrders(t, s.Bytes, options...) })
			t.Run(serializer+"/"+s.Mode+"/jar", func(t *testing.T) {
				checkOrders(t, s.Bytes, append(options, serde.WithClassPath(golden.KryoJar(t)))...)
			})
		}
	}
}

func checkOrders(t *testing.T, kryos []byte, options ...serde.Option) {
	var ours []byte
	decoder := serde.NewDecoder(bytes.NewReader(kryos), options...)
	for _, want := range kryomodel.Orders() {
		data, err := serde.Marshal(want, options...)
		if err != nil {
			t.Fatal(err)
		}
		ours = append(ours, data...)
		var got kryomodel.Order
		if err := decoder.Decode(&got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
	if !bytes.Equal(ours, kryos) {
		t.Errorf(" got %.300x\nwant %.300x", ours, kryos)
	}
}
