package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"wordcount": main})
}

func TestCountsEqualSortAndUniq(t *testing.T) {
	if _, err := exec.LookPath("uniq"); err != nil {
		t.Skip(err)
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	texts := map[string]string{"stop": "w1 é2", "empty": ""}
	for _, name := range []string{"a", "b"} {
		var text strings.Builder
		for range 15_000 {
			fmt.Fprintf(&text, "%c%d%c", []rune("wé")[random.IntN(2)], random.IntN(1+random.IntN(3000)), " \n"[random.IntN(2)])
		}
		texts[name] = text.String()
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(script string) []string {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, os.Stderr, append(os.Environ(), "LC_ALL=C", "GORACE=atexit_sleep_ms=0")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		return strings.Fields(string(out))
	}
	// The budget holds a hundred or two words, so each file spills dozens of times.
	got := run("wordcount -memory 20000 -reducers 3 -stop stop a empty b")
	want := run(`cat a b | tr ' ' '\n' | grep -vx -e w1 -e é2 | sort | uniq -c`)
	if diff := cmp.Diff(want, got); diff != "" || len(want) < 1000 {
		t.Errorf("of %d fields:\n%s", len(want), diff)
	}
}
