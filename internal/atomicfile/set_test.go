package atomicfile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func contents(dir string) map[string]string {
	all := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		all[entry.Name()] = string(content)
	}
	return all
}

// commitOver commits a set over the earlier files, with the rename of some number failing. Before
// each rename, which is where a crash could come, an index must lie only beside its own set.
func commitOver(t *testing.T, earlier, next map[string]string, failing int) (left map[string]string, _ error) {
	dir, calls := t.TempDir(), 0
	for name, content := range earlier {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	defer func() { rename = os.Rename }()
	rename = func(from, to string) error {
		visible := contents(dir)
		maps.DeleteFunc(visible, func(name, _ string) bool { return strings.HasPrefix(name, ".") })
		if visible["index"] != "" && !maps.Equal(visible, earlier) && !maps.Equal(visible, next) {
			t.Errorf("a crash would leave %v", visible)
		}
		calls++
		if calls == failing {
			return os.ErrPermission
		}
		return os.Rename(from, to)
	}
	var files []*File
	for _, name := range []string{"data", "sums", "index"} {
		f, err := Create(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := f.WriteString(next[name]); err != nil {
			t.Fatal(err)
		}
		files = append(files, f)
	}
	err := CommitAll(files, []string{filepath.Join(dir, "other sums")})
	return contents(dir), err
}

func TestASetIsCommittedWholeOrNotAtAll(t *testing.T) {
	next := map[string]string{"data": "new", "sums": "new", "index": "new"}
	for _, earlier := range []map[string]string{{}, {"data": "old", "other sums": "old", "index": "old"}} {
		renames := len(earlier) + len(next)
		for failing := 1; failing <= renames; failing++ {
			if left, err := commitOver(t, earlier, next, failing); !errors.Is(err, os.ErrPermission) || !maps.Equal(left, earlier) {
				t.Errorf("rename %d fails: %v, and %v is left", failing, err, left)
			}
		}
		if left, err := commitOver(t, earlier, next, renames+1); err != nil || !maps.Equal(left, next) {
			t.Errorf("%v, and %v is left", err, left)
		}
	}
}
