package kryo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	immutable   = "scala.collection.immutable."
	mutable     = "scala.collection.mutable."
	javaUtil    = "java.util."
	collections = "java.util.Collections$"
	spark       = "org.apache.spark."

	classClass  = "java.lang.Class"
	objectArray = "[Ljava.lang.Object;"
	stringArray = "[Ljava.lang.String;"
)

// within returns the space-separated names, each after the prefix.
func within(prefix, names string) []string {
	list := strings.Fields(names)
	for i := range list {
		list[i] = prefix + list[i]
	}
	return list
}

// either returns what holds for the version: under Scala 2.13, or under 2.12.
func either[T any](v sdk.SparkVersion, spark41, spark35 T) T {
	if v == sdk.Spark41 {
		return spark41
	}
	return spark35
}

func tupleName(n int) string { return "scala.Tuple" + strconv.Itoa(n) }

func wrappers(v sdk.SparkVersion) string {
	return "scala.collection.convert." + either(v, "JavaCollectionWrappers$", "Wrappers$")
}

func wrappedArrays(v sdk.SparkVersion) string {
	return mutable + either(v, "ArraySeq$of", "WrappedArray$of")
}

// coreClasses lists the classes that take their ids before the user's.
func coreClasses(v sdk.SparkVersion) []string {
	return slices.Concat(
		within("", "int java.lang.String float boolean byte char short long double void"),
		within("", "java.nio.HeapByteBuffer [Ljava.nio.ByteBuffer;"),
		within(spark, `storage.StorageLevel scheduler.CompressedMapStatus scheduler.HighlyCompressedMapStatus
			util.io.ChunkedByteBuffer util.collection.CompactBuffer storage.BlockManagerId`),
		within("[", "Z B S I J F D C Ljava.lang.String; [Ljava.lang.String;"),
		within(spark, "util.BoundedPriorityQueue SparkConf internal.io.FileCommitProtocol$TaskCommitMessage"),
		[]string{"java.lang.invoke.SerializedLambda", spark + "util.collection.BitSet", value.BitmapClass},
		within(wrappers(v), "SeqWrapper"),
		within(spark, "SerializableWritable util.SerializableConfiguration util.SerializableJobConf api.python.PythonBroadcast"),
		within("org.apache.avro.generic.Generic", "Record Data$Record Data$Array Data$EnumSymbol Data$Fixed"),
	)
}

// laterClasses lists the classes that take their ids after the user's.
func laterClasses(v sdk.SparkVersion) []string {
	var tuples, tupleArrays []string
	for n := 1; n <= value.MaxTuple; n++ {
		tuples, tupleArrays = append(tuples, tupleName(n)), append(tupleArrays, "[L"+tupleName(n)+";")
	}
	return slices.Concat(
		within(wrappers(v), "IteratorWrapper MapWrapper JListWrapper JMapWrapper"),
		within("scala.", "Some util.Left util.Right"),
		within(immutable, "Vector Set$Set1 Set$Set2 Set$Set3 Set$Set4 "+either(v, "HashSet", "HashSet$HashTrieSet")),
		within(immutable, "Map$Map1 Map$Map2 Map$Map3 Map$Map4 "+either(v, "HashMap", "HashMap$HashTrieMap")),
		within(immutable, "Range$Inclusive NumericRange$Inclusive NumericRange$Exclusive"),
		within(mutable, "BitSet HashMap HashSet"),
		within(wrappers(v), "IterableWrapper"),
		tuples,
		within("scala.Tuple1$mc", "J$sp I$sp D$sp"),
		within("scala.Tuple2$mc", "JJ$sp JI$sp JD$sp IJ$sp II$sp ID$sp DJ$sp DI$sp DD$sp"),
		within("scala.", "Symbol reflect.ClassTag runtime.BoxedUnit"),
		within("java.", `util.Arrays$ArrayList util.BitSet util.PriorityQueue util.regex.Pattern sql.Date sql.Time
			sql.Timestamp net.URI net.InetSocketAddress util.UUID util.Locale text.SimpleDateFormat`),
		within(collections+"Unmodifiable", "Collection RandomAccessList List Map Set SortedMap SortedSet"),
		[]string{"com.esotericsoftware.kryo.serializers.ClosureSerializer$Closure"},
		within(immutable, either(v, "Range$Exclusive", "")),
		[]string{objectArray, classClass, value.ObjectClass},
		within(wrappedArrays(v), "Byte Short Int Long Float Double Boolean Char Ref"),
		[]string{"scala.None$"},
		within(immutable, "Queue Nil$ $colon$colon Range WrappedString TreeSet TreeMap"),
		within("scala.math.Ordering$", "Byte$ Short$ Int$ Long$ Float$ Double$ Boolean$ Char$ String$"),
		within(immutable, "Set$EmptySet$ ListSet$EmptyListSet$ ListSet$Node"),
		within(immutable+"HashSet$", either(v, "", "EmptyHashSet$ HashSet1")),
		within(immutable, "Map$EmptyMap$"),
		within(immutable+"HashMap$", either(v, "", "EmptyHashMap$ HashMap1")),
		within(immutable, "ListMap$EmptyListMap$ ListMap$Node Stream$Cons Stream$Empty$"),
		within("scala.", "runtime.VolatileByteRef math.BigDecimal collection.immutable.Queue$EmptyQueue$"),
		within(immutable, either(v, "MapOps$ImmutableKeySet Vector0$ Vector1",
			"MapLike$$anon$1 MapLike$$anon$2 MapLike$ImmutableDefaultKeySet")),
		tupleArrays,
		within(immutable, either(v, "ArraySeq$ofRef", "")),
		within("scala.", "math.Ordering$Reverse reflect.ClassTag$GenericClassTag collection.mutable.ArrayBuffer"),
		[]string{"[[B"},
		within(spark, either(v, "unsafe.types.UTF8String", "")),
		sqlClasses(v),
		within(spark+"ml.", `attribute.Attribute attribute.AttributeGroup attribute.BinaryAttribute
			attribute.NominalAttribute attribute.NumericAttribute feature.Instance feature.InstanceBlock
			feature.LabeledPoint feature.OffsetInstance`),
		within(spark+"ml.linalg.", linalgClasses),
		within(spark, "ml.stat.distribution.MultivariateGaussian ml.tree.impl.TreePoint mllib.clustering.VectorWithNorm"),
		within(spark+"mllib.linalg.", linalgClasses),
		within(spark+"mllib.", "regression.LabeledPoint stat.distribution.MultivariateGaussian"),
	)
}

const (
	linalgClasses = "DenseMatrix DenseVector Matrix SparseMatrix SparseVector Vector"

	catalyst    = spark + "sql.catalyst."
	expressions = catalyst + "expressions."
)

func sqlClasses(v sdk.SparkVersion) []string {
	const types = spark + "sql.types."
	withArray := func(name string) []string { return []string{name, "[L" + name + ";"} }
	return slices.Concat(
		within(expressions, "BoundReference"),
		withArray(expressions+"SortOrder"),
		within(expressions, either(v, "GenericInternalRow", "")),
		[]string{catalyst + "InternalRow", catalyst + "InternalRow$", "[L" + catalyst + "InternalRow;"},
		within(expressions, "UnsafeRow UnsafeArrayData UnsafeMapData codegen.LazilyGeneratedOrdering Ascending$ NullsFirst$"),
		within(catalyst, "trees.Origin"),
		within(types, "IntegerType IntegerType$ LongType$ DoubleType DoubleType$ Metadata StringType$"),
		withArray(types+"StructField"),
		withArray(types+"StructType"),
		within(types, "DateType$ DecimalType Decimal$DecimalAsIfIntegral$ Decimal$DecimalIsFractional$"),
		within(spark+"sql.execution.", `command.PartitionStatistics datasources.BasicWriteTaskStats
			datasources.ExecutedWriteSummary datasources.WriteTaskResult datasources.v2.DataWritingSparkTaskResult
			joins.EmptyHashedRelation$ joins.LongHashedRelation joins.LongToUnsafeRowMap joins.UnsafeHashedRelation`),
		within(spark+"sql.", either(v, `columnar.CachedBatch columnar.SimpleMetricsCachedBatch
			execution.columnar.DefaultCachedBatch columnar.CachedBatchSerializer
			columnar.SimpleMetricsCachedBatchSerializer execution.columnar.DefaultCachedBatchSerializer`, "")),
	)
}
