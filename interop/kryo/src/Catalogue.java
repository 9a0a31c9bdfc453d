package com.example.kryo;

import com.example.kryo.Model.*;
import java.math.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.regex.Pattern;
import java.util.stream.*;

/** Named lists of values, each of which is written as one stream. */
@SuppressWarnings({"unchecked", "rawtypes"})
final class Catalogue {
  final Map<String, List<Object>> cases = new LinkedHashMap<>();

  Catalogue() throws Exception {
    scalars();
    arrays();
    library();
    times();
    collections();
    objects();
    generics();
  }

  private void add(String name, Object... values) { cases.put(name, Arrays.asList(values)); }

  private static <T> ArrayList<T> list(T... elements) { return new ArrayList<>(Arrays.asList(elements)); }

  private static <C extends Collection> C fill(C collection, Object... elements) {
    Collections.addAll(collection, elements);
    return collection;
  }

  private static <M extends Map> M put(M map, Object... items) {
    for (int i = 0; i < items.length; i += 2) map.put(items[i], items[i + 1]);
    return map;
  }

  private static HashMap map(Object... items) { return put(new HashMap<>(), items); }

  private void scalars() {
    add("null", (Object) null);
    add("true", true);
    add("int", 42);
    add("long", 1234567890123L);
    add("short", (short) 7);
    add("char", 'A');
    add("float", 1.5f);
    add("double", 3.14);
    add("round-double", 2.0);
    add("string", "hello");
    add("letter", "x");
    add("empty-string", "");
    add("sentence", "The quick brown fox jumps over the lazy dog");
    add("ints", 0, 1, -1, 63, 64, -65, 300, Integer.MAX_VALUE, Integer.MIN_VALUE);
    add("longs", 0L, -1L, 1L << 35, Long.MAX_VALUE, Long.MIN_VALUE);
    add("bytes", (byte) 0, (byte) -128, (byte) 127);
    add("shorts", (short) 1, (short) -2, (short) 300, Short.MIN_VALUE);
    add("chars", 'a', 'é', '€');
    add("floats", 0f, -0f, 0.1f, Float.NaN, Float.NEGATIVE_INFINITY);
    add("doubles", 0.5, 19.99, -1e-300, Double.NaN, Double.MAX_VALUE);
    add("strings", "", "a", "ab", "é", "naïve €", "\0", "😀", "x".repeat(32), "x".repeat(33), "x".repeat(63), "x".repeat(64), "ü".repeat(200));
    add("mixed", 1, "two", null, 3.0, 4L, false);
  }

  private void arrays() {
    add("byte-array", (Object) new byte[] {1, 2, -3});
    add("int-array", (Object) new int[] {1, -2, 300});
    add("double-array", (Object) new double[] {1.5, -2.25, 1e10});
    add("primitive-arrays", new boolean[] {true, false}, new char[] {'a', '€'}, new short[] {1, -300}, new long[] {1, Long.MIN_VALUE},
        new float[] {1.5f, Float.NaN}, new int[0]);
    add("string-array", (Object) new String[] {"ab", null, "", "cd"});
    add("object-arrays", new Object[] {1, "ab", null, new Point(1, 2)}, new Integer[] {1, null}, new Point[] {new Point(3, 4), null},
        new Animal[] {new Dog(), new Animal()}, new Color[] {Color.BLUE, null}, new Number[] {1, 2.5}, new Object[0]);
    add("nested-arrays", new int[][] {{1}, null, {}}, new String[][] {{"ab"}, {null}}, new Object[][] {{1}, null}, new Animal[][] {{new Dog()}});
  }

  private void library() throws Exception {
    add("big-integers", BigInteger.ZERO, BigInteger.valueOf(-129), BigInteger.TWO.pow(100));
    add("big-decimals", BigDecimal.ZERO, BigDecimal.ONE, new BigDecimal("-19.99"), new BigDecimal("1E+5"), new BigDecimal("9223372036854775.807"),
        new BigDecimal("123456789012345678901234567890.123"));
    add("builders", new StringBuilder("built"), new StringBuffer("buffered é"), new StringBuilder());
    add("classes", String.class, int.class, Integer.class, Point.class, int[].class, List.class, Color.class);
    add("void-classes", void.class, Void.class);
    add("uuid", UUID.fromString("123e4567-e89b-12d3-a456-426614174000"));
    add("uri", URI.create("https://user@example.com:8080/a%20b?q=1#top"), URI.create("mailto:a@example.com"));
    add("url", new URL("file:/tmp/a.txt"), new URL("https://user@example.com:8080/a/b?q=1#top"), new URL("http://example.com"));
    add("pattern", Pattern.compile("a+b", Pattern.CASE_INSENSITIVE));
    add("currency", Currency.getInstance("EUR"));
    add("locale", Locale.US, Locale.ROOT, new Locale("de", "CH", "1901"));
    add("charset", StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1);
    add("atomics", new AtomicInteger(-5), new AtomicLong(1L << 40), new AtomicBoolean(true), new AtomicReference<>("held"));
    add("optionals", Optional.of("some"), Optional.empty(), OptionalInt.of(7), OptionalInt.empty(), OptionalLong.of(-8), OptionalDouble.of(0.5));
    add("enums", Color.RED, Color.BLUE, TimeUnit.SECONDS, DayOfWeek.MONDAY);
    Declared declared = new Declared();
    declared.operation = Operation.MINUS;
    add("enum-bodies", Operation.MINUS, Operation.NONE, list(Operation.PLUS, Operation.MINUS), list(Operation.PLUS, Operation.PLUS),
        list(Operation.NONE, Operation.PLUS), new Operation[] {Operation.MINUS, Operation.NONE, null}, declared, EnumSet.of(Operation.MINUS));
  }

  private void times() {
    long millis = 1700000000123L;
    add("date", new Date(millis));
    add("dates", new Date(0), new Date(-1500), new java.sql.Date(1699920000000L), new java.sql.Time(45296000), new java.sql.Timestamp(millis),
        new java.sql.Timestamp(-1500));
    add("time-zone", TimeZone.getTimeZone("Europe/Paris"), TimeZone.getTimeZone("GMT+05:30"));
    Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone("Asia/Tokyo"), Locale.GERMANY);
    calendar.setTimeInMillis(millis);
    add("calendar", calendar);
    LocalDateTime local = LocalDateTime.of(2024, 2, 29, 13, 45, 30, 123456789);
    add("instant", Instant.ofEpochMilli(millis));
    add("java-time", Instant.ofEpochSecond(-1, 5), local, local.toLocalDate(), LocalDate.of(-50, 1, 1), local.toLocalTime(), LocalTime.NOON,
        LocalTime.of(1, 2), LocalTime.of(1, 2, 3), Period.of(1, -2, 3), Year.of(2024), YearMonth.of(2024, 2), MonthDay.of(2, 29),
        ZoneId.of("America/New_York"), ZoneOffset.ofHours(-3), local.atOffset(ZoneOffset.ofHours(2)), local.toLocalTime().atOffset(ZoneOffset.UTC),
        local.atZone(ZoneId.of("Europe/Paris")), local.atZone(ZoneOffset.UTC));
    add("duration", Duration.ofSeconds(90));
    add("durations", Duration.ofSeconds(-90061, 5), Duration.ZERO, ZoneOffset.ofTotalSeconds(3723));
  }

  private void collections() {
    add("list", list("alpha", "beta"));
    add("double-list", list(1.5, 2.5));
    add("empty-list", list());
    add("int-list", list(1, 2, 3));
    add("lists", list(1, "two", 3.0), list(1, null, 3), list(null, null), list("ab", null), list(null, 1, "ab"), list(list(1), list(), null),
        list(new Point(1, 2), new Point(3, 4)), list(new Dog(), new Animal()), list(Color.RED, null, Color.RED), list(new int[] {1}, null),
        list(new BigDecimal("1.5"), null), list(new Date(1), new java.sql.Timestamp(2)), list(list(1), new LinkedList<>()));
    add("long-lists", list(IntStream.range(0, 62).boxed().toArray()), list(IntStream.range(0, 63).boxed().toArray()), list(new Object[9000]));
    add("collections", fill(new LinkedList<>(), 1, 2), fill(new ArrayDeque<>(), "ab"), fill(new Vector<>(), 1L), fill(new Stack<>(), 1, 2),
        fill(new HashSet<>(), 1, 2), fill(new LinkedHashSet<>(), "zz", "aa"), fill(new CopyOnWriteArrayList<>(), 1),
        fill(new CopyOnWriteArraySet<>(), 1), fill(new ConcurrentLinkedQueue<>(), 1), fill(new ConcurrentLinkedDeque<>(), 1),
        fill(new ConcurrentSkipListSet<>(), 2, 1), fill(new LinkedBlockingQueue<>(), 1));
    add("map", map("one", 1));
    add("maps", map(), map("ab", null, null, 2), map(1, list("ab"), 2, map("cd", 1.5)), put(new LinkedHashMap<>(), "zz", 1, "aa", 2),
        put(new Hashtable<>(), "ab", 1), put(new ConcurrentHashMap<>(), "ab", 1), put(new Properties(), "ab", "cd"),
        put(new IdentityHashMap<>(), "ab", 1), put(new ConcurrentSkipListMap<>(), "zz", 1, "aa", 2));
    add("sorted", fill(new TreeSet<>(), 3, 1, 2), new TreeSet<>(), put(new TreeMap<>(), "zz", 1, "aa", 2), new TreeMap<>());
    add("comparators", fill(new TreeSet<>(new ByLength()), "ccc", "a"), put(new TreeMap<>(Collections.reverseOrder()), 1, "ab", 2, "cd"),
        new TreeSet<>(new ByLength()), fill(new TreeSet<>(String.CASE_INSENSITIVE_ORDER), "bb", "AA"));
    add("natural-comparator", fill(new TreeSet<>(Comparator.<Integer>naturalOrder()), 2, 1));
    add("priority-queue", fill(new PriorityQueue<>(), 3, 1, 2), new PriorityQueue<>());
    add("queue-comparator", fill(new PriorityQueue<>(new ByLength()), "ccc", "a"), put(new ConcurrentSkipListMap<>(new ByLength()), "ccc", 1, "a", 2));
    add("small-collections", Collections.emptyList(), Collections.emptySet(), Collections.emptyMap(), Collections.singletonList("ab"),
        Collections.singleton(1), Collections.singletonMap("ab", 2.5), list(Collections.emptyList(), Collections.emptyList()));
    add("as-list", Arrays.asList("ab", "cd"), Arrays.asList(1, "ab", null));
    add("immutable", List.of(), List.of("ab"), List.of(1, 2, 3), List.of(1, "ab"), Set.of(), Set.of(1), Map.of(), Map.of("ab", 1));
    add("immutable-sublist", List.of(1, 2, 3).subList(0, 2));
    add("unmodifiable", Collections.unmodifiableList(list(1, 2)), Collections.unmodifiableSet(fill(new HashSet<>(), "ab")),
        Collections.unmodifiableMap(map("ab", 1)), Collections.synchronizedList(list(1)), Collections.synchronizedMap(map("ab", 1)),
        Collections.nCopies(2, "ab"));
    add("key-set-view", fill(ConcurrentHashMap.newKeySet(), "ab"));
    add("key-set", map("ab", 1).keySet(), map("ab", 1).values());
    add("enum-sets", EnumSet.of(Color.RED, Color.BLUE), EnumSet.noneOf(Color.class), EnumSet.of(Character.UnicodeScript.LATIN));
    add("enum-map", put(new EnumMap<>(Color.class), Color.GREEN, 1));
    add("bit-set", BitSet.valueOf(new long[] {5, 0, 1L << 63}), new BitSet());
    Subclasses subclasses = new Subclasses();
    subclasses.names = fill(new Names(), "ab");
    subclasses.list = fill(new Names(), "cd", null);
    subclasses.map = put(new Table<Integer>(), "ef", 1);
    add("collection-subclasses", fill(new Names(), "gh"), subclasses);
  }

  private void objects() {
    add("point", new Point(3, -4));
    add("primitives", new Primitives());
    Dog dog = new Dog();
    dog.friend = new Dog();
    add("parents", dog, new Animal(), new Empty());
    add("hidden-field", new Hiding());
    add("inner-class", new Outer().new Inner());
    add("self-writing", new Money());
    add("chain", new Node("ab", new Node("cd", null)));
    Node ring = new Node("ab", null);
    ring.next = new Node("cd", ring);
    add("cycle", ring);
    Point shared = new Point(1, 2);
    ArrayList<String> sharedList = list("ab", "ab");
    add("sharing", list(shared, shared), list(sharedList, 1, sharedList), new Pair<>(shared, shared), list(Color.RED, "cd", Color.RED, "cd"));
    add("order", order(1));
    add("orders", IntStream.range(0, 40).mapToObj(Catalogue::order).toArray());
    add("long-fields", new Node("x".repeat(3000), new Node("€".repeat(900), new Node("y".repeat(1020), null))),
        new Box<>(LongStream.range(0, 700).map(i -> i * i * i * i).toArray(), list(new long[0])));

    List<Object> edges = new ArrayList<>();
    for (int room = 0; room < 9; room++) {
      String filler = "x".repeat(980 + room);
      edges.add(new Box<>(list(filler, 1.5, "€€€€€€€€", Long.MAX_VALUE, new float[] {1, 2}, new ANameThatIsLongerThanAnyWhichKryo4WritesAsPlainAscii()), null));
    }
    add("chunk-edges", new Box<>(new double[300], null), edges);

    Declared d = new Declared();
    d.text = "ab"; d.builder = new StringBuilder("cd"); d.type = long.class; d.color = Color.GREEN; d.operation = Operation.NONE;
    d.point = new Point(1, 2); d.big = BigInteger.TEN; d.date = LocalDate.of(2024, 1, 2); d.duration = Duration.ofMillis(1500);
    d.zone = ZoneId.of("Asia/Tokyo"); d.offset = ZoneOffset.ofHours(1); d.id = new UUID(1, -2); d.bytes = new byte[] {1};
    d.texts = new String[] {"ef", null}; d.points = new Point[] {new Point(3, 4)}; d.objects = new String[] {"gh"}; d.grid = new int[][] {{1}};
    d.pens = new Animal[][] {{new Animal()}}; d.colors = new Color[] {Color.RED}; d.list = list("ij"); d.set = EnumSet.of(Color.RED);
    add("declared", d, new Declared());

    Optionals o = new Optionals();
    o.text = Optional.of("ab"); o.list = Optional.of(list("cd")); o.number = OptionalInt.of(1); o.locale = Locale.UK;
    o.currency = Currency.getInstance("USD");
    add("optional-fields", o, new Optionals());

    Readings r = new Readings();
    r.last = new Reading("ab", 1.5, 2, list("cd"), new Point(1, 2), 3L);
    r.all = list(new Reading(null, 0, 0, null, null, null));
    r.wrapped = new Wrapped<>("ef", list("gh"));
    add("records", r.last, r);
  }

  static Order order(int i) {
    Order o = new Order();
    o.id = 1000L * i; o.customer = i % 7 == 6 ? null : "customer " + i; o.total = i * 9.75; o.color = Color.values()[i % 3];
    o.placed = Instant.ofEpochSecond(1700000000L + i); o.tax = BigDecimal.valueOf(199L * i + 2, 2); o.sizes = new int[] {i, -i};
    for (int j = 0; j < i % 4; j++) {
      o.tags.add(i % 9 == 8 ? null : "tag " + j);
      o.lines.add(new Line("item " + j, i + j));
    }
    if (i % 2 == 1) o.counts.put("count " + i, i);
    return o;
  }

  private void generics() {
    Lists l = new Lists();
    l.texts = list("ab", null); l.numbers = list(1, 2); l.points = list(new Point(1, 2), null); l.animals = list(new Dog(), new Dog());
    l.colors = list(Color.RED); l.operations = list(Operation.NONE); l.arrays = list(new int[] {1}, new int[0]); l.any = list(1, "cd");
    l.wild = list("ef"); l.upper = list(new Point(3, 4)); l.lower = list("gh"); l.raw = list("ij"); l.nested = list(list("kl"), list(), null);
    l.set = fill(new TreeSet<>(), 1L); l.lists = new List[] {list("mn")};
    Lists other = new Lists();
    other.texts = list(); other.numbers = fill(new LinkedList<>(), null, 1); other.points = Collections.singletonList(new Point(1, 2));
    other.nested = Collections.singletonList(list("op"));
    add("generic-lists", l);
    add("generic-small-lists", other);
    Lists immutable = new Lists();
    immutable.texts = List.of("ab", "cd"); immutable.animals = List.of(new Animal()); immutable.numbers = Arrays.asList(1, 2);
    immutable.set = Set.of(1L); immutable.nested = List.of(List.of("ef"));
    add("generic-immutable", immutable);

    Maps m = new Maps();
    m.counts = map("ab", 1, "cd", null); m.points = map(Color.RED, new Point(1, 2)); m.anyKey = map(1, "ef"); m.animals = map("gh", new Dog());
    m.lists = map("ij", list(1L), "kl", list(2L, null)); m.nested = map(list("mn"), map(1, "op")); m.sorted = put(new TreeMap<>(), "qr", 1.5);
    Maps small = new Maps();
    small.counts = Collections.singletonMap("ab", 1); small.lists = map();
    add("generic-maps", m);
    add("generic-small-maps", small);
    Maps fixed = new Maps();
    fixed.counts = Map.of("ab", 1);
    add("generic-immutable-map", fixed);

    add("bare-generics", new Box<>("ab", list("cd")), new Pair<>(1, "ef"), boxed(new TextBox(), "gh"), boxed(new IntBox(), 5), deeper());
    Boxes b = new Boxes();
    b.text = new Box<>("ab", list("cd")); b.number = new Box<>(null, list(1, null)); b.animal = new Box<>(new Dog(), list(new Animal()));
    b.point = new Box<>(new Point(1, 2), null); b.list = new Box<>(list("ef"), list(list("gh"))); b.box = new Box<>(new Box<>(1L, list(2L)), null);
    b.wild = new Box<>("ij", list("kl")); b.subclass = boxed(new TextBox(), "mn"); b.pair = new Pair<>("op", new Point(3, 4)); b.half = new Pair<>("qr", 1);
    b.boxes = list(new Box<>("st", list("uv")), null); b.pairs = map("wx", new Pair<>(1, "yz")); b.array = new Box[] {new Box<>("AB", list("CD"))};
    b.bytes = new Box<>(new byte[] {1}, list(new byte[] {2}));
    b.labelled = boxed(new Labelled<Color, Double>(), 0.5);
    b.labelled.label = Color.GREEN;
    add("type-variables", b, new Boxes());
    Boxes wider = new Boxes();
    wider.wider = deeper();
    add("subclass-variables", wider);
    Boxes bag = new Boxes();
    bag.bag = new Bag<>();
    bag.bag.items = new String[] {"ab"}; bag.bag.box = new Box<>("cd", list("ef")); bag.bag.byName = map("gh", "ij"); bag.bag.raw = new Box<>(1, list(2));
    add("passed-variables", bag);
    Unbound<String> unbound = new Unbound<>();
    unbound.pair = new Pair<>("ab", "cd");
    unbound.box = new Box<>("ef", list("gh"));
    add("unbound-variables", unbound);

    Corners c = new Corners();
    c.shadow = boxed(new Shadow<String>(), "ab");
    c.shadow.own = "cd";
    c.grandchild = boxed(new Grandchild(), "ef");
    c.rawGrandchild = boxed(new Grandchild(), "gh");
    c.bounded = new Bounded<>();
    c.bounded.number = 1L; c.bounded.point = new Point(1, 2); c.bounded.numbers = list(2L);
    c.reference = new AtomicReference<>("ij");
    c.deep = list(map("kl", list(new Box<>(new Point(3, 4), list(new Point(5, 6))))));
    c.pairs = list(new Pair<>("mn", list(7)), null);
    c.arrays = map("op", new String[] {"qr"});
    c.objects = list((Object[][]) new Object[][] {{1}});
    c.tree = new Tree<>("st", list(new Tree<>("uv", list()), new Tree<>(null, null)));
    c.ids = list(new UUID(1, 2), new UUID(3, 4));
    c.sorted = fill(new TreeSet<>(), "wx");
    add("generic-corners", c, new Corners());
    // Kryo 5 gives the inner pair the outer one's arguments, and can write it only with CompatibleFieldSerializer.
    Boxes rebound = new Boxes();
    rebound.half = new Pair<>(new Pair<>("ab", "cd"), 1);
    add("generic-rebound", rebound);
    URI uri = URI.create("a:b");
    add("shared-insides", list(uri, uri.toString(), URI.create(uri.toString()), uri), new Pair<>(uri, new Pair<>(uri.toString(), Color.RED)),
        new Pair<>(new Pair<>(Color.RED, Collections.emptyList()), list(Color.RED, Collections.emptyList())));
  }

  private static <T, B extends Box<T>> B boxed(B box, T value) {
    box.value = value;
    box.more = list(value);
    return box;
  }

  private static Deeper deeper() {
    Deeper d = boxed(new Deeper(), 7L);
    d.label = Color.BLUE;
    return d;
  }
}
