package sdk_test

import (
	"compress/zlib"
	"fmt"
	"io"

	"github.com/blockserde/blockserde/sdk"
)

type zlibCodec struct{ level int }

func newZlib(conf sdk.Conf) (sdk.Codec, error) {
	level, err := conf.Int("spark.io.compression.zlib.level", 6, 0, 9)
	return zlibCodec{level}, err
}

func (c zlibCodec) NewWriter(w io.Writer) (sdk.Writer, error) { return zlib.NewWriterLevel(w, c.level) }
func (c zlibCodec) NewReader(r io.Reader) (io.Reader, error)  { return zlib.NewReader(r) }

// A plugin's main function passes such a class to plugin.Serve.
func Example() {
	class := sdk.CodecClass("com.example.ZlibCodec", sdk.WithConf(newZlib)).
		With(sdk.Capabilities{ShortName: "zlib", Checksum: true, EndMark: true})

	_, err := class.New(sdk.FormConf, sdk.Conf{}.With("spark.io.compression.zlib.level", "11"), false)
	fmt.Println(err)
	// Output: spark.io.compression.zlib.level = "11": must be a whole number from 0 to 9
}
