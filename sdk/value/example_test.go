package value_test

import (
	"fmt"

	"github.com/blockserde/blockserde/sdk/value"
)

func Example() {
	w := value.NewWriter(value.AsDeclared)
	w.Tuple(2)
	w.String("word")
	w.Int(7)

	var r value.Reader
	for r.Load(w.Batch()); r.More(); {
		fmt.Println(r.Tuple(), string(r.StringBytes()), r.Int())
	}
	fmt.Println(r.Err())
	// Output:
	// 2 word 7
	// <nil>
}
