package bind_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/typeexpr"
	"github.com/blockserde/blockserde/sdk/value"
)

type animal struct {
	_    jvm.Class `jvm:"test.Animal,uid=-7,abstract"`
	Name string
	Legs int `jvm:",type=int"`
}

type collar struct{ URLPath *string }

type dog struct {
	_ jvm.Class `jvm:"test.Dog,final"`
	animal
	collar
	Name   string
	Tricks []string  `jvm:"can,type=java.util.List<java.lang.String>,as=java.util.LinkedList"`
	Born   time.Time `jvm:",type=java.util.Date"`
	Color  color
	Cache  chan int `jvm:"-"`
}

func TestLayoutFromTags(t *testing.T) {
	b := binderOf[[]*dog]().ForReading()
	if b.ID() == binderOf[int]().ForReading().ID() {
		t.Error("the ID is the same, and Lookup's answers are not")
	}
	text := value.Type{Name: value.StringClass}
	const flags = value.Serializable | value.HasUID
	same(t, &value.Class{
		Name: "test.Dog", Flags: flags | value.IsFinal, UID: 1,
		Super: &value.Class{Name: "test.Animal", Flags: flags | value.IsAbstract, UID: -7, Fields: []value.Field{
			{Name: "name", Type: text, Final: true}, {Name: "legs", Type: value.Primitive(value.Int), Final: true},
		}},
		Fields: []value.Field{
			{Name: "urlPath", Type: text, Final: true},
			{Name: "name", Type: text, Final: true},
			{Name: "can", Type: value.Type{Name: "java.util.List", Args: []value.Type{text}}},
			{Name: "born", Type: value.Type{Name: "java.util.Date"}},
			{Name: "color", Type: value.Type{Name: "test.Color"}, Final: true},
		},
	}, must(b.Lookup("test.Dog")))
}

func TestOpenEnum(t *testing.T) {
	type paint struct {
		_     jvm.Class `jvm:"test.Paint"`
		Color color     `jvm:",open"`
	}
	same(t, false, must(encode(newSetup(nil), paint{})).Classes[0].Fields[0].Final)
}

func TestOrders(t *testing.T) {
	rex := dog{animal: animal{Name: "dog", Legs: 4}, Name: "Rex", Tricks: []string{"sit"}, Born: time.Unix(1, 0).UTC()}
	for order, want := range map[value.Order]string{
		value.AsDeclared:      `Dog(7) "dog" 4 null "Rex" LinkedList(1) "sit" Date:1.000000000 Color:RED`,
		value.ByName:          `Dog(7) Date:1.000000000 LinkedList(1) "sit" Color:RED 4 "Rex" "dog" null`,
		value.PrimitivesFirst: `Dog(7) 4 "dog" Date:1.000000000 LinkedList(1) "sit" Color:RED "Rex" null`,
	} {
		s := newSetup(nil)
		s.order = order
		b := must(encode(s, rex))
		same(t, want, show(b))
		same(t, fmt.Sprint(rex), fmt.Sprint(must(decode[dog](s, b))))

		// A generic object goes from one order to another.
		generic := must(decode[any](s, must(encode(newSetup(nil), rex))))
		same(t, want, show(must(encode(s, generic))))
	}
}

var itemClass = &value.Class{Name: "test.Item", Flags: value.Serializable | value.HasUID, UID: 99, Fields: []value.Field{
	{Name: "unit_count", Type: value.Primitive(value.Short)},
	{Name: "tags", Type: value.Type{Name: "scala.collection.Seq", Args: []value.Type{value.Box(value.Int)}}},
}}

func TestClassPathWins(t *testing.T) {
	type item struct {
		_         jvm.Class `jvm:"test.Item,uid=1"`
		Tags      []int
		UnitCount int
	}
	s := newSetup(nil, itemClass)
	both(t, s, item{Tags: []int{1}, UnitCount: 2}, "Item(2) 2s List(1) 1")
	same(t, int64(99), must(encode(s, item{})).Classes[0].UID)
	wantError(t, errorOf(encode(s, item{UnitCount: 1 << 20})), "item.UnitCount: 1048576 does not fit short")

	generic := &jvm.Object{Class: "test.Item", Fields: []jvm.Field{{Name: "tags", Value: []int{1}}, {Name: "unit_count", Value: 2}}}
	same(t, "Item(2) 2s List(1) 1", show(must(encode(s, generic))))
	generic.Fields = append(generic.Fields, jvm.Field{Name: "price"})
	wantError(t, errorOf(encode(s, generic)), `test.Item has no field "price"`)
	generic.Fields = generic.Fields[1:2]
	wantError(t, errorOf(encode(s, generic)), "lacks the field tags")
	wantError(t, errorOf(encode(s, &jvm.Object{Class: "test.Other"})), `the class "test.Other" is unknown`)
}

func TestDeclaredSupertypes(t *testing.T) {
	s := newSetup(nil, itemClass, &value.Class{Name: "test.Reading"}, &value.Class{Name: value.StringClass, Interfaces: []string{"test.Text"}})
	s.declared = value.Type{Name: "test.Text"}
	both(t, s, "a", `"a"`)
	wantError(t, errorOf(encode(s, 1)), "int cannot be written as test.Text")
	s.declared = value.Type{Name: "test.Item"}
	wantError(t, errorOf(encode(s, reading{})), "reading cannot be written as test.Item")
}

func TestNoFieldIsDroppedSilently(t *testing.T) {
	type less struct {
		_    jvm.Class `jvm:"test.Item"`
		Tags []int
	}
	type more struct {
		_         jvm.Class `jvm:"test.Item"`
		Tags      []int
		UnitCount int
		Price     float64
	}
	type onPurpose struct {
		_         jvm.Class `jvm:"test.Item"`
		Tags      []int
		UnitCount int `jvm:",transient"`
	}
	type hidden struct {
		_     jvm.Class `jvm:"test.Hidden"`
		count int
	}
	s := newSetup(nil, itemClass)
	wantError(t, errorOf(encode(s, less{})), "lacks the field unit_count (short) of test.Item")
	wantError(t, errorOf(encode(s, more{})), `more.Price: test.Item has no field "price"`)
	wantError(t, errorOf(encode(s, hidden{count: 1})), "bind_test.hidden is not serializable: its field count (int) is unexported")
	b := must(encode(s, onPurpose{UnitCount: 5}))
	same(t, "Item(2) 0s null", show(b))
	same(t, onPurpose{}, must(decode[onPurpose](s, b)))
	wantError(t, errorOf(decode[less](s, b)), "lacks the field unit_count")
	wantError(t, errorOf(decode[reading](s, b)), "test.Item does not fit bind_test.reading")
}

func TestBadTags(t *testing.T) {
	type uid struct {
		_ jvm.Class `jvm:"a.B,uid=x"`
	}
	type option struct {
		_ jvm.Class `jvm:"a.B"`
		X int       `jvm:",omitempty"`
	}
	type syntax struct {
		_ jvm.Class `jvm:"a.B"`
		X []int     `jvm:",type=a.List<"`
	}
	type twice struct {
		_ jvm.Class `jvm:"a.B"`
		X int
		Y int `jvm:"x"`
	}
	wantError(t, errorOf(typeOf[uid]()), `the uid "x" is no long`)
	wantError(t, errorOf(typeOf[option]()), `field X: unknown option "omitempty"`)
	wantError(t, errorOf(typeOf[[]syntax]()), `"a.List<" is no type`)
	wantError(t, errorOf(typeOf[twice]()), `X is named "x" too`)
}

func TestTwoLayoutsOfOneClass(t *testing.T) {
	type other struct {
		_      jvm.Class `jvm:"test.Reading"`
		Sensor string
	}
	b := binderOf[jvm.Tuple2[reading, other]]().ForReading()
	wantError(t, errorOf(b.Lookup("test.Reading")), "describe the class test.Reading differently")
}

type (
	shape  interface{ area() float64 }
	square struct{ Side float64 }
	circle struct{ Radius float64 }
	suit   string
)

func (s square) area() float64  { return s.Side * s.Side }
func (c *circle) area() float64 { return 3 * c.Radius * c.Radius }

func TestRegistry(t *testing.T) {
	registry := jvm.NewRegistry()
	s := newSetup(registry)
	before := s.binder.ForReading().ID()
	check(t, jvm.RegisterAs[square](registry, "test.Square"))
	check(t, jvm.RegisterAs[*circle](registry, "test.Circle"))
	check(t, jvm.RegisterEnum[suit](registry, "test.Suit", "CLUBS", "HEARTS"))
	if s.binder.ForReading().ID() == before {
		t.Error("the ID is the same, and the registry is not")
	}
	same(t, []string{"CLUBS", "HEARTS"}, must(s.binder.ForReading().Lookup("test.Suit")).Constants)
	both(t, s, []any{suit("HEARTS")}, "Object;(1) Suit:HEARTS")
	wantError(t, errorOf(encode(s, suit("CUPS"))), `no constant "CUPS"`)

	shapes := []shape{square{2}, &circle{1}, nil}
	both(t, s, shapes, "Object;(3) Square(1) 2d Circle(1) 1d null")
	wantError(t, errorOf(decode[[]shape](newSetup(nil), must(encode(s, shapes)))), "record[0]: no Go type is registered for test.Square")
}

func TestRows(t *testing.T) {
	type address struct{ ZipCode int }
	type row struct {
		Home   *address
		ID     int
		Price  decimal.Decimal
		Note   jvm.Option[string]
		Scores []float64
		Seen   time.Time
	}
	s := newSetup(nil)
	s.declared = must(typeexpr.ParseSchema(
		"id INT, note STRING, price DECIMAL(5,2), scores ARRAY<FLOAT>, home STRUCT<zip_code: SMALLINT>, seen TIMESTAMP_NTZ"))
	r := row{Home: &address{12}, ID: 1, Price: decimal.New(5, -1), Scores: []float64{2}, Seen: time.Unix(60, 0).UTC()}
	const want = "Row(6) 1 null BigDecimal:50e-2 List(1) 2f Row(1) 12s LocalDateTime:60.000000000"
	both(t, s, r, want)
	columns := must(decode[map[string]any](s, must(encode(s, r))))
	same(t, want, show(must(encode(s, columns))))
	same(t, "Row(6) 2 null null null null null", show(must(encode(s, map[string]any{"id": 2}))))

	wantError(t, errorOf(encode(s, map[string]any{"di": 2})), `the schema has no column "di"`)
	wantError(t, errorOf(encode(s, row{Price: decimal.New(1, -3)})), "row.Price: 0.001 does not fit DECIMAL(5,2)")
	wantError(t, errorOf(encode(s, row{Price: decimal.New(1, 3)})), "does not fit DECIMAL(5,2)")
	wantError(t, errorOf(encode(s, address{})), "lacks the field id (java.lang.Integer) of the schema")

	s.declared = must(typeexpr.ParseSchema("x BIGINT, y INT"))
	both(t, s, point{X: 1, Y: 2}, "Row(2) 1L 2")
}

func TestIntervals(t *testing.T) {
	type row struct {
		Gap struct{ Microseconds, Days, Months int }
		Age string
	}
	s, r := newSetup(nil), row{Age: "P1Y"}
	s.declared, r.Gap.Days = must(typeexpr.ParseSchema("gap INTERVAL, age INTERVAL YEAR")), 2
	both(t, s, r, "Row(2) CalendarInterval(3) 0 2 0L Period:P1Y")

	s.declared = value.Type{Name: value.DurationClass}
	for text, d := range map[string]time.Duration{
		"PT0S": 0, "PT25H": 25 * time.Hour, "PT1M0.000000001S": time.Minute + 1, "PT-1H-0.5S": -time.Hour - time.Second/2,
		"PT-2562047H-47M-16.854775808S": -1 << 63,
	} {
		both(t, s, d, "Duration:"+text)
	}
	wantError(t, errorOf(decode[time.Duration](s, must(encode(s, "PT3000000H")))), "PT3000000H does not fit time.Duration")
}

func TestKryosOwnFormsOutrankTheClassPath(t *testing.T) {
	field := []value.Field{{Name: "state"}}
	for _, own := range []*value.Class{{Name: "a.B"}, {Name: "a.B", Flags: value.IsModule | value.Serializable}} {
		s := newSetup(jvm.NewRegistry(), &value.Class{Name: "a.B", Flags: value.Serializable, Fields: field})
		s.order = value.ByName
		b, err := encode(s, &jvm.Object{Class: own.Name, Layout: own})
		check(t, err)
		same(t, []*value.Class{own}, b.Classes)
	}
}

func TestGenericCollectionsKeepTheirEnum(t *testing.T) {
	s, key := newSetup(jvm.NewRegistry()), []value.Field{{Name: "key", Type: value.Type{Name: "a.Color"}}}
	set, mapping := &value.Class{Name: "java.util.EnumSet", Fields: key}, &value.Class{Name: "java.util.EnumMap", Fields: key}
	generic := must(decode[any](s, tokens(func(w *value.Writer) {
		w.Tuple(2)
		w.Seq(set, 0)
		w.Map(mapping, 0)
	})))
	same(t, []*value.Class{set, mapping}, must(encode(s, generic)).Classes)
}
