package com.example.kryo;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoSerializable;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.*;
import java.math.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicReference;

/** The user's classes of the catalogue. */
public final class Model {
  public enum Color { RED, GREEN, BLUE }

  public enum Operation {
    PLUS { int apply(int a) { return a; } },
    MINUS { int apply(int a) { return -a; } },
    NONE;

    int apply(int a) { return 0; }
  }

  public static final class Point implements Serializable {
    int x, y;

    Point() {}
    Point(int x, int y) { this.x = x; this.y = y; }
  }

  public static class Primitives implements Serializable {
    boolean z = true; byte b = -2; char c = 'é'; short s = -300; int i = -70000; long j = 1L << 40; float f = 1.5f; double d = -2.25;
    Boolean boxZ = false; Byte boxB = 3; Character boxC = 'x'; Short boxS = 300; Integer boxI; Long boxJ = -1L; Float boxF = .1f; Double boxD = 1e300;
    transient int skipped;
    static int shared;
  }

  public static class Animal implements Serializable {
    String name = "animal";
    int legs = 4;
  }

  public static class Dog extends Animal {
    Animal friend;
    Object toy = "ball";
  }

  public static class Hiding extends Animal {
    String name = "hiding";
  }

  public static class Empty implements Serializable {}

  public static class Node implements Serializable {
    String label;
    Node next;

    Node() {}
    Node(String label, Node next) { this.label = label; this.next = next; }
  }

  public static class Order implements Serializable {
    long id;
    String customer;
    double total;
    Color color;
    Instant placed;
    BigDecimal tax;
    List<String> tags = new ArrayList<>();
    List<Line> lines = new ArrayList<>();
    Map<String, Integer> counts = new HashMap<>();
    int[] sizes;
  }

  public static class Line implements Serializable {
    String item;
    int quantity;

    Line() {}
    Line(String item, int quantity) { this.item = item; this.quantity = quantity; }
  }

  /** Fields of final classes go without their class, and each class has its own null. */
  public static class Declared implements Serializable {
    String text; StringBuilder builder; Class<?> type; Color color; Operation operation; Point point; BigInteger big;
    LocalDate date; Duration duration; ZoneId zone; ZoneOffset offset; UUID id;
    byte[] bytes; String[] texts; Point[] points; Object[] objects; int[][] grid; Animal[][] pens; Color[] colors;
    ArrayList<String> list; EnumSet<Color> set;
  }

  public static class Lists implements Serializable {
    List<String> texts; List<Integer> numbers; List<Point> points; List<Animal> animals; List<Color> colors; List<Operation> operations;
    List<int[]> arrays; List<Object> any; List<?> wild; List<? extends Point> upper; List<? super String> lower; List raw;
    List<List<String>> nested; Set<Long> set; List<String>[] lists;
  }

  public static class Maps implements Serializable {
    Map<String, Integer> counts; Map<Color, Point> points; Map<Object, String> anyKey; Map<String, Animal> animals;
    Map<String, List<Long>> lists; Map<List<String>, Map<Integer, String>> nested; SortedMap<String, Double> sorted;
  }

  public static class Box<T> implements Serializable {
    T value;
    List<T> more;

    Box() {}
    Box(T value, List<T> more) { this.value = value; this.more = more; }
  }

  public static final class Pair<A, B> implements Serializable {
    A first;
    B second;

    Pair() {}
    Pair(A first, B second) { this.first = first; this.second = second; }
  }

  public static class Bag<T> implements Serializable {
    T[] items;
    Box<T> box;
    Map<String, T> byName;
    Box raw;
  }

  public static class TextBox extends Box<String> {}

  public static class IntBox extends Box<Integer> {}

  public static class Labelled<L, V> extends Box<V> {
    L label;
  }

  public static class Deeper extends Labelled<Color, Long> {}

  public static class Boxes implements Serializable {
    Box<String> text; Box<Integer> number; Box<Animal> animal; Box<Point> point; Box<List<String>> list; Box<Box<Long>> box; Box<?> wild;
    Box<String> subclass; Box<Long> wider; Pair<String, Point> pair; Pair<Object, Integer> half; List<Box<String>> boxes;
    Map<String, Pair<Integer, String>> pairs; Bag<String> bag; Labelled<Color, Double> labelled; Box<String>[] array; Box<byte[]> bytes;
  }

  /** Its variables reach its fields only where they are bound. */
  public static class Unbound<T> implements Serializable {
    Pair<T, String> pair;
    Box<T> box;
  }

  /** Kryo 5 takes its variable for the parent's of the same name. */
  public static class Shadow<T> extends Box<String> {
    T own;
  }

  public static class Grandchild extends TextBox {}

  public static class Bounded<N extends Number, P extends Point> implements Serializable {
    N number;
    P point;
    List<N> numbers;
  }

  public static class Tree<T> implements Serializable {
    T label;
    List<Tree<T>> children;

    Tree() {}
    Tree(T label, List<Tree<T>> children) { this.label = label; this.children = children; }
  }

  public static class Corners implements Serializable {
    Shadow<String> shadow; Box<String> grandchild; Grandchild rawGrandchild; Bounded<Long, Point> bounded; AtomicReference<String> reference;
    List<Map<String, List<Box<Point>>>> deep; List<Pair<String, List<Integer>>> pairs; Map<String, String[]> arrays; List<Object[]> objects;
    Tree<String> tree; Collection<UUID> ids; SortedSet<String> sorted;
  }

  public static class ANameThatIsLongerThanAnyWhichKryo4WritesAsPlainAscii implements Serializable {}

  public static class Optionals implements Serializable {
    Optional<String> text; Optional<List<String>> list; OptionalInt number; Locale locale; Currency currency;
  }

  public static class Names extends ArrayList<String> {}

  public static class Table<V> extends HashMap<String, V> {}

  public static class Subclasses implements Serializable {
    Names names;
    List<String> list;
    Map<String, Integer> map;
  }

  public static class ByLength implements Comparator<String>, Serializable {
    public int compare(String a, String b) { return a.length() - b.length(); }
  }

  public record Reading(String sensor, double value, int count, List<String> notes, Point at, Object extra) implements Serializable {}

  public record Wrapped<T>(T value, List<T> more) implements Serializable {}

  public static class Readings implements Serializable {
    Reading last;
    List<Reading> all;
    Wrapped<String> wrapped;
  }

  public static class Outer implements Serializable {
    int size = 1;

    public class Inner implements Serializable {
      int depth = size + 1;

      int outerSize() { return size; }
    }
  }

  /** Its wire shape is "long, utf, object". */
  public static class Money implements KryoSerializable, Externalizable {
    long cents = 1999;
    String currency = "EUR";
    Object note = new ArrayList<>(List.of("paid"));

    public void write(Kryo kryo, Output out) { out.writeLong(cents); out.writeString(currency); kryo.writeClassAndObject(out, note); }
    public void read(Kryo kryo, Input in) { cents = in.readLong(); currency = in.readString(); note = kryo.readClassAndObject(in); }
    public void writeExternal(ObjectOutput out) throws IOException { out.writeLong(cents); out.writeUTF(currency); out.writeObject(note); }
    public void readExternal(ObjectInput in) throws IOException, ClassNotFoundException { cents = in.readLong(); currency = in.readUTF(); note = in.readObject(); }
  }
}
