package io.github.blockserde.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;

/** Decompresses in the Go process. Only the caller's thread touches the source. */
final class CodecInputStream extends ChunkInputStream {
  private final InputStream source;
  private final Supplier<CodecProcess> process;
  private final byte[] buffer = new byte[Frame.MAX_PAYLOAD];
  private CodecProcess.Channel channel;
  private boolean wantsInput = true;
  private boolean closed;

  CodecInputStream(InputStream source, Supplier<CodecProcess> process) {
    this.source = source;
    this.process = process;
  }

  @Override
  byte[] nextChunk() throws IOException {
    if (closed) {
      throw new IOException("the stream is closed");
    }
    if (channel == null) {
      channel = process.get().open(Frame.DECOMPRESS);
    }
    while (true) {
      if (wantsInput) {
        feed();
      }
      Frame frame = channel.receive();
      if (frame.kind == Frame.END) {
        return null;
      }
      if (frame.kind == Frame.DATA) {
        channel.send(Frame.READY);
        return frame.payload;
      }
      wantsInput = true;
    }
  }

  private void feed() throws IOException {
    int n = source.read(buffer);
    if (n < 0) {
      channel.send(Frame.END);
    } else {
      channel.send(buffer, n);
    }
    wantsInput = false;
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    if (channel != null) {
      channel.close();
    }
    source.close();
  }
}
