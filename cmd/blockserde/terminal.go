package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// messages is standard error, for text that may quote data.
var messages io.Writer = escaper{os.Stderr}

func warn(err error) { fmt.Fprintf(messages, "blockserde: warning: %v\n", err) }

// escaper keeps control characters in data from reaching a terminal.
type escaper struct{ io.Writer }

func (e escaper) Write(p []byte) (int, error) {
	lines := strings.Split(string(p), "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "  "))
	}
	_, err := io.WriteString(e.Writer, strings.Join(lines, "\n"))
	return len(p), err
}

// printable returns s on one line, with Go's escapes for what does not print.
func printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if unicode.IsGraphic(r) && r != utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// logLines prints the host's log entries like the command's own messages.
type logLines struct{}

func (logLines) Write(entry []byte) (int, error) {
	level, text, _ := strings.Cut(strings.TrimPrefix(string(entry), "["), "]")
	level = strings.Replace(strings.ToLower(level), "warn", "warning", 1)
	_, err := fmt.Fprintf(messages, "blockserde: %s: %s", level, strings.TrimLeft(text, " "))
	return len(entry), err
}

var errBinary = wrongCall{errors.New("the output is binary, and would garble the terminal; use -o FILE or a pipe")}

// textOnly refuses bytes that a terminal would take as commands.
type textOnly struct{ io.Writer }

func (t textOnly) Write(p []byte) (int, error) {
	if bytes.ContainsFunc(p, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }) {
		return 0, errBinary
	}
	return t.Writer.Write(p)
}

// progress shows a bar on a terminal once work has lasted for a second.
type progress struct{ done, total atomic.Int64 }

func (p *progress) add(n int) { p.done.Add(int64(n)) }

func (p *progress) Write(b []byte) (int, error) {
	p.add(len(b))
	return len(b), nil
}

// expect adds to the bytes that are due. A negative size is an unknown one.
func (p *progress) expect(size int64) {
	if size < 0 || p.total.Load() < 0 {
		p.total.Store(-1)
	} else {
		p.total.Add(size)
	}
}

// showProgress starts a bar, unless it would mix with the output. Calling stop
// takes it away.
func (a *app) showProgress(p *progress, outputOnTerminal bool) (stop func()) {
	if outputOnTerminal || !isTerminal(os.Stderr) {
		return func() {}
	}
	quit, gone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		var bar *progressbar.ProgressBar
		for wait := time.Second; ; wait = 100 * time.Millisecond {
			select {
			case <-quit:
				if bar != nil {
					_ = bar.Clear()
				}
				return
			case <-time.After(wait):
			}
			if bar == nil {
				bar = progressbar.NewOptions64(p.total.Load(), progressbar.OptionSetWriter(os.Stderr),
					progressbar.OptionShowBytes(true), progressbar.OptionSetSpinnerChangeInterval(0))
			}
			_ = bar.Set64(p.done.Load())
		}
	}()
	stop = sync.OnceFunc(func() {
		close(quit)
		<-gone
	})
	a.atExit(stop)
	return stop
}
