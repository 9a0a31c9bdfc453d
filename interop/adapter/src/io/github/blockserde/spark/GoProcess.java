package io.github.blockserde.spark;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.package$;

/** A Go process and the frames to and from it. It ends itself when this JVM's ends of the pipes close. */
final class GoProcess {
  /** Moves the pipes to descriptors 3 and 4, out of the reach of whatever the program prints or reads. */
  private static final String REDIRECT = "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null 1>&2";

  private static final int STDERR_TAIL = 16 << 10;
  private static final long EXIT_MILLIS = 2000;

  private final String name;
  private final Process process;
  private final DataOutputStream out;
  private final DataInputStream in;
  private final StringBuffer stderr = new StringBuffer();
  private final Thread stderrReader;

  GoProcess(SparkConf conf, Path program, List<String> args, Map<String, String> settings) {
    name = program.getFileName().toString();
    byte[] greeting = encode(settings);
    List<String> command = new ArrayList<>(Arrays.asList("/bin/sh", "-c", REDIRECT, program.toString()));
    command.addAll(args);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(variable -> !Settings.passesVariable(conf, variable));
    builder.environment().put("BLOCKSERDE_SPARK_ADAPTER", Frame.VERSION);
    synchronized (Executables.LOCK) {
      try {
        process = builder.start();
      } catch (IOException e) {
        throw new GoProcessException("cannot start " + program, e);
      }
    }
    out = new DataOutputStream(new BufferedOutputStream(process.getOutputStream(), Frame.MAX_PAYLOAD + 16));
    in = new DataInputStream(process.getInputStream());
    stderrReader = thread("stderr", this::copyStderr);
    send(Frame.SETTINGS, 0, greeting, greeting.length);
  }

  private static byte[] encode(Map<String, String> settings) {
    StringBuilder text = new StringBuilder("spark.blockserde.sparkVersion\0" + package$.MODULE$.SPARK_VERSION() + "\0");
    settings.forEach((key, value) -> text.append(key).append('\0').append(value).append('\0'));
    byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
    if (bytes.length > Frame.MAX_PAYLOAD) {
      throw new GoProcessException("the settings of a Go process may have " + Frame.MAX_PAYLOAD + " bytes in all");
    }
    return bytes;
  }

  /** Starts a thread that does not keep the JVM alive. */
  Thread thread(String role, Runnable work) {
    Thread thread = new Thread(work, name + " " + role);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Sends a frame, and tells whether that worked. If not, {@link #receive} gives the reason. */
  synchronized boolean send(byte kind, int stream, byte[] payload, int length) {
    try {
      out.writeByte(kind);
      out.writeInt(stream);
      out.writeInt(length);
      out.write(payload, 0, length);
      out.flush();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns the next frame, to one thread only. Throws once the process is gone. */
  Frame receive() {
    try {
      byte kind = in.readByte();
      int stream = in.readInt();
      int length = in.readInt();
      if (length < 0 || length > Frame.MAX_PAYLOAD) {
        throw failure("sent a frame of " + length + " bytes");
      }
      byte[] payload = new byte[length];
      in.readFully(payload);
      return new Frame(kind, stream, payload);
    } catch (IOException e) {
      throw failure("ended before its work was done");
    }
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void kill() {
    process.destroyForcibly();
  }

  /** Asks the process to end, by closing its pipe. */
  synchronized void hangUp() {
    try {
      out.close();
    } catch (IOException e) {
      kill();
    }
  }

  /** Ends the process, and returns an exception with its last words. */
  private GoProcessException failure(String what) {
    String status = "";
    try {
      if (process.waitFor(EXIT_MILLIS, TimeUnit.MILLISECONDS)) {
        status = " (exit status " + process.exitValue() + ")";
        stderrReader.join(EXIT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    kill();
    String tail = stderr.toString().trim();
    return new GoProcessException(
        "the Go process " + name + " " + what + status + (tail.isEmpty() ? "" : "; its standard error ended:\n" + tail));
  }

  private void copyStderr() {
    char[] buffer = new char[4096];
    try (Reader reader = new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8)) {
      for (int n = reader.read(buffer); n >= 0; n = reader.read(buffer)) {
        System.err.print(new String(buffer, 0, n));
        stderr.append(buffer, 0, n).delete(0, Math.max(0, stderr.length() - STDERR_TAIL));
      }
    } catch (IOException e) {
      // Killing the process closes the stream.
    }
  }
}
