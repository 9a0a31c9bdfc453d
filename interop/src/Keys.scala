package org.apache.spark.interop

import org.apache.spark.HashPartitioner

/** Where Spark puts the keys of a shuffle, and in which order. */
object Keys {
  /** The implicit Ordering of each key's own type. Null, which those refuse, comes first. */
  val ordering: Ordering[Any] = new Ordering[Any] {
    def compare(a: Any, b: Any): Int = if (a == null || b == null) (a != null).compare(b != null) else orderingOf(a).asInstanceOf[Ordering[Any]].compare(a, b)
  }

  private def orderingOf(key: Any): Ordering[_] = key match {
    case _: Boolean => Ordering[Boolean]
    case _: Byte => Ordering[Byte]
    case _: Char => Ordering[Char]
    case _: Short => Ordering[Short]
    case _: Int => Ordering[Int]
    case _: Long => Ordering[Long]
    case _: Float => Ordering[Float]
    case _: Double => Ordering[Double]
    case _: String => Ordering[String]
    case _: Option[_] => Ordering.Option(ordering)
    case _: Product => Ordering.Iterable(ordering).on[Product](_.productIterator.toList)
  }

  /** For each key, its partition among as many as there can be, and the number of keys that are less. */
  def place(keys: Vector[Any]): Iterator[Any] = {
    val partitioner = new HashPartitioner(Int.MaxValue)
    keys.iterator.map(key => (partitioner.getPartition(key), keys.count(ordering.compare(_, key) < 0)))
  }

  /** Holds the pairs of one partition to what the request says of them. */
  def check(request: Request, partition: Int, pairs: Vector[Any]): Vector[Any] = {
    val keys = pairs.map(_.asInstanceOf[(Any, Any)]._1)
    for (count <- request.optional("partitions"); key <- keys) {
      val wanted = new HashPartitioner(count.toInt).getPartition(key)
      require(wanted == partition, s"the key $key lies in partition $partition, and belongs in $wanted")
    }
    if (request.optional("sorted").contains("true")) {
      for ((a, b) <- keys.zip(keys.drop(1))) require(ordering.compare(a, b) <= 0, s"the key $a comes before $b")
    }
    pairs
  }
}
