// Command blockserde-plugin-java-like serves Spark's JavaSerializer.
package main

import (
	"github.com/blockserde/blockserde/plugins/java-like/java"
	"github.com/blockserde/blockserde/sdk/plugin"
)

func main() { plugin.Serve(java.Class()) }
