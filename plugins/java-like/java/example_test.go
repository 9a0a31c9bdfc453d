package java_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/blockserde/blockserde/plugins/java-like/java"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func Example() {
	serializer, err := java.New(sdk.Conf{})
	if err != nil {
		log.Fatal(err)
	}
	tokens := value.NewWriter(value.PrimitivesFirst)
	tokens.String("ab")

	var stream bytes.Buffer
	encoder, err := serializer.NewEncoder(&stream, sdk.Stream{})
	if err != nil {
		log.Fatal(err)
	}
	if err := encoder.Encode(tokens.Batch()); err != nil {
		log.Fatal(err)
	}
	if err := encoder.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", stream.Bytes())
	// Output: aced00057400026162
}
