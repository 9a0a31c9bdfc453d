package snappy_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blockserde/blockserde/plugins/codecs/snappy"
)

func Example() {
	var compressed bytes.Buffer
	w, err := snappy.NewWriter(&compressed, snappy.WithBlockSize(64<<10))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(w, "hello, snappy")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := snappy.NewReader(&compressed)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, r); err != nil {
		log.Fatal(err)
	}
	// Output: hello, snappy
}
