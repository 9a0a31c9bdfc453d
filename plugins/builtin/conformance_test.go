package builtin_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/conformance"
	"github.com/blockserde/blockserde/sdk/value"
)

func TestConformance(t *testing.T) {
	for _, class := range builtin.Classes() {
		t.Run(value.SimpleName(class.Info().Name), func(t *testing.T) {
			t.Parallel()
			if class.Info().Role == sdk.RoleCodec {
				conformance.TestCodec(t, class)
			} else {
				conformance.TestSerializer(t, class)
			}
		})
	}
}

// TestExecutables also checks that, together, they offer each class, and that
// each class was held to what Spark wrote.
func TestExecutables(t *testing.T) {
	plugins := []string{"codecs", "java-like", "kryo-like", "unsafe-row"}
	dir := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../../cmd/blockserde")
	for _, name := range plugins {
		build.Args = append(build.Args, "../"+name)
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var proved []string
	for _, name := range plugins {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		command := exec.Command(filepath.Join(dir, "blockserde"), "conformance", "--json", filepath.Join(dir, name))
		command.Stderr = os.Stderr
		out, err := command.Output()
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var report conformance.Report
		if err := json.Unmarshal(out, &report); err != nil {
			t.Fatalf("%s: %v in %q", name, err, out)
		}
		for _, r := range report.Results {
			if r.Status == conformance.Failed {
				t.Errorf("%s %s: %s", r.Class, r.Case, r.Explain())
			}
			if r.Case == "spark-vectors" && r.Status == conformance.Passed {
				proved = append(proved, r.Class)
			}
		}
	}
	for _, class := range builtin.Classes() {
		if !slices.Contains(proved, class.Info().Name) {
			t.Errorf("no executable's %s passed Spark's vectors", class.Info().Name)
		}
	}
}
