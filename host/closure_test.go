package host_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk"
)

// greeting is the state of a closure that writes a value with the driver's serializer.
type greeting struct {
	Word       string
	Serializer host.Serializer
	Extra      map[string]any
}

func closureEnv(t *testing.T, settings map[string]string) *host.Env {
	env := linkedEnv(t, settings)
	err := jvm.RegisterFunc(env.Manager().Types(), "test.greet", func(ctx context.Context, g greeting, n int64) ([]byte, error) {
		return host.Marshal(ctx, env.Manager(), jvm.Tuple2[string, int64]{V1: g.Word, V2: n}, host.WithSerializer(g.Serializer))
	})
	if err != nil {
		t.Fatal(err)
	}
	return env
}

const closureWorkerMark = "BLOCKSERDE_TEST_CLOSURE_WORKER"

func runClosureWorker(t *testing.T) {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		t.Fatal(err)
	}
	greet, err := host.UnmarshalClosure[int64, []byte](t.Context(), closureEnv(t, nil), data)
	if err != nil {
		t.Fatal(err)
	}
	result, err := greet(t.Context(), 300)
	fmt.Printf("result %x %v\n", result, err)
}

func TestClosureRunsInAnotherProcess(t *testing.T) {
	if os.Getenv(closureWorkerMark) != "" {
		runClosureWorker(t)
		return
	}
	// The worker has the defaults, under which the bytes would differ.
	ctx, env := t.Context(), closureEnv(t, map[string]string{
		config.KeySerializer: config.KryoSerializer, "spark.kryo.unsafe": "false", "spark.closure.serializer": config.KryoSerializer,
	})
	serializer, err := env.Serializer(ctx)
	if err != nil {
		t.Fatal(err)
	}
	data, err := host.MarshalClosure(ctx, env, "test.greet", greeting{Word: "hello", Serializer: serializer})
	if err != nil || !bytes.HasPrefix(data, []byte{0xac, 0xed}) {
		t.Fatalf("got %x, %v; want a Java stream", data, err)
	}
	want, err := host.Marshal(ctx, env.Manager(), jvm.Tuple2[string, int64]{V1: "hello", V2: 300})
	if err != nil {
		t.Fatal(err)
	}
	worker := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	worker.Env, worker.Stdin = append(os.Environ(), closureWorkerMark+"=1"), bytes.NewReader(data)
	out, err := worker.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "result "+hex.EncodeToString(want)+" <nil>") {
		t.Errorf("the worker said %q, %v; want the result %x", out, err, want)
	}
}

func TestTaskNotSerializable(t *testing.T) {
	for debug, path := range map[string]string{"true": `greeting.Extra["x"]`, "false": ""} {
		env := closureEnv(t, map[string]string{"spark.serializer.extraDebugInfo": debug})
		for goType, captured := range map[string]any{"chan int": make(chan int), "func()": func() {}, "os.File": os.Stdin} {
			_, err := host.MarshalClosure(t.Context(), env, "test.greet", greeting{Extra: map[string]any{"x": captured}})
			got, ok := errors.AsType[*jvm.TaskNotSerializableError](err)
			if !ok || got.Path != path || got.Type != goType || !strings.HasPrefix(err.Error(), "Task not serializable: ") {
				t.Errorf("got %v, want a %s at %q", err, goType, path)
			}
			if _, ok := errors.AsType[*jvm.TaskSerializationError](err); ok {
				t.Errorf("%v is of both kinds", err)
			}
		}
	}
}

func TestTaskSerializationFailed(t *testing.T) {
	ctx, env := t.Context(), closureEnv(t, nil)
	failure := func(_ []byte, err error) error { return err }
	for want, err := range map[string]error{
		"no function is registered": failure(host.MarshalClosure(ctx, env, "test.other", greeting{})),
		"not a string":              failure(host.MarshalClosure(ctx, env, "test.greet", "state")),
		"does not fit long":         failure(host.MarshalClosure(ctx, env, "test.greet", greeting{Extra: map[string]any{"": uint64(1) << 63}})),
	} {
		_, failed := errors.AsType[*jvm.TaskSerializationError](err)
		_, captured := errors.AsType[*jvm.TaskNotSerializableError](err)
		if !failed || captured || !strings.HasPrefix(err.Error(), "Task serialization failed: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a failure with %q", err, want)
		}
	}
}

func TestBadClosures(t *testing.T) {
	ctx, env := t.Context(), closureEnv(t, nil)
	data, err := host.MarshalClosure(ctx, env, "test.greet", greeting{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := host.UnmarshalClosure[string, []byte](ctx, env, data); err == nil || !strings.Contains(err.Error(), "goes from int64") {
		t.Errorf("with another argument: %v", err)
	}
	if _, err := host.UnmarshalClosure[int64, []byte](ctx, linkedEnv(t, nil), data); err == nil || !strings.Contains(err.Error(), `"test.greet"`) {
		t.Errorf("without the function: %v", err)
	}
	for cut := range data {
		_, err := host.UnmarshalClosure[int64, []byte](ctx, env, data[:cut])
		if !errors.Is(err, sdk.ErrTruncated) && !errors.Is(err, sdk.ErrCorrupt) {
			t.Fatalf("cut at %d: %v", cut, err)
		}
	}
}
