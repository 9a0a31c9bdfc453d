package kryo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// smallExpansion keeps what damaged streams expand to small.
const smallExpansion = 1 << 16

// smallSamples returns the short golden streams of one mode for each version.
func smallSamples(t testing.TB) []sample {
	all := slices.DeleteFunc(samples(t), func(s sample) bool {
		return len(s.Bytes) > 700 || s.Mode != map[string]string{"4.1": "kryo-unsafe", "3.5": "kryo-safe-norefs"}[s.version]
	})
	for i := range all {
		all[i].stream.Limits.Expansion.Max = smallExpansion
	}
	return all
}

// count checks the tokens of data, and returns the number of top-level values.
func (r rig) count(data []byte) (values int, err error) {
	var tokens value.Reader
	err = r.decode(bytes.NewReader(data), func(b value.Batch) error {
		for tokens.Load(b); tokens.More(); values++ {
			tokens.Skip()
		}
		return tokens.Err()
	})
	return values, err
}

func TestCutAtEveryOffset(t *testing.T) {
	for _, s := range smallSamples(t) {
		var whole int
		for cut := 1; cut <= len(s.Bytes); cut++ {
			values, err := s.count(s.Bytes[:cut])
			if err == nil {
				whole++ // the input can end cleanly only where one more value does
			}
			if values != whole || err != nil && !errors.Is(err, sdk.ErrTruncated) {
				t.Fatalf("%s/%s cut at %d: %d values and %v, after %d clean ends", s.version, s.Name(), cut, values, err, whole)
			}
		}
	}
}

// survive checks that any bytes give sound tokens or a clear error.
func survive(t testing.TB, r rig, data []byte) {
	_, err := r.count(data)
	if err == nil {
		_, err = r.transcode(data, r)
	} else if e, ok := errors.AsType[*sdk.Error](err); ok && e.Offset < 0 {
		t.Fatalf("%x: %v has no offset", data, err)
	}
	if _, ok := errors.AsType[*sdk.Error](err); err != nil && !ok {
		t.Fatalf("%x: %v", data, err)
	}
}

func TestBitFlips(t *testing.T) {
	for i, s := range smallSamples(t) {
		flipEach(t, s.rig, slices.Clone(s.Bytes), i)
	}
}

// flipEach flips one bit of each byte in turn.
func flipEach(t *testing.T, r rig, data []byte, firstBit int) {
	for at := range data {
		bit := byte(1) << ((firstBit + at) % 8)
		data[at] ^= bit
		survive(t, r, data)
		data[at] ^= bit
	}
}

func FuzzDecode(f *testing.F) {
	var rigs []rig
	for _, s := range samples(f) {
		if len(s.Bytes) > 300 || s.Mode != "kryo-unsafe" && s.Mode != "kryo-safe-norefs" {
			continue
		}
		s.stream.Limits.Expansion.Max = smallExpansion
		index := slices.IndexFunc(rigs, func(r rig) bool { return r.Serializer == s.Serializer })
		if index < 0 {
			index, rigs = len(rigs), append(rigs, s.rig)
		}
		f.Add(s.Bytes, uint8(index))
	}
	f.Fuzz(func(t *testing.T, data []byte, index uint8) { fuzzRigs(t, rigs, data, index) })
}

func fuzzRigs(t *testing.T, rigs []rig, data []byte, index uint8) {
	r := rigs[int(index)%len(rigs)]
	survive(t, r, data)
	survive(t, r.exact(), data)
	// Repeats let the table take what the first record has taught it.
	repeated := bytes.Repeat(data, 4)
	r.readsAlike(t, 1+int(index)/len(rigs)%2, whole(repeated))
	_, _ = r.columns(1).transcode(repeated, r.columns(1)) // only a panic counts
}

func TestBadInputSaysWhatToTry(t *testing.T) {
	for _, test := range []struct {
		name, input string
		conf        []string
		fault       sdk.Fault
		mentions    []string
	}{
		{"unknown id", "0501 f603 01", nil, sdk.ErrUnknownClass, []string{"id 500", "offset 2", "Spark 4.1", classesKey}},
		{"no layout", "01 00 612ec2 01", nil, sdk.ErrUnknownClass, []string{`"a.B"`, "offset 6", "--classpath"}},
		{"unregistered", "01 00 612ec2 01", []string{requiredKey + "=true"}, sdk.ErrUnknownClass, []string{`"a.B"`, requiredKey}},
		{"no markers", "03 61e2", nil, sdk.ErrCorrupt, []string{"offset 1", referencesKey + "=false"}},
		{"safe as unsafe", "02 d804", nil, sdk.ErrTruncated, []string{safe}},
		{"boolean", "05 02", nil, sdk.ErrCorrupt, []string{"boolean is 2"}},
		{"booleans", "14 01 03 0007", nil, sdk.ErrCorrupt, []string{"offset 4"}},
		{"negative count", "9001 01 ffffffff", nil, sdk.ErrCorrupt, []string{"count is -1", safe}},
		{"long varint", "02 ffffffffff01", []string{safe}, sdk.ErrCorrupt, []string{unsafeKey + "=true"}},
		{"name number", "01 05", nil, sdk.ErrCorrupt, []string{"name number 5"}},
		{"reference of another class", "48 01 030161e2 17 03", nil, sdk.ErrCorrupt, []string{"[I"}},
		{"four-byte UTF-8", "03 01 82 f09f9880", nil, sdk.ErrCorrupt, []string{"no character"}},
		{"wrapper of itself", "7a 01 7a 02", nil, sdk.ErrCorrupt, []string{"wraps itself"}},
		{"Java inside", "76 01 aced0005", nil, sdk.ErrUnsupported, []string{"java.util.Locale", "WithSerializer"}},
		{"bitmap of the other mode", "23 01 3a300000 00000000", nil, sdk.ErrCorrupt, []string{safe}},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := newRig(t, settings(test.conf...)).count(unhex(t, test.input))
			wantError(t, err, test.fault, test.mentions...)
		})
	}
}

func TestClaimedLengthsCostNoMemory(t *testing.T) {
	r := newRig(t, settings())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, input := range []string{"15 01 8080808004", "03 01 c080808008", "9001 01 00000040", "1c 01 8080808004"} {
		_, err := r.count(unhex(t, input))
		wantError(t, err, sdk.ErrTruncated)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestLimits(t *testing.T) {
	write := func(w *value.Writer) {
		w.Seq(w.Named(value.JavaList), 20)
		for range 20 {
			w.Some()
			w.Some()
			w.String("text")
		}
	}
	data := newRig(t, settings()).mustEncode(t, write)
	for _, setting := range []string{"recordSize=100", "arrayLength=19", "depth=2", "references=60"} {
		r, conf := newRig(t, settings()), settings("spark.blockserde.limits."+setting)
		r.stream.Limits, _ = conf.Limits()
		key, _, _ := strings.Cut(setting, "=")
		_, err := r.count(data)
		wantError(t, err, sdk.ErrLimit, key)
		_, err = r.encode(write)
		wantError(t, err, sdk.ErrLimit, key)
	}
}

func TestExpansionIsBounded(t *testing.T) {
	r := newRig(t, settings(noRefs))
	r.stream.Limits.Expansion.Max = 1 << 16
	_, err := r.encode(func(w *value.Writer) {
		w.Seq(w.Named(value.JavaList), 100)
		last := w.Pos()
		w.String("ha")
		for range 99 {
			pair := w.Pos()
			w.Tuple(2)
			w.Ref(last)
			w.Ref(last)
			last = pair
		}
	})
	wantError(t, err, sdk.ErrLimit, "expansion")

	// 1 to a billion, in a few bytes.
	_, err = r.count(unhex(t, "40 00ca9a3b 00 00ca9a3b 00ca9a3b 01000000 01000000"))
	wantError(t, err, sdk.ErrLimit, "expansion")
}

func TestDeepValues(t *testing.T) {
	node := &value.Class{Name: "demo.Node", Fields: []value.Field{{Name: "next", Type: value.Type{Name: "demo.Node"}}}}
	r := newRig(t, settings()).knowing(node)
	const nodes = 100_000
	data := r.mustEncode(t, func(w *value.Writer) {
		for range nodes {
			w.Object(node, 1)
		}
		w.Null()
	})
	if again, err := r.transcode(data, r); err != nil || !bytes.Equal(again, data) {
		t.Errorf("a list of %d nodes does not come back: %v", nodes, err)
	}
	_, err := r.count(bytes.Repeat(unhex(t, "32 01"), 1_000_000))
	wantError(t, err, sdk.ErrLimit, "depth")
}

func TestWholeValuesDoNotWaitForInput(t *testing.T) {
	r, broken := newRig(t, settings()), errors.New("broken source")
	d, _ := r.NewDecoder(io.MultiReader(bytes.NewReader(unhex(t, "0501 48 01 0501")), iotest.ErrReader(broken)), r.stream)
	defer d.Close()
	if b, err := d.Decode(); err != nil || !bytes.Equal(b.Data, []byte{byte(value.Bool), 1}) {
		t.Errorf("got %x, %v", b.Data, err)
	}
	for range 2 {
		if b, err := d.Decode(); len(b.Data) > 0 || !errors.Is(err, broken) {
			t.Errorf("got %x, %v", b.Data, err)
		}
	}
}

func TestMalformedTokens(t *testing.T) {
	for _, s := range smallSamples(t) {
		_ = s.decode(bytes.NewReader(s.Bytes), func(b value.Batch) error {
			for cut := 1; cut < min(len(b.Data), 60); cut++ {
				whole, short := new(value.Reader), b
				short.Data = b.Data[:cut]
				for whole.Load(short); whole.More(); {
					whole.Skip()
				}
				e, _ := s.NewEncoder(io.Discard, s.stream)
				if err := e.Encode(short); (err == nil) != (whole.Err() == nil) {
					t.Fatalf("%s cut at %d: %v", s.Name(), cut, err)
				}
			}
			return nil
		})
	}
}
