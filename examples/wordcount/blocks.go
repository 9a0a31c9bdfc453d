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

// The stages, each of which writes a shuffle of its number.
const mapStage, reduceStage = 0, 1

var stopBlock = host.BroadcastBlock(0, "")

func (j job) path(id host.BlockID) string { return filepath.Join(j.Dir, id.String()) }

// outputs returns the .data file of each task of a stage.
func (j job) outputs(stage int) (paths []string) {
	tasks := len(j.Files)
	if stage == reduceStage {
		tasks = j.Reducers
	}
	for task := range tasks {
		paths = append(paths, filepath.Join(j.Dir, fmt.Sprintf("shuffle_%d_%d_0.data", stage, task)))
	}
	return paths
}

func (j job) create(id host.BlockID, write func(io.Writer) error) error {
	file, err := os.Create(j.path(id))
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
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
