package serde_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/serde"
)

// These have no tags.
type (
	place struct {
		City string
		Zip  int32
	}

	person struct {
		ID      int64
		Age     int
		Small   int8
		Count   uint32
		Ratio   float32
		Score   float64
		Active  bool
		Name    string
		Nick    *string
		Tags    []string
		Data    []byte
		Numbers []int64
		Home    place
		Former  []*place
		Counts  map[string]int
		Nested  map[int32]map[string][]place
		Set     map[string]struct{}
		List    jvm.JavaList[place]
		Inner   struct{ Flags []bool }
	}
)

var (
	people = rapid.Custom(func(t *rapid.T) any {
		few := func(g *rapid.Generator[place]) *rapid.Generator[[]place] { return rapid.SliceOfN(g, 0, 3) }
		places, text := rapid.Make[place](), rapid.String()
		p := person{
			ID: rapid.Int64().Draw(t, ""), Age: rapid.Int().Draw(t, ""), Small: rapid.Int8().Draw(t, ""), Count: rapid.Uint32().Draw(t, ""),
			Ratio: rapid.Float32().Draw(t, ""), Score: rapid.Float64().Draw(t, ""), Active: rapid.Bool().Draw(t, ""),
			Name: text.Draw(t, ""), Nick: rapid.Ptr(text, true).Draw(t, ""), Home: places.Draw(t, ""),
		}
		if rapid.Bool().Draw(t, "has collections") {
			p.Tags, p.Data = rapid.SliceOf(rapid.StringMatching(`[a-z]{0,40}é?`)).Draw(t, ""), rapid.SliceOf(rapid.Byte()).Draw(t, "")
			p.Numbers, p.Former = rapid.SliceOf(rapid.Int64()).Draw(t, ""), rapid.SliceOfN(rapid.Ptr(places, true), 0, 3).Draw(t, "")
			p.Counts, p.Set = rapid.MapOf(text, rapid.Int()).Draw(t, ""), rapid.MapOfN(text, rapid.Just(struct{}{}), 0, 3).Draw(t, "")
			p.Nested = rapid.MapOfN(rapid.Int32(), rapid.MapOfN(text, few(places), 0, 2), 0, 20).Draw(t, "")
			p.List, p.Inner.Flags = few(places).Draw(t, ""), rapid.SliceOf(rapid.Bool()).Draw(t, "")
		}
		return p
	})
	instants  = rapid.Map(rapid.Int64(), func(n int64) any { return time.Unix(0, n).UTC() })
	anyValues = rapid.OneOf(people, people, instants, rapid.Make[place]().AsAny(), rapid.String().AsAny(), rapid.Just[any](anOrder()))
)

// fixSeed fixes the seed of properties, unless -rapid.seed gives one.
func fixSeed(t *testing.T) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "1"))
	}
}

// serializers checks a property under each short name, with a linked host that is set to it.
func serializers(t *testing.T, test func(*rapid.T, serde.Option, *host.Manager)) {
	t.Helper()
	fixSeed(t)
	for _, class := range builtin.Classes() {
		info := class.Info()
		if info.Role != "serializer" || info.ShortName == "" || info.NeedsSchema {
			continue
		}
		t.Run(info.ShortName, func(t *testing.T) {
			conf := new(config.Config).Set(config.KeyIsolation, "linked").Set(config.KeySerializer, info.Name)
			env, err := host.New(t.Context(), conf, host.WithClasses(builtin.Classes()))
			check(t, err)
			defer env.Close()
			rapid.Check(t, func(t *rapid.T) { test(t, serde.WithSerializer(info.ShortName), env.Manager()) })
		})
	}
}

func TestValuesComeBackAndHaveTheHostsBytes(t *testing.T) {
	serializers(t, func(t *rapid.T, s serde.Option, m *host.Manager) {
		v := anyValues.Draw(t, "value")
		data := marshal(t, v, s)
		// The second option has the host open a stream of its own.
		for _, options := range [][]host.StreamOption{nil, {host.WithCodec("")}} {
			want, err := host.Marshal(t.Context(), m, v, options...)
			equal(t, nil, err)
			equal(t, want, data)
		}
		got := reflect.New(reflect.TypeOf(v))
		equal(t, nil, serde.Unmarshal(data, got.Interface(), s, serde.Strict()))
		equal(t, v, got.Elem().Interface())
	})
}

// portions gives its bytes in pieces of the given sizes, as a pipe might.
type portions struct {
	data  []byte
	sizes []int
}

func (p *portions) Read(b []byte) (int, error) {
	if len(p.data) == 0 {
		return 0, io.EOF
	}
	p.sizes = append(p.sizes[1:], p.sizes[0])
	n := copy(b[:min(len(b), p.sizes[0])], p.data)
	p.data = p.data[n:]
	return n, nil
}

func TestStreamsComeBack(t *testing.T) {
	serializers(t, func(t *rapid.T, s serde.Option, _ *host.Manager) {
		var values []any
		for _, v := range rapid.SliceOfN(anyValues, 0, 4).Draw(t, "values") {
			for range rapid.SampledFrom([]int{1, 1, 2, 3, 7, 120}).Draw(t, "repeats") {
				values = append(values, v)
			}
		}
		data := encodeAll(t, values, s, serde.WithSetting("spark.serializer.objectStreamReset", rapid.SampledFrom([]string{"100", "2", "-1"}).Draw(t, "reset")))
		var source io.Reader = bytes.NewReader(data)
		if rapid.Bool().Draw(t, "in portions") {
			source = &portions{data, rapid.SliceOfN(rapid.IntRange(50, 5000), 1, 4).Draw(t, "sizes")}
		}
		d := serde.NewDecoder(source, s)
		for _, v := range values {
			got := reflect.New(reflect.TypeOf(v))
			equal(t, nil, d.Decode(got.Interface()))
			equal(t, v, got.Elem().Interface())
		}
		endsCleanly(t, d)
	})
}

// The values are of one class, so that they come as columns, and the targets change among them.
func TestTargetsMayChangeWithinARunOfOneClass(t *testing.T) {
	serializers(t, func(t *rapid.T, s serde.Option, _ *host.Manager) {
		places := make([]place, rapid.IntRange(1, 700).Draw(t, "length"))
		for i := range places {
			places[i] = place{"city", int32(i)}
		}
		d, others := serde.NewDecoder(bytes.NewReader(encodeAll(t, places, s)), s), rapid.MapOfN(rapid.IntRange(0, 700), rapid.Bool(), 0, 5).Draw(t, "others")
		for i, want := range places {
			switch fits, isOther := others[i]; {
			case !isOther:
				equal(t, want, decode[place](t, d))
			case fits:
				equal(t, &want, decode[*place](t, d))
			case d.Decode(new([]place)) == nil:
				t.Fatalf("a place fits a slice")
			}
		}
		endsCleanly(t, d)
	})
}

// FuzzUnmarshal holds that no input makes a call panic, that its result is the same each
// time whatever came between, and that a Decoder agrees.
func FuzzUnmarshal(f *testing.F) {
	for _, name := range []string{"java", "kryo"} {
		for _, v := range []any{anOrder(), person{Counts: map[string]int{"a": 1}, List: []place{{}}}, []any{time.Unix(1, 2), jvm.JavaSet[string]{"a"}}} {
			f.Add(marshal(f, v, serde.WithSerializer(name)))
		}
	}
	for _, s := range append(golden.Streams(f, "4.1"), golden.Collections(f, "4.1")...) {
		if s.Mode == "java" && len(s.Bytes) < 2<<10 {
			f.Add(s.Bytes)
		}
	}
	// An array whose class is a box's. Its error must not change once the class has been met.
	f.Add([]byte("\xac\xed\x00\x05ur\x00\x11java.lang.Boolean\xcd r\x80x\x9c\xfa\xee\x02\x00\x01Z\x00\x05valuexp\x01"))
	options := []serde.Option{serde.WithSerializer("kryo"), serde.WithLimits(serde.Limits{Memory: 16 << 20, Depth: 200})}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, target := range []reflect.Type{reflect.TypeFor[any](), reflect.TypeFor[order](), reflect.TypeFor[*person]()} {
			// Values are compared as their bytes, since they may hold cycles and NaNs.
			read := func(into func(any) error) (string, error) {
				v := reflect.New(target).Interface()
				if err := into(v); err != nil {
					return "", err
				}
				again, err := serde.Marshal(v, options[1])
				return fmt.Sprintf("%q %v", again, err), nil
			}
			whole := func(v any) error { return serde.Unmarshal(data, v, options...) }
			first, err := read(whole)
			second, secondErr := read(whole)
			if first != second || fmt.Sprint(err) != fmt.Sprint(secondErr) || errors.Is(err, io.EOF) {
				t.Fatalf("into %v: first %s, %v; then %s, %v", target, first, err, second, secondErr)
			}
			streamed, streamErr := read(serde.NewDecoder(bytes.NewReader(data), options...).Decode)
			if err == nil && (streamErr != nil || streamed != first) {
				t.Fatalf("into %v: Unmarshal gives %s, and a Decoder %s, %v", target, first, streamed, streamErr)
			}
		}
	})
}

// The program has every call and option, so no other that uses only serde links more.
func TestAProgramIsSmall(t *testing.T) {
	const limit = 10_000_000
	program := filepath.Join(t.TempDir(), "program")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./testdata/everything").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	info, err := os.Stat(program)
	check(t, err)
	if info.Size() > limit {
		t.Errorf("it takes %d bytes, past %d", info.Size(), limit)
	}
}
