package value

import "strconv"

// Classes with a meaning in the data model. The Scala collections are families:
// a serializer picks the class that Scala would for the size and version.
const (
	ObjectClass = "java.lang.Object"
	StringClass = "java.lang.String"
	OptionClass = "scala.Option"
	BitmapClass = "org.roaringbitmap.RoaringBitmap"
	// RowClass names a SQL row or STRUCT: an Object whose fields are its columns.
	RowClass = "org.apache.spark.sql.Row"

	BigIntegerClass    = "java.math.BigInteger"
	BigDecimalClass    = "java.math.BigDecimal"
	InstantClass       = "java.time.Instant"
	LocalDateClass     = "java.time.LocalDate"
	LocalDateTimeClass = "java.time.LocalDateTime" // a Time, as if its zone were UTC
	UUIDClass          = "java.util.UUID"

	// Further SQL types. The last two are Objects, whose Type has Fields.
	PeriodClass           = "java.time.Period"    // INTERVAL YEAR TO MONTH
	DurationClass         = "java.time.Duration"  // INTERVAL DAY TO SECOND
	LocalTimeClass        = "java.time.LocalTime" // TIME, with the digits of its fraction as Scale
	VoidClass             = "java.lang.Void"      // VOID, which is always null
	CalendarIntervalClass = "org.apache.spark.unsafe.types.CalendarInterval"
	VariantClass          = "org.apache.spark.unsafe.types.VariantVal"

	JavaList    = "java.util.ArrayList"
	JavaSet     = "java.util.HashSet"
	JavaMap     = "java.util.HashMap"
	ScalaList   = "scala.collection.immutable.List"
	ScalaVector = "scala.collection.immutable.Vector"
	ScalaSet    = "scala.collection.immutable.Set"
	ScalaMap    = "scala.collection.immutable.Map"
)

const (
	immutable = "scala.collection.immutable."
	mutable   = "scala.collection.mutable."
)

// families lists, for each kind, the classes that semantic streams name. After
// each come the supertypes and other spellings that it stands for.
var families = map[Kind][][]string{
	String:    {{StringClass}},
	Some:      {{OptionClass, "scala.Some", "scala.None$"}},
	Bitmap:    {{BitmapClass}},
	ClassName: {{"java.lang.Class"}},
	Date:      {{LocalDateClass}},
	Decimal:   {{BigIntegerClass}, {BigDecimalClass}, {"scala.math.BigInt"}, {"scala.math.BigDecimal"}},
	Time: {
		{InstantClass}, {LocalDateTimeClass},
		{"java.util.Date"}, {"java.sql.Date"}, {"java.sql.Time"}, {"java.sql.Timestamp"},
	},
	Text: {
		{UUIDClass}, {"java.net.URI"}, {"java.lang.StringBuilder"}, {"java.lang.StringBuffer"},
		{DurationClass}, {PeriodClass}, {LocalTimeClass}, {"java.time.OffsetTime"},
		{"java.time.OffsetDateTime"}, {"java.time.ZonedDateTime"}, {"java.time.ZoneOffset"},
		{"java.time.ZoneId", "java.time.ZoneRegion"}, {"java.time.Year"}, {"java.time.YearMonth"},
		{"java.time.MonthDay"}, {"org.apache.spark.unsafe.types.UTF8String"},
	},
	Seq: {
		{JavaList, "java.util.List", "java.util.Collection", "java.lang.Iterable"},
		{"java.util.LinkedList", "java.util.Queue", "java.util.Deque"},
		{"java.util.ArrayDeque"}, {"java.util.Vector"}, {"java.util.Stack"}, {"java.util.concurrent.CopyOnWriteArrayList"},
		{JavaSet, "java.util.Set"}, {"java.util.LinkedHashSet"}, {"java.util.EnumSet"},
		{"java.util.TreeSet", "java.util.SortedSet", "java.util.NavigableSet"},
		{
			ScalaList, immutable + "$colon$colon", immutable + "Nil$", immutable + "Seq", immutable + "Iterable",
			"scala.collection.Seq", "scala.collection.Iterable",
		},
		{ScalaVector, immutable + "IndexedSeq", "scala.collection.IndexedSeq"},
		{ScalaSet, "scala.collection.Set"}, {immutable + "HashSet"}, {immutable + "ListSet"},
		{immutable + "TreeSet", immutable + "SortedSet", "scala.collection.SortedSet"},
		{immutable + "Queue"}, {immutable + "ArraySeq"},
		{mutable + "ArraySeq", mutable + "WrappedArray"},
		{mutable + "ArrayBuffer", mutable + "Buffer", mutable + "Seq", mutable + "IndexedSeq"},
		{mutable + "ListBuffer"}, {mutable + "HashSet", mutable + "Set"}, {mutable + "LinkedHashSet"},
	},
	Map: {
		{JavaMap, "java.util.Map"}, {"java.util.LinkedHashMap"}, {"java.util.Hashtable"}, {"java.util.EnumMap"},
		{"java.util.TreeMap", "java.util.SortedMap", "java.util.NavigableMap"},
		{"java.util.concurrent.ConcurrentHashMap", "java.util.concurrent.ConcurrentMap"},
		{ScalaMap, "scala.collection.Map"}, {immutable + "HashMap"}, {immutable + "ListMap"},
		{immutable + "TreeMap", immutable + "SortedMap", "scala.collection.SortedMap"},
		{mutable + "HashMap", mutable + "Map"}, {mutable + "LinkedHashMap"},
	},
}

// MaxTuple is the number of elements in Scala's largest tuple.
const MaxTuple = 22

type member struct {
	kind     Kind
	concrete string
}

var wellKnown = indexWellKnown()

func indexWellKnown() map[string]member {
	index := map[string]member{}
	for kind, list := range families {
		for _, names := range list {
			for _, name := range names {
				index[name] = member{kind, names[0]}
			}
		}
	}
	for k := Bool; k <= Double; k++ {
		box, array := primitives[k].box, "["+string(primitives[k].code)
		index[k.String()], index[box], index[array] = member{k, box}, member{k, box}, member{Array, array}
	}
	for n := 1; n <= MaxTuple; n++ {
		name := "scala.Tuple" + strconv.Itoa(n)
		index[name] = member{Tuple, name}
	}
	return index
}

// Concrete returns the class that a semantic stream names for a value declared
// as the given one: [JavaList] for java.util.List, [ScalaList] for a Scala Seq.
// Any other name is returned as it is.
func Concrete(name string) string {
	if known, ok := wellKnown[name]; ok {
		return known.concrete
	}
	return name
}
