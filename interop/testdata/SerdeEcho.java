import java.io.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.time.Instant;
import java.util.*;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.*;
import scala.reflect.ClassTag;

/**
 * Reads go.java and go.kryo, each a value, and go-stream.java and go-stream.kryo, each a stream, in the
 * given directory. It checks them against its own objects, and writes those as jvm.* and jvm-stream.*.
 */
public class SerdeEcho {
  /** Past one reset of Java's stream. */
  static final int ROUNDS = 60;

  public static class Session implements Serializable {
    private static final long serialVersionUID = 1;
    String user;
    long logins;
    String[] roles;
    HashMap<String, Integer> counts = new HashMap<>();
    Instant seen;
    Session parent;

    @Override
    public String toString() {
      return Arrays.asList(user, logins, Arrays.asList(roles), new TreeMap<>(counts), seen, parent).toString();
    }
  }

  static Session session(int i) {
    Session s = new Session();
    s.user = "user-é" + i;
    s.logins = i;
    s.roles = new String[] {"admin", "ops"};
    s.counts.put("a", i);
    s.counts.put("b", 1000);
    s.seen = Instant.ofEpochSecond(1700000000L + i, 5);
    s.parent = i % 2 == 1 ? session(i - 1) : null;
    return s;
  }

  static void expect(Object want, Object got) {
    if (want.getClass() != got.getClass() || !want.toString().equals(got.toString())) {
      throw new AssertionError("got " + got + ", want " + want);
    }
  }

  public static void main(String[] args) throws Exception {
    Path dir = Path.of(args[0]);
    ClassTag<Object> any = scala.reflect.ClassTag$.MODULE$.AnyRef();
    SparkConf conf = new SparkConf(false);
    for (var named : Map.of("java", new JavaSerializer(conf), "kryo", new KryoSerializer(conf)).entrySet()) {
      String name = named.getKey();
      SerializerInstance serializer = named.getValue().newInstance();

      expect(session(1), serializer.deserialize(ByteBuffer.wrap(Files.readAllBytes(dir.resolve("go." + name))), any));
      ByteBuffer one = serializer.serialize(session(1), any);
      byte[] bytes = new byte[one.remaining()];
      one.get(bytes);
      Files.write(dir.resolve("jvm." + name), bytes);

      DeserializationStream in = serializer.deserializeStream(Files.newInputStream(dir.resolve("go-stream." + name)));
      SerializationStream out = serializer.serializeStream(Files.newOutputStream(dir.resolve("jvm-stream." + name)));
      Session repeated = session(3);
      for (int i = 0; i < ROUNDS; i++) {
        for (Object value : List.of(session(i), "text" + i, repeated)) {
          expect(value, in.readObject(any));
          out.writeObject(value, any);
        }
      }
      if (in.asIterator().hasNext()) {
        throw new AssertionError("the stream goes on");
      }
      out.close();
    }
  }
}
