package host_test

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"testing"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
)

// A block's opening and its batches cost a few hundred allocations over gRPC, and
// a few dozen otherwise. One for each record, or for just one of the strings
// below, exceeds the bound.
const (
	allocsRecords = 10_000
	allocsBound   = allocsRecords / 10
)

type flatRecord struct {
	_     jvm.Class `jvm:"com.example.Flat,final"`
	ID    int64
	Name  string
	Score float64
	Valid bool
}

// In process isolation only the host's allocations are counted. The plugin runs
// the code that the linked case counts.
func TestNoAllocationPerRecord(t *testing.T) {
	names := []string{"", "a", "shuffle", "naïve", "日本語", "a string that is long enough to leave every short path of both serializers"}
	name := func(i int) string { return names[i%len(names)] }
	everywhere(t, func(t *testing.T, isolation settings) {
		m := openEnv(t, confOf(isolation)).Manager()
		for label, class := range map[string]string{"kryo": config.KryoSerializer, "java": config.JavaSerializer} {
			c := allocsCase{m, host.BroadcastBlock(0, ""), host.WithSerializer(host.Serializer{Class: class})}
			t.Run(label, func(t *testing.T) {
				t.Run("bool", bothWays(c, func(i int) bool { return i%3 == 0 }))
				t.Run("byte", bothWays(c, func(i int) int8 { return int8(i) }))
				t.Run("short", bothWays(c, func(i int) int16 { return int16(i) }))
				t.Run("int", bothWays(c, func(i int) int32 { return int32(i) * 1000 }))
				t.Run("long", bothWays(c, func(i int) int64 { return int64(i) << 24 }))
				t.Run("float", bothWays(c, func(i int) float32 { return float32(i) / 3 }))
				t.Run("double", bothWays(c, func(i int) float64 { return float64(i) / 3 }))
				t.Run("string", writingOnly(c, name))
				t.Run("struct", writingOnly(c, func(i int) flatRecord {
					return flatRecord{ID: int64(i), Name: name(i), Score: float64(i) / 3, Valid: i%2 == 0}
				}))
				t.Run("tuple", writingOnly(c, func(i int) jvm.Tuple3[int64, string, float64] {
					return jvm.Tuple3[int64, string, float64]{V1: int64(i), V2: name(i), V3: float64(i) / 3}
				}))
				t.Run("pairs", c.pairs)
			})
		}
	})
}

type allocsCase struct {
	manager    *host.Manager
	id         host.BlockID
	serializer host.StreamOption
}

// allocatesLittle counts the allocations of a whole block, after one to warm up.
func allocatesLittle(t *testing.T, what string, block func() error) {
	t.Helper()
	allocs := testing.AllocsPerRun(1, func() {
		if err := block(); err != nil {
			t.Fatal(err)
		}
	})
	if allocs > allocsBound {
		t.Errorf("%s %d records allocates %.0f times, want at most %d", what, allocsRecords, allocs, allocsBound)
	}
}

func writeCounted[T any](t *testing.T, c allocsCase, record func(int) T) []byte {
	t.Helper()
	var block bytes.Buffer
	allocatesLittle(t, "writing", func() error {
		block.Reset()
		return host.Write(t.Context(), c.manager, c.id, &block, func(yield func(T) bool) {
			for i := range allocsRecords {
				if !yield(record(i)) {
					return
				}
			}
		}, c.serializer)
	})
	return block.Bytes()
}

func readCounted[R comparable](t *testing.T, block []byte, read func(io.Reader) iter.Seq2[R, error], want func(int) R) {
	t.Helper()
	allocatesLittle(t, "reading", func() error {
		i := 0
		for got, err := range read(bytes.NewReader(block)) {
			if err != nil {
				return err
			}
			if got != want(i) {
				return fmt.Errorf("record %d is %v, want %v", i, got, want(i))
			}
			i++
		}
		if i != allocsRecords {
			return fmt.Errorf("read %d records, want %d", i, allocsRecords)
		}
		return nil
	})
}

func writingOnly[T any](c allocsCase, record func(int) T) func(*testing.T) {
	return func(t *testing.T) { writeCounted(t, c, record) }
}

func bothWays[T comparable](c allocsCase, record func(int) T) func(*testing.T) {
	return func(t *testing.T) {
		readCounted(t, writeCounted(t, c, record), func(r io.Reader) iter.Seq2[T, error] {
			return host.Read[T](t.Context(), c.manager, c.id, r, c.serializer)
		}, record)
	}
}

func (c allocsCase) pairs(t *testing.T) {
	type pair = host.Pair[int64, float64]
	record := func(i int) pair { return pair{Key: int64(i) << 24, Value: float64(i) / 3} }
	var block bytes.Buffer
	allocatesLittle(t, "writing", func() error {
		block.Reset()
		return host.WritePairs(t.Context(), c.manager, c.id, &block, func(yield func(pair, error) bool) {
			for i := range allocsRecords {
				if !yield(record(i), nil) {
					return
				}
			}
		}, c.serializer)
	})
	readCounted(t, block.Bytes(), func(r io.Reader) iter.Seq2[pair, error] {
		return host.ReadPairs[int64, float64](t.Context(), c.manager, c.id, r, c.serializer)
	}, record)
}
