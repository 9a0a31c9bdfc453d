package unsaferow_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"

	"github.com/blockserde/blockserde/plugins/unsafe-row/unsaferow"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func Example() {
	columns := []value.Field{
		{Name: "id", Type: value.Box(value.Int)},
		{Name: "name", Type: value.Type{Name: value.StringClass}},
	}
	instance, err := unsaferow.Class().New(sdk.FormNoArgs, sdk.Conf{}, false)
	if err != nil {
		log.Fatal(err)
	}
	var out bytes.Buffer
	encoder, err := instance.(sdk.Serializer).NewEncoder(&out, sdk.Stream{
		Types:  []value.Type{{Name: value.RowClass, Fields: columns}},
		Limits: value.DefaultLimits(),
	})
	if err != nil {
		log.Fatal(err)
	}

	w := value.NewWriter(value.AsDeclared)
	w.Object(&value.Class{Name: value.RowClass, Fields: columns}, len(columns))
	w.Int(-1)
	w.String("ab")
	if err := errors.Join(encoder.Encode(w.Batch()), encoder.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("size %x\n", out.Next(4))
	for out.Len() > 0 {
		fmt.Printf("%x\n", out.Next(8))
	}
	// Output:
	// size 00000020
	// 0000000000000000
	// ffffffff00000000
	// 0200000018000000
	// 6162000000000000
}
