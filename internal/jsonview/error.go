package jsonview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/blockserde/blockserde/sdk"
)

// Error is JSON that a [Parser] cannot take.
type Error struct {
	// Fault is what errors.Is matches.
	Fault sdk.Fault
	// Line and Column count from 1, the latter in characters.
	Line, Column int
	Message      string

	path []string // from the inside out
}

// maxPath is the number of steps of a path that a message shows.
const maxPath = 32

func (e *Error) Error() string {
	place := fmt.Sprintf("line %d, column %d", e.Line, e.Column)
	if len(e.path) > 0 {
		steps := slices.Clone(e.path)
		slices.Reverse(steps)
		place += ", at " + strings.Join(steps, "")
	}
	return place + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.Fault }

func (e *Error) inside(step string) {
	if len(e.path) < maxPath {
		e.path = append(e.path, step)
	} else if len(e.path) == maxPath {
		e.path = append(e.path, "…")
	}
}

func (e *Error) inItem(i int) { e.inside("[" + strconv.Itoa(i) + "]") }

func (e *Error) inMember(key string) {
	if key == "" || len(key) > 80 || strings.ContainsFunc(key, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit) }) {
		key = fmt.Sprintf("%.80q", key)
	}
	e.inside("." + key)
}
