package io.github.blockserde.spark;

/**
 * A Go process did not start, or died. This is no IOException, which Spark would take for a damaged
 * shuffle block and answer by running the map stage again.
 */
public final class GoProcessException extends RuntimeException {
  private static final long serialVersionUID = 1;

  GoProcessException(String message) {
    super(message);
  }

  GoProcessException(String message, Throwable cause) {
    super(message + ": " + cause, cause);
  }

  static GoProcessException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new GoProcessException("gave up waiting for a Go process", cause);
  }
}
