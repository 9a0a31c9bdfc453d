package javasource

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/bind/javaname"
	"github.com/blockserde/blockserde/sdk/value"
)

// printer prints one class. A tag may hold any text, so each name passes through
// identifier, and none that is more than a name reaches the source.
type printer struct {
	strings.Builder
	own map[string]bind.Definition // the classes that are printed, by name
	// prefix is the class's package and a dot, or "".
	prefix string
	err    error
}

func printClass(d bind.Definition, own map[string]bind.Definition) (string, error) {
	simple := value.SimpleName(d.Class.Name)
	p := &printer{own: own, prefix: strings.TrimSuffix(d.Class.Name, simple)}
	p.line("// Generated from a Go type by blockserde. Do not edit.")
	if p.prefix != "" {
		p.line("package %s;", p.qualified(strings.TrimSuffix(p.prefix, ".")))
	}
	p.line("")
	switch name := p.identifier(simple); {
	case d.Class.Is(value.IsEnum):
		p.enum(name, d.Class)
	case d.Class.Is(value.IsRecord):
		p.record(name, d.Class)
	default:
		p.class(name, d)
	}
	p.line("}")
	return p.String(), p.err
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) enum(name string, class *value.Class) {
	p.line("public enum %s {", name)
	for _, constant := range class.Constants {
		p.line("    %s,", p.identifier(constant))
	}
}

func (p *printer) record(name string, class *value.Class) {
	components := make([]string, len(class.Fields))
	for i, f := range class.Fields {
		components[i] = p.field(f)
	}
	p.line("public record %s(%s) implements java.io.Serializable {", name, strings.Join(components, ", "))
	p.line("    private static final long serialVersionUID = %dL;", class.UID)
}

func (p *printer) class(name string, d bind.Definition) {
	class, modifier, supertype := d.Class, "", "implements java.io.Serializable"
	if class.Is(value.IsAbstract) {
		modifier = "abstract "
	} else if class.Is(value.IsFinal) {
		modifier = "final "
	}
	if class.Super != nil {
		supertype = "extends " + p.className(class.Super.Name)
	}
	p.line("public %sclass %s %s {", modifier, name, supertype)
	p.line("    private static final long serialVersionUID = %dL;\n", class.UID)
	for _, f := range class.Fields {
		p.line("    public %s;", p.field(f))
	}
	if len(class.Fields) > 0 {
		p.line("")
	}
	p.line("    public %s() {}", name)
	if d.Versioned != "" {
		p.line(versionedClass, name, strings.TrimPrefix(d.Versioned, class.Name+"$"), class.UID)
	}
}

const versionedClass = `
    /** Returns an instance that Go can read from Kryo without this class. */
    public static %[1]s forKryo() {
        return new %[2]s();
    }

    private static void require%[2]s() {}

    /** Kryo's bytes name no fields, so this name stands for those above. */
    public static class %[2]s extends %[1]s {
        private static final long serialVersionUID = %[3]dL;

        static {
            require%[2]s(); // fails if this class outlives the fields that it stands for
        }

        public %[2]s() {}
    }`

func (p *printer) field(f value.Field) string { return p.typeName(f.Type) + " " + p.identifier(f.Name) }

func (p *printer) typeName(t value.Type) string {
	switch {
	case t.IsPrimitive():
		return t.Name
	case t.IsArray():
		return p.typeName(t.Arg(0)) + "[]"
	}
	name := p.className(cmp.Or(t.Name, value.ObjectClass))
	// Only of a well-known class is it known that it takes arguments.
	if len(t.Args) == 0 || t.Kind() == value.Object || t.Name == "java.util.Properties" {
		return name
	}
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		if arg.IsPrimitive() {
			arg = value.Box(arg.Kind())
		}
		args[i] = p.typeName(arg)
	}
	return name + "<" + strings.Join(args, ", ") + ">"
}

// className spells a class of the same package without it, since a class that is named like
// the package would hide that.
func (p *printer) className(class string) string {
	simple := value.SimpleName(class)
	if _, printed := p.own[class]; !printed {
		return p.qualified(strings.ReplaceAll(class, "$", ".")) // a nested class, compiled elsewhere
	}
	if class == p.prefix+simple {
		return p.identifier(simple)
	}
	return p.qualified(class)
}

func (p *printer) qualified(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = p.identifier(part)
	}
	return strings.Join(parts, ".")
}

func (p *printer) identifier(name string) string {
	if !javaname.IsIdentifier(name) {
		p.err = cmp.Or(p.err, fmt.Errorf("%q is no name in Java source: give another in the tag", name))
		return ""
	}
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(name)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}
