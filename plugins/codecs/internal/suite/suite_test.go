// Package suite_test holds all four codecs to the same behaviour.
package suite_test

import (
	"bytes"
	"io"
	"runtime"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/plugins/codecs/lz4"
	"github.com/blockserde/blockserde/plugins/codecs/lzf"
	"github.com/blockserde/blockserde/plugins/codecs/snappy"
	"github.com/blockserde/blockserde/plugins/codecs/zstd"
	"github.com/blockserde/blockserde/sdk"
)

func TestMain(m *testing.M) {
	// Helpers need a spare core, also on a machine that has none.
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	goleak.VerifyTestMain(m)
}

var classes = map[string]sdk.Class{"lz4": lz4.Class(), "lzf": lzf.Class(), "snappy": snappy.Class(), "zstd": zstd.Class()}

type codec struct {
	sdk.Codec
	sdk.Capabilities
}

func open(t rapid.TB, name string, settings map[string]string) codec {
	instance, err := classes[name].New(sdk.FormConf, sdk.NewConf(settings), false)
	check(t, err)
	return codec{instance.(sdk.Codec), classes[name].Info().Capabilities}
}

func eachCodec(t *testing.T, test func(*testing.T, codec)) {
	for name := range classes {
		t.Run(name, func(t *testing.T) { test(t, open(t, name, nil)) })
	}
}

func check(t rapid.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func (c codec) writer(t rapid.TB, destination io.Writer) sdk.Writer {
	w, err := c.NewWriter(destination)
	check(t, err)
	return w
}

func (c codec) reader(t rapid.TB, source io.Reader) io.Reader {
	r, err := c.NewReader(source)
	check(t, err)
	return r
}

func write(t rapid.TB, w io.Writer, p []byte) {
	_, err := w.Write(p)
	check(t, err)
}

// compress returns a stream of the pieces, and its size at the flush before each.
func (c codec) compress(t rapid.TB, pieces ...[]byte) (stream []byte, flushes []int) {
	var out bytes.Buffer
	w := c.writer(t, &out)
	for _, piece := range pieces {
		check(t, w.Flush())
		flushes = append(flushes, out.Len())
		write(t, w, piece)
	}
	check(t, w.Close())
	return out.Bytes(), flushes
}

func (c codec) decompress(t rapid.TB, stream []byte) ([]byte, error) {
	return io.ReadAll(c.reader(t, bytes.NewReader(stream)))
}

func (c codec) expect(t rapid.TB, stream, want []byte) {
	if got, err := c.decompress(t, stream); err != nil || !bytes.Equal(got, want) {
		t.Helper()
		t.Fatalf("read %d bytes that are not the %d written: %v", len(got), len(want), err)
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
