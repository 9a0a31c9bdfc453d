package sparkfile

import (
	"cmp"
	"fmt"
	"io"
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
	unfinishedData   = regexp.MustCompile(`^shuffle_\d+_\d+_\d+\.data\.[0-9a-f-]{36}$`)
	broadcastPiece   = regexp.MustCompile(`^(broadcast_\d+_piece)\d+$`)
	checkpointDir    = regexp.MustCompile(`^rdd-\d+$`)
	subFolder        = regexp.MustCompile(`^[0-9a-f]{2}$`)
	digits           = regexp.MustCompile(`\d+`)
)

// Find returns what the paths hold, in order. A folder gives all that lies below
// it, without markers such as _SUCCESS and .crc files; where some files have
// Spark's names, the others are left out with a warning.
//
// Files that belong together, such as a shuffle's .data and .index or a
// broadcast's pieces, are one File, whichever of them are named. If one of them is
// missing, that is an error of reading the File.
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
		f.block = blockOf(name)
	}
	switch kind := f.block.Kind(); {
	case f.Format != "":
	case kind == host.KindShuffleData || kind == host.KindShuffleMergedData || kind == "" && unfinishedData.MatchString(name):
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
	if f.Format == Broadcast && f.block.Kind() == "" {
		f.block = host.BroadcastBlock(0, "")
	}
	f.live = isLive(path)
	return f
}

// blockOf returns the block that a file is named after. Ids such as test_x and
// cache_a_b are left out, since people give their own files such names.
func blockOf(name string) host.BlockID {
	id, _ := host.ParseBlockID(name)
	if kind := id.Kind(); kind == host.KindTest || kind == host.KindTestLog || kind == host.KindCache {
		return host.BlockID{}
	}
	return id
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
	if base, ok := companionOf(path); ok && f.options.Block.Kind() == "" {
		if path = beside(path, base+".data"); path == "" {
			return f.addOrphan(named, base)
		}
	}
	options := f.options
	if options.Format == "" && options.Block.Kind() == "" && strings.HasSuffix(path, ".data") && hasOwnIndex(path) {
		options.Format = Shuffle // whatever it has been renamed to
	}
	file := newFile(f.env, options, path)
	file.paths = []string{path}
	if match := broadcastPiece.FindStringSubmatch(filepath.Base(path)); match != nil && file.Format == Broadcast {
		file.paths, file.lack = pieces(path, match[1])
	}
	// A file that is named twice is read twice, but not for being named and implied.
	first, _ := filepath.Abs(file.paths[0])
	if earlier, ok := f.seen[first]; ok && earlier != named {
		return nil
	}
	f.seen[first] = named
	return f.keep(file)
}

// companionOf returns the name, without its suffix, of the data that a file describes.
func companionOf(path string) (base string, ok bool) {
	if match := shuffleCompanion.FindStringSubmatch(filepath.Base(path)); match != nil {
		return match[1], true
	}
	base, ok = strings.CutSuffix(filepath.Base(path), ".index")
	return base, ok && beside(path, base+".data") != ""
}

func hasOwnIndex(dataPath string) bool {
	_, err := os.Stat(strings.TrimSuffix(dataPath, ".data") + ".index")
	return err == nil
}

// addOrphan takes an index or a checksum file without data. That is in order if
// the index is all zeros: a map task without records may write no .data file.
func (f *finder) addOrphan(path, base string) error {
	key, _ := filepath.Abs(cmp.Or(beside(path, base+".index"), path))
	if _, ok := f.seen[key]; ok {
		return nil
	}
	f.seen[key] = path
	file := newFile(f.env, f.options, path)
	file.Format = Shuffle
	index, _ := os.ReadFile(beside(path, base+".index"))
	if offsets, err := parseIndex(index, 0); err != nil || offsets[len(offsets)-1] > 0 {
		file.lack = &Error{File: path, Partition: NoPartition, Err: containerError(sdk.ErrTruncated, "shuffle data", -1,
			"%s.data, which this file describes, is not beside it", base)}
	}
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

// pieces returns all pieces of the broadcast that one of them belongs to, and
// the first gap among them.
func pieces(path, prefix string) (paths []string, lack error) {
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
	for want, n := range slices.Sorted(maps.Keys(found)) {
		if n != want && lack == nil {
			lack = &Error{File: path, Partition: NoPartition, Err: containerError(sdk.ErrTruncated, "broadcast", -1,
				"%s%d is missing; put all the pieces in one folder", prefix, want)}
		}
		paths = append(paths, found[n])
	}
	return paths, lack
}
