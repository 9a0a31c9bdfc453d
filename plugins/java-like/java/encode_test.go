package java_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/jsonview"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func tokens(write func(w *value.Writer)) value.Batch {
	w := value.NewWriter(value.PrimitivesFirst)
	write(w)
	return w.Batch()
}

type classes map[string]*value.Class

func (c classes) Lookup(name string) (*value.Class, error) { return c[name], nil }
func (classes) ID() uint64                                 { return 1 }

func TestUIDComesFromTokenOrClasses(t *testing.T) {
	outer := &value.Class{Name: "a.Outer", Flags: value.Serializable | value.HasUID, Fields: []value.Field{{Name: "inner"}}}
	b := tokens(func(w *value.Writer) {
		w.Object(outer, 1)
		w.Object(&value.Class{Name: "a.Inner", Flags: value.Serializable}, 0)
	})
	_, err := encode(t, sdk.Conf{}, sdk.Stream{}, b)
	if !errors.Is(err, sdk.ErrUnknownClass) || !strings.Contains(err.Error(), "class path") || !strings.Contains(err.Error(), "a.Outer.inner") {
		t.Errorf("without a UID: %v", err)
	}
	got, err := encode(t, sdk.Conf{}, sdk.Stream{Classes: classes{"a.Inner": {Flags: value.HasUID, UID: 1}}}, b)
	if want := stream("73 72 'a.Inner'" + uid + "02 0000 78 70")[4:]; err != nil || !bytes.HasSuffix(got, want) {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestSortedCollectionsAreWrittenInOrder(t *testing.T) {
	got, err := encode(t, sdk.Conf{}, sdk.Stream{}, tokens(func(w *value.Writer) {
		w.Seq(w.Named("java.util.SortedSet"), 4)
		for _, s := range []string{"\uffff", "a", "😀", "\x00"} {
			w.String(s)
		}
	}))
	if diff := golden.DiffJSON([]byte(`["\u0000","a","😀","\uffff"]`+"\n"), toJSON(t, bytes.NewReader(got))); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestReferenceAcrossResetIsWrittenAgain(t *testing.T) {
	got, err := encode(t, sdk.Conf{}.With("spark.serializer.objectStreamReset", "1"), sdk.Stream{}, tokens(func(w *value.Writer) {
		w.Scope()
		cycle := w.Pos()
		w.Seq(w.Named("[Ljava.lang.Object;"), 1)
		w.Ref(cycle)
		w.Ref(cycle)
	}))
	if want := stream(strings.Repeat(objects+"00000001 71 007e0001 79", 2)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %x, %v; want %x", got, err, want)
	}
}

var (
	seqs = []string{
		"[Ljava.lang.Object;", value.JavaList, "java.util.Vector", value.ScalaList, value.ScalaVector, value.ScalaSet,
		"scala.collection.immutable.Queue", "scala.collection.immutable.ListSet", "scala.collection.mutable.ListBuffer",
	}
	maps = []string{value.JavaMap, value.ScalaMap, "scala.collection.immutable.ListMap", "scala.collection.mutable.Map"}
)

// draw writes a random value, which may refer to any finished container.
func draw(t *rapid.T, w *value.Writer, depth int, finished *[]value.Pos) {
	at, n := w.Pos(), rapid.IntRange(0, 6).Draw(t, "size")
	switch rapid.IntRange(0, 4+4*min(depth, 1)).Draw(t, "kind") {
	case 0:
		w.Long(rapid.Int64().Draw(t, "long"))
		return
	case 1:
		w.String(rapid.String().Draw(t, "string"))
		return
	case 2:
		w.Time(w.Named("java.sql.Timestamp"), int64(rapid.Int32().Draw(t, "seconds")), rapid.Int32Range(0, 1e9-1).Draw(t, "nanos"))
		return
	case 3:
		if len(*finished) == 0 {
			w.None()
		} else {
			w.Ref(rapid.SampledFrom(*finished).Draw(t, "target"))
		}
		return
	case 4:
		value.WriteArray(w, value.Double, rapid.SliceOf(rapid.Float64()).Draw(t, "doubles"))
		n = 0
	case 5:
		n = 2*n + 1
		w.Tuple(n)
	case 6:
		n = 1
		w.Some()
	case 7:
		w.Seq(w.Named(rapid.SampledFrom(seqs).Draw(t, "seq")), n)
	case 8:
		w.Map(w.Named(rapid.SampledFrom(maps).Draw(t, "map")), n)
		n *= 2
	}
	for range n {
		draw(t, w, depth-1, finished)
	}
	*finished = append(*finished, at)
}

func TestGeneratedValuesSurvive(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(r *rapid.T) {
		b := tokens(func(w *value.Writer) {
			var finished []value.Pos
			w.Scope()
			for range 4 {
				draw(r, w, 3, &finished)
			}
		})
		conf := sdk.NewConf(map[string]string{
			sdk.SparkVersionKey:                  rapid.SampledFrom(golden.Versions).Draw(r, "version"),
			"spark.serializer.objectStreamReset": strconv.Itoa(rapid.IntRange(0, 3).Draw(r, "reset")),
		})
		var want bytes.Buffer
		p := jsonview.NewPrinter(&want, jsonview.Options{})
		data, err := encode(t, conf, sdk.Stream{}, b)
		if err = errors.Join(err, p.Print(b), p.End(), p.Flush()); err != nil {
			r.Fatal(err)
		}
		if got := toJSON(t, bytes.NewReader(data)); !bytes.Equal(got, want.Bytes()) {
			r.Fatalf("got %s\nwant %s", got, &want)
		}
	})
}

func tuples(n int) value.Batch {
	return tokens(func(w *value.Writer) {
		for i := range n {
			w.Tuple(3)
			w.Long(int64(i) * 7919)
			w.String("word" + strconv.Itoa(i))
			w.Double(float64(i) / 3)
		}
	})
}

// passes returns functions that write and read a stream of n tuples.
func passes(t testing.TB, n int) (write, read func()) {
	s, b := serializer(t, sdk.Conf{}), tuples(n)
	data, _ := encode(t, sdk.Conf{}, sdk.Stream{}, b)
	write = func() {
		e, _ := s.NewEncoder(io.Discard, sdk.Stream{})
		if err := errors.Join(e.Encode(b), e.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return write, func() {
		d, err := s.NewDecoder(bytes.NewReader(data), sdk.Stream{})
		for err == nil {
			if b, end := d.Decode(); len(b.Classes) == 0 {
				err = end
			} else {
				t.Fatal("tuples need no classes")
			}
		}
		if d.Close() != nil || !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	// The bound is below one for each reset, and leaves room for pools that start empty.
	const records, most = 30_000, 200
	write, read := passes(t, records)
	if w, r := testing.AllocsPerRun(2, write), testing.AllocsPerRun(2, read); w > most || r > most {
		t.Errorf("%d records took %v allocations to write and %v to read", records, w, r)
	}
}

func TestClassTableDoesNotGrowWithResets(t *testing.T) {
	batches, err := decode(t, bytes.NewReader(stream(strings.Repeat(linked+"70 79", 100))), sdk.Stream{})
	if table := batches[len(batches)-1].Classes; err != nil || len(table) != 1 {
		t.Errorf("%d classes, %v", len(table), err)
	}
}

func BenchmarkTuples(b *testing.B) {
	for _, n := range []int{1, 10_000} {
		write, read := passes(b, n)
		for name, pass := range map[string]func(){"encode": write, "decode": read} {
			b.Run(name+"/"+strconv.Itoa(n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					pass()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/record")
			})
		}
	}
}
