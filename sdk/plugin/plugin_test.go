package plugin_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/blockserde/blockserde/internal/launch"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		ExampleServe()
	}
	m.Run()
}

func TestServeExplainsItselfWhenRunByHand(t *testing.T) {
	cmd := exec.Command(os.Args[0], "serve")
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "codec        com.example.GzipCodec") {
		t.Errorf("%v:\n%s", cmd.ProcessState, out)
	}
}

func TestServeEndsWhenTheHostLetsGo(t *testing.T) {
	p, err := launch.Start(t.Context(), launch.Config{Path: os.Args[0], Args: []string{"serve"}, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	p.Conn.Close() // so that no shutdown call can arrive
	p.Stop()
	if end := p.Error(nil); end.ExitStatus != "exit status 0" {
		t.Errorf("ended with %q: %s", end.ExitStatus, end.Stderr)
	}
}
