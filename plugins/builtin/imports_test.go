package builtin_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/blockserde/blockserde"

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Fields(string(out))
}

// This package imports every codec and format.
func TestCodecsAndFormatsPullInNoGRPC(t *testing.T) {
	for _, dependency := range goList(t, "-deps", ".", module+"/sdk", module+"/host/jvm") {
		for _, heavy := range []string{"grpc", "protobuf", "go-plugin"} {
			if strings.Contains(dependency, heavy) {
				t.Errorf("they import %s", dependency)
			}
		}
	}
}

func TestPluginsUseOnlyWhatAThirdPartyCan(t *testing.T) {
	for _, imported := range goList(t, "-f", `{{join .Imports "\n"}}`, module+"/plugins/...") {
		// Only the packages that support tests use the golden files.
		if strings.HasPrefix(imported, module+"/internal/") && imported != module+"/internal/golden" {
			t.Errorf("a plugin imports %s", imported)
		}
	}
}

func TestUnsafeStaysInOnePlace(t *testing.T) {
	const users = `{{range .Imports}}{{if eq . "unsafe"}}{{$.ImportPath}} {{end}}{{end}}`
	for _, user := range goList(t, "-f", users, module+"/...") {
		// protoc's output imports it too.
		if user != module+"/internal/mem" && user != module+"/internal/protocol" {
			t.Errorf("%s imports unsafe", user)
		}
	}
}
