package lzf_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blockserde/blockserde/plugins/codecs/lzf"
)

func Example() {
	var compressed bytes.Buffer
	w := lzf.NewWriter(&compressed)
	fmt.Fprintln(w, "hello, lzf")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r := lzf.NewReader(&compressed)
	if _, err := io.Copy(os.Stdout, r); err != nil {
		log.Fatal(err)
	}
	// Output: hello, lzf
}
