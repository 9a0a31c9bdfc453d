package kryo

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// plainSample is a stream of plain Kryo, with the rig that reads it.
type plainSample struct {
	golden.KryoStream
	rig
}

func (s plainSample) String() string { return s.KryoStream.Serializer + "/" + s.Name() }

func newPlain(shortName string, conf sdk.Conf) (any, error) {
	classes := Classes()
	return classes[slices.IndexFunc(classes, func(c sdk.Class) bool { return c.Info().ShortName == shortName })].New(sdk.FormConf, conf, false)
}

func plainRig(t testing.TB, shortName string, conf sdk.Conf) rig {
	t.Helper()
	s, err := newPlain(shortName, conf)
	if err != nil {
		t.Fatal(err)
	}
	return rig{s.(sdk.Serializer), sdk.Stream{Limits: value.DefaultLimits()}}
}

// model returns the catalogue's classes, each as edit leaves a copy of it.
func model(t testing.TB, edit func(*value.Class)) sdk.Classes {
	t.Helper()
	path, err := classpath.Open(spark.Default(), golden.KryoJar(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { path.Close() })
	return lookup{func(name string) (*value.Class, error) {
		layout, err := path.LookupFor(name, value.ByName)
		if layout == nil {
			return nil, err
		}
		edited := *layout
		edited.Fields = slices.Clone(layout.Fields)
		if name == golden.KryoModel+"Money" { // a class file does not tell this
			edited.Wire = "long, utf, object"
		}
		edit(&edited)
		return &edited, nil
	}, lookups.Add(1)}
}

func plainSamples(t testing.TB) (all []plainSample) {
	classes := model(t, func(*value.Class) {})
	for _, serializer := range golden.PlainKryos {
		rigs := map[string]rig{}
		for _, s := range golden.KryoStreams(t, serializer) {
			r, ok := rigs[s.Mode]
			if !ok {
				r = plainRig(t, serializer, sdk.NewConf(s.Conf()))
				r.stream.Classes = classes
				rigs[s.Mode] = r
			}
			all = append(all, plainSample{s, r})
		}
	}
	return all
}

func findPlain(t testing.TB, name string) plainSample {
	t.Helper()
	all := plainSamples(t)
	return all[slices.IndexFunc(all, func(s plainSample) bool { return s.String() == name })]
}

// smallPlainSamples returns the short streams, each case in one mode of each version in turn.
func smallPlainSamples(t testing.TB) (small []plainSample) {
	const modes = 6
	for i, s := range plainSamples(t) {
		if len(s.Bytes) <= 400 && i%(modes+1) == 0 {
			s.stream.Limits.Expansion.Max = smallExpansion
			small = append(small, s)
		}
	}
	return small
}

func TestPlainExactStreamsKeepTheBytes(t *testing.T) {
	for _, s := range plainSamples(t) {
		var out bytes.Buffer
		e, _ := s.NewEncoder(&out, s.exact().stream)
		err := s.exact().decode(iotest.HalfReader(bytes.NewReader(s.Bytes)), e.Encode)
		if err != nil || !bytes.Equal(out.Bytes(), s.Bytes) {
			t.Errorf("%v: %v\n got %.200x\nwant %.200x", s, err, out.Bytes(), s.Bytes)
		}
	}
}

// plainUndetermined lists the cases in which another class has the same meaning.
var plainUndetermined = strings.Fields(`as-list enum-bodies enum-map enum-sets generic-immutable generic-immutable-map
	generic-small-lists generic-small-maps immutable immutable-sublist key-set key-set-view natural-comparator small-collections unmodifiable`)

func TestPlainWritesKryosBytes(t *testing.T) {
	for _, s := range plainSamples(t) {
		want, err := s.json(s.Bytes)
		if err != nil {
			t.Errorf("%v: %v", s, err)
			continue
		}
		data, err := s.transcode(s.Bytes, s.rig)
		switch {
		case s.KryoStream.Serializer == "kryo4" && s.Case == "bit-set":
			wantError(t, err, sdk.ErrUnsupported, "empty")
		case err != nil || !bytes.Equal(data, s.Bytes) && !slices.Contains(plainUndetermined, s.Case):
			t.Errorf("%v: %v\n got %.200x\nwant %.200x", s, err, data, s.Bytes)
		default:
			if got, err := s.jsonOf(iotest.OneByteReader(bytes.NewReader(data))); got != want || err != nil {
				t.Errorf("%v: %v\n got %.300s\nwant %.300s", s, err, got, want)
			}
		}
	}
}

func TestPlainColumnsEqualTokens(t *testing.T) {
	for _, s := range plainSamples(t) {
		if strings.HasSuffix(s.Mode, "compatible") || s.Case == "bit-set" {
			continue
		}
		repeated := bytes.Repeat(s.Bytes, 3)
		got := s.readsAlike(t, 1, whole(repeated))
		if s.Case == "orders" && got.inColumns < got.values/2 {
			t.Errorf("%v: %d of %d records are in columns", s, got.inColumns, got.values)
		}
		want, _ := s.transcode(repeated, s.rig)
		data, err := s.columns(1).transcode(repeated, s.columns(1))
		if s.Mode[0] == 'r' && err == nil { // columns repeat the strings that tokens share
			data, _ = s.transcode(data, plainRig(t, "kryo5", settings()).like(s.rig))
			want, _ = s.transcode(want, plainRig(t, "kryo5", settings()).like(s.rig))
		}
		if err != nil || !bytes.Equal(data, want) {
			t.Errorf("%v: %v\n got %.200x\nwant %.200x", s, err, data, want)
		}
	}
}

// like returns the rig with another's classes.
func (r rig) like(other rig) rig {
	r.stream.Classes = other.stream.Classes
	return r
}

func TestPlainDamage(t *testing.T) {
	for i, s := range smallPlainSamples(t) {
		flipEach(t, s.rig, slices.Clone(s.Bytes), i)
		var whole int
		for cut := 1; cut <= len(s.Bytes); cut++ {
			values, err := s.count(s.Bytes[:cut])
			if err == nil {
				whole++
			}
			if values != whole || err != nil && !errors.Is(err, sdk.ErrTruncated) {
				t.Fatalf("%v cut at %d: %d values and %v, after %d clean ends", s, cut, values, err, whole)
			}
		}
	}
}

func FuzzDecodePlain(f *testing.F) {
	var rigs []rig
	for _, s := range smallPlainSamples(f) {
		index := slices.IndexFunc(rigs, func(r rig) bool { return r.Serializer == s.rig.Serializer })
		if index < 0 {
			index, rigs = len(rigs), append(rigs, s.rig)
		}
		f.Add(s.Bytes, uint8(index))
	}
	f.Fuzz(func(t *testing.T, data []byte, index uint8) { fuzzRigs(t, rigs, data, index) })
}
