package sparkfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sparkfile"
)

func Example() {
	ctx := context.Background()
	env, err := host.New(ctx, nil, host.WithClasses(builtin.Classes()))
	if err != nil {
		log.Panic(err)
	}
	defer env.Close()

	files, err := sparkfile.Find(env, sparkfile.Options{}, "../testdata/demo/shuffle_0_0_0.data")
	if err != nil {
		log.Panic(err)
	}
	records := 0
	for _, err := range sparkfile.Pairs[int32, string](ctx, files[0]) {
		if err != nil {
			log.Panic(err)
		}
		records++
	}
	fmt.Println(files[0].Format, records)
	// Output: shuffle 120
}
