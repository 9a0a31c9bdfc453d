// Package codectest makes inputs for the codecs' tests and benchmarks.
package codectest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// Text returns n bytes of log lines, the same at each call.
func Text(n int) []byte {
	r := rand.New(rand.NewPCG(1, 2))
	var b []byte
	for line := 0; len(b) < n; line++ {
		b = fmt.Appendf(b, "%d INFO task %d on host-%d read block_%x\n", 1e9+line*17, r.IntN(500), r.IntN(20), r.IntN(1<<r.IntN(20)))
	}
	return b[:n]
}

// Noise returns n bytes that do not compress, the same at each call.
func Noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

// Bytes draws up to most bytes: noise, runs and copies, of all lengths and distances.
func Bytes(most int) *rapid.Generator[[]byte] {
	return rapid.Custom(func(t *rapid.T) []byte {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size, scale := rapid.IntRange(0, most).Draw(t, "size"), rapid.IntRange(2, 12).Draw(t, "scale")
		b := make([]byte, 0, size)
		for len(b) < size {
			distance := 1 + r.IntN(1<<r.IntN(18))
			for range min(1+r.IntN(1<<r.IntN(scale)), size-len(b)) {
				if distance > len(b) {
					b = append(b, byte(r.Uint32()))
				} else {
					b = append(b, b[len(b)-distance])
				}
			}
			if len(b) < size && r.IntN(2) == 0 {
				b = append(b, byte(r.Uint32()))
			}
		}
		return b
	})
}

// Check tests a property under a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
