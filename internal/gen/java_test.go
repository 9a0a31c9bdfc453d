package gen_test

import (
	"bytes"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/internal/gen"
)

const command = "./testdata/command"

func TestJavaHasTheClassesThatACommandWrites(t *testing.T) {
	files, err := gen.Java(t.Context(), command)
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	if err != nil || !slices.Equal(paths, []string{"main/Box_Slice_point.java", "main/Line.java", "main/point.java"}) {
		t.Fatalf("got %q, %v", paths, err)
	}
	written, err := exec.CommandContext(t.Context(), "go", "run", command).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files[:2] {
		names := regexp.MustCompile(`class (V\w+) extends (\w+)`).FindStringSubmatch(file.Text)
		// Kryo marks the last letter of a name.
		if class := "main." + names[2] + "$" + names[1]; !bytes.Contains(written, []byte(class[:len(class)-1])) {
			t.Errorf("%q does not name %s", written, class)
		}
	}
}

func TestJavaRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"undefined: Nope":       {command, "Box[point]", "Nope"},
		"is no Go type":         {command, "int](), f[int"},
		"is not one Go package": {"./..."},
		"directory not found":   {"./nope"},
	} {
		if _, err := gen.Java(t.Context(), args[0], args[1:]...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", args, err, want)
		}
	}
}
