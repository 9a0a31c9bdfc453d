package decode

import (
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	util      = "java.util."
	immutable = wire.Immutable
	mutable   = wire.Mutable
)

// converters holds the converter of each class that has one. It is filled in
// init because converters, in the end, refer to it.
var converters map[string]converter

func init() {
	converters = map[string]converter{
		value.BigIntegerClass: (*decoder).bigInteger, value.BigDecimalClass: (*decoder).bigDecimal,
		"scala.math.BigInt": (*decoder).scalaBigInt, "scala.math.BigDecimal": (*decoder).scalaBigDecimal,
		util + "Date": (*decoder).date, "java.sql.Date": (*decoder).date,
		"java.sql.Time": (*decoder).date, "java.sql.Timestamp": (*decoder).date,
		wire.TimeProxy: (*decoder).time, value.UUIDClass: (*decoder).uuid, "java.net.URI": (*decoder).uri,
		"java.lang.StringBuilder": (*decoder).builder, "java.lang.StringBuffer": (*decoder).builder,
		wire.UTF8String: (*decoder).utf8String, value.BitmapClass: (*decoder).bitmap,
	}
	addJavaCollections()
	addScalaCollections()
	addAdapters("scala.collection.convert.JavaCollectionWrappers$")
	addAdapters("scala.collection.convert.Wrappers$")
}

func addAdapters(prefix string) {
	for names, class := range map[string]string{
		"SeqWrapper MutableSeqWrapper MutableBufferWrapper IterableWrapper": value.JavaList,
		"JListWrapper JCollectionWrapper JIterableWrapper":                  mutable + "ArrayBuffer",

		"SetWrapper MutableSetWrapper": util + "LinkedHashSet", "MapWrapper MutableMapWrapper": util + "LinkedHashMap",
		"JSetWrapper": mutable + "LinkedHashSet", "JMapWrapper": mutable + "LinkedHashMap",
	} {
		for name := range strings.FieldsSeq(names) {
			converters[prefix+name] = adapter(class)
		}
	}
}

func addJavaCollections() {
	for name, convert := range map[string]converter{
		"ArrayList": (*decoder).arrayList, "LinkedList": counted(4, 0, ""), "ArrayDeque": counted(4, 0, ""),
		"concurrent.CopyOnWriteArrayList": counted(4, 0, ""),
		"HashSet":                         counted(12, 8, ""), "LinkedHashSet": counted(12, 8, ""),
		"HashMap": countedPairs(8, 4, ""), "Hashtable": countedPairs(8, 4, ""),
		"LinkedHashMap": (*decoder).linkedHashMap, "TreeMap": (*decoder).treeMap, "TreeSet": (*decoder).treeSet,
		"concurrent.ConcurrentHashMap": (*decoder).concurrentHashMap,
		"EnumMap":                      (*decoder).enumMap,
		"EnumSet$SerializationProxy":   (*decoder).enumSet,
		"Vector":                       backed("elementData", "elementCount", util+"Vector"),
		"Stack":                        backed("elementData", "elementCount", util+"Stack"),
		"Arrays$ArrayList":             backed("a", "", value.JavaList),
		"CollSer":                      (*decoder).collSer,

		"Collections$EmptyList": inFields(value.JavaList), "Collections$SingletonList": inFields(value.JavaList, "element"),
		"Collections$EmptySet": inFields(value.JavaSet), "Collections$SingletonSet": inFields(value.JavaSet, "element"),
		"Collections$EmptyMap": inFields(value.JavaMap), "Collections$SingletonMap": inFields(value.JavaMap, "k", "v"),
	} {
		converters[util+name] = convert
	}
	for _, view := range []string{"Collections$Unmodifiable", "Collections$Synchronized"} {
		for _, name := range []string{"Collection", "List", "RandomAccessList", "Set", "SortedSet", "NavigableSet"} {
			converters[util+view+name] = wrapper("c")
		}
		for _, name := range []string{"Map", "SortedMap", "NavigableMap"} {
			converters[util+view+name] = wrapper("m")
		}
	}
}

func addScalaCollections() {
	for name, convert := range map[string]converter{
		wire.CollectionProxy:                     (*decoder).collectionProxy,
		immutable + "List$SerializationProxy":    (*decoder).list,
		immutable + "HashSet$SerializationProxy": counted(4, 0, immutable+"HashSet"),
		immutable + "HashMap$SerializationProxy": countedPairs(4, 0, immutable+"HashMap"),
		immutable + "Vector":                     (*decoder).vector,
		immutable + "Queue":                      (*decoder).queue,
		immutable + "ListSet$Node":               chain(immutable+"ListSet", "elem"),
		immutable + "ListMap$Node":               chain(immutable+"ListMap", "value", "key"),
		immutable + "TreeSet":                    tree("key"),
		immutable + "TreeMap":                    tree("key", "value"),
		immutable + "TreeSet$TreeSetProxy":       treeProxy(immutable + "TreeSet"),
		immutable + "TreeMap$TreeMapProxy":       treeProxy(immutable + "TreeMap"),
		immutable + "Range":                      (*decoder).scalaRange,
		immutable + "Range$Inclusive":            (*decoder).scalaRange,
		immutable + "Range$Exclusive":            (*decoder).scalaRange,
		mutable + "ArrayBuffer":                  backed("array", "size0", mutable+"ArrayBuffer"),
		mutable + "ArraySeq":                     backed("array", "length", mutable+"ArraySeq"),
		mutable + "ListBuffer":                   (*decoder).listBuffer,
		mutable + "HashSet":                      counted(13, 4, ""),
		mutable + "LinkedHashSet":                counted(13, 4, ""),
		mutable + "HashMap":                      countedPairs(13, 4, ""),
		mutable + "LinkedHashMap":                countedPairs(13, 4, ""),
	} {
		converters[name] = convert
	}
	var elements, entries []string
	for i := 1; i <= smallCollection; i++ {
		size := strconv.Itoa(i)
		elements, entries = append(elements, "elem"+size), append(entries, "key"+size, "value"+size)
		converters[immutable+"Set$Set"+size] = inFields(value.ScalaSet, elements...)
		converters[immutable+"Map$Map"+size] = inFields(value.ScalaMap, entries...)
	}
	for _, elem := range []string{"Ref", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Unit"} {
		converters[immutable+"ArraySeq$of"+elem] = backed("unsafeArray", "", immutable+"ArraySeq")
		converters[mutable+"ArraySeq$of"+elem] = backed("array", "", mutable+"ArraySeq")
		converters[mutable+"WrappedArray$of"+elem] = backed("array", "", mutable+"ArraySeq")
	}
}
