package io.github.blockserde.spark;

import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Supplier;

/** Compresses in the Go process, which works on one chunk while the caller fills the next. */
final class CodecOutputStream extends OutputStream {
  private final OutputStream destination;
  private final Supplier<CodecProcess> process;
  private final byte[] buffer = new byte[Frame.MAX_PAYLOAD];
  private int length;
  /** Opened at the first chunk: a map task holds a stream for each reducer, and most stay small. */
  private CodecProcess.Channel channel;
  private int unanswered;
  private boolean unflushed;
  private boolean closed;

  CodecOutputStream(OutputStream destination, Supplier<CodecProcess> process) {
    this.destination = destination;
    this.process = process;
  }

  @Override
  public void write(int b) throws IOException {
    makeRoom();
    buffer[length++] = (byte) b;
  }

  @Override
  public void write(byte[] bytes, int offset, int count) throws IOException {
    for (int done = 0; done < count; ) {
      makeRoom();
      int n = Math.min(count - done, buffer.length - length);
      System.arraycopy(bytes, offset + done, buffer, length, n);
      length += n;
      done += n;
    }
  }

  @Override
  public void flush() throws IOException {
    if (closed) {
      return;
    }
    if (unflushed) {
      sendBuffer();
      channel.send(Frame.FLUSH);
      unanswered++;
      awaitAnswers();
      unflushed = false;
    }
    destination.flush();
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    try (OutputStream closing = destination) {
      sendBuffer();
      channel.send(Frame.END);
      while (receive() != Frame.END) {
        // The rest of the output comes first.
      }
      closing.flush();
    } finally {
      if (channel != null) {
        channel.close();
      }
    }
  }

  private void makeRoom() throws IOException {
    if (closed) {
      throw new IOException("the stream is closed");
    }
    if (length == buffer.length) {
      sendBuffer();
    }
    unflushed = true;
  }

  private void sendBuffer() throws IOException {
    if (channel == null) {
      channel = process.get().open(Frame.COMPRESS);
    }
    awaitAnswers();
    if (length > 0) {
      channel.send(buffer, length);
      unanswered++;
      length = 0;
    }
  }

  private void awaitAnswers() throws IOException {
    while (unanswered > 0) {
      if (receive() == Frame.READY) {
        unanswered--;
      }
    }
  }

  private byte receive() throws IOException {
    Frame frame = channel.receive();
    if (frame.kind == Frame.DATA) {
      destination.write(frame.payload);
    }
    return frame.kind;
  }
}
