package main

import (
	"bytes"
	"testing"

	"github.com/blockserde/blockserde/examples/internal/dropin"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/sdk/conformance"
)

func TestDropIn(t *testing.T) {
	executable := dropin.Build(t, "shop")
	conformance.TestExecutable(t, executable)

	// Spark wrote this with the Scala class: three orders, Point(1, 2) and two more values.
	spark := golden.Find(t, "4.1", "registrator", "kryo-unsafe").Bytes
	open := func(classPath string) *host.Manager {
		conf := new(config.Config).Set(config.KeySerializer, config.KryoSerializer).
			Set("spark.kryo.registrator", "com.example.ShopRegistrator").Set(config.KeyClassPath, classPath)
		return dropin.Manager(t, executable, conf)
	}
	withJar := open(golden.Jar(t, "4.1"))
	var records [][]byte
	for record, err := range host.Read[any](t.Context(), withJar, host.RDDBlock(0, 0), bytes.NewReader(spark)) {
		if err != nil {
			t.Fatal(err)
		}
		data, err := host.Marshal(t.Context(), withJar, record)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, data)
	}
	if again := bytes.Join(records, nil); !bytes.Equal(again, spark) {
		t.Fatalf("wrote %x, where Spark wrote %x", again, spark)
	}

	object, err := host.Unmarshal[*jvm.Object](t.Context(), open(""), records[3])
	if err != nil || len(object.Fields) != 2 || object.Fields[1].Value != int32(2) {
		t.Errorf("without the jar, the point reads as %+v (%v)", object, err)
	}
}
