package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/jvm"
)

// job is what all tasks share. Its blocks are the files of Dir.
type job struct {
	_ jvm.Class `jvm:"wordcount.Job"`

	Dir              string
	Files            []string
	Memory, Reducers int
}

var stopBlock = host.BroadcastBlock(0, "")

func resultBlock(partition int) host.BlockID { return host.RDDBlock(0, partition) }

func (j job) path(id host.BlockID) string { return filepath.Join(j.Dir, id.String()) }

func (j job) shufflePath(mapID int) string {
	return filepath.Join(j.Dir, fmt.Sprintf("shuffle_0_%d_0.data", mapID))
}

func (j job) create(id host.BlockID, write func(io.Writer) error) error {
	file, err := os.Create(j.path(id))
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func (j job) writeCounts(ctx context.Context, env *host.Env, id host.BlockID, all counts) error {
	return j.create(id, func(w io.Writer) error { return host.WritePairs(ctx, env.Manager(), id, w, all) })
}

func (j job) readCounts(ctx context.Context, env *host.Env, id host.BlockID) counts {
	return func(yield func(count, error) bool) {
		file, err := os.Open(j.path(id))
		if err != nil {
			yield(count{}, err)
			return
		}
		host.ReadPairs[string, int64](ctx, env.Manager(), id, file)(yield) // which closes the file
	}
}

func (j job) readStopList(ctx context.Context, env *host.Env) (map[string]bool, error) {
	file, err := os.Open(j.path(stopBlock))
	if err != nil {
		return nil, err
	}
	stopWords := map[string]bool{}
	for list, err := range host.Read[[]string](ctx, env.Manager(), stopBlock, file) {
		if err != nil {
			return nil, err
		}
		for _, word := range list {
			stopWords[word] = true
		}
	}
	return stopWords, nil
}
