package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/host/jvm/javasource"
)

// goPackage is what `go list` says of a package.
type goPackage struct {
	Dir, ImportPath, Name                        string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
}

// Java returns the Java source for types of a Go package, or for all its exported structs.
//
// Only reflection sees a type as a writer does, so the go tool runs [javasource.For] as the
// package's only test. That reaches commands and unexported types, and an overlay keeps the
// test out of the package's folder.
func Java(ctx context.Context, pattern string, typeNames ...string) ([]javasource.File, error) {
	pkg, err := listPackage(ctx, pattern)
	if err != nil {
		return nil, err
	}
	if len(typeNames) == 0 {
		typeNames, err = pkg.exportedStructs()
		if err != nil {
			return nil, err
		}
	}
	work, err := os.MkdirTemp("", "blockserde-gen-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	resultPath := filepath.Join(work, "result.json")
	test, err := pkg.testSource(typeNames, resultPath)
	if err != nil {
		return nil, err
	}
	overlay, err := pkg.writeOverlay(work, test)
	if err != nil {
		return nil, err
	}
	if _, err := goTool(ctx, "test", "-overlay", overlay, "-vet=off", "-count=1", "-run=.", pkg.ImportPath); err != nil {
		return nil, err
	}
	return readResult(resultPath)
}

func goTool(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go tool, which makes the Java source, is not on the PATH")
	case err != nil:
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()+stdout.String()))
	}
	return stdout.Bytes(), nil
}

func listPackage(ctx context.Context, pattern string) (*goPackage, error) {
	listing, err := goTool(ctx, "list", "-json", "--", pattern)
	if err != nil {
		return nil, err
	}
	pkg := new(goPackage)
	if json.Unmarshal(listing, pkg) != nil || pkg.ImportPath == "command-line-arguments" {
		return nil, fmt.Errorf("%q is not one Go package: give its folder, such as ./shop, or its import path", pattern)
	}
	return pkg, nil
}

// exportedStructs leaves out generic ones, which have a class only with their arguments.
func (pkg *goPackage) exportedStructs() (names []string, _ error) {
	for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.IsExported() && spec.TypeParams == nil {
				if _, ok := spec.Type.(*ast.StructType); ok {
					names = append(names, spec.Name.Name)
				}
			}
			_, isFunc := node.(*ast.BlockStmt)
			return !isFunc
		})
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s exports no struct: name the types after the package", pkg.ImportPath)
	}
	return names, nil
}

// testTemplate declares no name that the package may have too.
const testTemplate = `package %s

import (
	blockserdeJSON "encoding/json"
	blockserdeOS "os"
	blockserdeReflect "reflect"
	blockserdeTesting "testing"

	blockserdeJava "github.com/blockserde/blockserde/host/jvm/javasource"
)

var blockserdeTypes = []blockserdeReflect.Type{
%s}

func TestBlockserdeGen(t *blockserdeTesting.T) {
	files, err := blockserdeJava.For(nil, blockserdeTypes...)
	result := map[string]interface{}{"Files": files}
	if err != nil {
		result["Error"] = err.Error()
	}
	text, _ := blockserdeJSON.Marshal(result)
	if err := blockserdeOS.WriteFile(%q, text, 0600); err != nil {
		t.Fatal(err)
	}
}
`

func (pkg *goPackage) testSource(typeNames []string, resultPath string) ([]byte, error) {
	var list strings.Builder
	for _, name := range typeNames {
		var spelled strings.Builder
		expr, err := parser.ParseExpr(name)
		if err != nil || format.Node(&spelled, token.NewFileSet(), expr) != nil {
			return nil, fmt.Errorf("%q is no Go type: expected one such as Order or Pair[string,Order]", name)
		}
		// The directive has the compiler report a wrong name at the argument.
		fmt.Fprintf(&list, "//line TYPE:1\nblockserdeReflect.TypeFor[%s](),\n", &spelled)
	}
	return fmt.Appendf(nil, testTemplate, pkg.Name, &list, resultPath), nil
}

// writeOverlay returns the path of an overlay that puts the test in place of the package's own.
func (pkg *goPackage) writeOverlay(work string, test []byte) (string, error) {
	testPath, overlayPath := filepath.Join(work, "test.go"), filepath.Join(work, "overlay.json")
	replace := map[string]string{}
	for _, name := range slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles) {
		replace[filepath.Join(pkg.Dir, name)] = ""
	}
	replace[filepath.Join(pkg.Dir, "blockserde_gen_test.go")] = testPath
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	return overlayPath, errors.Join(err, os.WriteFile(testPath, test, 0o600), os.WriteFile(overlayPath, overlay, 0o600))
}

func readResult(path string) ([]javasource.File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the package ended its process while it was initialized: %w", err)
	}
	var result struct {
		Files []javasource.File
		Error string
	}
	switch err := json.Unmarshal(text, &result); {
	case err != nil:
		return nil, err
	case result.Error != "":
		return nil, errors.New(result.Error)
	case len(result.Files) == 0:
		return nil, errors.New("the types hold no struct or enum, so a JVM needs no class to read them")
	}
	return result.Files, nil
}
