package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/blockserde/blockserde/internal/bench"
)

// command is the path of the built command.
type command string

// build compiles the command as `make build` does, once in a run.
func (s *suite) build(ctx context.Context) (command, error) {
	path := filepath.Join(s.scratch, "blockserde")
	if _, err := os.Stat(path); err == nil {
		return command(path), nil
	}
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", s.scratch, "./cmd/blockserde")
	build.Dir, build.Env = s.root, append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(build)
	return command(path), err
}

func (c command) in(ctx context.Context, i isolation, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, string(c), append(args, "--conf", i.key+"="+i.value)...)
}

// run runs the command with its output going nowhere.
func (c command) run(ctx context.Context, i isolation, args ...string) error {
	cmd := c.in(ctx, i, args...)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// json times the command's encode and decode on words.
func (s *suite) json(ctx context.Context) error {
	program, err := s.build(ctx)
	if err != nil {
		return err
	}
	path, err := s.save("words.jsonl", words(newSource(s.seed)))
	if err != nil {
		return err
	}
	table("JSON", "`blockserde encode` / `blockserde decode` on words, from the command's start to its exit, with the output discarded.",
		"Isolation", "MB/s of JSON", "Wall, ms", "CPU, ms")
	for _, i := range isolations() {
		if err := s.jsonOne(ctx, program, i, path); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) jsonOne(ctx context.Context, program command, i isolation, path string) error {
	block := filepath.Join(s.scratch, shuffleBlock.String())
	encode := []string{"encode", "--block", shuffleBlock.String(), "--key-type", wordTypes[0], "--value-type", wordTypes[1], path}
	lines, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := program.run(ctx, i, append(encode, "-o", block)...); err != nil {
		return err
	}
	decoded, err := output(program.in(ctx, i, "decode", block))
	if err != nil {
		return err
	}
	if decoded != strings.TrimSpace(string(lines)) {
		return errors.New("decode prints other lines than encode was given")
	}
	encodeWall, encodeCPU, err := bench.Time(s.atLeast, func() error { return program.run(ctx, i, encode...) })
	if err != nil {
		return err
	}
	decodeWall, decodeCPU, err := bench.Time(s.atLeast, func() error { return program.run(ctx, i, "decode", block) })
	if err != nil {
		return err
	}
	mb := float64(len(lines)) / 1e6
	row(i.name, both(mb/encodeWall, mb/decodeWall), both(encodeWall*1e3, decodeWall*1e3), both(encodeCPU*1e3, decodeCPU*1e3))
	return nil
}
