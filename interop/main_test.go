//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

const (
	javaSerializer = "org.apache.spark.serializer.JavaSerializer"
	kryoSerializer = "org.apache.spark.serializer.KryoSerializer"
)

var codecs = []string{"lz4", "lzf", "snappy", "zstd"}

// build makes the command line when a test first needs it, and returns its path.
var build = sync.OnceValues(func() (string, error) {
	program, err := filepath.Abs(filepath.Join("..", "build", "interop", "blockserde"))
	if err != nil {
		return "", err
	}
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-o", program, "../cmd/blockserde").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
})

func TestMain(m *testing.M) {
	defer stopSparks()
	m.Run()
}

// eachVersion runs a test for each version of Spark, side by side.
func eachVersion(t *testing.T, test func(t *testing.T, version string)) {
	t.Helper()
	t.Parallel()
	for _, version := range golden.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// blockserde runs the command line and returns its output.
func blockserde(t *testing.T, stdin []byte, command string, args ...string) []byte {
	t.Helper()
	program, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return execute(t, stdin, program, append([]string{command}, args...)...)
}

func execute(t *testing.T, stdin []byte, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(name), args, err, &stderr)
	}
	return out
}

// settings returns the flags for a version, Spark keys and an encryption key, if any.
func settings(t *testing.T, version string, conf map[string]string, key []byte, more ...string) []string {
	t.Helper()
	flags := []string{"--spark-version", version}
	for _, name := range slices.Sorted(maps.Keys(conf)) {
		flags = append(flags, "--conf", name+"="+conf[name])
	}
	if key != nil {
		flags = append(flags, "--encryption-key-file", tempFile(t, "key.hex", hex.AppendEncode(nil, key)))
	}
	return slices.Clip(append(flags, more...))
}

func tempFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sameBytes(t *testing.T, what string, want, got []byte) {
	t.Helper()
	if bytes.Equal(want, got) {
		return
	}
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	t.Errorf("%s: %d bytes, want %d; from offset %d\n got %.40x\nwant %.40x", what, len(got), len(want), at, got[at:], want[at:])
}

func noDiff(t *testing.T, what, diff string) {
	t.Helper()
	if diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}
