package lzf

import (
	"bytes"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/plugins/codecs/internal/codectest"
)

// reference decodes byte by byte, as the format is defined.
func reference(src []byte) (out []byte, ok bool) {
	next := func() int {
		if ok = ok && len(src) > 0; !ok {
			return 0
		}
		b := src[0]
		src = src[1:]
		return int(b)
	}
	for ok = true; ok && len(src) > 0; {
		control := next()
		if control < 32 {
			for range control + 1 {
				out = append(out, byte(next()))
			}
			continue
		}
		length := control >> 5
		if length == 7 {
			length += next()
		}
		distance := control&31<<8 + next() + 1
		if distance > len(out) {
			return out, false
		}
		for range length + 2 {
			out = append(out, out[len(out)-distance])
		}
	}
	return out, ok
}

func compressed(plain []byte) []byte {
	block := make([]byte, compressBound(len(plain)))
	return block[:compress(block, plain)]
}

func checkDecompress(t rapid.TB, block []byte) {
	want, sound := reference(block)
	got := make([]byte, len(want)+1)
	if decompress(got, block) || len(want) > 0 && sound && decompress(got[:len(want)-1], block) {
		t.Fatalf("a wrong size is accepted")
	}
	if got = got[:len(want)]; decompress(got, block) != sound || sound && !bytes.Equal(got, want) {
		t.Fatalf("the result differs from the reference, for which sound is %v", sound)
	}
}

func checkCompress(t rapid.TB, plain []byte) {
	block := compressed(plain)
	if got, ok := reference(block); !ok || !bytes.Equal(got, plain) {
		t.Fatalf("%d bytes came back as %d", len(plain), len(got))
	}
	checkDecompress(t, block)
}

func TestBlocks(t *testing.T) {
	checkCompress(t, codectest.Noise(math.MaxUint16))
	checkCompress(t, make([]byte, math.MaxUint16))
	codectest.Check(t, func(t *rapid.T) { checkCompress(t, codectest.Bytes(math.MaxUint16).Draw(t, "plain")) })
}

func FuzzBlock(f *testing.F) {
	f.Add(compressed(codectest.Text(600)))
	f.Add(compressed(make([]byte, 600)))
	f.Fuzz(func(t *testing.T, b []byte) {
		b = b[:min(len(b), math.MaxUint16)]
		checkDecompress(t, b)
		checkCompress(t, b)
	})
}

func BenchmarkBlock(b *testing.B) {
	plain := codectest.Text(math.MaxUint16)
	block, dst := compressed(plain), make([]byte, compressBound(len(plain)))
	for name, run := range map[string]func(){
		"compress":   func() { compress(dst, plain) },
		"decompress": func() { decompress(dst[:len(plain)], block) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				run()
			}
		})
	}
}
