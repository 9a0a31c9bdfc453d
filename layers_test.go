package blockserde_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/blockserde/blockserde"

// groups runs from the bottom up. A package belongs to the group with its longest prefix.
var groups = []struct {
	name     string
	packages []string
}{
	{"SDK", []string{"sdk", "internal/mem", "internal/cache", "internal/lazy"}},
	{"plugins", []string{"plugins"}},
	{"values", []string{
		"host/config", "host/jvm", "internal/settings", "internal/pluginlock", "internal/stage", "internal/classes",
		"internal/bind", "internal/contract", "internal/jsonview", "internal/typeexpr", "internal/record", "internal/unpack", "serde",
	}},
	{"processes", []string{"sdk/plugin", "internal/proc"}},
	{"host", []string{".", "host"}},
	{"files", []string{"sparkfile", "internal/atomicfile"}},
	{"programs", []string{
		"cmd", "sparkstage", "sdk/conformance", "internal/adapter", "internal/gen", "internal/bench", "internal/golden", "interop", "examples",
		"internal/install", "internal/scaffold",
	}},
}

func groupNamed(name string) int {
	for i, g := range groups {
		if g.name == name {
			return i
		}
	}
	panic("no group is named " + name)
}

// goPackage has the paths of this module without the module's.
type goPackage struct {
	path          string
	isProgram     bool
	imports, deps []string
}

func listPackages(t *testing.T) (packages []goPackage) {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{.Name}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.NewReplacer(module+"/", "./", module, ".").Replace(string(out))) {
		parts := strings.Split(line, "|")
		packages = append(packages, goPackage{parts[0], parts[1] == "main", strings.Fields(parts[2]), strings.Fields(parts[3])})
	}
	return packages
}

// groupOf returns the group of one of this module's packages, and -1 for any other.
func groupOf(t *testing.T, path string) int {
	t.Helper()
	if !strings.HasPrefix(path, ".") {
		return -1
	}
	path = strings.TrimPrefix(path, "./")
	group, longest := -1, 0
	for i, g := range groups {
		for _, prefix := range g.packages {
			if strings.HasPrefix(path+"/", prefix+"/") && len(prefix) > longest {
				group, longest = i, len(prefix)
			}
		}
	}
	if group < 0 {
		t.Fatalf("%s is in no group", path)
	}
	return group
}

func TestImportsPointOneWay(t *testing.T) {
	for _, p := range listPackages(t) {
		for _, imported := range p.imports {
			if from, to := groupOf(t, p.path), groupOf(t, imported); to > from && !p.isProgram {
				t.Errorf("%s, among the %s, imports %s from the %s above", p.path, groups[from].name, imported, groups[to].name)
			}
		}
	}
}

func TestNothingBelowTheProcessesNeedsGRPC(t *testing.T) {
	isHeavy := func(dep string) bool {
		return strings.Contains(dep, "grpc") || strings.Contains(dep, "protobuf") || strings.Contains(dep, "go-plugin")
	}
	for _, p := range listPackages(t) {
		if i := slices.IndexFunc(p.deps, isHeavy); i >= 0 && !p.isProgram && groupOf(t, p.path) < groupNamed("processes") {
			t.Errorf("%s needs %s", p.path, p.deps[i])
		}
	}
}

func TestSerdeNeedsNoHost(t *testing.T) {
	packages := listPackages(t)
	serde := packages[slices.IndexFunc(packages, func(p goPackage) bool { return p.path == "./serde" })]
	for _, dep := range serde.deps {
		if dep == "./host" || dep == "./host/config" || dep == "os/exec" || dep == "net/http" || strings.Contains(dep, "hcl") {
			t.Errorf("serde needs %s", dep)
		}
	}
}

func TestAPluginImportsOnlyTheSDKAndItsOwnPackages(t *testing.T) {
	for _, p := range listPackages(t) {
		if groupOf(t, p.path) != groupNamed("plugins") {
			continue
		}
		plugin := strings.Join(strings.SplitN(p.path, "/", 4)[:3], "/")
		for _, imported := range p.imports {
			if strings.HasPrefix(imported, ".") && strings.Contains(imported, "/internal/") && !strings.HasPrefix(imported, plugin+"/") {
				t.Errorf("%s imports %s, which a third party cannot", p.path, imported)
			}
		}
	}
}

const trampoline = "./internal/proc/confine/trampoline"

// With any other import, a host's own initializers could run before it.
func TestTrampolineImportsOnlySyscall(t *testing.T) {
	for _, p := range listPackages(t) {
		if p.path == trampoline && slices.ContainsFunc(p.imports, func(path string) bool { return path != "syscall" && path != "unsafe" }) {
			t.Errorf("it imports %v", p.imports)
		}
	}
}

func TestUnsafeStaysInOnePlace(t *testing.T) {
	for _, p := range listPackages(t) {
		hasProtocsOutput := slices.Contains(p.imports, "google.golang.org/protobuf/runtime/protoimpl")
		mayUse := slices.Contains([]string{"./internal/mem", "./internal/mem/ipc", trampoline}, p.path)
		if slices.Contains(p.imports, "unsafe") && !mayUse && !hasProtocsOutput {
			t.Errorf("%s imports unsafe", p.path)
		}
	}
}
