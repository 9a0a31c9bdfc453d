//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

// request is a line of the driver's manifest.
type request struct {
	Op    string            `json:"op"`
	Conf  map[string]string `json:"conf,omitempty"`
	Block string            `json:"block,omitempty"`
	Types []string          `json:"types,omitempty"`
	Key   string            `json:"key,omitempty"`
	Codec string            `json:"codec,omitempty"`
	In    string            `json:"in"`
	Out   string            `json:"out,omitempty"`

	Partitions int  `json:"partitions,omitempty"`
	Sorted     bool `json:"sorted,omitempty"`
}

// spark is one JVM that answers the requests of all tests. It starts at the first.
type spark struct {
	mu       sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

var sparks = map[string]*spark{}

func init() {
	for _, version := range golden.Versions {
		sparks[version] = &spark{cmd: exec.CommandContext(context.Background(), "./driver", version, "batch")}
	}
}

func stopSparks() {
	for _, s := range sparks {
		if s.answers != nil {
			_ = s.requests.Close()
			_ = s.cmd.Wait() // the tests have reported each failed request
		}
	}
}

func (s *spark) start() (err error) {
	s.cmd.Stderr = os.Stderr
	if s.requests, err = s.cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	s.answers = json.NewDecoder(stdout)
	return s.cmd.Start()
}

func (s *spark) ask(r request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answers == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	var answer struct{ Error string }
	if err := errors.Join(json.NewEncoder(s.requests).Encode(r), s.answers.Decode(&answer)); err != nil {
		return fmt.Errorf("the driver has stopped: %w", err)
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return nil
}

// sparkDoes has Spark apply an operation to the input, or to r.In, and returns its output.
func sparkDoes(t *testing.T, version, op string, r request, input []byte) []byte {
	t.Helper()
	if r.In == "" {
		r.In = tempFile(t, "in", input)
	}
	r.Op, r.Out = op, filepath.Join(t.TempDir(), "out")
	if err := sparks[version].ask(r); err != nil {
		t.Fatalf("Spark's %s: %v", op, err)
	}
	return readFile(t, r.Out)
}

// sparkVerifies has Spark read the bytes and compare them with the values of the stream's case.
func sparkVerifies(t *testing.T, version string, s golden.Stream, data []byte) {
	t.Helper()
	if err := sparks[version].ask(request{Op: "verify", In: tempFile(t, s.Name(), data)}); err != nil {
		t.Errorf("Spark: %v", err)
	}
}
