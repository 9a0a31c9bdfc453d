package plugin_test

import (
	"compress/gzip"
	"fmt"
	"io"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/plugin"
)

type gzipCodec struct{}

func (gzipCodec) NewWriter(w io.Writer) (sdk.Writer, error) { return gzip.NewWriter(w), nil }
func (gzipCodec) NewReader(r io.Reader) (io.Reader, error)  { return gzip.NewReader(r) }

func newGzip() (sdk.Codec, error) { return gzipCodec{}, nil }

// This is the whole main function of a plugin.
func ExampleServe() {
	plugin.Serve(sdk.CodecClass("com.example.GzipCodec", sdk.WithNoArgs(newGzip)))
}

func ExampleServeIfAsked() {
	plugin.ServeIfAsked(sdk.CodecClass("com.example.GzipCodec", sdk.WithNoArgs(newGzip)))
	fmt.Println("not started as a plugin")
	// Output: not started as a plugin
}
