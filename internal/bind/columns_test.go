package bind_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

type leaf struct {
	_     jvm.Class `jvm:"test.Leaf,uid=1"`
	Name  *string
	Count int `jvm:",type=int"`
}

type chain struct {
	_    jvm.Class `jvm:"test.Chain,uid=1"`
	Next *chain
}

// givenTypes are the parts of random types. Reflection cannot make the generic ones.
var givenTypes = []reflect.Type{
	reflect.TypeFor[bool](), reflect.TypeFor[int8](), reflect.TypeFor[uint8](), reflect.TypeFor[int16](), reflect.TypeFor[jvm.Char](),
	reflect.TypeFor[int32](), reflect.TypeFor[int64](), reflect.TypeFor[int](), reflect.TypeFor[uint16](), reflect.TypeFor[uint32](),
	reflect.TypeFor[float32](), reflect.TypeFor[float64](), reflect.TypeFor[string](), reflect.TypeFor[string](), reflect.TypeFor[*string](),
	reflect.TypeFor[[]float64](), reflect.TypeFor[[]byte](), reflect.TypeFor[[]bool](), reflect.TypeFor[[2]int32](),
	reflect.TypeFor[time.Time](), reflect.TypeFor[jvm.Date](), reflect.TypeFor[leaf](), reflect.TypeFor[*chain](),
	reflect.TypeFor[jvm.Option[string]](), reflect.TypeFor[jvm.Option[*leaf]](), reflect.TypeFor[jvm.Option[jvm.Option[int32]]](),
	reflect.TypeFor[jvm.List[*leaf]](), reflect.TypeFor[jvm.List[jvm.Option[int64]]](), reflect.TypeFor[map[int32]struct{}](),
	reflect.TypeFor[map[uint8]time.Time](), reflect.TypeFor[map[bool]string](),
}

// maker makes random types, and random values of them.
type maker struct {
	*rand.Rand
	classes int
	// earlier holds a pointer of each type, which a record now and then holds again.
	earlier map[reflect.Type]reflect.Value
}

func (m *maker) newType(depth int) reflect.Type {
	if depth > 3 || m.IntN(4) < depth {
		return givenTypes[m.IntN(len(givenTypes))]
	}
	switch inner := m.newType(depth + 1); m.IntN(7) {
	case 0:
		if inner.Kind() == reflect.Pointer {
			return inner
		}
		return reflect.PointerTo(inner)
	case 1:
		return reflect.SliceOf(inner)
	case 2:
		return reflect.MapOf(reflect.TypeFor[string](), inner)
	case 3:
		return m.newStruct(reflect.StructField{Name: "Tuple", Type: reflect.TypeFor[jvm.Tuple]()}, inner, depth)
	default:
		m.classes++
		tag := reflect.StructTag(fmt.Sprintf(`jvm:"test.C%d,uid=1"`, m.classes))
		return m.newStruct(reflect.StructField{Name: "Class", Type: reflect.TypeFor[jvm.Class](), Tag: tag}, inner, depth)
	}
}

func (m *maker) newStruct(marker reflect.StructField, first reflect.Type, depth int) reflect.Type {
	fields := []reflect.StructField{marker, {Name: "First", Type: first}}
	for i := range m.IntN(6) {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: m.newType(depth + 1)})
	}
	return reflect.StructOf(fields)
}

func (m *maker) fill(v reflect.Value) {
	switch k := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(m.Int64N(4e9)-2e9, m.Int64N(1e9)).UTC()))
	case k == reflect.Bool:
		v.SetBool(m.IntN(2) == 0)
	case v.Type() == reflect.TypeFor[int]() || v.Type() == reflect.TypeFor[jvm.Date]():
		v.SetInt(m.Int64N(1e6) - 5e5)
	case v.CanInt():
		v.SetInt(int64(m.Uint64()) >> m.IntN(64))
	case v.CanUint():
		v.SetUint(m.Uint64())
	case v.CanFloat():
		v.SetFloat([]float64{m.NormFloat64(), 0, math.Inf(-1)}[m.IntN(3)])
	case k == reflect.String:
		pieces := []string{"", "a", "word", "some longer text ", "é", "日本", "😀", "\x00"}
		v.SetString(pieces[m.IntN(len(pieces))] + strings.Repeat(pieces[m.IntN(4)], m.IntN(6)))
	case k == reflect.Struct:
		m.fillStruct(v)
	case k == reflect.Array:
		for i := range v.Len() {
			m.fill(v.Index(i))
		}
	case m.IntN(4) > 0:
		m.fillReference(v)
	}
}

func (m *maker) fillStruct(v reflect.Value) {
	if strings.HasPrefix(v.Type().Name(), "Option[") {
		if m.IntN(3) > 0 {
			m.fill(v.Field(0))
			v.Field(1).SetBool(true)
		}
		return
	}
	for field, part := range v.Fields() {
		if field.IsExported() {
			m.fill(part)
		}
	}
}

func (m *maker) fillReference(v reflect.Value) {
	t, n := v.Type(), m.IntN(4)
	switch t.Kind() {
	case reflect.Pointer:
		if earlier, ok := m.earlier[t]; ok && m.IntN(500) == 0 {
			v.Set(earlier)
			return
		}
		made := reflect.New(t.Elem())
		m.fill(made.Elem())
		v.Set(made)
		m.earlier[t] = made
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, n, n))
		for i := range n {
			m.fill(v.Index(i))
		}
	default:
		v.Set(reflect.MakeMap(t))
		for range n {
			key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			m.fill(key)
			m.fill(elem)
			v.SetMapIndex(key, elem)
		}
	}
}

// trial is some records of one type under one serializer.
type trial struct {
	serializer sdk.Serializer
	order      value.Order
	binder     *bind.Binder
	records    reflect.Value
	limits     value.Limits

	scattered, gathered int // records
}

func (c *trial) stream(columns int) sdk.Stream {
	return sdk.Stream{Types: must(c.binder.Types()), Limits: c.limits, Classes: c.binder.ForReading(), Columns: columns, Ready: true}
}

func (c *trial) write(t *testing.T, columns int) []byte {
	var block bytes.Buffer
	encoder := must(c.serializer.NewEncoder(&block, c.stream(columns)))
	w := value.NewWriter(c.order)
	encoding := c.binder.ForWriting().NewEncoding(w, c.limits, true)
	tokens := must(bind.EncoderOf[any](encoding, value.Type{}))
	record := reflect.New(c.records.Type().Elem()).Elem()
	var scatter *bind.Scatter
	if columns > 0 {
		scatter = bind.NewScatter(encoding, value.Type{}, record, 1)
	}
	send := func() {
		check(t, encoder.Encode(w.Batch()))
		w.Reset()
		if scatter != nil && scatter.Len() > 0 {
			c.scattered += scatter.Len()
			check(t, encoder.Encode(scatter.Batch()))
			scatter.Reset()
		}
	}
	for _, v := range c.records.Seq2() {
		record.Set(v)
		if scatter == nil || !scatter.Append() {
			send()
			check(t, tokens.Encode(v.Interface()))
		}
	}
	send()
	check(t, encoder.Close())
	return block.Bytes()
}

func (c *trial) read(t *testing.T, block []byte, columns int) reflect.Value {
	decoder := must(c.serializer.NewDecoder(bytes.NewReader(block), c.stream(columns)))
	defer decoder.Close()
	var r value.Reader
	decoding := c.binder.NewDecoding(&r, c.limits)
	got, window := reflect.Zero(c.records.Type()), reflect.MakeSlice(c.records.Type(), 100, 100)
	gather := bind.NewGather(decoding, window, 1, false)
	for {
		batch, err := decoder.Decode()
		batch.Order = c.order
		for done := 0; batch.Columns != nil && done < batch.Columns.Len(); {
			n := gather.Fill(batch, done)
			if n == 0 {
				t.Fatalf("record %d of a sound batch was not gathered", done)
			}
			got, done, c.gathered = reflect.AppendSlice(got, window.Slice(0, n)), done+n, c.gathered+n
		}
		if batch.Columns == nil {
			for r.Load(batch); r.More(); {
				got = reflect.Append(got, must(decoding.Decode(got.Type().Elem())))
			}
		}
		if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return got
		}
		check(t, err)
	}
}

func TestColumnsAndTokensGiveEqualBytesAndValues(t *testing.T) {
	const types, records = 60, 220
	for _, class := range builtin.Classes() {
		info := class.Info()
		// Plain Kryo has no form for the Scala collections among the types.
		if info.ShortName != "java" && info.ShortName != "kryo" {
			continue
		}
		t.Run(info.ShortName, func(t *testing.T) {
			form, _ := info.Constructor()
			c := &trial{serializer: must(class.New(form, sdk.Conf{}, true)).(sdk.Serializer), order: info.Order, limits: value.DefaultLimits()}
			for seed := range uint64(types) {
				m := &maker{Rand: rand.New(rand.NewPCG(seed, 1))}
				goType := m.newType(0)
				c.binder, c.records = bind.New(nil, nil, goType), reflect.MakeSlice(reflect.SliceOf(goType), records, records)
				for _, record := range c.records.Seq2() {
					m.earlier = map[reflect.Type]reflect.Value{}
					m.fill(record)
				}
				block := c.write(t, 0)
				if !bytes.Equal(block, c.write(t, 1)) {
					t.Errorf("seed %d: the bytes differ for %v", seed, goType)
				}
				if !reflect.DeepEqual(c.read(t, block, 0).Interface(), c.read(t, block, 1).Interface()) {
					t.Errorf("seed %d: the values differ for %v", seed, goType)
				}
			}
			if least := types * records / 4; c.scattered < least || info.Columns && c.gathered < least {
				t.Errorf("of %d records, only %d were written and %d read as columns", types*records, c.scattered, c.gathered)
			}
		})
	}
}

func TestLargeGoValuesAreGatheredAFewAtATime(t *testing.T) {
	const records, elementSize, mostAtOnce = 100, 1 << 16, 8
	type element struct {
		Tuple   jvm.Tuple
		N       int8
		Scratch [elementSize]byte `jvm:"-"`
	}
	goType, limits := reflect.TypeFor[[]element](), value.DefaultLimits()
	binder, record := bind.New(nil, nil, goType), make([]element, 16)
	encoding := binder.ForWriting().NewEncoding(value.NewWriter(value.AsDeclared), limits, false)
	scatter := bind.NewScatter(encoding, value.Type{}, reflect.ValueOf(&record).Elem(), 1)
	for i := range records {
		record[15].N = int8(i)
		scatter.Append()
	}
	got := make([][]element, records)
	gather := bind.NewGather(binder.NewDecoding(new(value.Reader), limits), reflect.ValueOf(got), 1, false)
	for done := 0; done < records; {
		n := gather.Fill(scatter.Batch(), done)
		if n == 0 || n > mostAtOnce {
			t.Fatalf("%d records of 1 MiB at once", n)
		}
		done += n
		if last := got[n-1][15].N; int(last) != done-1 {
			t.Fatalf("record %d came as number %d", last, done-1)
		}
	}
}
