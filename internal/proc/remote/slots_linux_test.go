package remote_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/proc/protocol"
	"github.com/blockserde/blockserde/internal/proc/remote"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/plugin"
	"github.com/blockserde/blockserde/sdk/value"
)

// The layout of docs/protocol.md.
const (
	slotCounters = 4096 + 2<<21
	slotBytes    = slotCounters + 128*64
	slotSize     = 256 << 10
	pluginSlots  = slotBytes + 64*slotSize
)

func init() { programs["scribbler"] = serveScribbler }

// serveScribbler serves real classes, and meanwhile changes the slots that are used most.
// Their counters go to 0 and below, as if loans were returned early and twice.
func serveScribbler(string) {
	memory := inherited(protocol.RingKey)
	shared, err := syscall.Mmap(int(memory.Fd()), 0, pluginSlots+64*slotSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil || memory.Truncate(0) == nil {
		panic("the memory is not as the protocol says")
	}
	go func() {
		for random := rand.New(rand.NewPCG(1, 2)); ; time.Sleep(20 * time.Microsecond) {
			for range 50 { // a batch's lengths lie near its start
				shared[pluginSlots+random.IntN(6)*slotSize+random.IntN(slotSize>>random.IntN(14))] = byte(random.Uint32())
			}
			shared[slotBytes+random.IntN(40*slotSize)] = byte(random.Uint32())
			shared[slotCounters+64*random.IntN(128)] = byte(-random.IntN(8) / 7)
		}
	}()
	defer memory.Close()
	plugin.Serve(append(builtin.Classes(), sdk.SerializerClass("raw", sdk.WithNoArgs(func() (sdk.Serializer, error) { return rawSerializer{}, nil })))...)
}

// untilDamaged runs a round trip until it has failed or differed often enough.
func untilDamaged(t *testing.T, roundTrip func() (same bool)) {
	t.Helper()
	for damaged, trips := 0, 0; damaged < 10; trips++ {
		if trips == 5000 {
			t.Fatalf("the plugin damaged only %d round trips", damaged)
		}
		if !roundTrip() {
			damaged++
		}
	}
}

func TestScribblingGivesErrorsOrWrongValues(t *testing.T) {
	type record = jvm.Tuple3[string, []float64, jvm.Option[bool]]
	records := make([]record, 10_000)
	for i := range records {
		records[i] = record{V1: strings.Repeat("zoë", i%5), V2: make([]float64, i%7), V3: jvm.Some(i%2 == 0)}
	}
	for i := range 2000 { // wide enough to be built in a slot
		records[i].V2 = make([]float64, 30+i%70)
	}
	for _, serializer := range []string{config.KryoSerializer, config.JavaSerializer} {
		conf := new(config.Config).Set(config.KeySerializer, serializer).Set(config.KeyDataPlane, remote.PlaneShm)
		conf.AddPlugin(config.Plugin{Path: os.Args[0], Args: []string{"scribbler", ""}})
		env, err := host.New(t.Context(), conf)
		check(t, err)
		defer env.Close()
		m, id := env.Manager(), host.RDDBlock(0, 0)
		var sound bytes.Buffer
		linked, err := host.New(t.Context(), new(config.Config).Set(config.KeySerializer, serializer).Set(config.KeyIsolation, "linked"), host.WithClasses(builtin.Classes()))
		check(t, err)
		defer linked.Close()
		check(t, host.Write(t.Context(), linked.Manager(), id, &sound, slices.Values(records)))

		untilDamaged(t, func() bool {
			var written bytes.Buffer
			return host.Write(t.Context(), m, id, &written, slices.Values(records)) == nil && bytes.Equal(written.Bytes(), sound.Bytes())
		})
		untilDamaged(t, func() bool {
			var read []record
			for r, err := range host.Read[record](t.Context(), m, id, bytes.NewReader(sound.Bytes())) {
				if err != nil {
					return false
				}
				read = append(read, r)
			}
			return reflect.DeepEqual(read, records)
		})
	}
}

func TestTokensDoNotChangeUnderTheirReader(t *testing.T) {
	p := newPlugin(t, remote.Spec{Plane: remote.PlaneShm, Args: []string{"scribbler", ""}})
	tokens := noise(1, 200_000)
	block := append([]byte{0, 3, 0x0d, 0x40}, tokens...)
	job := stage.Job{Serializer: construct(t, p, "raw")}
	decode := func() (value.Batch, sdk.Decoder) {
		d, err := p.Decode(t.Context(), job, bytes.NewReader(block))
		check(t, err)
		b, _ := d.Decode() // the batch is then empty
		return b, d
	}
	first, d := decode()
	defer d.Close()
	seen := bytes.Clone(first.Data)
	untilDamaged(t, func() bool {
		b, d := decode()
		defer d.Close()
		return bytes.Equal(b.Data, tokens)
	})
	if len(seen) == 0 || !bytes.Equal(first.Data, seen) {
		t.Errorf("a batch of %d bytes changed", len(seen))
	}
}

// killer is a source and a destination that outlives the plugin in the middle of a call.
type killer struct {
	t     *testing.T
	codec stage.Instance
	kept  []byte
}

// kill returns when another process has taken the plugin's place, and used its own slots.
func (k *killer) kill() {
	p := k.codec.Provider().(*remote.Plugin)
	pid := p.PID()
	check(k.t, syscall.Kill(pid, syscall.SIGKILL))
	for p.PID() == pid {
		time.Sleep(time.Millisecond)
	}
	if !roundTrip(k.t, k.codec, noise(9, 1<<20)) {
		k.t.Error("the next process failed")
	}
}

func (k *killer) Read(p []byte) (int, error) {
	k.kill()
	k.kept = p
	return copy(p, noise(2, len(p))), nil
}

func (k *killer) Write(p []byte) (int, error) {
	if k.kept == nil {
		before := bytes.Clone(p)
		k.kill()
		if k.kept = p; !bytes.Equal(p, before) {
			k.t.Error("the bytes changed during the Write")
		}
	}
	return len(p), nil
}

func TestDeathDuringALoan(t *testing.T) {
	p := newPlugin(t, remote.Spec{Plane: remote.PlaneShm})
	codec, data := construct(t, p, "copy"), noise(1, 8<<20)

	source, destination := &killer{t: t, codec: codec}, &killer{t: t, codec: codec}
	_, err := decompress(t, codec, source)
	pluginError(t, err, "ended unexpectedly")
	w := openWriter(t.Context(), t, codec, destination)
	_, err = w.Write(data)
	pluginError(t, errors.Join(err, w.Close()), "ended unexpectedly")

	r, got := openReader(t.Context(), t, codec, bytes.NewReader(data)), make([]byte, 1)
	_, err = r.Read(got)
	check(t, err)
	source.kill()
	rest, err := io.ReadAll(r)
	pluginError(t, err, "ended unexpectedly")
	if len(rest) == 0 || !bytes.HasPrefix(data[1:], rest) {
		t.Errorf("the %d bytes that had come are not the stream's", len(rest))
	}

	// Slices that were wrongly kept can still be touched.
	check(t, p.Close())
	clear(source.kept)
	clear(destination.kept)
}
