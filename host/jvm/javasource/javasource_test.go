package javasource_test

import (
	"os"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/host/jvm/javasource"
)

func tagged(class, field string) reflect.Type {
	tag := func(text string) reflect.StructTag { return reflect.StructTag("jvm:" + strconv.Quote(text)) }
	return reflect.StructOf([]reflect.StructField{
		{Name: "Class", Type: reflect.TypeFor[jvm.Class](), Tag: tag(class)},
		{Name: "Value", Type: reflect.TypeFor[any](), Tag: tag(field)},
	})
}

func TestFilesAreThoseOfTheTypesWithin(t *testing.T) {
	type suit string
	type card struct{ Suit suit }
	type hand struct {
		Cards map[card]struct{}
		Next  []*hand
	}
	registry := jvm.NewRegistry()
	if err := jvm.RegisterEnum[suit](registry, "game.Suit", "CLUBS"); err != nil {
		t.Fatal(err)
	}
	files, err := javasource.For(registry, reflect.TypeFor[[]hand](), reflect.TypeFor[card]())
	var names []string
	for _, file := range files {
		names = append(names, path.Base(file.Path))
	}
	if err != nil || !slices.Equal(names, []string{"card.java", "hand.java", "Suit.java"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestDeclarations(t *testing.T) {
	for want, goType := range map[string]reflect.Type{
		"public record B(java.lang.Object value) implements": tagged("a.B,record", ""),
		"\n\npublic final class B$C implements":              tagged("B$C,final", ""),
		`public java.util.Map.Entry \u00e9\ud835\udc00;`:     tagged("a.B", "é𝐀,type=java.util.Map$Entry"),
	} {
		if files, err := javasource.For(nil, goType); err != nil || !strings.Contains(files[0].Text, want) {
			t.Errorf("got %v, %v; want %s", files, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const noName = "is no name in Java source"
	for _, c := range []struct {
		want  string
		types []reflect.Type
	}{
		{noName, []reflect.Type{tagged("../../B", "")}},
		{noName, []reflect.Type{tagged("a.B{}class C", "")}},
		{noName, []reflect.Type{tagged("a.B", "x; static { } int y")}},
		{noName, []reflect.Type{tagged("a.B", `\u003b`)}},
		{noName, []reflect.Type{tagged("a.B", "class")}},
		{noName, []reflect.Type{tagged("a.B", ",type=java.util.List<a/*>")}},
		{"depend on its code", []reflect.Type{tagged("a.B,writeObject", "")}},
		{"both are the class a.B", []reflect.Type{tagged("a.B", "x"), tagged("a.B", "y")}},
		{"record.File: os.File is not serializable", []reflect.Type{reflect.TypeFor[struct{ File *os.File }]()}},
	} {
		if files, err := javasource.For(nil, c.types...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, %v; want an error with %q", c.types, files, err, c.want)
		}
	}
}
