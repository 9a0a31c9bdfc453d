package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// committing keeps two sets for the same paths from being mixed, as a task's two attempts would.
var committing sync.Mutex

// CommitAll puts files that belong together in place, and removes the obsolete paths. If it fails,
// all paths hold what they held before.
//
// The last file is the one that makes the set count. Its old content goes first and its new
// content comes last, so that it never lies beside a part of another set, even after a crash.
func CommitAll(files []*File, obsolete []string) error {
	var old []string
	var arrivals []move
	for _, f := range files {
		defer f.Discard()
		if err := f.finish(); err != nil {
			return err
		}
		if f.target != "" {
			old = slices.Insert(old, 0, f.target)
			arrivals = append(arrivals, move{f.Name(), f.target})
		}
	}
	committing.Lock()
	var departures []move
	for _, path := range append(old, obsolete...) {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			departures = append(departures, move{path, temporaryBeside(path)})
		}
	}
	err := moveAll(slices.Concat(departures, arrivals))
	committing.Unlock()
	if err != nil {
		return err
	}
	for _, m := range departures {
		os.Remove(m.to)
	}
	for _, f := range files {
		f.committed()
	}
	return nil
}

type move struct{ from, to string }

// moveAll makes all moves, or takes back those that it has made.
func moveAll(moves []move) error {
	for i, m := range moves {
		if err := rename(m.from, m.to); err != nil {
			return errors.Join(err, takeBack(moves[:i]))
		}
	}
	return nil
}

// takeBack stops at a failure, since going on could put an old file beside a new one.
func takeBack(moves []move) error {
	for _, m := range slices.Backward(moves) {
		if err := rename(m.to, m.from); err != nil {
			return fmt.Errorf("the earlier files could not be put back: %w", err)
		}
	}
	return nil
}
