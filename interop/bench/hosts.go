package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/plugins/builtin"
)

// isolation is a way to run the built-in classes.
type isolation struct{ name, key, value string }

var (
	linked       = isolation{"linked", config.KeyIsolation, "linked"}
	sharedMemory = isolation{"process", config.KeyDataPlane, "shm"}
	plainGRPC    = isolation{"process, gRPC", config.KeyDataPlane, "grpc"}
)

func isolations() []isolation {
	if runtime.GOOS != "linux" {
		return []isolation{linked, plainGRPC}
	}
	return []isolation{linked, sharedMemory, plainGRPC}
}

// withHost runs work on a fresh host with the given Spark keys. Only one host is
// open at a time, so all of this process's children are its plugins.
func (i isolation) withHost(ctx context.Context, settings map[string]string, work func(*host.Manager) error) error {
	conf := new(config.Config).Set(i.key, i.value)
	for key, val := range settings {
		conf.Set(key, val)
	}
	env, err := host.New(ctx, conf, host.WithClasses(builtin.Classes()))
	if err == nil {
		err = errors.Join(work(env.Manager()), env.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", i.name, err)
	}
	return nil
}
