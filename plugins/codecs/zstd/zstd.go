// Package zstd reads and writes the streams of Spark's ZStdCompressionCodec, which
// are standard Zstandard frames. Like Spark, it writes a stream as one frame
// without a checksum, so a cut always shows and a change to the content may not.
// Zero bytes read as an empty stream.
//
// The frame is joined from segments that are compressed apart. With a version of
// the encoder whose segments do not join, each gets a frame of its own.
package zstd

import (
	"io"

	"github.com/blockserde/blockserde/plugins/codecs/internal/chunked"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	minLevel     = -1 << 17
	defaultLevel = 1
	maxLevel     = 22
)

// Class returns the codec under Spark's class name. It reads the setting
// spark.io.compression.zstd.level. Spark's other zstd settings tune its own
// encoder, and make no difference to a reader.
func Class() sdk.Class {
	return sdk.CodecClass("org.apache.spark.io.ZStdCompressionCodec", sdk.WithConf(newCodec)).
		With(sdk.Capabilities{ShortName: "zstd", Magic: []byte(magic), Concatenation: true, EndMark: true})
}

type codec struct {
	encoding *chunked.Encoding
	window   value.Limit
}

func newCodec(conf sdk.Conf) (sdk.Codec, error) {
	limits, err := conf.Limits()
	if err != nil {
		return nil, err
	}
	level, err := conf.Int("spark.io.compression.zstd.level", defaultLevel, minLevel, maxLevel)
	if err != nil {
		return nil, err
	}
	return &codec{encodingFor(level), limits.Window}, nil
}

func (c *codec) NewWriter(w io.Writer) (sdk.Writer, error) {
	return &Writer{chunked.NewWriter(w, c.encoding)}, nil
}

func (c *codec) NewReader(r io.Reader) (io.Reader, error) { return newReader(r, c.window), nil }
