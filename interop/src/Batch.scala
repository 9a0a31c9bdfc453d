package org.apache.spark.interop

import java.io.{ByteArrayInputStream, InputStream}
import java.nio.file.{Files, StandardCopyOption}
import java.util.zip.CheckedInputStream

import scala.io.Source

import org.apache.spark.network.shuffle.checksum.{Cause, ShuffleChecksumHelper}
import org.apache.spark.shuffle.IndexShuffleBlockResolver
import org.apache.spark.storage.{BlockId, ShuffleBlockId}

/** Answers each request with a line of JSON as soon as it is done, so that a caller can keep one JVM for all its work. */
object Batch {
  private lazy val session = new Session(Map.empty)

  def run(manifest: InputStream): Int = {
    val failures = Source.fromInputStream(manifest, "UTF-8").getLines().filter(_.trim.nonEmpty).count { line =>
      val result = Main.attempt(answer(new Request(line)))
      println(Json.plain(result.fold(why => Map("error" -> why), identity)))
      result.isLeft
    }
    if (failures == 0) 0 else 1
  }

  private def answer(request: Request): Map[String, Any] = request.text("op") match {
    case "bench" => Bench.run(request)
    case op => perform(op, request); Map.empty
  }

  private def perform(op: String, request: Request): Unit = {
    def input = Files.readAllBytes(request.path("in"))
    def output = Files.newOutputStream(request.path("out"))
    def emit(records: Iterator[Any]) = Files.write(request.path("out"), new Json(isJava = true).lines(records.toVector))
    op match {
      case "encode" =>
        val pipeline = request.pipeline
        pipeline.write(pipeline.objects(request.inputLines), output)
      case "decode" => emit(request.pipeline.read(new ByteArrayInputStream(input)))
      case "compress" =>
        val out = request.codec.compressedOutputStream(output)
        try out.write(input) finally out.close()
      case "decompress" => Files.write(request.path("out"), request.codec.compressedInputStream(new ByteArrayInputStream(input)).readAllBytes())
      case "verify" => Main.mismatch(request.path("in")).foreach(why => throw new AssertionError(why))
      case "read-shuffle" => emit(readShuffle(request))
      case "place-keys" => emit(Keys.place(request.pipeline.read(new ByteArrayInputStream(input)).toVector))
      case _ => throw new IllegalArgumentException(s"unknown op $op")
    }
  }

  /** Reads one partition as an executor does, from a folder that holds a map task's data, index and checksum files. */
  private def readShuffle(request: Request): Iterator[Any] = {
    for (file <- Archive.filesUnder(request.path("in"))) {
      Files.copy(file, session.env.blockManager.diskBlockManager.getFile(file.getFileName.toString).toPath, StandardCopyOption.REPLACE_EXISTING)
    }
    val block = BlockId(request.text("block")).asInstanceOf[ShuffleBlockId]
    val resolver = session.env.shuffleManager.shuffleBlockResolver.asInstanceOf[IndexShuffleBlockResolver]
    val segment = resolver.getBlockData(block, None)
    val algorithm = request.conf.getOrElse("spark.shuffle.checksum.algorithm", "ADLER32")
    val checked = new CheckedInputStream(segment.createInputStream(), ShuffleChecksumHelper.getChecksumByAlgorithm(algorithm))
    val bytes = try checked.readAllBytes() finally checked.close()
    val checksums = resolver.getChecksumFile(block.shuffleId, block.mapId, algorithm, None)
    val verdict = ShuffleChecksumHelper.diagnoseCorruption(algorithm, checksums, block.reduceId, segment, checked.getChecksum.getValue)
    require(verdict == Cause.CHECKSUM_VERIFY_PASS, s"Spark's diagnosis of the checksum is $verdict")
    if (bytes.isEmpty) Iterator.empty else Keys.check(request, block.reduceId, request.pipeline.read(new ByteArrayInputStream(bytes)).toVector).iterator
  }
}
