//go:build unix

package pythoncodec

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/examples/internal/dropin"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/conformance"
)

const script = "blockserde-plugin-bzip2"

// install follows the README, and puts a Python that has gRPC first on the PATH.
func install(t *testing.T) string {
	pythons := []string{"python3", "/usr/bin/python3"}
	at := slices.IndexFunc(pythons, func(python string) bool {
		return exec.Command(python, "-c", "import grpc, google.protobuf").Run() == nil
	})
	if _, err := exec.LookPath("protoc"); err != nil || at < 0 {
		giveUp := t.Skip
		if os.Getenv("BLOCKSERDE_REQUIRE_ALL") == "1" {
			giveUp = t.Fatal
		}
		giveUp("needs protoc, and Python with grpcio: apt-get install protobuf-compiler python3-grpcio python3-protobuf")
	}
	if at > 0 {
		t.Setenv("PATH", filepath.Dir(pythons[at])+":"+os.Getenv("PATH"))
	}
	dir := t.TempDir()
	protoc := exec.Command("protoc", "-I../../proto/blockserde/plugin/v1", "--python_out="+dir, "plugin.proto")
	if out, err := protoc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	code, err := os.ReadFile(script)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, script), code, 0o755)); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, script)
}

func TestConformance(t *testing.T) { conformance.TestExecutable(t, install(t)) }

func TestDropIn(t *testing.T) {
	executable := install(t)
	compress := func(level, text string) ([]byte, error) {
		conf := new(config.Config).Set(config.KeyCodec, "com.example.Bzip2Codec").Set("spark.io.compression.bzip2.level", level)
		var block bytes.Buffer
		w, err := dropin.Manager(t, executable, conf).CompressWriter(t.Context(), host.ShuffleBlock(0, 0, 0), &block)
		if err != nil {
			return nil, err
		}
		_, err = io.WriteString(w, text)
		err = errors.Join(err, w.Close())
		return block.Bytes(), err
	}
	text := strings.Repeat("a shuffle block\n", 1000)
	block, err := compress("7", text)
	if err != nil || !bytes.HasPrefix(block, []byte("BZh7")) {
		t.Fatalf("wrote %x (%v)", block, err)
	}
	if got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(block))); err != nil || string(got) != text {
		t.Errorf("Go's bzip2 reads %d bytes of %d (%v)", len(got), len(text), err)
	}
	_, err = compress("10", text)
	if _, ok := errors.AsType[*sdk.SettingError](err); !ok {
		t.Errorf("a bad level gave %v", err)
	}
}
