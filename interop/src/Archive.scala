package org.apache.spark.interop

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import java.time.LocalDateTime
import java.util.zip.{ZipEntry, ZipOutputStream}

import scala.collection.JavaConverters._
import scala.collection.mutable

import com.github.luben.zstd.ZstdOutputStream
import org.apache.commons.compress.archivers.tar.{TarArchiveEntry, TarArchiveOutputStream}

/** Files by name. The same files always give the same archive. */
final class Archive {
  private val files = mutable.TreeMap[String, Array[Byte]]()

  def names: List[String] = files.keys.toList

  /** Adds a file and returns its name. */
  def add(name: String, bytes: Array[Byte]): String = { files(name) = bytes; name }

  def addLines(name: String, lines: Seq[String]): String = add(name, lines.map(_ + "\n").mkString.getBytes(UTF_8))

  def addFolder(root: Path): Archive = {
    Archive.filesUnder(root).foreach(file => add(root.relativize(file).toString, Files.readAllBytes(file)))
    this
  }

  def writeTar(path: Path): Unit = {
    val out = new TarArchiveOutputStream(new ZstdOutputStream(Files.newOutputStream(path), 19))
    out.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX)
    for ((name, bytes) <- files) {
      val entry = new TarArchiveEntry(name)
      entry.setSize(bytes.length)
      entry.setModTime(0L)
      entry.setUserName("")
      out.putArchiveEntry(entry)
      out.write(bytes)
      out.closeArchiveEntry()
    }
    out.close()
  }

  def writeJar(path: Path): Unit = {
    val out = new ZipOutputStream(Files.newOutputStream(path))
    for ((name, bytes) <- files) {
      val entry = new ZipEntry(name)
      entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0))
      out.putNextEntry(entry)
      out.write(bytes)
    }
    out.close()
  }
}

object Archive {
  def filesUnder(root: Path): List[Path] = {
    val walk = Files.walk(root)
    try walk.iterator.asScala.filter(Files.isRegularFile(_)).toList.sortBy(_.toString) finally walk.close()
  }
}
