package org.apache.spark.interop

import java.nio.file.{Files, Path, Paths}

/** Real Spark as a judge and as a maker of test files. It lives in Spark's package to reach SerializerManager. */
object Main {
  private val usage =
    """usage: driver 4.1|3.5 COMMAND
      |  golden DIR   write streams.tar.gz and fixtures.jar
      |  verify DIR   read each file CASE.MODE[.LABEL] and compare its records with the catalogue's""".stripMargin

  def main(args: Array[String]): Unit = sys.exit(args.toList match {
    case List("golden", dir) => new Golden().write(Paths.get(dir)); 0
    case List("verify", dir) => report(verify(Paths.get(dir)))
    case _ => System.err.println(usage); 2
  })

  /** Prints a line for each named result, and returns the exit status. */
  private def report(results: Seq[(String, Option[String])]): Int = {
    results.foreach { case (name, fault) => println(fault.fold(s"ok\t$name")(why => s"FAIL\t$name\t${why.replaceAll("\\s+", " ")}")) }
    val passed = results.count(_._2.isEmpty)
    System.err.println(s"$passed of ${results.size} passed")
    if (results.nonEmpty && passed == results.size) 0 else 1
  }

  private def verify(dir: Path): Seq[(String, Option[String])] = Archive.filesUnder(dir).map { file =>
    val name = file.getFileName.toString
    val parts = name.split('.')
    name -> ((Catalogue.cases.find(_.name == parts(0)), Mode.all.find(mode => parts.lift(1).contains(mode.name))) match {
      case (Some(c), Some(mode)) => mode.mismatch(c, Files.readAllBytes(file))
      case _ => Some("the name is not CASE.MODE of a known case and mode")
    })
  }

  /** Catches errors too: a cycle without reference tracking overflows Kryo's stack. */
  def attempt[T](work: => T): Either[String, T] =
    try Right(work) catch {
      case e: Throwable => Left(Iterator.iterate(e)(_.getCause).takeWhile(_ != null).take(3).map(_.toString.take(300)).mkString(": "))
    }
}
