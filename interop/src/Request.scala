package org.apache.spark.interop

import java.io.{InputStream, OutputStream}
import java.nio.file.{Files, Path, Paths}
import java.util.HexFormat

import scala.collection.JavaConverters._
import scala.reflect.ClassTag

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.spark.io.CompressionCodec
import org.apache.spark.serializer.{Serializer, SerializerManager}
import org.apache.spark.storage.{BlockId, StreamBlockId}

/** One line of a manifest. interop/README.md lists the members. */
final class Request(line: String) {
  private val node = Request.mapper.readTree(line)

  def optional(name: String): Option[String] = Option(node.get(name)).map(_.asText)

  def text(name: String): String = optional(name).getOrElse(throw new IllegalArgumentException(s"the request lacks $name"))

  def path(name: String): Path = Paths.get(text(name))

  val conf: Map[String, String] = node.path("conf").fields.asScala.map(e => e.getKey -> e.getValue.asText).toMap

  def codec: CompressionCodec = CompressionCodec.createCodec(Mode.sparkConf(conf), text("codec"))

  def pipeline: Pipeline = new Pipeline(
    conf, BlockId(text("block")), node.path("types").asScala.map(t => RecordType(t.asText)).toList, optional("key").map(HexFormat.of.parseHex))

  def inputLines: Iterator[JsonNode] = Files.readAllLines(path("in")).iterator.asScala.map(Request.mapper.readTree)
}

object Request {
  private val mapper = new ObjectMapper
}

/** A block's way through SerializerManager. One type stands for records, two for shuffled keys and values. */
final class Pipeline(conf: Map[String, String], block: BlockId, types: List[RecordType], key: Option[Array[Byte]]) {
  require(types.size == 1 || types.size == 2, "a request has one type or two")

  private val paired = types.size == 2
  private val manager = new SerializerManager(Mode.serializer(conf), Mode.sparkConf(conf), key)
  private val serializer: Serializer =
    if (paired) manager.getSerializer(types(0).tag, types(1).tag)
    else manager.getSerializer(types.head.tag, autoPick = !block.isInstanceOf[StreamBlockId])

  def objectsPerRecord: Int = types.size

  /** The top-level objects of the records: keys and values alternate. */
  def objects(lines: Iterator[JsonNode]): Array[Any] =
    lines.flatMap(line => if (paired) List(types(0).value(line.get(0)), types(1).value(line.get(1))) else List(types.head.value(line))).toArray

  def write(objects: Array[Any], sink: OutputStream): Unit = {
    val stream = serializer.newInstance().serializeStream(manager.wrapStream(block, sink))
    var i = 0
    while (i < objects.length) {
      stream.writeObject(objects(i))(ClassTag.Any)
      i += 1
    }
    stream.close()
  }

  def read(source: InputStream): Iterator[Any] = {
    val stream = serializer.newInstance().deserializeStream(manager.wrapStream(block, source))
    if (paired) stream.asKeyValueIterator else stream.asIterator
  }
}
