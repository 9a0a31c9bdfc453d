package org.apache.spark.interop

import java.math.{BigDecimal => JBigDecimal, BigInteger}
import java.time._
import java.util.Collections
import java.{util => ju}

import scala.collection.JavaConverters._
import scala.collection.{immutable, mutable}

import com.example._
import org.roaringbitmap.RoaringBitmap

/** A named list of records. `unordered` is for collections that write and iterate in different orders. */
final case class Case(name: String, values: Seq[Any], conf: Map[String, String] = Map.empty, unordered: Boolean = false)

/** The values that the golden streams hold, and that `verify` compares with. */
object Catalogue {
  lazy val cases: Seq[Case] = scalars ++ arrays ++ products ++ scalaCollections ++ javaCollections ++ library ++ objects ++ configured

  private def of(name: String)(values: Any*) = Case(name, values.toList)

  private val sizes = List(0, 1, 2, 4, 5, 32, 33, 1025)
  private def ints(n: Int): List[Int] = List.tabulate(n)(_ * 3 - 4)
  private def words(n: Int): List[String] = List.tabulate(n)("w" + _)
  private def entries(n: Int): List[(String, Int)] = words(n).zip(ints(n))
  private def sized(name: String)(make: Int => Any) = Case(name, sizes.map(make))
  private def hashed(name: String)(make: Int => Any) = sized(name)(make).copy(unordered = true)
  private def units(codes: Int*) = new String(codes.map(_.toChar).toArray)
  private def boxed(values: Any*): Array[AnyRef] = values.map(_.asInstanceOf[AnyRef]).toArray

  private val intEdges = List(0, 1, -1, 63, 64, -64, -65, 127, 128, 300, 8191, 8192, 1 << 20, 1 << 27, Int.MaxValue, Int.MinValue)
  private val longEdges = List(0L, 1L, -1L, 300L, 1L << 31, 1L << 48, (1L << 53) + 1, 1L << 55, 1L << 56, Long.MaxValue, Long.MinValue)
  private val floatEdges = List(0f, -0f, 1f, -1.5f, 0.1f, Float.MinPositiveValue, Float.MaxValue, Float.NaN, 1f / 0, -1f / 0)
  private val doubleEdges = List(0d, -0d, 1d, -1.5, 0.1, 1e21, math.Pi, Double.MinPositiveValue, Double.MaxValue, Double.NaN, 1d / 0, -1d / 0)
  private val byteEdges = List[Byte](0, 1, -1, 127, -128)
  private val shortEdges = List[Short](0, 1, -1, 258, 32767, -32768)
  private val charEdges = List(0, 65, 0x7f, 0xe9, 0x20ac, 0xd800, 0xffff).map(_.toChar)

  private def scalars = List(
    of("empty")(),
    of("null")(null, null),
    of("boolean")(true, false),
    Case("byte", byteEdges), Case("short", shortEdges), Case("char", charEdges), Case("int", intEdges),
    Case("long", longEdges), Case("float", floatEdges), Case("double", doubleEdges),
    of("mixed")(1, "ab", null, 2L, 0.5, 'x', true),
    Case("many", List.tabulate(250)(i => if (i % 2 == 0) i * 1000 else "r" + i)),
    of("string")("", "a", "ab", "é", "né", "€uro", "\"quoted\" \\ \n\t", units(0), units(97, 0), units(0x7f, 0x80, 0x7ff, 0x800), "😀", "a😀b"),
    Case("string-lengths", List(62, 63, 64, 65, 127, 128, 4095, 4096, 8190, 8191, 8192).flatMap(n => List("x" * n, "é" * n))),
    of("string-surrogates")(units(0xd83d), units(0xde00), units(97, 0xd800, 98), units(0xde00, 0xd83d)),
    of("string-long")("x" * 65535, "x" * 65536, "€" * 21845, "€" * 21846, "a😀" * 12000))

  private def arrays = List(
    of("array-boolean")(Array[Boolean](), Array(true, false, true)),
    of("array-byte")(Array[Byte](), byteEdges.toArray, Array.tabulate(5000)(_.toByte)),
    of("array-short")(Array[Short](), shortEdges.toArray),
    of("array-char")(Array[Char](), charEdges.toArray),
    of("array-int")(Array[Int](), intEdges.toArray, ints(1025).toArray),
    of("array-long")(Array[Long](), longEdges.toArray),
    of("array-float")(Array[Float](), floatEdges.toArray),
    of("array-double")(Array[Double](), doubleEdges.toArray, Array.tabulate(600)(_ / 4.0)),
    of("array-string")(Array[String](), Array("ab", null, "", "é")),
    of("array-boxed")(Array[Integer](1, null, 300), Array[java.lang.Double](0.5, null)),
    of("array-object")(boxed(), boxed(1, "ab", null, 2.5, Array(7L))),
    of("array-nested")(Array(Array[Byte](1, 2), null, Array[Byte]()), Array(Array(1), Array(2, 3)), Array(Array("ab"), Array("cd", null))),
    of("array-tuple")(Array(("ab", 1), ("cd", 2), null)))

  def tuple(values: Seq[Any]): Any =
    Class.forName("scala.Tuple" + values.size).getConstructors.head.newInstance(boxed(values: _*): _*)

  private def products = List(
    Case("tuples", (1 to 22).map(n => tuple((1 to n).map(i => if (i % 2 == 1) i else "t" + i)))),
    of("tuple-nested")(("ab", (1L, "cd", 0.5), Array(1, 2)), (null, null)),
    of("tuple-specialised")(Tuple1(1), Tuple1(2L), Tuple1(0.5), (1, 2), (1, 2L), (1, 0.5), (1L, 2), (1L, 2L), (1L, 0.5), (0.5, 2), (0.5, 2L), (0.5, 1.5)),
    of("tuple-specialised-by-name")(('a', 1), (1L, true), (false, 'z'), (true, 0.5)),
    of("option")(Some(1), None, Some("ab"), Some(Some(2L)), Some(null), Some(List(1))),
    of("either")(Left("no"), Right(1)),
    of("unit")((), ()),
    of("scala-object")(Open, Settings, Closed("late"), Open))

  private def scalaCollections = List(
    sized("scala-list")(ints),
    sized("scala-vector")(n => Vector(ints(n): _*)),
    of("scala-vector-large")(Vector.tabulate(33000)(_ % 7)),
    of("scala-vector-sliced")(Vector.range(0, 100).drop(7), -1 +: Vector.range(0, 40), Vector.range(0, 1100).slice(30, 1090)),
    hashed("scala-set")(ints(_).toSet),
    hashed("scala-map")(entries(_).toMap),
    hashed("scala-map-int-keys")(n => ints(n).zip(words(n)).toMap),
    hashed("scala-hash-set")(n => immutable.HashSet(words(n): _*)),
    hashed("scala-hash-map")(n => immutable.HashMap(entries(n): _*)),
    of("scala-hash-collisions")(immutable.HashSet("Aa", "BB", "a", "b", "c"), immutable.HashMap("Aa" -> 1, "BB" -> 2, "c" -> 3)).copy(unordered = true),
    sized("scala-array-buffer")(n => mutable.ArrayBuffer(ints(n): _*)),
    sized("scala-list-buffer")(n => mutable.ListBuffer(words(n): _*)),
    hashed("scala-mutable-set")(n => mutable.HashSet(ints(n): _*)),
    hashed("scala-mutable-map")(n => mutable.HashMap(entries(n): _*)),
    sized("scala-queue")(n => immutable.Queue(ints(n): _*)),
    of("scala-queue-enqueued")(immutable.Queue(1, 2).enqueue(3).enqueue(4)),
    sized("scala-tree-set")(n => immutable.TreeSet(ints(n): _*)),
    sized("scala-tree-map")(n => immutable.TreeMap(entries(n): _*)),
    // Scala 2.12 writes these two as a chain, one level of recursion for each element.
    Case("scala-list-map", sizes.init.map(n => immutable.ListMap(entries(n): _*))),
    Case("scala-list-set", sizes.init.map(n => immutable.ListSet(ints(n): _*))),
    of("scala-range")(0 until 0, 1 to 5, 0 until 33, 10 to 1 by -3),
    sized("scala-wrapped-int")(n => wrapIntArray(ints(n).toArray)),
    sized("scala-wrapped-string")(n => wrapRefArray(words(n).toArray)),
    of("scala-wrapped-others")(
      wrapLongArray(Array(1L)), wrapDoubleArray(Array(0.5)), wrapFloatArray(Array(1.5f)), wrapShortArray(Array[Short](2)),
      wrapByteArray(Array[Byte](1, -1)), wrapCharArray(Array('c')), wrapBooleanArray(Array(true))),
    of("scala-array-to-seq")(Array(1, 2).toSeq, Array("ab", "cd").toSeq, Array(0.5).toSeq, Array[Long]().toSeq),
    of("scala-nested")(List(Vector(1), Map("ab" -> List(Some(1), None)), Set((1, "cd")), null)))

  private def filled[C <: ju.Collection[Any]](c: C, values: Seq[Any]): C = { values.foreach(c.add); c }
  private def keyed[M <: ju.Map[Any, Any]](m: M, pairs: Seq[(Any, Any)]): M = { pairs.foreach(p => m.put(p._1, p._2)); m }
  private def arrayList(values: Any*) = filled(new ju.ArrayList[Any], values)
  private def hashMap(pairs: (Any, Any)*) = keyed(new ju.HashMap[Any, Any], pairs)

  private def javaCollections = List(
    sized("java-array-list")(n => arrayList(ints(n): _*)),
    sized("java-linked-list")(n => filled(new ju.LinkedList[Any], words(n))),
    sized("java-array-deque")(n => filled(new ju.ArrayDeque[Any], ints(n))),
    sized("java-vector")(n => filled(new ju.Vector[Any], ints(n))),
    hashed("java-hash-set")(n => filled(new ju.HashSet[Any], words(n))),
    sized("java-linked-hash-set")(n => filled(new ju.LinkedHashSet[Any], words(n))),
    sized("java-tree-set")(n => filled(new ju.TreeSet[Any], ints(n))),
    hashed("java-hash-map")(n => hashMap(entries(n): _*)),
    of("java-hash-map-other-keys")(hashMap(1 -> "ab", 2 -> null), hashMap((null, 1), "ab" -> 2)).copy(unordered = true),
    sized("java-linked-hash-map")(n => keyed(new ju.LinkedHashMap[Any, Any], entries(n))),
    sized("java-tree-map")(n => keyed(new ju.TreeMap[Any, Any], entries(n))),
    hashed("java-concurrent-hash-map")(n => keyed(new ju.concurrent.ConcurrentHashMap[Any, Any], entries(n))),
    hashed("java-hashtable")(n => keyed(new ju.Hashtable[Any, Any], entries(n))),
    of("java-enum-map")(new ju.EnumMap[Color, Int](Map(Color.RED -> 1, Color.BLUE -> 3).asJava)),
    of("java-enum-set")(ju.EnumSet.of(Color.RED, Color.BLUE), ju.EnumSet.noneOf(classOf[Color]), ju.EnumSet.allOf(classOf[DayOfWeek])),
    of("java-arrays-as-list")(ju.Arrays.asList("ab", "cd"), ju.Arrays.asList(boxed(1, "ab", null): _*)),
    of("java-empty")(Collections.emptyList[Any], Collections.emptySet[Any], Collections.emptyMap[Any, Any]),
    of("java-singleton")(Collections.singletonList("ab"), Collections.singleton(1), Collections.singletonMap("ab", 2L)),
    of("java-unmodifiable")(
      Collections.unmodifiableList(arrayList(1, 2)), Collections.unmodifiableSet(filled(new ju.HashSet[Any], List(3))),
      Collections.unmodifiableMap[Any, Any](hashMap("ab" -> 4))),
    // Larger sets and maps of this kind change their order from run to run.
    of("java-list-of")(ju.List.of[Any](), ju.List.of[Any](1, 2), ju.List.of[Any]("ab", "cd", "ef"), ju.Set.of[String]("gh"), ju.Map.of[Any, Any]("ij", 1)),
    of("java-nested")(arrayList(hashMap("ab" -> arrayList(1, null)), List(2), Array(3))))

  private def bitmap(values: Seq[Int], runs: Boolean = false) = {
    val result = RoaringBitmap.bitmapOf(values: _*)
    if (runs) result.runOptimize()
    result
  }

  private def library = {
    val integers = List("0", "1", "-1", "127", "128", "-128", "-129", "300", "9223372036854775807", "9223372036854775808",
      "-9223372036854775808", "-123456789012345678901234567890")
    val decimals = List("0", "1", "10", "0.00", "-1.50", "1E+3", "0.000001", "123456789012345678901234567890.123456789")
    val instants = List("1970-01-01T00:00:00Z", "2024-02-29T12:34:56.789Z", "1969-12-31T23:59:59.5Z", "2038-01-19T03:14:08.123456789Z").map(Instant.parse)
    val noon = LocalDateTime.of(2024, 2, 29, 12, 34, 56, 789000000)
    List(
      Case("big-integer", integers.map(new BigInteger(_))),
      Case("big-decimal", decimals.map(new JBigDecimal(_))),
      Case("scala-big-int", integers.map(BigInt(_))),
      Case("scala-big-decimal", decimals.map(BigDecimal(_))),
      Case("date", instants.map(ju.Date.from)),
      Case("sql-timestamp", instants.map(java.sql.Timestamp.from)),
      of("sql-date")(new java.sql.Date(1709164800000L), new java.sql.Date(-86400000L)),
      of("sql-time")(new java.sql.Time(45296000L)),
      Case("instant", instants),
      of("local-date")(LocalDate.of(2024, 2, 29), LocalDate.of(1969, 12, 31), LocalDate.of(1, 1, 1)),
      of("local-date-time")(noon, LocalDateTime.of(1969, 12, 31, 0, 0)),
      of("local-time")(LocalTime.of(0, 0), LocalTime.of(12, 34), LocalTime.of(12, 34, 56), LocalTime.of(1, 2, 3, 4)),
      of("duration")(Duration.ZERO, Duration.ofSeconds(90061, 500000000), Duration.ofMillis(-1500)),
      of("period")(Period.ZERO, Period.of(1, -2, 3)),
      of("zoned")(
        noon.atOffset(ZoneOffset.ofHoursMinutes(5, 30)), noon.atZone(ZoneId.of("Europe/Paris")), noon.atZone(ZoneOffset.UTC),
        noon.toLocalTime.atOffset(ZoneOffset.ofHours(-8)), ZoneOffset.ofTotalSeconds(3601), ZoneId.of("Asia/Tokyo")),
      of("year-month-day")(Year.of(2024), YearMonth.of(2024, 2), MonthDay.of(2, 29)),
      of("uuid")(new ju.UUID(0, 0), ju.UUID.fromString("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")),
      of("uri")(new java.net.URI("https://example.com/a?b=c")),
      of("string-builder")(new java.lang.StringBuilder("né"), new StringBuffer("ab")),
      of("bitmap-array")(bitmap(Nil), bitmap(List(1, 2, 65536, -1))),
      of("bitmap-dense")(bitmap(0 until 8400 by 2)),
      of("bitmap-runs")(bitmap(10 until 300, runs = true), bitmap((0 until 5).flatMap(i => i * 65536 until i * 65536 + 50) :+ (1 << 20), runs = true)),
      of("enum-jdk")(DayOfWeek.MONDAY, Month.DECEMBER, ju.concurrent.TimeUnit.SECONDS, java.math.RoundingMode.HALF_EVEN),
      of("enum-user")(Color.RED, Color.BLUE, Color.RED),
      of("enum-bodies")(Operation.PLUS, Operation.FIRST, Operation.TIMES),
      of("class")(classOf[String], classOf[Int], classOf[Integer], classOf[Array[Long]], classOf[Item], classOf[Color], classOf[Living]))
  }

  def orders: List[Order] = List(
    Order(7, "ada", List(Item("sku-1", 2, 3.25), Item("sku-2", 0, -1)), Some(10L), Map("gift" -> 1), paid = true),
    Order(-1, "", Nil, None, Map.empty, paid = false),
    Order(Long.MaxValue, null, List(Item(null, 300, 0.1)), Some(-1L), Map("ab" -> 1, "cd" -> 2), paid = false))

  private def primitives = {
    val p = new Primitives
    p.z = true; p.b = -2; p.c = 'é'; p.s = 258; p.i = -300; p.j = 1L << 40; p.f = 1.5f; p.d = -0.25
    p.boxedZ = false; p.boxedB = 7.toByte; p.boxedC = 'A'; p.boxedS = (-1).toShort; p.boxedI = 300; p.boxedJ = -1L; p.boxedF = 0.5f; p.boxedD = 2.5
    p
  }

  private def declared = {
    val d = new Declared
    d.cache = "dropped"; d.Zed = "first"; d.text = "né"; d.anything = "any"; d.number = 5L
    d.color = Color.GREEN; d.operation = Operation.TIMES; d.`type` = classOf[String]
    d.id = new ju.UUID(1, 2); d.at = Instant.ofEpochSecond(1700000000, 5); d.date = new ju.Date(1700000000000L); d.amount = new JBigDecimal("19.99")
    d.bytes = Array(1, 2); d.ints = Array(-1, 300); d.grid = Array(Array(1L), null)
    d.names = Array("ab", null); d.boxes = Array(1, null); d.objects = boxed("cd", 2)
    d.list = new ju.ArrayList(ju.Arrays.asList("ef", "gh")); d.map = new ju.HashMap(Collections.singletonMap("ij", Integer.valueOf(3)))
    d
  }

  private def raised[D <: Dog](dog: D): D = { dog.age = 3; dog.legs = 4; dog.breed = "collie"; dog.trained = true; dog }

  private def ring(labels: String*): Node = {
    val nodes = labels.map(new Node(_))
    nodes.zip(nodes.tail :+ nodes.head).foreach { case (node, next) => node.next = next }
    nodes.head
  }

  private def objects = {
    val item = Item("shared", 1, 0.5)
    val text = "same"
    val dog = raised(new Dog)
    dog.name = "rex"
    val owner = new Node("owner")
    owner.payload = arrayList(1, owner)
    val selfish = boxed("ab", null)
    selfish(1) = selfish
    List(
      of("item")(Item("sku-1", 2, 3.25), Item(null, -1, 0)),
      Case("order", orders),
      of("point")(Point(1, -300), Blank()),
      of("segment")(Segment(Point(1, 2), Item("ab", 1, 1), Point(3, 4), Array(Point(5, 6), null), Array(Item("cd", 2, 2))), Segment(null, null, null, null, null)),
      of("holder")(Holder(List(1, 2), Vector("ab"), Set(3L), ("cd", 4), Right(5), BigDecimal("6.50"))),
      of("primitives")(primitives, new Primitives),
      of("declared")(declared, new Declared),
      of("inheritance")(dog),
      of("shadowed")(raised(new Puppy("bit", "sir bit"))),
      of("shared")(boxed(item, item, text, text), (item, List(item))),
      of("shared-across-records")(item, text, item, text, List(item)),
      of("cycle")(ring("self"), ring("ab", "cd", "ef")),
      of("cycle-containers")(owner, selfish),
      of("externalizable")(new Money(1999, "EUR", "tip"), new Money(-1, "", null), new Money(0, "€", Point(1, 2))),
      of("write-object")(new Annotated(1, "ab", Array(1, 2, 3), Point(1, 2)), new Annotated(2, null, Array.tabulate(3000)(_.toByte), null)),
      of("write-object-no-fields")(new Handwritten(3, "ab"), new Handwritten(-1, null)),
      of("record")(new Reading("t1", 1700000000000L, 21.5)),
      of("lambda")(Greeter.lambda("hi ", 2)),
      of("proxy")(Greeter.proxy("hello ")))
  }

  private def configured = {
    val values = orders ++ List(Point(1, 2), ("ab", 1), Some(1))
    val listed = "spark.kryo.classesToRegister" -> "com.example.Item, com.example.Order"
    val registrator = "spark.kryo.registrator" -> "com.example.ShopRegistrator"
    val reset = "spark.serializer.objectStreamReset"
    List(
      Case("registered", values, Map(listed)),
      Case("registered-builtin", values, Map("spark.kryo.classesToRegister" -> "scala.Tuple2,com.example.Point,java.lang.String")),
      Case("registration-required", List(Item("ab", 1, 2), ("cd", 3)), Map(listed, "spark.kryo.registrationRequired" -> "true")),
      Case("registrator", values, Map(registrator)),
      Case("registrator-and-list", values, Map(registrator, "spark.kryo.classesToRegister" -> "com.example.Blank")),
      Case("reset-2", List("ab", "ab", "ab", "ab", 1, 2, 3), Map(reset -> "2")),
      Case("reset-never", List.range(1000, 1150), Map(reset -> "-1")))
  }
}
