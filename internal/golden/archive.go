package golden

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const streamsArchive = "streams.tar.zst"

// startDir is the package's folder, whatever a test changes to later.
var startDir, _ = os.Getwd()

func locate(t testing.TB, version, name string) string {
	t.Helper()
	if folder := os.Getenv(folderVariable); folder != "" && slices.Contains(Versions, version) {
		return filepath.Join(folder, version, name)
	}
	return inTestdata(t, filepath.Join("golden", version, name))
}

func inTestdata(t testing.TB, name string) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "testdata", name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Fatalf("no testdata/%s above %s", name, startDir)
	return ""
}

type archive map[string][]byte

// cache holds archives and their parsed indexes, by path.
var cache sync.Map

func cached[T any](key string, build func() T) T {
	found, ok := cache.Load(key)
	if !ok {
		found, _ = cache.LoadOrStore(key, build())
	}
	result, _ := found.(T)
	return result
}

func load(t testing.TB, path string) archive {
	t.Helper()
	return cached(path, func() archive {
		files, err := unpack(path)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		return files
	})
}

func unpack(path string) (archive, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	unpacked, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	files, entries := archive{}, tar.NewReader(unpacked)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		files[header.Name], err = io.ReadAll(entries)
		if err != nil {
			return nil, err
		}
	}
}

func (a archive) file(t testing.TB, name string) []byte {
	t.Helper()
	data, ok := a[name]
	if !ok {
		t.Fatalf("no golden file %s", name)
	}
	return slices.Clip(data)
}

var fieldNames = map[string]string{"plain": "Uncompressed"}

// index parses a JSON Lines file whose members bytes, json and plain name other files.
func index[T any](t testing.TB, path, name string) []T {
	t.Helper()
	return slices.Clone(cached(path+"/"+name, func() []T {
		files := load(t, path)
		var entries []T
		for line := range bytes.Lines(files.file(t, name)) {
			var entry T
			var members map[string]json.RawMessage
			if err := json.Unmarshal(line, &members); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for key, raw := range members {
				field := reflect.ValueOf(&entry).Elem().FieldByNameFunc(func(f string) bool { return strings.EqualFold(f, cmp.Or(fieldNames[key], key)) })
				if key == "bytes" || key == "json" || key == "plain" {
					field.SetBytes(files.file(t, strings.Trim(string(raw), `"`)))
				} else if err := json.Unmarshal(raw, field.Addr().Interface()); err != nil {
					t.Fatalf("%s: %s: %v", name, key, err)
				}
			}
			entries = append(entries, entry)
		}
		return entries
	}))
}
