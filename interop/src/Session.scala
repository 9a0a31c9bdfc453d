package org.apache.spark.interop

import java.nio.file.Path
import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.util.Utils
import org.apache.spark.{SparkContext, SparkEnv}

/** A local Spark application on the loopback interface. */
final class Session(val conf: Map[String, String]) {
  val scratch: Path = Utils.createTempDir().toPath

  val context = new SparkContext(Mode.sparkConf(conf).setMaster("local[1]").setAppName("interop")
    .set("spark.ui.enabled", "false")
    .set("spark.driver.host", "127.0.0.1")
    .set("spark.driver.bindAddress", "127.0.0.1")
    .set("spark.local.dir", scratch.toString)
    .set("spark.sql.warehouse.dir", scratch.resolve("warehouse").toString)
    .set("spark.eventLog.dir", scratch.toString)
    .set("spark.redaction.regex", ".")) // keeps the machine's settings out of event logs

  val env: SparkEnv = context.env

  private val spilled = new AtomicLong
  context.addSparkListener(new SparkListener {
    override def onTaskEnd(end: SparkListenerTaskEnd): Unit = spilled.addAndGet(end.taskMetrics.memoryBytesSpilled + end.taskMetrics.diskBytesSpilled)
  })

  def hasSpilled: Boolean = { settle(); spilled.get > 0 }

  /** Waits until the listeners have seen every event. */
  def settle(): Unit = context.listenerBus.waitUntilEmpty()

  def blockFolder: Path = env.blockManager.diskBlockManager.localDirs.head.toPath

  def key: Array[Byte] = env.securityManager.getIOEncryptionKey().orNull
}

object Session {
  def run(conf: (String, String)*)(work: Session => Unit): Unit = {
    val session = new Session(conf.toMap)
    try work(session) finally session.context.stop()
  }
}
