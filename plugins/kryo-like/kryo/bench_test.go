package kryo

import (
	"bytes"
	"io"
	"strconv"
	"testing"

	"github.com/blockserde/blockserde/sdk/value"
)

type workload struct {
	name    string
	records int
	write   func(w *value.Writer, i int)
}

var (
	vector = make([]float64, 100)
	point  = &value.Class{Name: "demo.Point", Fields: []value.Field{
		{Name: "x", Type: value.Primitive(value.Int)}, {Name: "label", Type: value.Type{Name: value.StringClass}},
	}}

	workloads = []workload{
		{"longs", 7000, func(w *value.Writer, i int) { w.Long(int64(i)) }},
		{"words", 5000, func(w *value.Writer, i int) { w.String("w" + strconv.Itoa(i*i)) }},
		{"tuples", 2000, func(w *value.Writer, i int) {
			w.Tuple(3)
			w.Long(int64(i))
			w.String("w" + strconv.Itoa(i*i))
			w.Double(0.5)
		}},
		{"objects", 2000, func(w *value.Writer, i int) {
			w.Object(point, 2)
			w.String("w" + strconv.Itoa(i*i))
			w.Int(int32(i))
		}},
		{"vectors", 80, func(w *value.Writer, _ int) { value.WriteArray(w, value.Double, vector) }},
		{"small-block", 400, func(w *value.Writer, i int) { w.Int(int32(i)) }},
	}
)

// streams returns the functions that write and read one stream of the workload.
func (load workload) streams(t testing.TB) (encode, decode func()) {
	r := newRig(t, settings()).knowing(point)
	fill := func(w *value.Writer) {
		for i := range load.records {
			load.write(w, i)
		}
	}
	tokens, data := value.NewWriter(value.ByName), r.mustEncode(t, fill)
	fill(tokens)
	encode = func() {
		e, _ := r.NewEncoder(io.Discard, r.stream)
		if err := e.Encode(tokens.Batch()); err != nil {
			t.Fatal(err)
		}
		e.Close()
	}
	decode = func() {
		if err := r.decode(bytes.NewReader(data), func(value.Batch) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	return encode, decode
}

func BenchmarkStreams(b *testing.B) {
	for _, load := range workloads {
		encode, decode := load.streams(b)
		for i, run := range []func(){encode, decode} {
			b.Run(load.name+[]string{"/encode", "/decode"}[i], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*load.records), "ns/record")
			})
		}
	}
}

func TestRecordsAllocateNothing(t *testing.T) {
	// A stream's own allocations, with room for pools that the race detector empties.
	const perStream = 40
	for _, load := range workloads {
		encode, decode := load.streams(t)
		if writing, reading := testing.AllocsPerRun(20, encode), testing.AllocsPerRun(20, decode); max(writing, reading) > perStream {
			t.Errorf("%d %s take %v allocations to write and %v to read", load.records, load.name, writing, reading)
		}
	}
}
