//go:build interop

package interop

import (
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

func eachStream(t *testing.T, test func(t *testing.T, version string, s golden.Stream)) {
	t.Helper()
	eachVersion(t, func(t *testing.T, version string) {
		for _, s := range golden.Streams(t, version) {
			t.Run(s.Name(), func(t *testing.T) { test(t, version, s) })
		}
	})
}

func TestCatalogue(t *testing.T) {
	eachStream(t, func(t *testing.T, version string, s golden.Stream) {
		if s.Conf["spark.kryo.registrator"] != "" {
			t.Skip("the command line lacks this registrator; TestGenericValues links it")
		}
		flags := settings(t, version, s.Conf, nil, "--block", "input-0-0", "--isolation", "linked")
		if s.Mode != "java" {
			flags = append(flags, "--classpath", golden.Jar(t, version))
		}
		noDiff(t, "decode", s.Diff(blockserde(t, s.Bytes, "decode", flags...)))
		flags = append(flags, "--typed")
		sameBytes(t, "decode --typed | encode --typed", s.Bytes, blockserde(t, blockserde(t, s.Bytes, "decode", flags...), "encode", flags...))
	})
}

func TestObjectsFromJSON(t *testing.T) {
	classes := map[string]string{"item": "Item", "order": "Order", "primitives": "Primitives", "inheritance": "Dog", "record": "Reading", "enum-user": "Color"}
	eachVersion(t, func(t *testing.T, version string) {
		for _, s := range golden.Streams(t, version) {
			if class, ok := classes[s.Case]; ok {
				t.Run(s.Name(), func(t *testing.T) {
					flags := settings(t, version, s.Conf, nil, "--block", "input-0-0", "--classpath", golden.Jar(t, version), "--type", "com.example."+class)
					sparkVerifies(t, version, s, blockserde(t, s.JSON, "encode", flags...))
				})
			}
		}
	})
}

func TestRows(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		for _, table := range golden.Rows(t, version) {
			t.Run(table.Name, func(t *testing.T) {
				flags := settings(t, version, map[string]string{"spark.shuffle.compress": "false"}, nil, "--block", "shuffle_0_0_0", "--schema", table.Schema)
				noDiff(t, "decode", golden.DiffJSON(table.JSON, blockserde(t, table.Bytes, "decode", flags...)))
				sameBytes(t, "encode", table.Bytes, blockserde(t, table.JSON, "encode", flags...))
			})
		}
	})
}
