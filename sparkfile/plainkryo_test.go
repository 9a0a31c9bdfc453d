package sparkfile_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/serde"
	"github.com/blockserde/blockserde/sparkfile"
)

// plainHosts makes one host for each configuration, with the catalogue's jar.
type plainHosts struct {
	t    *testing.T
	jar  string
	made map[string]*host.Env
}

func newPlainHosts(t *testing.T) *plainHosts {
	return &plainHosts{t, golden.KryoJar(t), map[string]*host.Env{}}
}

func (h *plainHosts) decode(serializer string, conf map[string]string, data []byte) outcome {
	return decodeBytes(h.t, h.env(serializer, conf), "value.bin", data)
}

func (h *plainHosts) env(serializer string, conf map[string]string) *host.Env {
	settings := map[string]string{config.KeyClassPath: h.jar}
	maps.Copy(settings, conf)
	if serializer != "" {
		settings[config.KeySerializer] = serializer
	}
	key := fmt.Sprint(settings)
	if h.made[key] == nil {
		h.made[key] = newEnv(h.t, settings, nil)
	}
	return h.made[key]
}

// eachPlainStream leaves out the class that writes itself, whose wire shape no jar tells.
func eachPlainStream(t *testing.T, test func(s golden.KryoStream, name string)) {
	for _, serializer := range golden.PlainKryos {
		for i, s := range golden.KryoStreams(t, serializer) {
			// Each case has about six modes, so it comes in two, and the modes take turns.
			if s.Case != "self-writing" && isSampled(i+i/6, 3) {
				test(s, serializer+"/"+s.Name())
			}
		}
	}
}

// eachGuessedStream leaves the modes with further settings to long runs, since a wrong setting has each stream read many times.
func eachGuessedStream(t *testing.T, test func(s golden.KryoStream, name string)) {
	eachPlainStream(t, func(s golden.KryoStream, name string) {
		if !strings.Contains(s.Mode, "-") || isLong {
			test(s, name)
		}
	})
}

// unlikeJava has the plain view of the cases in which Java serialization stores what Kryo does not, or nothing.
var unlikeJava = map[string]string{
	"calendar": `{"@class":"java.util.GregorianCalendar","firstDayOfWeek":2,"gregorianCutover":-12219292800000,"lenient":true,
		"minimalDaysInFirstWeek":4,"time":1700000000123,"zone":"Asia/Tokyo"}`,
	"time-zone":   `{"@class":"sun.util.calendar.ZoneInfo","id":"Europe/Paris"} {"@class":"sun.util.calendar.ZoneInfo","id":"GMT+05:30"}`,
	"inner-class": `{"@class":"$Outer$Inner","depth":2,"this$0":null}`,
	"comparators": `{"@class":"java.util.TreeSet","comparator":{"@class":"$ByLength"},"elements":["a","ccc"]}
		 {"@class":"java.util.TreeMap","comparator":{"@class":"java.util.Collections$ReverseComparator"},"elements":[[2,"cd"],[1,"ab"]]}
		 {"@class":"java.util.TreeSet","comparator":{"@class":"$ByLength"},"elements":[]}
		 {"@class":"java.util.TreeSet","comparator":{"@class":"java.lang.String$CaseInsensitiveComparator"},"elements":["AA","bb"]}`,
	"kryo4/queue-comparator": `["a","ccc"] {"a":2,"ccc":1}`,
	"kryo5/queue-comparator": `{"@class":"java.util.PriorityQueue","comparator":{"@class":"$ByLength"},"elements":["a","ccc"]}
		 {"@class":"java.util.concurrent.ConcurrentSkipListMap","comparator":{"@class":"$ByLength"},"elements":{"a":2,"ccc":1}}`,

	"charset":           `{"@class":"sun.nio.cs.UTF_8","name":"UTF-8"} {"@class":"sun.nio.cs.ISO_8859_1","name":"ISO-8859-1"}`,
	"immutable-sublist": `[1,2]`,
	"key-set":           `["ab"] [1]`,
	"optionals": `{"@class":"java.util.Optional","value":"some"} {"@class":"java.util.Optional","value":null}
		 {"@class":"java.util.OptionalInt","isPresent":true,"value":7} {"@class":"java.util.OptionalInt","isPresent":false,"value":0}
		 {"@class":"java.util.OptionalLong","isPresent":true,"value":-8} {"@class":"java.util.OptionalDouble","isPresent":true,"value":0.5}`,
	"optional-fields": `{"@class":"$Optionals","currency":{"@class":"java.util.Currency","currencyCode":"USD"},
		"list":{"@class":"java.util.Optional","value":["cd"]},"number":{"@class":"java.util.OptionalInt","isPresent":true,"value":1},
		"locale":{"@class":"java.util.Locale","country":"GB","extensions":"","hashcode":-1,"language":"en","script":"","variant":""},
		"text":{"@class":"java.util.Optional","value":"ab"}}
		 {"@class":"$Optionals","currency":null,"list":null,"locale":null,"number":null,"text":null}`,
}

// wanted returns the plain view that a stream must have.
func (h *plainHosts) wanted(s golden.KryoStream) []byte {
	view, ok := unlikeJava[s.Case]
	if !ok {
		view, ok = unlikeJava[s.Serializer+"/"+s.Case]
	}
	if ok {
		return []byte(strings.NewReplacer("\n\t\t", "", " ", "\n", `"$`, `"`+golden.KryoModel).Replace(view) + "\n")
	}
	o := h.decode("", nil, s.Java)
	check(h.t, o.err)
	return o.json
}

func TestPlainKryosViewEqualsJavas(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	eachPlainStream(t, func(s golden.KryoStream, name string) {
		o := hosts.decode(s.Serializer, s.Conf(), s.Bytes)
		if diff := golden.DiffJSON(hosts.wanted(s), o.json); o.err != nil || diff != "" || o.warnings != nil {
			t.Errorf("%s: %v %v %.300s", name, o.err, o.warnings, diff)
		}
	})
}

// checkRightOrRefused wants the stream's records, or else none and an error that mentions the hint.
func (h *plainHosts) checkRightOrRefused(s golden.KryoStream, name string, o outcome, hint string) {
	switch {
	case o.err == nil:
		if diff := golden.DiffJSON(h.wanted(s), o.json); diff != "" {
			h.t.Errorf("%s: %.300s", name, diff)
		}
	case len(o.json) > 0 || !strings.Contains(o.err.Error(), hint):
		h.t.Errorf("%s: %.100q, and then %v", name, o.json, o.err)
	}
}

func TestPlainKryoWithoutTheSetting(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	eachGuessedStream(t, func(s golden.KryoStream, name string) {
		// Ids name other classes in Spark's table, and Spark's Kryo has the same bytes for a URL, which it shows whole.
		if strings.HasSuffix(s.Mode, "registered") || strings.HasSuffix(s.Mode, "added") || s.Case == "url" {
			return
		}
		hosts.checkRightOrRefused(s, name, hosts.decode("", nil, s.Bytes), "kryo5")
	})
}

func TestPlainKryoWithTheWrongReferences(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	eachGuessedStream(t, func(s golden.KryoStream, name string) {
		if s.Serializer == "kryo4" && s.Case == "empty-list" && s.Mode[0] == 'r' {
			return // without references, these are the bytes of a list of one null
		}
		conf := s.Conf()
		right := referencesKey + "=" + conf[referencesKey]
		conf[referencesKey] = fmt.Sprint(conf[referencesKey] == "false")
		hosts.checkRightOrRefused(s, name, hosts.decode(s.Serializer, conf, s.Bytes), right)
	})
}

func TestPlainKryoWithTheWrongVersion(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	other := map[string]string{"kryo4": "kryo5", "kryo5": "kryo4"}
	eachGuessedStream(t, func(s golden.KryoStream, name string) {
		// These begin as well in both versions, or depend on ids and serializers that the other lacks.
		isAlike := slices.Contains([]string{"char", "short", "empty-list", "generic-small-maps", "chunk-edges"}, s.Case)
		if isAlike || strings.HasSuffix(s.Mode, "registered") || strings.HasSuffix(s.Mode, "added") {
			return
		}
		hosts.checkRightOrRefused(s, name, hosts.decode(other[s.Serializer], s.Conf(), s.Bytes), "--conf")
	})
}

func TestPlainKryoTakesRoundShortsAsTheyAre(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	for _, serializer := range golden.PlainKryos {
		data, err := serde.Marshal([]int16{256, 4096, 512, 1024, 768}, serde.WithSerializer(serializer))
		check(t, err)
		if o := hosts.decode(serializer, nil, data); o.err != nil || string(o.json) != "[256,4096,512,1024,768]\n" {
			t.Errorf("%s: %s, %v", serializer, o.json, o.err)
		}
	}
}

func TestPlainKryosViewOfTheJDKsClassesIsWrittenAgain(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	for _, serializer := range golden.PlainKryos {
		for _, s := range golden.KryoStreams(t, serializer) {
			if !slices.Contains([]string{"url", "pattern", "time-zone", "charset"}, s.Case) {
				continue
			}
			view, options := bytes.NewReader(hosts.wanted(s)), sparkfile.Options{Types: []value.Type{{}}}
			var again bytes.Buffer
			err := sparkfile.EncodeJSON(t.Context(), hosts.env(serializer, s.Conf()), options, &again, view, sparkfile.PlainView)
			if err != nil || !bytes.Equal(again.Bytes(), s.Bytes) {
				t.Errorf("%s/%s: got %q, %v; want %q", serializer, s.Name(), again.Bytes(), err, s.Bytes)
			}
		}
	}
}

// alsoOrdinary are the cases whose very bytes, in some mode, are other and ordinary records of Spark's.
var alsoOrdinary = []string{"short-10", "list-of-ints-3", "list-of-ints-6", "list-of-lists-7", "mixed-8"}

func TestPlainKryosShortStreams(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	closeCalls := []string{"line-3", "node-3", "list-of-ints-9", "list-of-strings-11", "scalars-10"}
	for i, s := range golden.ShortKryoStreams(t) {
		if !isSampled(i, 37) && !slices.Contains(closeCalls, s.Case) {
			continue
		}
		name, want := s.Serializer+"/"+s.Name(), hosts.wanted(s)
		if o := hosts.decode(s.Serializer, s.Conf(), s.Bytes); o.err != nil || golden.DiffJSON(want, o.json) != "" {
			t.Errorf("%s with its settings: %.100q, %v", name, o.json, o.err)
		}
		for _, serializer := range []string{"", s.Serializer} {
			switch o := hosts.decode(serializer, nil, s.Bytes); {
			case o.err != nil && !strings.Contains(o.err.Error(), "spark."):
				t.Errorf("%s as %q: %v names no setting", name, serializer, o.err)
			case o.err == nil && golden.DiffJSON(want, o.json) != "" && (serializer != "" || !slices.Contains(alsoOrdinary, s.Case)):
				t.Errorf("%s as %q: got %.100q, want %.100q", name, serializer, o.json, want)
			}
		}
	}
}

// kryo5 returns the stream of some values, and its plain view.
func (h *plainHosts) kryo5(values []any) (data, view []byte) {
	var stream bytes.Buffer
	encoder := serde.NewEncoder(&stream, serde.WithSerializer("kryo5"))
	for _, v := range values {
		check(h.t, encoder.Encode(v))
	}
	o := decodeFS(h.t, h.env("kryo5", nil), sparkfile.Options{Types: []value.Type{{}}}, map[string][]byte{"value.bin": stream.Bytes()}, "value.bin")
	if o.err != nil || bytes.Count(o.json, []byte("\n")) != len(values) {
		h.t.Fatalf("%v with the setting: %.100q, %v", values[:2], o.json, o.err)
	}
	return stream.Bytes(), o.json
}

// Each of these streams has the bytes of other records of Spark's, or of a file of its that is cut short.
func TestPlainKryosValuesInTurnAreNotSparks(t *testing.T) {
	t.Parallel()
	const millis = int64(1_700_000_000_007)
	hosts := newPlainHosts(t)
	var log, counts, table []any
	for i := range int32(20) {
		log, counts = append(log, millis/1000+int64(i), "ok"), append(counts, i, 100+i)
		table = append(table, 100_000+i, nil, true)
	}
	for _, values := range [][]any{
		{millis, true}, {millis, false}, {millis, int32(0)}, {int32(291), false}, {int32(7), "ab"}, {int32(21), int64(108)},
		{int32(1), nil, true}, {int32(5), int16(0)}, {0.22, int32(11)}, {0.02, int32(1163), nil}, {[]byte{}, "id"},
		{"temperature", int64(315_349_284)}, {nil, 18.0}, log, counts, table, slices.Repeat(table, 200),
	} {
		data, want := hosts.kryo5(values)
		o := hosts.decode("", nil, data)
		isRefused := len(o.json) == 0 && strings.Contains(fmt.Sprint(o.err), "kryo5") && !strings.Contains(o.err.Error(), "encrypted")
		if !isRefused && (o.err != nil || !bytes.Equal(o.json, want)) {
			t.Errorf("%v: %.100q, %v", values[:2], o.json, o.err)
		}
	}
}

// The first kind in each stream has the same bytes in a mode of Spark's, and the last has not.
func TestPlainKryosLateKindsOfValue(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	for name, lasts := range map[string][]any{
		"counted ints": {12.5, float32(1.5), int16(7)},
		"milliseconds": {19.99},
		"int arrays":   {[]float64{0.5, 28.28}},
		"prices":       {int32(1 << 24)},
	} {
		for _, last := range lasts {
			data, want := hosts.kryo5(append(makeRecords(name, 12_000, 1), last))
			o := hosts.decode("", nil, data)
			if !bytes.HasPrefix(want, o.json) || len(o.json) < len(want) && !strings.Contains(fmt.Sprint(o.err), "kryo5") {
				t.Errorf("%s and then %v: ends with %q, %v", name, last, o.json[max(len(o.json)-50, 0):], o.err)
			}
		}
	}
}

// Plain Kryo reads each as a number and then nulls.
func TestSparksSmallNumbersAreNotPlainKryos(t *testing.T) {
	t.Parallel()
	env, mode := newEnv(t, nil, nil), newKryoMode(t, true, true)
	for _, records := range [][]any{
		{int32(5)}, {int32(512)}, {int32(100_000)}, {int64(42)},
		{int32(1), int32(2), int32(150_000)}, {int64(0), int64(math.MaxInt64)},
		slices.Repeat([]any{int32(65_536)}, 5000), slices.Repeat([]any{int32(100_000)}, 5000), slices.Repeat([]any{"word", int32(1)}, 3),
		append(makeRecords("prices", 5000, 1), nil),
	} {
		data := mode.write(t, records...)
		if o := decodeBytes(t, env, "value.bin", data); o.err != nil || !bytes.Equal(o.json, decodeBytes(t, mode.Env, "rdd_0_0", data).json) {
			t.Errorf("%v: %.100q, %v", records[0], o.json, o.err)
		}
	}
}

// A spill begins with its count, whose first bytes are zeros, and so does Kryo's null.
func TestKryosNullBeginsNoSpill(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	for data, want := range map[string]string{
		"\x00\x03a\xe2\x03ab\xe4":           "null\n\"ab\"\n\"abd\"\n",
		"\x00\x03a\xe2\x00\x03\x61\xe4\x00": "null\n\"ab\"\nnull\n\"ad\"\nnull\n",
	} {
		if o := hosts.decode("kryo5", nil, []byte(data)); o.err != nil || string(o.json) != want {
			t.Errorf("%q with the setting: %q, %v", data, o.json, o.err)
		}
		if o := hosts.decode("", nil, []byte(data)); string(o.json) != want && (len(o.json) > 0 || !strings.Contains(fmt.Sprint(o.err), "kryo5")) {
			t.Errorf("%q without it: %q, %v", data, o.json, o.err)
		}
	}
}
