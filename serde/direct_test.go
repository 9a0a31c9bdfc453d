package serde_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/plugins/java-like/java"
	"github.com/blockserde/blockserde/plugins/kryo-like/kryo"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/serde"
)

// rewrapped is a serializer whose encoders are changed.
type rewrapped struct {
	sdk.Serializer
	wrap func(sdk.Encoder) sdk.Encoder
}

func (r rewrapped) NewEncoder(w io.Writer, s sdk.Stream) (sdk.Encoder, error) {
	e, err := r.Serializer.NewEncoder(w, s)
	return r.wrap(e), err
}

// withEncoders replaces the built-in serializers by those with wrapped encoders.
func withEncoders(wrap func(sdk.Encoder) sdk.Encoder) serde.Option {
	var classes []sdk.Class
	for _, class := range append(kryo.Classes(), java.Class()) {
		if info := class.Info(); info.Role == sdk.RoleSerializer {
			classes = append(classes, sdk.SerializerClass(info.Name, sdk.WithConf(func(conf sdk.Conf) (sdk.Serializer, error) {
				form, _ := info.Constructor()
				instance, err := class.New(form, conf, false)
				s, _ := instance.(sdk.Serializer)
				return rewrapped{s, wrap}, err
			})).With(info.Capabilities))
		}
	}
	return serde.WithClasses(classes...)
}

// onlyTokens is the oracle: its encoders are no DirectEncoders, and serve no second stream.
var onlyTokens = withEncoders(func(e sdk.Encoder) sdk.Encoder {
	if resumer, ok := e.(sdk.Resumer); ok {
		return struct {
			sdk.Encoder
			sdk.Resumer
		}{e, resumer}
	}
	return struct{ sdk.Encoder }{e}
})

// watched tells of each value that an encoder has taken directly.
type watched struct {
	sdk.Encoder
	sdk.DirectEncoder
	sdk.Restarter
	ended func()
}

func (w watched) End() ([]byte, bool) {
	data, ok := w.DirectEncoder.End()
	if ok {
		w.ended()
	}
	return data, ok
}

func watching(ended func()) serde.Option {
	return withEncoders(func(e sdk.Encoder) sdk.Encoder { return watched{e, e.(sdk.DirectEncoder), e.(sdk.Restarter), ended} })
}

type (
	suit  string
	level int8
	// moody has a marshaler that fails for some values.
	moody struct{ N int8 }
	tree  struct {
		Up   *tree
		Kids []tree
		Any  any
	}
	declared struct {
		_     jvm.Class        `jvm:"com.example.Declared"`
		Small int              `jvm:",type=int"`
		Boxed *int64           `jvm:",type=long"`
		List  []string         `jvm:",type=java.util.List"`
		Set   []int8           `jvm:",type=java.util.Set"`
		Tree  map[string]place `jvm:",type=java.util.TreeMap"`
		Day   time.Time        `jvm:",type=java.util.Date"`
		Stamp time.Time        `jvm:",as=java.sql.Timestamp"`
		Gone  float32          `jvm:",transient"`
	}
	child struct {
		item
		_     jvm.Class `jvm:"com.example.Child"`
		Extra uint16
	}
)

func (suit) JVMClass() string       { return "com.example.Suit" }
func (suit) JVMConstants() []string { return []string{"", "a"} }

func (m moody) MarshalBinary() ([]byte, error) {
	if m.N == math.MaxInt8 {
		return nil, errors.New("not today")
	}
	return []byte{byte(m.N)}, nil
}

func (*moody) UnmarshalBinary([]byte) error { return nil }

func typesOf(values ...any) (types []reflect.Type) {
	for _, v := range values {
		types = append(types, reflect.TypeOf(v))
	}
	return types
}

var (
	keyTypes    = typesOf("", "", 0, int32(0), uint8(0), false, 0.5, netip.Addr{})
	commonTypes = append(typesOf("", "", false, level(0), int16(0), int32(0), 0, uint8(0), uint32(0), uint64(0), float32(0), 0.5, jvm.Char(0),
		time.Time{}, []byte{}, netip.Addr{}, net.IP{}, moody{}, place{}, item{}, child{}, node{}, tree{}, struct{}{}), reflect.TypeFor[any]())
	rareTypes = typesOf(suit(""), time.Second, jvm.Date(0), new(big.Int), uuid.UUID{}, declared{}, oldItem{}, order{}, jvm.Option[place]{},
		jvm.Tuple2[string, *place]{}, jvm.List[string]{}, jvm.Vector[place]{}, jvm.Set[int]{}, jvm.Map[string, int8]{},
		jvm.JavaList[*place]{}, jvm.JavaSet[string]{}, jvm.JavaMap[int, any]{}, bag(), make(chan int))
)

func drawType(t *rapid.T, depth int) reflect.Type {
	switch choice := rapid.IntRange(0, 12).Draw(t, "kind"); {
	case choice == 12:
		return rapid.SampledFrom(rareTypes).Draw(t, "rare")
	case depth == 0 || choice > 6:
		return rapid.SampledFrom(commonTypes).Draw(t, "common")
	case choice < 3:
		fields := make([]reflect.StructField, rapid.IntRange(1, 5).Draw(t, "fields"))
		for i := range fields {
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: drawType(t, depth-1)}
		}
		return reflect.StructOf(fields)
	case choice == 3:
		return reflect.MapOf(rapid.SampledFrom(keyTypes).Draw(t, "key"), drawType(t, depth-1))
	case choice == 4:
		return reflect.PointerTo(drawType(t, depth-1))
	case choice == 5:
		return reflect.ArrayOf(rapid.IntRange(0, 2).Draw(t, "length"), drawType(t, depth-1))
	default:
		return reflect.SliceOf(drawType(t, depth-1))
	}
}

// filler makes values, of which some share a part and some are faulty.
type filler struct {
	*rapid.T
	made map[reflect.Type]reflect.Value
}

func (f filler) oneIn(n int) bool {
	return rapid.Uint64().Draw(f.T, "")*0x9e3779b97f4a7c15>>32%uint64(n) == 1
}

func (f filler) text() string {
	s := strings.Repeat("a", rapid.SampledFrom([]int{0, 1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 63, 64, 200}).Draw(f.T, "length"))
	if at := rapid.IntRange(0, len(s)).Draw(f.T, "at"); f.oneIn(4) {
		return s[:at] + rapid.SampledFrom([]string{"é", "\x00", "€", "😀", "\xed\xa0\x80", "\xff", "\xed\xa0\xbd\xed\xb8\x80"}).Draw(f.T, "odd") + s[at:]
	}
	return s
}

func (f filler) fill(v reflect.Value, depth int) {
	number := rapid.Int64().Draw(f.T, "number")
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.UnixMilli(number >> rapid.IntRange(0, 30).Draw(f.T, "shift"))
	case *netip.Addr:
		*p = netip.AddrFrom4([4]byte{10, 0, 0, byte(number)})
	case *net.IP:
		*p = [...]net.IP{nil, net.IPv4(1, 2, 3, 4)}[number&1]
	case *big.Int:
		p.SetInt64(number)
	case *jvm.Collection:
		*p = *bag()
	case *suit:
		*p = [...]suit{"", "a"}[number&1]
	case *string:
		*p = f.text()
	default:
		f.fillByKind(v, number, depth)
	}
}

func (f filler) fillByKind(v reflect.Value, number int64, depth int) {
	switch t, n := v.Type(), int(number&3); {
	case v.CanInt():
		v.SetInt(number)
	case v.CanUint():
		v.SetUint(uint64(max(number, -number-2)))
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(uint64(number))) // a small negative number is a NaN
	case t.Kind() == reflect.Bool:
		v.SetBool(n > 1)
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Array:
		f.fillParts(v, depth)
	case t.Kind() == reflect.Chan || depth > 5 || f.oneIn(4):
	case f.made[t].IsValid() && f.oneIn(5):
		v.Set(f.made[t])
	default:
		f.fillNew(v, n, depth+1)
	}
}

func (f filler) fillParts(v reflect.Value, depth int) {
	if v.Kind() != reflect.Struct {
		for i := range v.Len() {
			f.fill(v.Index(i), depth)
		}
		return
	}
	for field, part := range v.Fields() {
		if part.CanSet() {
			f.fill(part, depth)
		} else if field.Anonymous {
			f.fillParts(part, depth)
		}
	}
}

func (f filler) fillNew(v reflect.Value, n, depth int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.made[t] = v
		f.fill(v.Elem(), depth)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, n, n))
		f.made[t] = v
		f.fillParts(v, depth)
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		f.made[t] = v
		for i := range n {
			key := f.value(t.Key(), depth)
			if key.CanFloat() {
				key.SetFloat(float64(i)) // NaNs have no order
			}
			v.SetMapIndex(key, f.value(t.Elem(), depth))
		}
	default:
		v.Set(f.value(drawType(f.T, 1), depth))
	}
}

func (f filler) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	f.fill(v, depth)
	return v
}

func drawValues(t *rapid.T) (values []any) {
	types := []reflect.Type{drawType(t, 3), drawType(t, 2)}
	for i := range 24 {
		v := filler{t, map[reflect.Type]reflect.Value{}}.value(types[i%5/4], 0)
		if rapid.Bool().Draw(t, "by address") {
			v = v.Addr()
		}
		values = append(values, v.Interface())
	}
	return values
}

// directModes are settings under which a serializer writes other bytes, or fails for other values.
var directModes = []string{
	"java", "java spark.serializer.objectStreamReset=3", "java spark.blockserde.sparkVersion=3.5 spark.serializer.objectStreamReset=-1",
	"java spark.blockserde.limits.recordSize=4096", "java spark.blockserde.limits.depth=3",
	"kryo", "kryo spark.kryo.unsafe=false spark.blockserde.sparkVersion=3.5", "kryo spark.kryo.referenceTracking=false",
	"kryo spark.kryo.registrationRequired=true spark.kryo.classesToRegister=com.example.Item,com.example.Node",
	"kryo5 spark.kryo.defaultSerializer=CompatibleFieldSerializer", "kryo4", "kryo5", "kryo5 spark.kryo.referenceTracking=true", "kryo4 spark.kryo.referenceTracking=false",
}

func optionsOf(mode string) []serde.Option {
	words := strings.Fields(mode)
	options := []serde.Option{serde.WithSerializer(words[0])}
	for _, setting := range words[1:] {
		key, value, _ := strings.Cut(setting, "=")
		options = append(options, serde.WithSetting(key, value))
	}
	return options
}

// written returns the bytes or the error of each value, by itself and in one stream.
func written(values []any, options ...serde.Option) (results []string) {
	var stream bytes.Buffer
	e := serde.NewEncoder(&stream, options...)
	for _, v := range values {
		data, err := serde.Marshal(v, options...)
		streamErr := e.Encode(v)
		results = append(results, fmt.Sprintf("alone: %q, %v", data, err), fmt.Sprintf("in the stream: %q, %v", stream.Bytes(), streamErr))
		stream.Reset()
	}
	return results
}

func TestDirectWritingHasTheResultsOfTokens(t *testing.T) {
	fixSeed(t)
	for _, mode := range directModes {
		t.Run(mode, func(t *testing.T) {
			options := optionsOf(mode)
			check(t, serde.NewEncoder(io.Discard, options...).Encode(1))
			rapid.Check(t, func(t *rapid.T) {
				values := drawValues(t)
				want := written(values, append(options, onlyTokens)...)
				for i, got := range written(values, options...) {
					if got != want[i] {
						t.Fatalf("value %d, a %T\n%s\n%s by tokens", i/2, values[i/2], got, want[i])
					}
				}
			})
		})
	}
}

// outliers are past the bounds of direct writing, or fail only once it has begun.
func outliers() (streams [][]any) {
	type binary struct{ L, R *binary }
	var grow func(depth int) *binary
	grow = func(depth int) *binary {
		if depth == 0 {
			return nil
		}
		return &binary{grow(depth - 1), grow(depth - 1)}
	}
	var chain *node
	var values []any
	for n := range 70 {
		chain = &node{Next: chain}
		values = append(values, chain, []any{reflect.Zero(reflect.ArrayOf(n, reflect.TypeFor[bool]())).Interface()})
	}
	longName := reflect.StructOf([]reflect.StructField{{Name: strings.Repeat("F", 1<<16), Type: reflect.TypeFor[string]()}})
	ring := &tree{}
	ring.Up = ring
	for _, v := range []any{
		grow(12), make([]int64, 1<<16), make([]string, 1<<16), strings.Repeat("a", 1<<19), make([]uuid.UUID, 9),
		[]any{place{}, reflect.Zero(longName).Interface()}, []any{item{}, time.Unix(1<<60, 0)}, []any{1, suit("a"), ring},
		[]uint64{math.MaxUint64},
	} {
		// The first teaches a stream its types, and the small values end the back-off after it.
		streams = append(streams, []any{v, 1, 1, 1, v, place{}, item{}, 1, suit("a"), place{}})
	}
	// Each of these teaches its stream another layout of one class.
	for range 3 {
		values = append(values, tree{Any: 1}, tree{Any: 1}, tree{Any: item{}}, tree{Any: 1}, tree{Any: 1}, tree{Any: oldItem{}})
	}
	return append(streams, values)
}

func TestOutliersHaveTheResultsOfTokens(t *testing.T) {
	for _, values := range outliers() {
		for _, mode := range []string{"java", "kryo", "kryo5"} {
			want := written(values, append(optionsOf(mode), onlyTokens)...)
			for i, got := range written(values, optionsOf(mode)...) {
				if got != want[i] {
					t.Fatalf("%s, value %d, a %.80T\n%.400s\n%.400s by tokens", mode, i/2, values[i/2], got, want[i])
				}
			}
		}
	}
}

func TestAClassThatCannotBeWrittenFailsEachTime(t *testing.T) {
	e, layout := serde.NewEncoder(io.Discard), &value.Class{Name: "com.example.NoUID", Flags: value.Serializable}
	for range 20 {
		failsWith(t, e.Encode(tree{Any: &jvm.Object{Class: layout.Name, Layout: layout}}), "serialVersionUID of com.example.NoUID")
		check(t, e.Encode(tree{}))
	}
}

func TestOrdinaryValuesAreWrittenDirectly(t *testing.T) {
	var count int
	counted := watching(func() { count++ })
	values := []any{
		place{"Zoë", 1}, anOrder(), &node{Next: &node{}}, tree{Kids: []tree{{Any: []any{1, "a"}}}}, map[string]any{"a": 1.5},
		person{Nested: map[int32]map[string][]place{1: {"a": {{}}}}, Former: []*place{nil, {}}, List: []place{{}}, Set: map[string]struct{}{"a": {}}},
		struct {
			At   time.Time
			From netip.Addr
			ID   uuid.UUID
		}{},
	}
	for _, name := range []string{"java", "kryo", "kryo4", "kryo5"} {
		for _, v := range values {
			count = 0
			e := serde.NewEncoder(io.Discard, serde.WithSerializer(name), counted)
			const repeats = 1000 // the pool may drop a stream, whose first value then goes as tokens
			for range repeats {
				check(t, e.Encode(v))
			}
			if count < repeats*2/3 {
				t.Errorf("%s: %d of %d values of %T", name, count, repeats, v)
			}
		}
	}
}

func TestAStreamOfOneStructAllocatesNothing(t *testing.T) {
	v := &struct {
		Texts  []string
		Counts map[string]*place
		Any    any
	}{[]string{"short", "Zoë", strings.Repeat("long ", 20)}, map[string]*place{"a": {}, "b": nil}, 1.5}
	eachSerializer(t, func(t *testing.T, serializer serde.Option) {
		e := serde.NewEncoder(io.Discard, serializer)
		for range 500 {
			check(t, e.Encode(v))
		}
		equal(t, 0, testing.AllocsPerRun(200, func() { check(t, e.Encode(v)) }))
	})
}

func TestAPanicOfADirectEncoderIsItsError(t *testing.T) {
	faulty := watching(func() { panic("a fault") })
	e := serde.NewEncoder(io.Discard, faulty)
	check(t, e.Encode(place{})) // the first of a type goes as tokens
	for range 2 {
		failsWith(t, e.Encode(place{}), "JavaSerializer", "panic: a fault")
	}
}

type panicking struct{}

func (panicking) Read(*kryo.Input, *value.Writer) error { return io.EOF }

func (panicking) Write(out *kryo.Output, r *value.Reader) error {
	r.Object()
	text := string(r.StringBytes())
	if text == "secret" {
		panic("a fault")
	}
	out.String(text)
	return nil
}

func TestAPanicLeavesNothingForTheNextValue(t *testing.T) {
	options := []serde.Option{serde.WithSerializer("kryo"), serde.WithClasses(kryo.Classes(kryo.WithSerializer("com.example.Item", panicking{}))...)}
	v := []oldItem{{}}
	want := marshal(t, v, options...)
	for range 20 {
		v[0].Sku = "secret"
		_, err := serde.Marshal(v, options...)
		failsWith(t, err, "panic: a fault")
		v[0].Sku = ""
		equal(t, want, marshal(t, v, options...))
	}
}

type explosiveEnum string

func (explosiveEnum) JVMClass() string       { return "com.example.Explosive" }
func (explosiveEnum) JVMConstants() []string { panic("naming") }

func TestAPanicOfATypeIsTheCallers(t *testing.T) {
	e := serde.NewEncoder(io.Discard)
	check(t, e.Encode([]any{}))
	defer func() { equal[any](t, "naming", recover()) }()
	t.Error(e.Encode([]any{explosiveEnum("")}))
}

// A stream knows the types of a whole value before it writes a part, and none past a fault.
func TestAStreamLearnsTypesAsTokensWould(t *testing.T) {
	generic := &jvm.Object{Class: "com.example.Item", Fields: []jvm.Field{{Name: "sku", Value: "a"}}}
	for _, values := range [][]any{
		{[]any{jvm.ClassName{}, make(chan int)}, []any{jvm.ClassName{Name: "com.example.Suit"}, suit("a")}},
		{[]any{"\xff", oldItem{}}, generic},
		{[]any{"\xff", explosive{}}},
	} {
		values = append(slices.Repeat([]any{[]any{""}}, 20), values...)
		equal(t, written(values, onlyTokens), written(values))
	}
}
