package remote_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/blockserde/blockserde/internal/protocol"
	"github.com/blockserde/blockserde/internal/remote"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
)

// The lies are what a plugin answers to a stream's first frame, with the host's verdict.
var lies = map[string]struct {
	frames []*protocol.Frame
	want   string
}{
	"acks":    {[]*protocol.Frame{{Ack: 5}}, "acknowledged 5 frames of 1"},
	"failure": {[]*protocol.Frame{{Failure: &protocol.Failure{}}}, "a failure without the stream's end"},
	"parent":  {[]*protocol.Frame{{Classes: []*protocol.Class{{Parent: 1}}}}, "refers to entry 1 of 0"},
	"partial": {[]*protocol.Frame{{Data: []byte{1}, Partial: true}, {End: true}}, "inside a value"},
	"usage":   {[]*protocol.Frame{{Usage: []*protocol.Usage{{}, {}, {}}}}, "makes no sense"},
	"huge":    {[]*protocol.Frame{{Data: make([]byte, 2<<20)}}, "larger than max"},
	"no end":  {nil, "stopped without its end"},
}

// The lies on the ring are what a plugin puts in its queue, and the count of bytes it claims.
var ringLies = map[string]struct {
	bytes []byte
	head  uint32
	want  string
}{
	"head":    {nil, 1 << 30, "claims 1073741824 bytes"},
	"length":  {record(1<<31, nil), 100, "claims a frame of 2147483648 bytes"},
	"garbage": {record(2, []byte{0x1a, 0x7f}), 10, "does not parse"},
	"flood":   {slices.Repeat(record(0, nil), 100_000), 800_000, "without credit"},
}

func record(length uint32, frame []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, length), 1), frame...)
}

// liar is a plugin made of the generated code alone.
type liar struct {
	protocol.UnimplementedPluginServer
	lie string
}

func serveLiar(lie string) {
	address := filepath.Join(os.Getenv("PLUGIN_UNIX_SOCKET_DIR"), "s")
	listener, err := net.Listen("unix", address)
	if err != nil {
		panic(err)
	}
	server := grpc.NewServer()
	protocol.RegisterPluginServer(server, liar{lie: lie})
	fmt.Printf("1|1|unix|%s|grpc\n", address)
	go server.Serve(listener) //nolint:errcheck // ends with the process
	memory, bell := inherited(protocol.RingKey), inherited(protocol.DoorbellKey)
	if lie, ok := ringLies[lie]; ok {
		_, _ = bell.Read(make([]byte, 1))
		_, _ = memory.WriteAt(lie.bytes, 4096+2<<20)
		_, _ = memory.WriteAt(binary.NativeEndian.AppendUint32(nil, lie.head), 512)
		_, _ = bell.Write([]byte{1})
	}
	_, _ = io.Copy(io.Discard, inherited(protocol.LifelineKey))
	bell.Close() // until now, lest the host see the ring as lost
	os.Exit(0)
}

func inherited(key string) *os.File {
	fd, _ := strconv.Atoi(os.Getenv(key))
	return os.NewFile(uintptr(fd), key)
}

func (l liar) Describe(context.Context, *protocol.DescribeRequest) (*protocol.DescribeResponse, error) {
	_, ring := ringLies[l.lie]
	return &protocol.DescribeResponse{Ring: ring, Classes: []*protocol.ClassInfo{
		{Name: "gob", Role: protocol.Role_ROLE_SERIALIZER}, {Name: "copy", Role: protocol.Role_ROLE_CODEC},
	}}, nil
}

func (liar) Construct(context.Context, *protocol.ConstructRequest) (*protocol.ConstructResponse, error) {
	return &protocol.ConstructResponse{Instance: 1}, nil
}

func (l liar) Run(stream grpc.BidiStreamingServer[protocol.Frame, protocol.Frame]) error {
	_, err := stream.Recv()
	for _, f := range lies[l.lie].frames {
		err = stream.Send(f)
	}
	switch l.lie {
	case "exception":
		return errors.New("ValueError")
	case "early end":
		return stream.Send(&protocol.Frame{End: true})
	case "chatter":
		for ; err == nil; time.Sleep(time.Millisecond) {
			err = stream.Send(&protocol.Frame{})
		}
	case "endless record":
		for err == nil {
			err = stream.Send(&protocol.Frame{Data: make([]byte, 1<<20), Partial: true})
		}
	}
	return err
}

func hearLie(t *testing.T, spec remote.Spec, lie string) error {
	spec.Args = []string{"liar", lie}
	job := stage.Job{Serializer: construct(t, newPlugin(t, spec), "gob")}
	job.Stream.Limits.RecordSize.Max = 1000
	_, err := decodeAll(t, job, strings.NewReader("data"))
	return err
}

func TestLyingPlugins(t *testing.T) {
	for name, lie := range lies {
		t.Run(name, func(t *testing.T) { pluginError(t, hearLie(t, remote.Spec{}, name), lie.want) })
	}
	pluginError(t, hearLie(t, remote.Spec{HangTimeout: 500 * time.Millisecond}, "chatter"), "hung")
	if err := hearLie(t, remote.Spec{}, "endless record"); !errors.Is(err, sdk.ErrLimit) {
		t.Errorf("got %v", err)
	}
	if err := hearLie(t, remote.Spec{}, "exception"); !errors.Is(err, sdk.ErrFailed) || !strings.Contains(err.Error(), "ValueError") {
		t.Errorf("got %v", err)
	}
	codec := construct(t, newPlugin(t, remote.Spec{Args: []string{"liar", "early end"}}), "copy")
	pluginError(t, writeAndFlush(openWriter(t.Context(), t, codec, io.Discard), "data"), "still being written")
}

func TestLiesOnTheRing(t *testing.T) {
	if len(planes()) == 1 {
		t.Skip("no shared memory")
	}
	for name, lie := range ringLies {
		t.Run(name, func(t *testing.T) { pluginError(t, hearLie(t, remote.Spec{}, name), lie.want) })
	}
	_, err := newPlugin(t, remote.Spec{Plane: remote.PlaneShm, Args: []string{"liar", "acks"}}).Describe(t.Context())
	pluginError(t, err, "does not offer the shared-memory plane")
}
