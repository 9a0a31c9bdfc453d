package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const (
	// maxTempDir leaves room within macOS's 103 bytes of a socket's path for our
	// directory (30), go-plugin's (21) and the socket's name (17).
	maxTempDir = 35
	// staleAge spares the directory of a host whose id is not visible from here,
	// as in another container.
	staleAge = 10 * time.Minute
)

var (
	socketDirName = regexp.MustCompile(`^blockserde-(\d+)-\d+$`)
	swept         sync.Map // of temporary directories
)

// newSocketDir makes a private directory whose path is short enough for sockets.
func newSocketDir() (string, error) {
	base, err := filepath.Abs(os.TempDir())
	if runtime.GOOS != "windows" && (err != nil || len(base) > maxTempDir) {
		base = "/tmp"
	}
	if _, done := swept.LoadOrStore(base, true); !done {
		sweep(base)
	}
	dir, err := os.MkdirTemp(base, fmt.Sprintf("blockserde-%d-", os.Getpid()))
	if err != nil {
		return "", fmt.Errorf("has no place for its socket (set TMPDIR to a writable directory of at most %d bytes): %w", maxTempDir, err)
	}
	return dir, nil
}

// sweep removes the directories of hosts that were killed while a plugin started.
func sweep(base string) {
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		match := socketDirName.FindStringSubmatch(entry.Name())
		if match == nil || !entry.IsDir() {
			continue
		}
		pid, _ := strconv.Atoi(match[1])
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAge && isAbandoned(info, pid) {
			_ = os.RemoveAll(filepath.Join(base, entry.Name()))
		}
	}
}
