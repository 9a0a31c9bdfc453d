package io.github.blockserde.spark;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;

/**
 * A value for spark.io.compression.codec that runs the Go codec named by
 * spark.blockserde.adapter.codec. Nothing is looked for or started until a stream has work to do.
 */
public final class GoCodec implements CompressionCodec {
  private final SparkConf conf;
  private final Map<String, String> settings;

  public GoCodec(SparkConf conf) {
    this(conf, false);
  }

  GoCodec(SparkConf conf, boolean concatenate) {
    this.conf = conf;
    settings = Settings.forCodec(conf);
    settings.put(Settings.CONCATENATE, Boolean.toString(concatenate));
  }

  @Override
  public OutputStream compressedOutputStream(OutputStream destination) {
    return new CodecOutputStream(destination, this::process);
  }

  @Override
  public InputStream compressedInputStream(InputStream source) {
    return new CodecInputStream(source, this::process);
  }

  private CodecProcess process() {
    return CodecProcess.get(conf, settings);
  }
}
