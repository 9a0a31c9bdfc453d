// Package javasource prints the Java classes that match Go types, so that a JVM reads
// what Go writes and Go reads what it writes. `blockserde gen --java` calls it for the
// types of a package; call it yourself for local or anonymous types, and for those that
// a registry names.
package javasource

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
)

// File is the source of one class.
type File struct {
	// Path is where javac expects the file, with slashes: "com/example/Order.java".
	Path string
	// Text is ASCII, so it compiles under any encoding.
	Text string
}

// For returns a file for each struct and enum within the types, in the order of their paths.
// Classes of the JDK and of Scala are left out. The registry may be nil.
func For(registry *jvm.Registry, types ...reflect.Type) ([]File, error) {
	all, err := bind.New(registry, nil, types...).Definitions()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(d bind.Definition) bool { return isLibrary(d.Class.Name) })
	own := map[string]bind.Definition{}
	for _, d := range all {
		own[d.Class.Name] = d
	}
	var files []File
	for _, d := range all {
		text, err := printClass(d, own)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", d.GoType, err)
		}
		file := File{Path: strings.ReplaceAll(d.Class.Name, ".", "/") + ".java", Text: text}
		switch i := slices.IndexFunc(files, func(f File) bool { return f.Path == file.Path }); {
		case i < 0:
			files = append(files, file)
		case files[i] != file:
			first := all[slices.IndexFunc(all, func(other bind.Definition) bool { return other.Class.Name == d.Class.Name })]
			return nil, fmt.Errorf("%v and %v differ, and both are the class %s: name another in a jvm.Class tag", first.GoType, d.GoType, d.Class.Name)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

func isLibrary(class string) bool {
	root, _, _ := strings.Cut(class, ".")
	return root == "java" || root == "javax" || root == "scala"
}
