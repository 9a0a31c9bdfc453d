import com.example.fleet.*;
import com.github.blockserde.blockserde.interop.testdata.fleet.*;
import java.io.*;
import java.nio.file.*;
import java.time.Instant;
import java.util.*;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.*;
import scala.reflect.ClassTag;

/** For each serializer, checks the truck in the folder's go.SERIALIZER, and writes its own to jvm.SERIALIZER. */
public class Fleet {
    public static void main(String[] args) throws Exception {
        SparkConf conf = new SparkConf(false);
        ClassTag<Object> any = scala.reflect.ClassTag$.MODULE$.AnyRef();
        for (String name : List.of("java", "kryo")) {
            SerializerInstance serializer = (name.equals("java") ? new JavaSerializer(conf) : new KryoSerializer(conf)).newInstance();
            Truck got = (Truck) serializer.deserializeStream(Files.newInputStream(Path.of(args[0], "go." + name))).readObject(any);
            Truck want = truck(got.size);
            if (!show(got).equals(show(want)) || got.size.metres != 7.5f || got.grid[0][1] != got.engine.mount) {
                throw new AssertionError(name + ":\n got " + show(got) + "\nwant " + show(want));
            }
            serializer.serializeStream(Files.newOutputStream(Path.of(args[0], "jvm." + name))).writeObject(want, any).close();
        }
    }

    static Point point(int x, int y) {
        Point p = Point.forKryo();
        p.x = x;
        p.y = y;
        return p;
    }

    static Truck truck(anonymous.Struct_864e9480966bf098 size) {
        Truck t = Truck.forKryo();
        t.id = 11;
        t.class_ = "heavy";
        t.gr\u00f6\u00dfe = 2.5;
        t.seats = 3;
        t.at = point(1, 2);
        t.route = new Point[] {point(3, 4), point(5, 6)};
        t.grid = new Point[][] {{null, point(7, 8)}};
        t.depots = new HashMap<>(Map.of("north", point(9, 10)));
        t.loads = new HashMap<>(Map.of("tea", 12L));
        t.tags = new HashSet<>(Set.of("red"));
        t.drivers = new ArrayList<>(List.of("ann", "bo"));
        t.size = size;
        t.cargo = Box_Slice_string.forKryo();
        t.cargo.value = new String[] {"crate"};
        t.engine = new Engine();
        t.engine.fuel = Fuel.ELECTRIC;
        t.engine.level = 8;
        t.engine.mount = t.grid[0][1];
        t.built = Instant.ofEpochSecond(1700000000, 5);
        t.server = "10.0.0.1";
        t.manual = "https://example.com/manual".getBytes();
        t.level = "WARN";
        t.owner = scala.Option.apply("cy");
        t.extra = point(13, 14);
        return t;
    }

    /** Spells a value with the classes of its parts, down to the JDK's and Scala's. */
    static String show(Object v) throws Exception {
        List<String> parts = new ArrayList<>();
        if (v instanceof Object[] array) {
            for (Object element : array) parts.add(show(element));
        } else if (v instanceof Map<?, ?> map) {
            for (var entry : map.entrySet()) parts.add(show(entry.getKey()) + "=" + show(entry.getValue()));
        } else if (v instanceof byte[] bytes) {
            return Arrays.toString(bytes);
        } else if (v == null || v instanceof Enum || v.getClass().getName().matches("(java|scala)\\..*")) {
            return v == null ? "null" : v.getClass().getSimpleName() + ":" + v;
        } else {
            for (var field : v.getClass().getFields()) parts.add(field.getName() + "=" + show(field.get(v)));
        }
        return parts.toString();
    }
}
