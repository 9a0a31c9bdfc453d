package sparkfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	partName  = regexp.MustCompile(`^part-(\d+)$`)
	codecName = regexp.MustCompile(`\.(lz4|lzf|snappy|zstd)$`)
	marker    = regexp.MustCompile(`^([._]|appstatus_)|\.crc$`)
)

func (f *finder) addFolder(dir string) error {
	files, folders, others, err := listFolder(dir)
	if err != nil {
		return err
	}
	// Kryo has no magic, so nothing but its name keeps a stray file from being read as records.
	rolling := slices.ContainsFunc(files, rollingPart.MatchString)
	belongs := func(name string) bool { return isSparks(filepath.Join(dir, name)) }
	if rolling {
		belongs = rollingPart.MatchString
	}
	if slices.ContainsFunc(files, belongs) {
		others = append(others, slices.DeleteFunc(slices.Clone(files), belongs)...)
		files = slices.DeleteFunc(files, func(name string) bool { return !belongs(name) })
	}
	f.warnOfFolder(dir, files, others)
	if rolling {
		f.visited++
		log := newFile(f.env, f.options, dir)
		log.gatherRolling(files)
		if err := f.keep(log); err != nil {
			return err
		}
		files = nil
	}
	for _, name := range slices.Concat(files, folders) {
		if err := f.add(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// listFolder returns the names in a folder, in order and without markers. The
// others are those that may never end: pipes, devices, and links to folders.
func listFolder(dir string) (files, folders, others []string, err error) {
	entries, err := os.ReadDir(dir)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return compareNumbered(a.Name(), b.Name()) })
	for _, entry := range entries {
		switch name := entry.Name(); {
		case marker.MatchString(name):
		case entry.IsDir():
			folders = append(folders, name)
		case isRegularOrLost(filepath.Join(dir, name)):
			files = append(files, name)
		default:
			others = append(others, name)
		}
	}
	return files, folders, others, err
}

// isRegularOrLost is true of a link to nothing, since that may be a part that is missing.
func isRegularOrLost(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}

// isSparks reports whether a file has a name that Spark gives.
func isSparks(path string) bool {
	name := filepath.Base(path)
	_, companion := companionOf(path)
	return companion || blockOf(name).Kind() != "" || strings.HasPrefix(name, "part-") || eventLogName.MatchString(name) ||
		codecName.MatchString(name) || unfinishedData.MatchString(name) || strings.HasSuffix(name, ".data") && hasOwnIndex(path)
}

// warnOfFolder names the files that are left out, and the first part that is missing.
func (f *finder) warnOfFolder(dir string, files, leftOut []string) {
	const mostNames = 5
	warn := f.options.Warn
	if warn == nil {
		return
	}
	if more := len(leftOut) - mostNames; more > 0 {
		leftOut = append(leftOut[:mostNames], fmt.Sprintf("and %d more", more))
	}
	if len(leftOut) > 0 {
		warn(fmt.Errorf("%s: left out, as not Spark's: %s; name a file to read it anyway", dir, strings.Join(leftOut, ", ")))
	}
	want := 0
	for _, name := range files {
		if match := partName.FindStringSubmatch(name); match != nil {
			if n, _ := strconv.Atoi(match[1]); n != want {
				warn(fmt.Errorf("%s: part-%05d is missing", dir, want))
				return
			}
			want++
		}
	}
}
