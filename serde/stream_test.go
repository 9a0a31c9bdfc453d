package serde_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/serde"
)

func encodeAll[T any](t fataler, values []T, options ...serde.Option) []byte {
	t.Helper()
	var stream bytes.Buffer
	e := serde.NewEncoder(&stream, options...)
	for _, v := range values {
		if err := e.Encode(v); err != nil {
			t.Fatalf("Encode: %v", err)
		}
	}
	return stream.Bytes()
}

func decode[T any](t fataler, d *serde.Decoder) (v T) {
	t.Helper()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("Decode: %v", err)
	}
	return v
}

func decodeAll[T any](t fataler, r io.Reader, options ...serde.Option) (values []T) {
	t.Helper()
	d := serde.NewDecoder(r, options...)
	for d.More() {
		values = append(values, decode[T](t, d))
	}
	endsCleanly(t, d)
	return values
}

func endsCleanly(t fataler, d *serde.Decoder) {
	t.Helper()
	for range 2 {
		if err := d.Decode(new(any)); err != io.EOF || d.More() { //nolint:errorlint // it must be bare
			t.Fatalf("the stream ends with %v", err)
		}
	}
}

func TestAnEmptyStream(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		endsCleanly(t, serde.NewDecoder(strings.NewReader(""), s))
		endsCleanly(t, serde.NewDecoder(strings.NewReader("\xac\xed\x00\x05"), s))
	})
}

func TestTypesMayChangeWithinAStream(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		const rounds = 150 // past Java's reset, and past a window of input
		var values []any
		for i := range rounds {
			values = append(values, item{Sku: "new", Count: int32(i)}, oldItem{Sku: "old"}, int64(i), anOrder(), nil)
		}
		data := encodeAll(t, values, s)
		for _, r := range []io.Reader{bytes.NewReader(data), iotest.OneByteReader(bytes.NewReader(data)), iotest.DataErrReader(bytes.NewReader(data))} {
			d := serde.NewDecoder(r, s)
			var got []any
			for range rounds {
				got = append(got, decode[item](t, d), decode[oldItem](t, d), decode[int64](t, d), decode[order](t, d), decode[any](t, d))
			}
			equal(t, values, got)
			endsCleanly(t, d)
		}
	})
}

// The writer sends a value only once the one before has been read, so a Decoder that waited for more would hang.
func TestAPipeGivesEachValueAtOnce(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		r, w := io.Pipe()
		values, next := []any{nil, true, "text", int64(1), []byte{1}}, make(chan any)
		defer close(next)
		go func() {
			e := serde.NewEncoder(w, s)
			for v := range next {
				if err := e.Encode(v); err != nil {
					w.CloseWithError(err)
				}
			}
		}()
		d := serde.NewDecoder(r, s)
		for range 50 {
			for _, v := range values {
				next <- v
				equal(t, v, decode[any](t, d))
			}
			next <- anOrder()
			equal(t, anOrder(), decode[order](t, d))
		}
	})
}

func TestAJavaValueMayReferToAnEarlierOne(t *testing.T) {
	// An int[]{7}, and then two references to it.
	data := append(marshal(t, []int32{7}), "\x71\x00\x7e\x00\x01\x71\x00\x7e\x00\x01"...)
	d := serde.NewDecoder(iotest.OneByteReader(bytes.NewReader(data)))
	equal(t, []int32{7}, decode[[]int32](t, d))
	equal(t, []int64{7}, decode[[]int64](t, d))
	equal(t, []int32{7}, decode[[]int32](t, d))
	endsCleanly(t, d)
}

// bag returns a collection that has tokens, and no form in any serializer.
func bag() *jvm.Collection {
	return &jvm.Collection{Class: "com.example.Bag", Layout: &value.Class{Name: "com.example.Bag"}}
}

func TestAnEncoderGoesOnAfterARefusedValue(t *testing.T) {
	// The first fails on its way to tokens, and the second within the serializer.
	refused := []any{order{Items: []item{{}}, Extra: make(chan int)}, order{Items: []item{{}}, Extra: bag()}}
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		for _, bad := range refused {
			var stream bytes.Buffer
			e := serde.NewEncoder(&stream, s)
			shared := &node{Name: "shared"}
			for range 2 {
				before := stream.Len()
				if err := e.Encode(bad); err == nil || stream.Len() != before {
					t.Fatalf("%v wrote %d bytes, with the error %v", bad, stream.Len()-before, err)
				}
				if err := errors.Join(e.Encode(anOrder()), e.Encode([]*node{shared, shared})); err != nil {
					t.Fatal(err)
				}
			}
			d := serde.NewDecoder(&stream, s)
			for range 2 {
				equal(t, anOrder(), decode[order](t, d))
				equal(t, []*node{shared, shared}, decode[[]*node](t, d))
			}
			endsCleanly(t, d)
		}
	})
}

func TestADecoderSkipsAValueThatDoesNotFit(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		d := serde.NewDecoder(bytes.NewReader(encodeAll(t, []any{[]string{"a"}, int64(2)}, s)), s)
		target := int64(1)
		failsWith(t, d.Decode(&target), "does not fit")
		equal(t, 1, target)
		equal(t, 2, decode[int64](t, d))
		endsCleanly(t, d)
	})
}

func TestAnUnknownClassOfKryosStaysNext(t *testing.T) {
	kryo := serde.WithSerializer("kryo")
	d := serde.NewDecoder(bytes.NewReader(encodeAll(t, []any{"first", item{Sku: "a"}}, kryo)), kryo)
	equal(t, "first", decode[any](t, d))
	if err := d.Decode(new(any)); !errors.Is(err, sdk.ErrUnknownClass) {
		t.Fatal(err)
	}
	equal(t, item{Sku: "a"}, decode[item](t, d))
	endsCleanly(t, d)
}

func TestACutStreamGivesItsWholeValuesAndThenAnError(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		whole, data := encodeAll(t, []any{"first", anOrder()}, s), encodeAll(t, []any{"first", anOrder(), anOrder()}, s)
		for n := len(whole) + 1; n < len(data); n++ {
			d := serde.NewDecoder(bytes.NewReader(data[:n]), s)
			equal(t, "first", decode[string](t, d))
			equal(t, anOrder(), decode[order](t, d))
			for range 2 {
				err := d.Decode(new(order))
				cut, ok := errors.AsType[*sdk.Error](err)
				if !ok || cut.Fault != sdk.ErrTruncated || cut.Offset < int64(len(whole)) || errors.Is(err, io.EOF) || !d.More() {
					t.Fatalf("at %d of %d bytes: %v", n, len(data), err)
				}
			}
		}
	})
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestErrorsOfTheReaderAndTheWriterComeAsTheyAre(t *testing.T) {
	broken := errors.New("broken")
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		for cause, want := range map[error]error{broken: broken, nil: io.ErrShortWrite} {
			e := serde.NewEncoder(failingWriter{cause}, s)
			for range 2 {
				if err := e.Encode("text"); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			}
		}
		data := encodeAll(t, []string{"text"}, s)
		for n := range len(data) + 1 {
			d := serde.NewDecoder(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(broken)), s)
			if n == len(data) {
				equal(t, "text", decode[string](t, d))
			}
			if err := d.Decode(new(string)); !errors.Is(err, broken) {
				t.Errorf("after %d bytes: %v", n, err)
			}
		}
	})
}

func TestValuesLargerThanAnyBuffer(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		values := []string{"small", strings.Repeat("large", 600_000), "small", strings.Repeat("x", 70_000)}
		equal(t, values, decodeAll[string](t, bytes.NewReader(encodeAll(t, values, s)), s))
		for _, v := range values {
			equal(t, v, unmarshal[string](t, marshal(t, v, s), s))
		}
	})
}

// So many values of one type are read ahead in batches, whose ends must not show.
func TestWhatFollowsALongRunOfOneType(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		items := make([]item, 6000)
		for i := range items {
			items[i] = item{Sku: strings.Repeat("x", i%30), Count: int32(i)}
		}
		run, other := encodeAll(t, items, s), marshal(t, node{Name: "last"}, s)
		for _, isCut := range []bool{false, true} {
			data := slices.Concat(run, other)
			if isCut {
				data = data[:len(data)-1]
			}
			d := serde.NewDecoder(bytes.NewReader(data), s)
			for _, want := range items {
				equal(t, want, decode[item](t, d))
			}
			var last node
			err := d.Decode(&last)
			if damage, ok := errors.AsType[*sdk.Error](err); isCut && ok && damage.Offset >= int64(len(run)) {
				continue
			}
			if isCut || err != nil || last.Name != "last" {
				t.Fatalf("got %v, %v", last, err)
			}
			endsCleanly(t, d)
		}
	})
}

func TestABufferOrAFileMayBeWrittenAndReadInTurn(t *testing.T) {
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		var buffer bytes.Buffer
		path := filepath.Join(t.TempDir(), "values")
		written, err := os.Create(path)
		check(t, err)
		defer written.Close()
		read, err := os.Open(path)
		check(t, err)
		defer read.Close()
		e := serde.NewEncoder(io.MultiWriter(&buffer, written), s)
		decoders := []*serde.Decoder{serde.NewDecoder(&buffer, s), serde.NewDecoder(read, s)}
		for _, count := range []int{1, 1, 98, 100, 12_345, 1} {
			for i := range count {
				check(t, e.Encode(item{Count: int32(i)}))
			}
			for i := range 2 * count {
				equal(t, int32(i/2), decode[item](t, decoders[i%2]).Count)
			}
		}
		for _, d := range decoders {
			endsCleanly(t, d)
		}
	})
}

type explosive struct{ _ int }

func (explosive) MarshalText() ([]byte, error) { panic("writing") }
func (*explosive) UnmarshalText([]byte) error  { panic("reading") }

func TestAPanicOfAValueEndsOnlyItsStream(t *testing.T) {
	recovering := func(call func() error) {
		defer func() { _ = recover() }()
		_ = call()
	}
	eachSerializer(t, func(t *testing.T, s serde.Option) {
		data := marshal(t, []string{"a", "b"}, s)
		recovering(func() error { return serde.Unmarshal(data, new([]explosive), s) })
		equal(t, []explosive{}, unmarshal[[]explosive](t, marshal(t, []explosive{}, s), s))

		e, d := serde.NewEncoder(io.Discard, s), serde.NewDecoder(bytes.NewReader(data), s)
		recovering(func() error { return e.Encode([]explosive{{}}) })
		recovering(func() error { return d.Decode(new([]explosive)) })
		failsWith(t, e.Encode("text"), "has not returned")
		failsWith(t, d.Decode(new(string)), "has not returned")
	})
}

func TestALongStreamOfKryosIsItsSingleValues(t *testing.T) {
	type tagged struct {
		Tags   []string
		Counts map[string]int32
	}
	kryo := serde.WithSerializer("kryo")
	var stream, singles bytes.Buffer
	e := serde.NewEncoder(&stream, kryo)
	for i := range 1500 {
		tags := strings.Fields(strings.Repeat("tag ", i%20))
		var v any = tagged{tags, map[string]int32{"b": 1, "a": int32(i)}}
		switch {
		case i == 700:
			v = "another type"
		case i%100 == 99:
			tags[11] = "\xff"
			if err := e.Encode(v); err == nil || !strings.Contains(err.Error(), "Tags[11]") {
				t.Fatalf("value %d, with invalid text, gives %v", i, err)
			}
			continue
		}
		check(t, e.Encode(v))
		data, err := serde.Marshal(v, kryo)
		check(t, err)
		singles.Write(data)
	}
	if !bytes.Equal(stream.Bytes(), singles.Bytes()) {
		t.Errorf("the stream's %d bytes differ from the %d of its values", stream.Len(), singles.Len())
	}
}
