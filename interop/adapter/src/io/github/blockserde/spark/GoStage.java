package io.github.blockserde.spark;

import java.util.Arrays;
import java.util.Iterator;
import java.util.TreeMap;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.util.TaskCompletionListener;

/**
 * A function for mapPartitions that passes each partition through a Go program built on the package
 * sparkstage: {@code lines.mapPartitions(new GoStage<Line, Posting>("spark-stage"))}.
 */
public final class GoStage<T, U> implements FlatMapFunction<Iterator<T>, U> {
  private static final long serialVersionUID = 1;
  private static final String SERIALIZER = "spark.serializer";

  private final String program;
  private final String[] args;
  private final TreeMap<String, String> settings = new TreeMap<>();

  /** Takes the name of a file given to --files, or an absolute path, and the program's arguments. */
  public GoStage(String program, String... args) {
    this.program = program;
    this.args = args.clone();
    settings.put(SERIALIZER, KryoSerializer.class.getName());
  }

  /**
   * Returns a stage with one more key for the serializers at both ends. They start from Kryo with
   * Spark's defaults and not from the job's settings, whose registrators a Go program cannot run.
   */
  public GoStage<T, U> with(String key, String value) {
    GoStage<T, U> stage = new GoStage<>(program, args);
    stage.settings.putAll(settings);
    stage.settings.put(key, value);
    return stage;
  }

  @Override
  public Iterator<U> call(Iterator<T> records) {
    TaskContext task = TaskContext.get();
    if (task == null) {
      throw new IllegalStateException("a GoStage runs only within a task");
    }
    Serializer serializer = serializer();
    SparkConf conf = SparkEnv.get().conf();
    GoProcess process = new GoProcess(conf, Executables.install(conf, program), Arrays.asList(args), settings);
    StagePipes pipes = new StagePipes(process, task);
    task.addTaskCompletionListener((TaskCompletionListener) done -> pipes.close());
    return new StageIterator<>(records, serializer, pipes);
  }

  private Serializer serializer() {
    SparkConf conf = new SparkConf(false);
    settings.forEach(conf::set);
    String name = settings.get(SERIALIZER);
    if (name.equals(KryoSerializer.class.getName())) {
      return new KryoSerializer(conf);
    }
    if (name.equals(JavaSerializer.class.getName())) {
      return new JavaSerializer(conf);
    }
    throw new IllegalArgumentException("a GoStage takes Spark's KryoSerializer or JavaSerializer, not " + name);
  }
}
