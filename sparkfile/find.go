package sparkfile

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk"
)

var (
	shuffleCompanion = regexp.MustCompile(`^(shuffle(?:Merged_\w*)?_\d+_\d+_\d+)\.(index|meta|checksum(\.\w+)?)$`)
	broadcastPiece   = regexp.MustCompile(`^(broadcast_\d+_piece)\d+$`)
	checkpointDir    = regexp.MustCompile(`^rdd-\d+$`)
	subFolder        = regexp.MustCompile(`^[0-9a-f]{2}$`)
	digits           = regexp.MustCompile(`\d+`)
)

// Find returns what the paths hold, in order. A folder gives all that lies below
// it, without markers such as _SUCCESS and .crc files. Files that belong together,
// such as a shuffle's .data and .index or a broadcast's pieces, are one File,
// whichever of them are named.
func Find(env *host.Env, options Options, paths ...string) ([]*File, error) {
	if options.Format != "" && !slices.Contains(Formats(), options.Format) {
		return nil, fmt.Errorf("%w: no format is named %q; the formats are %v", ErrOptions, options.Format, Formats())
	}
	f := finder{env: env, options: options, seen: map[string]string{}}
	for _, path := range paths {
		before := f.visited
		if err := f.add(path); err != nil {
			return nil, err
		}
		if f.visited == before {
			return nil, fmt.Errorf("%s: the folder holds no data files", path)
		}
	}
	return f.files, nil
}

// FromReader returns the File that r holds, which can be read once. The name
// serves in messages, and as a file's name does.
func FromReader(env *host.Env, options Options, name string, r io.Reader) *File {
	f := newFile(env, options, name)
	f.stream, f.Size = r, -1
	return f
}

func newFile(env *host.Env, options Options, path string) *File {
	f := &File{Name: path, Format: options.Format, env: env, options: options, block: options.Block}
	name := filepath.Base(path)
	if f.block.Kind() == "" {
		f.block, _ = host.ParseBlockID(name)
	}
	switch kind := f.block.Kind(); {
	case f.Format != "":
	case kind == host.KindShuffleData || kind == host.KindShuffleMergedData:
		f.Format = Shuffle
	case kind == "" && strings.HasPrefix(name, "part-") && checkpointDir.MatchString(parentName(path)):
		f.Format = Checkpoint
	case kind == "" && eventLogName.MatchString(name):
		f.Format = EventLog
	case broadcastPiece.MatchString(f.block.String()):
		f.Format = Broadcast
	default:
		f.Format = Block
	}
	if f.Format == Shuffle {
		f.block = host.ShuffleBlock(0, 0, 0)
	}
	f.live = isLive(path)
	return f
}

func parentName(path string) string {
	absolute, _ := filepath.Abs(path)
	return filepath.Base(filepath.Dir(absolute))
}

type finder struct {
	env     *host.Env
	options Options
	files   []*File
	visited int
	seen    map[string]string // the name that each File's first path was found by
}

func (f *finder) add(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return f.addFolder(path)
	}
	f.visited++
	named := path
	if match := shuffleCompanion.FindStringSubmatch(filepath.Base(path)); match != nil && f.options.Block.Kind() == "" {
		if path = beside(path, match[1]+".data"); path == "" {
			return fmt.Errorf("%s describes %s.data, which is not beside it: %w", named, match[1], fs.ErrNotExist)
		}
	}
	file := newFile(f.env, f.options, path)
	file.paths = []string{path}
	if match := broadcastPiece.FindStringSubmatch(filepath.Base(path)); match != nil && file.Format == Broadcast {
		if file.paths, err = pieces(path, match[1]); err != nil {
			return err
		}
	}
	// A file that is named twice is read twice, but not for being named and implied.
	first, _ := filepath.Abs(file.paths[0])
	if earlier, ok := f.seen[first]; ok && earlier != named {
		return nil
	}
	f.seen[first] = named
	return f.keep(file)
}

func (f *finder) keep(file *File) error {
	for _, path := range file.paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if file.Size += info.Size(); !info.Mode().IsRegular() {
			file.Size = -1
			break
		}
	}
	f.files = append(f.files, file)
	return nil
}

func (f *finder) addFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		linkedFolder := entry.Type()&fs.ModeSymlink != 0 && isFolder(filepath.Join(dir, name)) // may lead in a circle
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_") && !strings.HasSuffix(name, ".crc") && !linkedFolder {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, compareNumbered)
	if slices.ContainsFunc(names, rollingPart.MatchString) {
		f.visited++
		file := newFile(f.env, f.options, dir)
		if err := file.gatherRolling(names); err != nil {
			return err
		}
		return f.keep(file)
	}
	for _, name := range names {
		if err := f.add(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// compareNumbered orders names with their numbers by value: 2 before 10.
func compareNumbered(a, b string) int {
	pad := func(number string) string { return fmt.Sprintf("%020s", number) }
	return strings.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad))
}

// neighbourhood returns the folders in which a file's companions may lie: its own
// and, since a block manager spreads files by a hash of their names, the other
// sub-folders of that block manager.
func neighbourhood(path string) []string {
	dirs := []string{filepath.Dir(path)}
	if !subFolder.MatchString(parentName(path)) {
		return dirs
	}
	root := filepath.Join(filepath.Dir(path), "..")
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if subFolder.MatchString(entry.Name()) && entry.Name() != parentName(path) {
			dirs = append(dirs, filepath.Join(root, entry.Name()))
		}
	}
	return dirs
}

// beside returns the path of the named file in path's neighbourhood, or nothing.
func beside(path, name string) string {
	for _, dir := range neighbourhood(path) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// pieces returns all pieces of the broadcast that one of them belongs to.
func pieces(path, prefix string) ([]string, error) {
	found := map[int]string{}
	for _, dir := range slices.Backward(neighbourhood(path)) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			number, ok := strings.CutPrefix(entry.Name(), prefix)
			if n, err := strconv.Atoi(number); ok && err == nil {
				found[n] = filepath.Join(dir, entry.Name())
			}
		}
	}
	if len(found) == 0 {
		return []string{path}, nil // the folder cannot be listed
	}
	var paths []string
	for want, n := range slices.Sorted(maps.Keys(found)) {
		if n != want {
			return nil, &Error{File: path, Partition: NoPartition, Err: containerError(sdk.ErrTruncated, "broadcast", -1,
				"%s%d is missing; put all the pieces in one folder", prefix, want)}
		}
		paths = append(paths, found[n])
	}
	return paths, nil
}
