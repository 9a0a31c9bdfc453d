/** Initializes a class, as making an object of it would, and prints the outcome. */
public class Load {
    public static void main(String[] args) throws Exception {
        try {
            System.out.println(Class.forName(args[0]));
        } catch (LinkageError e) {
            System.out.println(e);
        }
    }
}
