package org.apache.spark.interop

import java.{util => ju}

import scala.collection.immutable

import org.apache.spark.interop.Reflection._

/** Deep equality of one record: classes, contents, and which objects are one and the same. */
final class Equality(mode: Mode) {
  private val partners = new ju.IdentityHashMap[Any, Any]

  def difference(want: Any, got: Any, path: String): Option[String] =
    if (want == null || got == null) check(want == null && got == null, want, got, path)
    else if (family(want) != family(got) && !isStandIn(want, got)) Some(s"$path: got a ${got.getClass.getName}, want a ${want.getClass.getName}")
    else if (!hasIdentity(want)) contents(want, got, path)
    else Option(partners.put(want, got)) match {
      case None => contents(want, got, path)
      case Some(partner) if partner.asInstanceOf[AnyRef] eq got.asInstanceOf[AnyRef] => None
      case _ if mode.tracksReferences => Some(s"$path: got a copy, want a shared reference")
      case _ => contents(want, got, path)
    }

  private def hasIdentity(value: Any) = value.isInstanceOf[Array[AnyRef]] || value.getClass.getName.startsWith("com.example.")

  /** Scala picks among several classes by size and element type. */
  private def family(value: Any): String = value match {
    case _: com.example.Greeter => "Greeter"
    case tuple: Product if isTuple(tuple) => "Tuple" + tuple.productArity
    case _: immutable.SortedSet[_] | _: immutable.SortedMap[_, _] => value.getClass.getName
    case _: immutable.Set[_] => "Set"
    case _: immutable.Map[_, _] => "Map"
    case _: Vector[_] => "Vector"
    case _: Iterable[_] => value.getClass.getName.takeWhile(_ != '$')
    case _ => value.getClass.getName
  }

  /** A view or wrapper may come back as any collection that equals it. */
  private def isStandIn(want: Any, got: Any) =
    want.getClass.getName.matches("""java\.util\.(Collections\$|ImmutableCollections\$|Arrays\$|.*Enum).*|.*\.Range.*""") && want == got

  private def contents(want: Any, got: Any, path: String): Option[String] = (want, got) match {
    case (w: com.example.Greeter, g: com.example.Greeter) => difference(w.greet("you"), g.greet("you"), path)
    case (Entries(w), Entries(g)) =>
      check(w.size == g.size, w.size, g.size, s"$path.size")
        .orElse(first(w) { case (key, value) => difference(value, lookUp(got, key), s"$path[$key]") })
        .orElse(check(!isOrdered(want) || w.map(_._1) == g.map(_._1), want, got, path))
    case (_: scala.collection.Set[_] | _: ju.Set[_], Elements(g)) =>
      val w = Elements.unapply(want).get
      check(want == got && got == want && w.map(_.getClass).toSet == g.map(_.getClass).toSet && (!isOrdered(want) || w == g), want, got, path)
    case (Elements(w), Elements(g)) =>
      check(w.size == g.size, w.size, g.size, s"$path.size").orElse(first(w.indices)(i => difference(w(i), g(i), s"$path[$i]")))
    case (w: BigDecimal, g: BigDecimal) => difference(w.bigDecimal, g.bigDecimal, path)
    case (_: CharSequence, _) => check(want.toString == got.toString, want, got, path)
    case (_: Enum[_], _) => check(want == got, want, got, path)
    case _ if hasIdentity(want) || want.isInstanceOf[Option[_]] || want.isInstanceOf[Either[_, _]] =>
      val written = levels(want.getClass, mode.isJava).flatMap(level => fields(level, mode.isJava && hasWriteObject(level)))
      first(written)(field => difference(field.get(want), field.get(got), s"$path.${field.getName}"))
    case _ => check(want.equals(got), want, got, path)
  }

  private def isOrdered(value: Any) = value.getClass.getName.matches(""".*\.(Linked|Tree|List).*""")

  /** Asks the map itself, so that one with its entries in the wrong buckets fails. */
  private def lookUp(map: Any, key: Any): Any = map match {
    case m: ju.Map[_, _] => if (m.containsKey(key)) m.get(key) else None
    case _ => map.asInstanceOf[scala.collection.Map[Any, Any]].getOrElse(key, None)
  }

  private def first[T](items: Seq[T])(compare: T => Option[String]) = items.iterator.map(compare).collectFirst { case Some(why) => why }

  private def check(same: Boolean, want: Any, got: Any, path: String) =
    if (same) None else Some(s"$path: got ${String.valueOf(got).take(200)}, want ${String.valueOf(want).take(200)}")
}
