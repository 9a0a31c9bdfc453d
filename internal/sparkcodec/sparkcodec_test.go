package sparkcodec_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/sparkcodec"
	"github.com/blockserde/blockserde/internal/sparkpipe"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk/plugin"
)

func TestMain(m *testing.M) {
	plugin.ServeIfAsked(builtin.Classes()...)
	goleak.VerifyTestMain(m)
}

// adapter plays the JVM's part, for streams with ids below 4.
type adapter struct {
	*testing.T
	conn    *sparkpipe.Conn
	inboxes [4]chan sparkpipe.Frame
	hangUp  func()
	served  chan error
}

func start(t *testing.T, codec string) *adapter {
	serverIn, out := io.Pipe()
	in, serverOut := io.Pipe()
	a := &adapter{T: t, conn: sparkpipe.New(in, out), hangUp: func() { out.Close() }, served: make(chan error, 1)}
	for i := range a.inboxes {
		a.inboxes[i] = make(chan sparkpipe.Frame, 1024)
	}
	go func() {
		defer serverOut.Close()
		a.served <- sparkcodec.Serve(t.Context(), sparkpipe.New(serverIn, serverOut), host.WithClasses(builtin.Classes()))
	}()
	go func() {
		for frame, err := a.conn.Receive(); err == nil; frame, err = a.conn.Receive() {
			a.inboxes[frame.Stream] <- frame
		}
	}()
	t.Cleanup(a.hangUp)
	a.send(sparkpipe.Settings, 0, []byte("spark.io.compression.codec\x00"+codec+"\x00"))
	return a
}

func (a *adapter) send(kind sparkpipe.Kind, id uint32, payload []byte) {
	if err := a.conn.Send(kind, id, payload); err != nil {
		a.Fatal(err)
	}
}

// filter runs a whole stream, and returns its output and its last frame.
func (a *adapter) filter(kind sparkpipe.Kind, id uint32, input []byte) (output []byte, last sparkpipe.Frame) {
	a.send(kind, id, nil)
	for last.Kind = sparkpipe.Ready; ; last = <-a.inboxes[id] {
		switch n := min(len(input), sparkpipe.MaxPayload); {
		case last.Kind == sparkpipe.Ready && n == 0:
			a.send(sparkpipe.End, id, nil)
		case last.Kind == sparkpipe.Ready:
			a.send(sparkpipe.Data, id, input[:n])
			input = input[n:]
		case last.Kind != sparkpipe.Data:
			return output, last
		case kind == sparkpipe.Decompress:
			a.send(sparkpipe.Ready, id, nil)
			fallthrough
		default:
			output = append(output, last.Payload...)
		}
	}
}

func TestStalledStreamHoldsUpNoOther(t *testing.T) {
	a := start(t, "zstd")
	zeros, _ := a.filter(sparkpipe.Compress, 0, make([]byte, 4<<20))
	a.send(sparkpipe.Decompress, 1, nil)
	a.send(sparkpipe.Data, 1, zeros)
	a.send(sparkpipe.End, 1, nil)

	plain := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(plain) // it never fails
	packed, _ := a.filter(sparkpipe.Compress, 2, plain)
	if got, last := a.filter(sparkpipe.Decompress, 3, packed); last.Kind != sparkpipe.End || !bytes.Equal(got, plain) {
		t.Errorf("got %d bytes of %d, and then %q", len(got), len(plain), last.Payload)
	}
	if n := len(a.inboxes[1]); n > 2 {
		t.Errorf("the stalled stream got %d frames, want a Ready and one Data at most", n)
	}
	a.hangUp()
	if err := <-a.served; err != nil {
		t.Errorf("with a stream still open: %v", err)
	}
}

func TestFlushAndDamage(t *testing.T) {
	a := start(t, "lz4")
	a.send(sparkpipe.Compress, 0, nil)
	a.send(sparkpipe.Data, 0, []byte("flushed"))
	a.send(sparkpipe.Flush, 0, nil)
	var packed []byte
	for answers := 0; answers < 2; {
		frame := <-a.inboxes[0]
		if packed = append(packed, frame.Payload...); frame.Kind != sparkpipe.Data {
			answers++
		}
	}
	a.send(sparkpipe.Abort, 0, nil)

	got, last := a.filter(sparkpipe.Decompress, 1, slices.Concat(packed, []byte("and then something that is no chunk")))
	if string(got) != "flushed" || last.Kind != sparkpipe.Failed || !strings.Contains(string(last.Payload), "corrupt") {
		t.Errorf("got %q, and then a frame of kind %d: %s", got, last.Kind, last.Payload)
	}
	a.hangUp()
	if err := <-a.served; err != nil {
		t.Error(err)
	}
}

func TestUnknownCodecEndsTheProcess(t *testing.T) {
	if err := <-start(t, "lz5").served; err == nil || !strings.Contains(err.Error(), "unknown class") {
		t.Errorf("got %v", err)
	}
}
