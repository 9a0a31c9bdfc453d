package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/blockserde/blockserde/internal/proc/remote"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
)

func openWriter(ctx context.Context, t testing.TB, codec stage.Instance, to io.Writer) stage.Writer {
	t.Helper()
	w, err := codec.Provider().Compress(ctx, stage.Job{Codec: codec}, to)
	check(t, err)
	t.Cleanup(w.Abort)
	return w
}

func openReader(ctx context.Context, t testing.TB, codec stage.Instance, from io.Reader) io.ReadCloser {
	t.Helper()
	r, err := codec.Provider().Decompress(ctx, stage.Job{Codec: codec}, from)
	check(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func writeAndFlush(w stage.Writer, text string) error {
	if _, err := w.Write([]byte(text)); err != nil {
		return err
	}
	return w.Flush()
}

// trickle is a source that would wait for ever once it is empty.
type trickle struct {
	t      *testing.T
	buffer *bytes.Buffer
}

func (s trickle) Read(p []byte) (int, error) {
	if s.buffer.Len() == 0 {
		s.t.Fatal("waited for the source while there was output")
	}
	return s.buffer.Read(p)
}

func TestFlushedDataArrives(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec, pipe := construct(t, p, "gzip"), new(bytes.Buffer)
		w, r := openWriter(t.Context(), t, codec, pipe), openReader(t.Context(), t, codec, trickle{t, pipe})
		for _, size := range []int{1, 256 << 10, 10, 600_000} {
			want, got := noise(4, size), make([]byte, size)
			check(t, writeAndFlush(w, string(want)))
			if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes did not arrive: %v", size, err)
			}
		}
	})
}

// endless is a source that never waits, and counts what is taken.
type endless struct{ taken int }

func (*endless) NeverWaits() bool { return true }

func (e *endless) Read(p []byte) (int, error) {
	e.taken += len(p)
	return len(p), nil
}

func TestStalledReadersHoldUpNobody(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec := construct(t, p, "copy")
		for range 12 {
			source := new(endless)
			_, err := openReader(t.Context(), t, codec, source).Read(make([]byte, 1))
			if err != nil || source.taken < 256<<10 || source.taken > 2<<20 {
				t.Fatalf("read %d bytes ahead: %v", source.taken, err)
			}
		}
		data := noise(5, 3<<20)
		if got, err := compress(t, codec, data, 1<<20); err != nil || !bytes.Equal(got, data) {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	})
}

type slowWriter struct{ pause time.Duration }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(w.pause)
	w.pause = 0
	return len(p), nil
}

// hangsAndRecovers checks a call's error, and that the next stream works.
func hangsAndRecovers(t *testing.T, codec stage.Instance, err error, want string) error {
	_, next := compress(t, codec, []byte("some data"), 100)
	return errors.Join(unlessAttributed(err, want), next)
}

func TestHangs(t *testing.T) {
	for _, plane := range planes() {
		run := func(name string, scenario func(*remote.Plugin, stage.Instance, time.Duration) error) {
			t.Run(plane+"/"+name, func(t *testing.T) {
				t.Parallel()
				withHangTimeout(t, remote.Spec{Plane: plane}, scenario)
			})
		}
		run("stream", func(_ *remote.Plugin, codec stage.Instance, hangTimeout time.Duration) error {
			_, err := compress(t, codec, []byte("hang"), 4)
			return hangsAndRecovers(t, codec, err, "hung: it made no progress for "+hangTimeout.String())
		})
		run("constructor", func(p *remote.Plugin, codec stage.Instance, _ time.Duration) error {
			_, err := p.Construct(t.Context(), "copy", sdk.FormConfAndDriver, sdk.Conf{}.With("do", "hang"), false)
			return hangsAndRecovers(t, codec, err, "hung")
		})
		run("slow callers are none", func(p *remote.Plugin, codec stage.Instance, hangTimeout time.Duration) error {
			idle := openReader(t.Context(), t, codec, bytes.NewReader(make([]byte, 3<<20)))
			if _, err := idle.Read(make([]byte, 1)); err != nil {
				return err
			}
			w, err := p.Compress(t.Context(), stage.Job{Codec: codec}, &slowWriter{hangTimeout * 5 / 4})
			if err != nil {
				return err
			}
			_, _ = w.Write(make([]byte, 3<<20)) // Close repeats the error
			closeErr := w.Close()
			_, err = io.Copy(io.Discard, idle)
			return errors.Join(closeErr, err)
		})
	}
}

func TestPanicSparesOtherStreams(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec := construct(t, p, "copy")
		other := openWriter(t.Context(), t, codec, io.Discard)
		check(t, writeAndFlush(other, "before"))
		if _, err := compress(t, codec, []byte("panic"), 5); !errors.Is(err, sdk.ErrFailed) {
			t.Errorf("got %v", err)
		}
		check(t, other.Close())
	})
}

func TestCrashFailsOpenStreamsAndRestarts(t *testing.T) {
	var restarts atomic.Int32
	eachPlane(t, remote.Spec{OnRestart: func() { restarts.Add(1) }}, func(t *testing.T, p *remote.Plugin) {
		restarts.Store(0)
		if p.PID() != 0 {
			t.Error("started before it was needed")
		}
		codec := construct(t, p, "copy")
		pid, other := p.PID(), openWriter(t.Context(), t, construct(t, p, "gzip"), io.Discard)
		check(t, writeAndFlush(other, "before"))
		_, err := compress(t, codec, []byte("exit"), 4)
		pluginError(t, err, "last words")
		if e, _ := errors.AsType[*sdk.PluginError](err); e.ExitStatus != "exit status 3" || e.Class != "copy" || e.Plugin != os.Args[0] {
			t.Errorf("got %#v", e)
		}
		pluginError(t, other.Close(), "(gzip): ended unexpectedly (exit status 3)")
		mustCopy(t, codec)
		if p.PID() == pid || restarts.Load() != 1 {
			t.Errorf("process %d, then %d, after %d restarts", pid, p.PID(), restarts.Load())
		}
	})
}

func TestContextsCancel(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec := construct(t, p, "copy")
		pid := p.PID()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		w, r := openWriter(ctx, t, codec, io.Discard), openReader(ctx, t, codec, new(endless))
		time.AfterFunc(20*time.Millisecond, cancel)
		err := writeAndFlush(w, "hang")
		_, readErr := r.Read(make([]byte, 1))
		if !errors.Is(err, context.Canceled) || !errors.Is(readErr, context.Canceled) {
			t.Errorf("got %v and %v", err, readErr)
		}
		mustCopy(t, codec)
		if p.PID() != pid {
			t.Error("a cancelled stream ended the process")
		}
	})
}

func TestCloseEndsStreams(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec := construct(t, p, "copy")
		w := openWriter(t.Context(), t, codec, io.Discard)
		time.AfterFunc(20*time.Millisecond, func() { p.Close() })
		err := writeAndFlush(w, "hang")
		_, later := compress(t, codec, nil, 1)
		if !errors.Is(err, stage.ErrClosed) || !errors.Is(later, stage.ErrClosed) || p.PID() != 0 {
			t.Errorf("got %v, then %v", err, later)
		}
	})
}

func TestPluginsLogThroughTheHost(t *testing.T) {
	var logs strings.Builder
	p := newPlugin(t, remote.Spec{Logger: hclog.New(&hclog.LoggerOptions{Output: &logs, Mutex: new(sync.Mutex)})})
	_, err := compress(t, construct(t, p, "copy"), []byte("log"), 3)
	check(t, errors.Join(err, p.Close()))
	if got := logs.String(); !strings.Contains(got, "[WARN]") || !strings.HasSuffix(got, "from the plugin: answer=42\n") {
		t.Errorf("logged %q", got)
	}
}

func TestTheOutputOfACrowdDoesNotPileUp(t *testing.T) {
	eachPlane(t, remote.Spec{}, func(t *testing.T, p *remote.Plugin) {
		codec := construct(t, p, "copy")
		var written bytes.Buffer
		writers, data := make([]stage.Writer, 700), make([]byte, 40<<10)
		for i := range writers {
			writers[i] = openWriter(t.Context(), t, codec, &written)
		}
		for _, w := range writers {
			_, err := w.Write(data)
			check(t, err)
		}
		if waiting := len(writers)*len(data) - written.Len(); waiting > 16<<20 {
			t.Errorf("%d bytes wait for their writers' next calls", waiting)
		}
	})
}
