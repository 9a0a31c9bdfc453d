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
	// staleAge spares a directory that its host may be about to lock.
	staleAge = 10 * time.Minute
)

var (
	socketDirName = regexp.MustCompile(`^blockserde-(\d+)-\d+$`)
	swept         sync.Map // of temporary directories
)

// newSocketDir makes a private directory whose path is short enough for sockets.
func newSocketDir() (dir string, remove func(), err error) {
	base, err := filepath.Abs(os.TempDir())
	if runtime.GOOS != "windows" && (err != nil || len(base) > maxTempDir) {
		base = "/tmp"
	}
	if _, done := swept.LoadOrStore(base, true); !done {
		sweep(base)
	}
	dir, err = os.MkdirTemp(base, fmt.Sprintf("blockserde-%d-", os.Getpid()))
	if err != nil {
		return "", nil, fmt.Errorf("has no place for its socket (set TMPDIR to a writable directory of at most %d bytes): %w", maxTempDir, err)
	}
	// The lock speaks for a host whose id is not visible, as in another container.
	lock, _ := lockDir(dir)
	return dir, func() {
		_ = os.RemoveAll(dir)
		closeAll(lock)
	}, nil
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
		dir := filepath.Join(base, entry.Name())
		if info, err := entry.Info(); err == nil && isAbandoned(info, pid) && (time.Since(info.ModTime()) > staleAge || wasUnlocked(dir)) {
			_ = os.RemoveAll(dir)
		}
	}
}

// wasUnlocked reports whether a directory has lost its lock. Its host locks it
// before it puts anything there.
func wasUnlocked(dir string) bool {
	if entries, _ := os.ReadDir(dir); len(entries) == 0 {
		return false
	}
	lock, err := lockDir(dir)
	closeAll(lock)
	return err == nil
}
