package jvm_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/blockserde/blockserde/host/jvm"
)

func TestRegistryRefusesConflicts(t *testing.T) {
	type plain struct{}
	type other struct{}
	r := jvm.NewRegistry()
	noop := func(context.Context, int, int) (int, error) { return 0, nil }
	for _, err := range []error{jvm.RegisterAs[plain](r, "a.B"), jvm.RegisterAs[plain](r, "a.B"), jvm.RegisterFunc(r, "f", noop)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	version := r.Version()
	for want, err := range map[string]error{
		"names no class":                 jvm.Register[[]other](r),
		"a.B is already registered":      jvm.RegisterAs[other](r, "a.B"),
		"already registered differently": jvm.RegisterAs[plain](r, "a.C"),
		"it is no struct":                jvm.RegisterAs[[]int](r, "a.D"),
		"no name of a user's class":      jvm.RegisterAs[other](r, "int"),
		"a Go type of its own":           jvm.RegisterEnum[string](r, "a.E", "X"),
		`already registered as "f"`:      jvm.RegisterFunc(r, "f", noop),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if r.Version() != version {
		t.Error("a refused entry changed the registry")
	}
}

func TestRegistryResolvesPrimitives(t *testing.T) {
	for class, want := range map[string]any{"int": int32(0), "long": int64(0), "char": jvm.Char(0), "boolean": false, "void": struct{}{}} {
		if got, _ := new(jvm.Registry).Type(class); got != reflect.TypeOf(want) {
			t.Errorf("%s is %v, want %T", class, got, want)
		}
	}
}

func TestRegistryIsSafeForConcurrentUse(t *testing.T) {
	r := jvm.NewRegistry()
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			err := jvm.Register[*Item](r)
			if got, _ := r.Type("com.example.Item"); err != nil || got != reflect.TypeFor[*Item]() {
				t.Errorf("goroutine %d got %v, %v", i, got, err)
			}
		})
	}
	wg.Wait()
}

func TestDate(t *testing.T) {
	if d := jvm.DateOf(1969, time.December, 31); d != -1 || fmt.Sprint(d) != "1969-12-31" {
		t.Errorf("got day %d, %v", d, d)
	}
}
