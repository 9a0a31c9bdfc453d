// Package classpath gives the layouts of JVM classes: those in the user's jars and
// directories, and the built-in ones of the JDK, Scala and Spark.
package classpath

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/blockserde/blockserde/internal/classes/classfile"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

// Path is an open class path. It is safe for concurrent use.
type Path struct {
	release *spark.Release
	sources []source
	// parse is a field so that a program with only built-in classes does not link it.
	parse   func([]byte) (*classfile.Class, error)
	watcher *watcher // nil unless it was opened by OpenWatched

	// layouts maps a layoutKey to its *value.Class. No cache holds misses, since
	// data can name classes without end.
	layouts sync.Map

	mu      sync.Mutex
	files   map[string]*classfile.Class
	pickles map[string]*classfile.Pickle
}

type layoutKey struct {
	name  string
	order value.Order
}

// Open opens jars, directories of class files, and "dir/*" for all jars in a
// directory. The first entry that has a class wins, and the built-in classes of
// the release come last.
func Open(release *spark.Release, entries ...string) (*Path, error) {
	return openEntries(release, nil, entries)
}

// BuiltIn is [Open] without entries.
func BuiltIn(release *spark.Release) *Path {
	return &Path{release: release, files: map[string]*classfile.Class{}, pickles: map[string]*classfile.Pickle{}}
}

func openEntries(release *spark.Release, w *watcher, entries []string) (*Path, error) {
	p := BuiltIn(release)
	p.watcher, p.parse = w, classfile.Parse
	for _, entry := range entries {
		if err := p.add(entry); err != nil {
			return nil, errors.Join(fmt.Errorf("class path entry %q: %w", entry, err), p.Close())
		}
	}
	return p, nil
}

// Close closes the jars. Layouts that were looked up stay valid.
func (p *Path) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	for _, s := range p.sources {
		err = errors.Join(err, s.close())
	}
	return err
}

// Lookup returns a class as it is declared, or nil if there is none. It is an
// error if a class is missing that either Java serialization or Kryo would need.
func (p *Path) Lookup(name string) (*value.Class, error) { return p.LookupFor(name, value.AsDeclared) }

// LookupFor returns a class as the serializer with the given order sees it, or nil
// if there is none. Java serialization follows serialPersistentFields and needs no
// field's type; Kryo needs each one's finality.
// Equal arguments give the same pointer.
func (p *Path) LookupFor(name string, order value.Order) (*value.Class, error) {
	key := layoutKey{name, order}
	if class, ok := p.cached(key); ok {
		return class, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.layout(key)
}

func (p *Path) cached(key layoutKey) (*value.Class, bool) {
	found, _ := p.layouts.Load(key)
	class, ok := found.(*value.Class)
	return class, ok
}

// MissingError tells that a class cannot be laid out without another one.
type MissingError struct {
	// Class needs Missing, in the role that Role names.
	Class, Missing, Role string
}

func (e *MissingError) Error() string {
	hint := "add its jar"
	if inJDK(e.Missing) {
		hint += ", or its module from the JDK's jmods directory"
	}
	return fmt.Sprintf("class %q needs %q, %s, which is not on the class path: %s", e.Class, e.Missing, e.Role, hint)
}

// Unwrap gives the error a kind, which a plugin in another process still sees.
func (e *MissingError) Unwrap() error { return sdk.ErrUnknownClass.Errorf("%s", e.Error()) }

// file returns a class file, or nil if there is none.
func (p *Path) file(name string) (*classfile.Class, error) {
	if file, ok := p.files[name]; ok {
		return file, nil
	}
	file, err := p.load(name)
	if file != nil {
		p.files[file.Name] = file
	}
	return file, err
}

func (p *Path) load(name string) (*classfile.Class, error) {
	if !validName(name) {
		return nil, nil
	}
	for _, s := range p.sources {
		path := strings.ReplaceAll(name, ".", "/") + ".class"
		if dir, ok := s.(directory); ok {
			p.watcher.note(filepath.Join(string(dir), path))
		}
		data, err := s.read(path)
		if data == nil && err == nil {
			continue
		}
		var file *classfile.Class
		if err == nil {
			file, err = p.parse(data)
		}
		if err == nil && file.Name != name {
			err = fmt.Errorf("its file holds the class %.200q", file.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("class %q in %s: %w", name, s, err)
		}
		return file, nil
	}
	return builtin(p.release, name)
}

// validName keeps a name from data inside the directory that it is looked up in.
func validName(name string) bool {
	return len(name) < 1<<16 && !strings.ContainsAny(name, "/\\[;\t\n\x00") && !strings.Contains("."+name+".", "..")
}
