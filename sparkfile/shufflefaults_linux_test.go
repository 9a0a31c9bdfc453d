package sparkfile_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sparkfile"
)

// inOwnProcess reports whether the test runs alone in a process, whose limits it may lower.
// Otherwise it runs the test in one.
func inOwnProcess(t *testing.T) bool {
	const variable = "SPARKFILE_TEST_ALONE"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1", "GORACE=atexit_sleep_ms=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func lowerLimit(t *testing.T, resource int, limit uint64) (restore func()) {
	var old syscall.Rlimit
	check(t, syscall.Getrlimit(resource, &old))
	check(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: old.Max}))
	return func() { check(t, syscall.Setrlimit(resource, &old)) }
}

func TestAFullDiskLeavesTheEarlierOutputAndNothingElse(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	type options = sparkfile.ShuffleOptions[string, int64]
	m, dir := newEnv(t, nil, shuffleKey).Manager(), t.TempDir()
	path := outputIn(dir, 0)
	_, err := mapTask(t.Context(), m, path, onePartition[string](), everyReading[1], numbered(1000))
	check(t, err)
	earlier := filesIn(t, dir)
	defer lowerLimit(t, syscall.RLIMIT_FSIZE, 16<<10)()
	for name, c := range map[string]struct {
		partitions, pairs int
		options
	}{
		"a spill":           {2, 20_000, options{Memory: 200_000}},
		"a merge of bytes":  {2, 20_000, options{Memory: 20_000, OpenFiles: 2}},
		"a merge of pairs":  {2, 20_000, options{Memory: 20_000, OpenFiles: 2, Order: strings.Compare}},
		"the last merge":    {2, 3000, options{Memory: 20_000}},
		"streamed data":     {2, 5000, options{}},
		"only its checksum": {5000, 1, options{}},
	} {
		if _, err := mapTask(t.Context(), m, path, hashPartitioner[string](t, m, c.partitions), c.options, numbered(c.pairs)); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("in %s: %v", name, err)
		}
	}
	merging := options{Order: strings.Compare, OpenFiles: 2, TempDir: dir}
	if _, err := collect(sparkfile.ReadShuffle(t.Context(), m, slices.Repeat([]string{path}, 20), sparkfile.Range{}, merging)); !errors.Is(err, syscall.EFBIG) {
		t.Errorf("in a reader's merge: %v", err)
	}
	pairs, err := collect(sparkfile.ReadShuffle(t.Context(), m, []string{path}, sparkfile.Range{}, options{}))
	if left := filesIn(t, dir); !slices.Equal(left, earlier) || len(pairs) != 1000 || err != nil {
		t.Errorf("the folder has %q, with %d pairs: %v", left, len(pairs), err)
	}
}

func TestManySpillsNeedFewDescriptors(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	m, path := newEnv(t, nil, nil).Manager(), outputIn(t.TempDir(), 0)
	const openFiles, written = 4, 2 // the output, and a merge's result
	defer lowerLimit(t, syscall.RLIMIT_NOFILE, uint64(len(filesIn(t, "/proc/self/fd"))+openFiles+written+2))()
	for _, options := range bothMerges {
		options.Memory, options.OpenFiles = 1000, openFiles
		stats, err := mapTask(t.Context(), m, path, onePartition[string](), options, numbered(2000))
		if stats.Spills < 64 || stats.Records != 2000 || err != nil {
			t.Errorf("%+v, %v", stats, err)
		}
	}
}

// children returns the processes that this one has started.
func children() (pids []int) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func killPlugin(t *testing.T) {
	pids := children()
	if len(pids) != 1 {
		t.Fatalf("the test has the child processes %v", pids)
	}
	check(t, syscall.Kill(pids[0], syscall.SIGKILL))
}

// A plugin that dies between streams is started again, so each case kills it while one is open.
func TestAKilledPluginLeavesNoFile(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	expectFailure := func(name string, run func(dir string, env *host.Env) error) {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			err := run(dir, newEnv(t, map[string]string{config.KeyIsolation: "process"}, nil))
			if _, ok := errors.AsType[*sdk.PluginError](err); !ok {
				t.Errorf("got %v", err)
			}
			expectNoFiles(t, dir)
		})
	}
	// killingAt returns an order that kills the plugin at one of its calls.
	killingAt := func(calls int) func(a, b string) int {
		return func(a, b string) int {
			calls--
			if calls == 0 {
				killPlugin(t)
			}
			return strings.Compare(a, b)
		}
	}
	expectFailure("streams", func(dir string, env *host.Env) error {
		w, err := sparkfile.NewMapWriter(t.Context(), env.Manager(), outputIn(dir, 0), onePartition[string](), bothMerges[0])
		check(t, err)
		for key, value := range numbered(20_000) {
			check(t, w.Write(key, value))
		}
		killPlugin(t)
		return w.Close()
	})
	expectFailure("a merge of spills", func(dir string, env *host.Env) error {
		order := strings.Compare
		options := sparkfile.ShuffleOptions[string, int64]{Memory: 20_000, Order: func(a, b string) int { return order(a, b) }}
		w, err := sparkfile.NewMapWriter(t.Context(), env.Manager(), outputIn(dir, 0), onePartition[string](), options)
		check(t, err)
		for key, value := range numbered(5000) {
			check(t, w.Write(key, value))
		}
		order = killingAt(8000) // more than sorting the last buffer takes
		return w.Close()
	})
	expectFailure("a reader's merge", func(dir string, env *host.Env) error {
		store := copiesOf(sortedOutput(t, env.Manager(), 1, 500), 12)
		options := sparkfile.ShuffleOptions[string, int64]{OpenFiles: 2, TempDir: dir, Order: killingAt(3100)}
		_, err := collect(sparkfile.ReadShuffleFS(t.Context(), env.Manager(), store, store.paths, sparkfile.Range{}, options))
		return err
	})
}
