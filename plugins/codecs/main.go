// Command blockserde-plugin-codecs serves Spark's four compression codecs.
package main

import (
	"github.com/blockserde/blockserde/plugins/codecs/lz4"
	"github.com/blockserde/blockserde/plugins/codecs/lzf"
	"github.com/blockserde/blockserde/plugins/codecs/snappy"
	"github.com/blockserde/blockserde/plugins/codecs/zstd"
	"github.com/blockserde/blockserde/sdk/plugin"
)

func main() { plugin.Serve(lz4.Class(), lzf.Class(), snappy.Class(), zstd.Class()) }
