package zstd_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blockserde/blockserde/plugins/codecs/zstd"
)

func Example() {
	var compressed bytes.Buffer
	w, err := zstd.NewWriter(&compressed, zstd.WithLevel(3))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(w, "hello, zstd")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := zstd.NewReader(&compressed)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, r); err != nil {
		log.Fatal(err)
	}
	// Output: hello, zstd
}
