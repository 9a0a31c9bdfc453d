package sparkfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sparkfile"
)

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func exampleEnv() *host.Env {
	env, err := host.New(context.Background(), nil, host.WithClasses(builtin.Classes()))
	must(err)
	return env
}

func ExampleNewMapWriter() {
	ctx, env := context.Background(), exampleEnv()
	defer env.Close()
	dir, err := os.MkdirTemp("", "shuffle")
	must(err)
	defer os.RemoveAll(dir)
	m, path := env.Manager(), filepath.Join(dir, "shuffle_0_0_0.data")

	options := sparkfile.ShuffleOptions[string, int64]{
		Order:   strings.Compare,
		Combine: func(a, b int64) int64 { return a + b },
	}
	partitioner, err := sparkfile.HashPartitioner[string](m, 4)
	must(err)

	// A map task:
	w, err := sparkfile.NewMapWriter(ctx, m, path, partitioner, options)
	must(err)
	defer w.Abort()
	for word := range strings.FieldsSeq("to be or not to be") {
		must(w.Write(word, 1))
	}
	must(w.Close())

	// A reduce task, for partition 3:
	for pair, err := range sparkfile.ReadShuffle(ctx, m, []string{path}, sparkfile.Range{First: 3, Last: 3}, options) {
		must(err)
		fmt.Println(pair.Key, pair.Value)
	}
	fmt.Println(w.Stats().Records, "records")
	// Output:
	// be 2
	// not 1
	// or 1
	// to 2
	// 4 records
}

// Spark wrote this output, and so did not sort it.
func ExampleReadShuffle() {
	env := exampleEnv()
	defer env.Close()

	order, err := sparkfile.NaturalOrder[int32](env.Manager())
	must(err)
	options := sparkfile.ShuffleOptions[int32, string]{Order: order, Unsorted: true}
	paths := []string{"../testdata/demo/shuffle_0_0_0.data"}
	for pair, err := range sparkfile.ReadShuffle(context.Background(), env.Manager(), paths, sparkfile.Range{First: 1, Last: 1}, options) {
		must(err)
		fmt.Println("the least key is", pair.Key)
		break
	}
	// Output: the least key is 1
}

func ExampleReadShuffleFS() {
	env := exampleEnv()
	defer env.Close()

	store, paths, pairs := os.DirFS("../testdata/demo"), []string{"shuffle_0_0_0.data"}, 0
	var options sparkfile.ShuffleOptions[int32, string]
	for _, err := range sparkfile.ReadShuffleFS(context.Background(), env.Manager(), store, paths, sparkfile.Range{First: 0, Last: 3}, options) {
		must(err)
		pairs++
	}
	fmt.Println(pairs)
	// Output: 120
}

func ExampleHashPartitioner() {
	env := exampleEnv()
	defer env.Close()

	partitioner, err := sparkfile.HashPartitioner[jvm.Tuple2[string, int32]](env.Manager(), 200)
	must(err)
	fmt.Println(partitioner.Of(jvm.Tuple2[string, int32]{V1: "tea", V2: 2024}))

	_, err = sparkfile.HashPartitioner[[]byte](env.Manager(), 200)
	fmt.Println(err)
	// Output:
	// 80
	// wrong options: keys of type []uint8 cannot be hashed as in Spark: []uint8 is no primitive, string, tuple or option; use a number, a string or a jvm.Tuple of those as the key, or give a Partitioner of your own
}

func ExampleNaturalOrder() {
	env := exampleEnv()
	defer env.Close()

	order, err := sparkfile.NaturalOrder[string](env.Manager())
	must(err)
	keys := []string{"Ａ", "😀", "a"}
	slices.SortFunc(keys, order)
	fmt.Println(keys)
	// Output: [a 😀 Ａ]
}
