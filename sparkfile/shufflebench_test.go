//go:build unix

package sparkfile_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sparkfile"
)

type sale struct {
	_        jvm.Class `jvm:"test.Sale"`
	Product  string
	Quantity int32
	Price    float64
}

// BenchmarkShuffle reports CPU time, of a linked host, beside that of the ways without a MapWriter.
func BenchmarkShuffle(b *testing.B) {
	b.Run("kryo", func(b *testing.B) { benchmarkShuffle(b, func(i int) int64 { return int64(i) }) })
	b.Run("java", func(b *testing.B) {
		benchmarkShuffle(b, func(i int) sale { return sale{Product: "green tea", Quantity: int32(i), Price: float64(i) / 4} })
	})
}

func benchmarkShuffle[V any](b *testing.B, valueOf func(int) V) {
	const pairs = 1_000_000
	m, random, path := newEnv(b, nil, nil).Manager(), rand.New(rand.NewPCG(1, 2)), filepath.Join(b.TempDir(), "shuffle_0_0_0.data")
	words := make([]string, pairs)
	for i := range words {
		words[i] = fmt.Sprint("user-", random.IntN(pairs/4))
	}
	run := func(name string, work func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			start := cpuTime()
			for b.Loop() {
				work(b)
			}
			b.ReportMetric(float64(cpuTime()-start)/float64(b.N)/pairs, "cpu-ns/pair")
		})
	}
	writeAll := func(b *testing.B, write func(string, V) error) {
		for i, word := range words {
			if err := write(word, valueOf(i)); err != nil {
				b.Fatal(err)
			}
		}
	}
	run("straight", func(b *testing.B) {
		file, err := os.Create(path)
		check(b, err)
		w, err := host.NewPairWriter[string, V](b.Context(), m, host.ShuffleBlock(0, 0, 0), file)
		check(b, err)
		writeAll(b, w.Write)
		check(b, w.Close(), file.Sync(), file.Close())
	})
	run("by-hand-200", func(b *testing.B) {
		partitioner, held := hashPartitioner[string](b, m, 200), make([][]host.Pair[string, V], 200)
		writeAll(b, func(key string, value V) error {
			partition := partitioner.Of(key)
			held[partition] = append(held[partition], host.Pair[string, V]{Key: key, Value: value})
			return nil
		})
		out, err := sparkfile.CreateShuffle(m, path)
		check(b, err)
		for i, partition := range held {
			check(b, host.WritePairs(b.Context(), m, host.ShuffleBlock(0, 0, i), out, withoutErrors(partition)))
			out.EndPartition()
		}
		check(b, out.Close())
	})
	type options = sparkfile.ShuffleOptions[string, V]
	last := func(_, b V) V { return b }
	for _, c := range []struct {
		name       string
		partitions int
		options
	}{
		{"plain-8", 8, options{}},
		{"plain-8-spilled", 8, options{Memory: 12 << 20}},
		{"plain-64", 64, options{}},
		{"plain-200", 200, options{}},
		{"plain-200-spilled", 200, options{Memory: 8 << 20}},
		{"plain-5000", 5000, options{}},
		{"plain-5000-spilled", 5000, options{Memory: 8 << 20}},
		{"sorted-200", 200, options{Order: strings.Compare}},
		{"sorted-200-spilled", 200, options{Memory: 8 << 20, Order: strings.Compare}},
		{"combined-200", 200, options{Combine: last}},
		{"combined-200-spilled", 200, options{Memory: 8 << 20, Combine: last}},
	} {
		run(c.name, func(b *testing.B) {
			w, err := sparkfile.NewMapWriter(b.Context(), m, path, hashPartitioner[string](b, m, c.partitions), c.options)
			check(b, err)
			writeAll(b, w.Write)
			check(b, w.Close())
			b.ReportMetric(float64(w.Stats().Spills), "spills")
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
