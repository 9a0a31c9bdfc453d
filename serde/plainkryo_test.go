package serde_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/golden/kryomodel"
	"github.com/blockserde/blockserde/serde"
)

func ExampleWithSerializer_kryo5() {
	kryo5 := serde.WithSerializer("kryo5")
	data, _ := serde.Marshal("hello", kryo5)
	var text string
	err := serde.Unmarshal(data, &text, kryo5)
	fmt.Printf("%x %s %v\n", data, text, err)
	// Output: 0368656c6cef hello <nil>
}

func TestGoValuesHavePlainKryosBytes(t *testing.T) {
	for _, serializer := range golden.PlainKryos {
		for _, s := range golden.KryoStreams(t, serializer) {
			if s.Case != "orders" {
				continue
			}
			options := []serde.Option{serde.WithSerializer(serializer)}
			for key, val := range s.Conf() {
				options = append(options, serde.WithSetting(key, val))
			}
			t.Run(serializer+"/"+s.Mode, func(t *testing.T) { checkOrders(t, s.Bytes, options...) })
			t.Run(serializer+"/"+s.Mode+"/jar", func(t *testing.T) {
				checkOrders(t, s.Bytes, append(options, serde.WithClassPath(golden.KryoJar(t)))...)
			})
		}
	}
}

func checkOrders(t *testing.T, kryos []byte, options ...serde.Option) {
	var ours []byte
	decoder := serde.NewDecoder(bytes.NewReader(kryos), options...)
	for _, want := range kryomodel.Orders() {
		data, err := serde.Marshal(want, options...)
		if err != nil {
			t.Fatal(err)
		}
		ours = append(ours, data...)
		var got kryomodel.Order
		if err := decoder.Decode(&got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
	if !bytes.Equal(ours, kryos) {
		t.Errorf(" got %.300x\nwant %.300x", ours, kryos)
	}
}

func TestPlainKryoRefusesScalasTypesByName(t *testing.T) {
	for _, serializer := range golden.PlainKryos {
		for _, v := range []any{jvm.Tuple2[int, int]{}, jvm.Option[int]{}, jvm.Option[int]{Valid: true}, jvm.List[int]{1}, jvm.Map[int, int]{}} {
			_, err := serde.Marshal(v, serde.WithSerializer(serializer))
			failsWith(t, err, "plain Kryo has no serializer for Scala's", "; use a")
		}
	}
}

func TestAnObjectWithoutItsFingerprintNamesTheRemedies(t *testing.T) {
	type point struct{ X, Y int32 }
	for _, name := range []string{"kryo", "kryo4", "kryo5"} {
		serializer := serde.WithSerializer(name)
		// The JVM writes the same for a plain `new point()`, but for the end of the class's name.
		const fingerprintSize = 18
		data := marshal(t, point{1, 2}, serializer)
		end := bytes.Index(data, []byte("$V"))
		class := string(data[bytes.Index(data, []byte("com.")):end])
		named := marshal(t, class, serde.WithSerializer("kryo5"))[1:] // a string, without its id
		err := serde.Unmarshal(slices.Concat(data[:2], named, data[end+fingerprintSize:]), new(point), serializer)
		failsWith(t, err, class, "forKryo()", "class path")
	}
}

type zoned string

func (zoned) JVMClass() string { return "java.time.ZonedDateTime" }

func TestKryoMovesNoZonedTime(t *testing.T) {
	for _, name := range []string{"kryo", "kryo4", "kryo5"} {
		serializer := serde.WithSerializer(name)
		for _, kept := range []zoned{"2024-10-27T02:30+02:00[Europe/Berlin]", "2024-10-27T03:00+01:00[Europe/Berlin]", "2024-03-31T03:00+02:00[Europe/Berlin]"} {
			equal(t, kept, unmarshal[zoned](t, marshal(t, kept, serializer), serializer))
		}
		_, err := serde.Marshal(zoned("2024-10-27T02:30+01:00[Europe/Berlin]"), serializer)
		failsWith(t, err, "02:30+01:00", "OffsetDateTime")
		// Without the zone's rules, neither side can tell the instant.
		const fixed = zoned("2024-10-27T02:30+01:00[UTC+01:00]")
		equal(t, fixed, unmarshal[zoned](t, marshal(t, fixed, serializer), serializer))
		_, err = serde.Marshal(zoned("2024-10-27T02:30+01:00[Europe/Nowhere]"), serializer)
		failsWith(t, err, "Europe/Nowhere", `import _ "time/tzdata"`)
		data := bytes.Replace(marshal(t, zoned("2024-01-01T00:00+01:00[Europe/Berlin]"), serializer), []byte("Berl"), []byte("Merl"), 1)
		failsWith(t, serde.Unmarshal(data, new(zoned), serializer), "Europe/Merlin", `import _ "time/tzdata"`)
	}
}

func TestPlainKryoReadAsSparksNamesItsSerializers(t *testing.T) {
	data := marshal(t, place{"Paris", 75001}, serde.WithSerializer("kryo5"))
	failsWith(t, serde.Unmarshal(data, new(place), serde.WithSerializer("kryo")), "kryo4 or kryo5")
}
