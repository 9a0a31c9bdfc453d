package org.apache.spark.interop

import java.io.{ByteArrayInputStream, ByteArrayOutputStream}

import scala.collection.mutable

import org.apache.spark.SparkConf
import org.apache.spark.serializer.{JavaSerializer, KryoSerializer, Serializer}

/** A serializer with the settings that change its encoding. */
final case class Mode(name: String, conf: Map[String, String]) {
  val isJava: Boolean = name == "java"
  val tracksReferences: Boolean = !name.endsWith("-norefs")

  /** A case's settings are for one of the two serializers. */
  def suits(c: Case): Boolean = c.conf.keys.forall(_.startsWith("spark.kryo") != isJava)

  def write(c: Case): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    Mode.serializer(conf ++ c.conf).newInstance().serializeStream(bytes).writeAll(c.values.iterator).close()
    bytes.toByteArray
  }

  /** Says how the records that Spark reads from the bytes differ from the case's. */
  def mismatch(c: Case, bytes: Array[Byte]): Option[String] = Main.attempt {
    val stream = Mode.serializer(conf ++ c.conf).newInstance().deserializeStream(new ByteArrayInputStream(bytes))
    val records = stream.asIterator.toVector
    if (records.size != c.values.size) Some(s"${records.size} records, want ${c.values.size}")
    else c.values.indices.flatMap(i => new Equality(this).difference(c.values(i), records(i), s"record $i")).headOption
  }.fold(Some(_), identity)
}

object Mode {
  private def kryo(name: String, unsafe: Boolean, references: Boolean) = Mode(name, Map(
    "spark.serializer" -> classOf[KryoSerializer].getName,
    "spark.kryo.unsafe" -> unsafe.toString,
    "spark.kryo.referenceTracking" -> references.toString))

  val all: List[Mode] = List(
    Mode("java", Map("spark.serializer" -> classOf[JavaSerializer].getName)),
    kryo("kryo-unsafe", unsafe = true, references = true),
    kryo("kryo-safe", unsafe = false, references = true),
    kryo("kryo-unsafe-norefs", unsafe = true, references = false),
    kryo("kryo-safe-norefs", unsafe = false, references = false))

  def sparkConf(settings: Map[String, String]): SparkConf = new SparkConf(false).setAll(settings)

  private val serializers = mutable.Map[Map[String, String], Serializer]()

  def serializer(settings: Map[String, String]): Serializer = serializers.getOrElseUpdate(settings, {
    val name = settings.getOrElse("spark.serializer", classOf[JavaSerializer].getName)
    Class.forName(name).getConstructor(classOf[SparkConf]).newInstance(sparkConf(settings)).asInstanceOf[Serializer]
  })
}
