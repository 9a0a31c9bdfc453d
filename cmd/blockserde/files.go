package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/atomicfile"
	"github.com/blockserde/blockserde/sparkfile"
)

const standardInput = "standard input"

// errClosedPipe tells that whoever read the output wants no more of it.
var errClosedPipe = errors.New("the output was closed")

// stdout is standard output, whose closed pipe is told apart from a plugin's.
type stdout struct{}

func (stdout) Write(p []byte) (int, error) {
	const windowsPipeClosing = syscall.Errno(232)
	n, err := os.Stdout.Write(p)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, windowsPipeClosing) {
		err = errClosedPipe
	}
	return n, err
}

// toStdout knows /dev/stdout too, since replacing the file behind it would undo a >>.
func toStdout(path string) bool { return path == "" || path == "-" || path == "/dev/stdout" }

func onTerminal(path string) bool { return toStdout(path) && isTerminal(os.Stdout) }

// writeOutput has write produce the output. A file gets all of it or stays as it
// was; standard output keeps what came before a failure.
func (a *app) writeOutput(path string, write func(io.Writer) error) error {
	if onTerminal(path) {
		return write(textOnly{stdout{}})
	}
	if toStdout(path) {
		return write(stdout{})
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return wrongCall{err}
	}
	a.atExit(file.Discard)
	buffer := bufio.NewWriterSize(file, 256<<10)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

// openInput opens a command's one input, and counts its bytes as progress.
func (a *app) openInput(args []string, p *progress) (name string, r io.Reader, err error) {
	name, file := standardInput, os.Stdin
	if len(args) > 0 && args[0] != "-" {
		if file, err = os.Open(args[0]); err != nil {
			return "", nil, wrongCall{err}
		}
		name = args[0]
	}
	info, err := file.Stat()
	switch {
	case err == nil && info.IsDir():
		return "", nil, wrongCallf("%s is a folder; this command takes one file", name)
	case err == nil && info.Mode().IsRegular():
		p.expect(info.Size())
	default:
		p.expect(-1)
	}
	return name, io.TeeReader(file, p), nil
}

// findFiles returns what the arguments name, in order.
func findFiles(env *host.Env, options sparkfile.Options, args []string, p *progress) (files []*sparkfile.File, _ error) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	options.Progress = p.add
	for len(args) > 0 {
		// Paths are found together, since several may name parts of one thing.
		n := 0
		for n < len(args) && args[n] != "-" {
			n++
		}
		found, err := sparkfile.Find(env, options, args[:n]...)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, wrongCall{err}
		} else if err != nil {
			return nil, err
		}
		if files = append(files, found...); n < len(args) {
			files, n = append(files, sparkfile.FromReader(env, options, standardInput, os.Stdin)), n+1
		}
		args = args[n:]
	}
	for _, file := range files {
		p.expect(file.Size)
	}
	return files, nil
}

// printJSON prints a result on one line.
func printJSON[T any](result T) error {
	encoder := json.NewEncoder(stdout{})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
