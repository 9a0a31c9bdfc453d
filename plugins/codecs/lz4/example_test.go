package lz4_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blockserde/blockserde/plugins/codecs/lz4"
)

func Example() {
	var compressed bytes.Buffer
	w, err := lz4.NewWriter(&compressed, lz4.WithBlockSize(64<<10))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(w, "hello, lz4")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := lz4.NewReader(&compressed)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, r); err != nil {
		log.Fatal(err)
	}
	// Output: hello, lz4
}
