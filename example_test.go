package blockserde_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/blockserde/blockserde"
	"github.com/blockserde/blockserde/plugins/codecs/lzf"
	"github.com/blockserde/blockserde/sdk"
)

func Example() {
	registry := blockserde.NewRegistry(blockserde.Options{Builtins: []sdk.Class{lzf.Class()}, Isolation: blockserde.Linked})
	defer registry.Close()

	conf := sdk.NewConf(map[string]string{"spark.io.compression.codec": "org.apache.spark.io.LZFCompressionCodec"})
	codec, err := blockserde.InstantiateFromConf[sdk.Codec](context.Background(), registry, conf, "spark.io.compression.codec", "lz4")
	if err != nil {
		log.Panic(err)
	}
	var block bytes.Buffer
	w, _ := codec.NewWriter(&block)
	fmt.Fprint(w, "hello")
	err = w.Close()
	fmt.Printf("%q %v\n", block.String(), err)
	// Output: "ZV\x00\x00\x05hello" <nil>
}
