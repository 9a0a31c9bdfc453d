package classpath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/blockserde/blockserde/sdk/spark"
)

// OpenWatched is [Open] for a Path that nobody closes. It holds no file open between
// its calls, and tells through [Path.Changed] when it is out of date.
func OpenWatched(release *spark.Release, entries ...string) (*Path, error) {
	p, err := openEntries(release, new(watcher), entries)
	if err != nil {
		return nil, err
	}
	return p, p.Close()
}

// Changed reports whether an answer so far might differ if the Path were opened again. It asks the
// file system about each entry, each jar, and each file or folder that was looked at in a directory.
func (p *Path) Changed() bool {
	return slices.ContainsFunc(p.watcher.all(), func(s stamp) bool {
		now, err := os.Stat(s.name)
		return err != nil || s.fresh || !isSameVersion(s.info, now)
	})
}

// watcher notes the state of each file before it is read. A nil one notes nothing.
type watcher struct {
	stamps atomic.Pointer[[]stamp] // appended to while opening, or under the Path's lock
}

type stamp struct {
	name string
	info fs.FileInfo
	// fresh tells that the file was so new that another change might leave its time as it is.
	fresh bool
}

// clockTick is more than the step of the times that usual file systems keep.
const clockTick = 20 * time.Millisecond

func (w *watcher) all() []stamp {
	if w == nil || w.stamps.Load() == nil {
		return nil
	}
	return *w.stamps.Load()
}

// note notes a file or, if there is none, the folder whose time would show its arrival.
func (w *watcher) note(name string) {
	if w == nil {
		return
	}
	info, err := os.Stat(name)
	for err != nil && filepath.Dir(name) != name {
		name = filepath.Dir(name)
		info, err = os.Stat(name)
	}
	if err == nil && !slices.ContainsFunc(w.all(), func(s stamp) bool { return s.name == name }) {
		w.stamps.Store(new(append(w.all(), stamp{name, info, time.Since(info.ModTime()).Abs() < clockTick})))
	}
}

func isSameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// jarFile is the bytes of a jar. If it reopens, each read after its Close opens the file anew.
type jarFile struct {
	name    string
	info    fs.FileInfo
	reopens bool
	open    *os.File // nil once closed
}

func openJarFile(name string, reopens bool) (*jarFile, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &jarFile{name: name, info: info, reopens: reopens, open: file}, nil
}

func (f *jarFile) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case f.open != nil:
		return f.open.ReadAt(p, offset)
	case !f.reopens:
		return 0, fs.ErrClosed
	}
	again, err := openJarFile(f.name, false)
	if err != nil {
		return 0, err
	}
	defer again.Close()
	if !isSameVersion(f.info, again.info) {
		return 0, errors.New("the jar has changed while it was in use")
	}
	return again.ReadAt(p, offset)
}

func (f *jarFile) Close() error {
	file := f.open
	if file == nil {
		return nil
	}
	f.open = nil
	return file.Close()
}
