//go:build unix

package plugin_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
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

func TestServeEndsWithItsLifeline(t *testing.T) {
	self, _ := os.Executable()
	lifeline, host, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer lifeline.Close()
	cmd := exec.CommandContext(t.Context(), self, "serve")
	cmd.ExtraFiles = []*os.File{lifeline}
	cmd.Env = []string{"BLOCKSERDE_PLUGIN=serve", "BLOCKSERDE_LIFELINE_FD=3", "PLUGIN_UNIX_SOCKET_DIR=.", "GORACE=atexit_sleep_ms=0"}
	cmd.Dir = t.TempDir()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	handshake, _ := bufio.NewReader(stdout).ReadString('\n')
	host.Close()
	if err := cmd.Wait(); err != nil || !strings.HasPrefix(handshake, "1|1|unix|") {
		t.Errorf("said %q, and ended with %v", handshake, err)
	}
}
