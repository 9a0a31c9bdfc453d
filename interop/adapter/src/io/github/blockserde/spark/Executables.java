package io.github.blockserde.spark;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.util.Utils;

/** Finds the programs that travel with --files, and makes them safe to run. */
final class Executables {
  private static final String PLUGIN_PREFIX = "blockserde-plugin-";

  /** Held while copying and while starting a process, which would inherit the open copy and keep it busy. */
  static final Object LOCK = new Object();

  private static final Map<String, Path> COPIES = new HashMap<>();

  private Executables() {}

  /** Returns the names of the plugins: those configured, else all that were submitted. */
  static List<String> plugins(SparkConf conf) {
    if (conf.contains(Settings.PLUGINS)) {
      return list(conf, Settings.PLUGINS);
    }
    List<String> names = new ArrayList<>(submitted(conf).keySet());
    names.removeIf(name -> !name.startsWith(PLUGIN_PREFIX));
    return names;
  }

  /**
   * Returns a private copy of a program, alone in its directory. Spark leaves the modes of what it
   * fetches to the umask, and blockserde runs no plugin that others can write.
   */
  static Path install(SparkConf conf, String name) {
    try {
      File source = find(conf, name);
      String key = source.getAbsolutePath() + ":" + source.length() + ":" + source.lastModified();
      synchronized (LOCK) {
        Path copy = COPIES.get(key);
        if (copy == null || !Files.exists(copy)) {
          Path directory = Files.createTempDirectory(Paths.get(Utils.getLocalDir(conf)), "blockserde-");
          copy = Files.copy(source.toPath(), directory.resolve(new File(name).getName()));
          Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("r-x------"));
          COPIES.put(key, copy);
        }
        return copy;
      }
    } catch (IOException e) {
      throw new GoProcessException("cannot copy " + name + " to Spark's local directory", e);
    } catch (InterruptedException e) {
      throw GoProcessException.interrupted(e);
    }
  }

  private static File find(SparkConf conf, String name) throws InterruptedException {
    SparkEnv env = SparkEnv.get();
    boolean onDriver = env == null || env.executorId().equals("driver");
    URI origin = submitted(conf).get(name);
    if (onDriver && origin != null && isLocal(origin) && new File(origin.getPath()).isFile()) {
      return new File(origin.getPath()); // the driver need not wait for its own copy
    }
    // An executor takes blocks from its peers while it still fetches its files.
    long patience = onDriver || origin == null ? 0 : conf.getTimeAsMs(Settings.FILE_TIMEOUT, "60s");
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(patience);
    List<File> places = places(conf, name, origin);
    while (true) {
      for (File place : places) {
        // Spark makes a file executable once it is whole.
        if (place.isFile() && place.canExecute()) {
          return place;
        }
      }
      if (System.nanoTime() - deadline >= 0) {
        throw new GoProcessException("found no executable " + name + " at " + places
            + "; pass it with --files, or give the absolute path that it has on every machine");
      }
      Thread.sleep(50);
    }
  }

  private static List<File> places(SparkConf conf, String name, URI origin) {
    List<File> places = new ArrayList<>();
    if (new File(name).isAbsolute()) {
      places.add(new File(name));
      return places;
    }
    if (SparkEnv.get() != null) {
      // The first is in the directory of the task's session, if that has one.
      places.add(new File(SparkFiles.get(name)));
      places.add(new File(SparkFiles.getRootDirectory(), name));
    }
    if (origin != null && "local".equals(origin.getScheme())) {
      places.add(new File(origin.getPath()));
    }
    if (origin != null && conf.get("spark.submit.deployMode", "").equals("cluster")) {
      places.add(new File(name)); // a cluster manager puts the driver's files in its working directory
    }
    return places;
  }

  private static boolean isLocal(URI uri) {
    return "file".equals(uri.getScheme()) || "local".equals(uri.getScheme());
  }

  /** Returns where the submitted files come from, by the names that they arrive under. */
  private static Map<String, URI> submitted(SparkConf conf) {
    Map<String, URI> files = new LinkedHashMap<>();
    for (String entry : list(conf, "spark.files")) {
      URI uri = Utils.resolveURI(entry);
      files.put(new File(uri.getPath()).getName(), uri);
    }
    for (String entry : list(conf, "spark.yarn.dist.files")) {
      URI uri = Utils.resolveURI(entry);
      files.put(uri.getFragment() != null ? uri.getFragment() : new File(uri.getPath()).getName(), uri);
    }
    return files;
  }

  private static List<String> list(SparkConf conf, String key) {
    List<String> items = new ArrayList<>();
    for (String item : conf.get(key, "").split(",")) {
      if (!item.trim().isEmpty()) {
        items.add(item.trim());
      }
    }
    return items;
  }
}
