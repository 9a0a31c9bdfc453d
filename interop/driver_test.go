//go:build interop

package interop

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

func TestGoldenIsCurrent(t *testing.T) {
	banner, err := exec.CommandContext(t.Context(), "java", "-version").CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(banner, []byte(`version "17`)) || os.Getenv("SPARK_HOME") != "" {
		t.Skip("the golden files are those of JDK 17 and of the releases that spark-home installs")
	}
	eachVersion(t, func(t *testing.T, version string) {
		const name = "streams.tar.zst"
		dir := t.TempDir()
		execute(t, nil, "./driver", version, "golden", dir)
		if !bytes.Equal(readFile(t, filepath.Join(dir, name)), readFile(t, filepath.Join("..", "testdata", "golden", version, name))) {
			t.Error("Spark writes other streams than the golden ones: run interop/update-golden")
		}
	})
}

// A judge that accepted everything would make the other tests pass.
func TestSparkTellsValuesApart(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		stream := func(name, mode string) []byte { return golden.Find(t, version, name, mode).Bytes }
		changed := func(name, old, replacement string) []byte {
			return bytes.Replace(stream(name, "java"), []byte(old), []byte(replacement), 1)
		}
		for name, data := range map[string][]byte{
			"order.java":         changed("order", "sku-2", "sku-3"),
			"inheritance.java":   changed("inheritance", "rex", "max"),
			"write-object.java":  changed("write-object", "\x01\x02\x03", "\x01\x02\x04"),
			"java-hash-map.java": changed("java-hash-map", "w1024", "w1026"),
			"scala-vector.java":  stream("scala-list", "java"),
			"int.kryo-safe":      stream("int", "kryo-unsafe"),
			"boolean.kryo-safe":  stream("boolean", "kryo-safe")[:2],
		} {
			if sparks[version].ask(request{Op: "verify", In: tempFile(t, name, data)}) == nil {
				t.Errorf("Spark takes other values for %s", name)
			}
		}
		sparkVerifies(t, version, golden.Find(t, version, "order", "java"), stream("order", "java"))
	})
}
