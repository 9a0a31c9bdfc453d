package config_test

import (
	"fmt"

	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
)

func Example() {
	conf := new(config.Config).
		Set(config.KeySparkVersion, string(sdk.Spark35)).
		SetFor(config.RDD, config.KeyCodec, "zstd")

	resolved, _ := conf.Resolve()
	fmt.Println(resolved.Blocks[config.RDD].Codec, resolved.Blocks[config.Shuffle].Codec)
	// Output: zstd lz4
}
