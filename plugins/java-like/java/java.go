// Package java is Spark's JavaSerializer: Java object serialization, read and
// written without a JVM. Reading takes the collections of Scala 2.12 and 2.13
// alike, and runs nothing that the data names. It needs a class only where a
// writeObject does not start with the default fields: see [value.WriteStep]. Writing
// needs each object's serialVersionUID, from its token or from [sdk.Stream.Classes].
//
// It reads spark.serializer.objectStreamReset, spark.serializer.extraDebugInfo
// and [sdk.SparkVersionKey].
//
// # Columns
//
// Any record may be written from columns. Since a record may refer to any value since
// the last reset, only whole reset intervals are read as columns. One in which objects are
// shared, records differ in class or a class writes custom data is read as tokens, and so is
// one of more than 512 KiB, or whose end a source that may wait has yet to give. Strings,
// boxes, enum constants, Scala objects and empty immutable collections are copied, not shared.
//
// # Exact streams
//
// An exact stream shows what the bytes hold, and converts nothing: a box, a
// tuple or a list is the Object that the JVM wrote, and a primitive is always
// a bare field. Strings, arrays, enums, classes and references are their usual
// tokens, custom data is a Data, and each block of it is a Raw with its bytes.
// A class's descriptor is written where a scope first uses it. Notes hold the rest:
//
//	reset                   a reset
//	header                  the header of a further stream
//	line-feed               a line end after a stream, as redis-cli prints one
//	carriage-return         likewise
//	exception(object)       the exception that aborted the write before it
//	unfinished(items...)    custom data without its end: fields follow, or the write was aborted
//	handle(int)             a reference to a descriptor or name that has no token
//	long-string(text)       a short string with a 64-bit length
//	long-block(bytes)       a short block with a 32-bit length
//	utf(bytes)              text that is not in the JVM's own encoding
//
// A value that is cut short, has custom data before its fields, or whose descriptor
// is unusual (it has an annotation, say), is spelt out:
//
//	object(descriptor, values...)
//	array(descriptor, length, values... or raw elements)
//	enum(descriptor, name)
//	class(descriptor)
//	descriptor(name, uid, flags, list(field(code, name, type)...), annotation, parent)
//	proxy-descriptor(list(interfaces...), annotation, parent)
package java

import (
	"io"
	"math"

	"github.com/blockserde/blockserde/plugins/java-like/internal/decode"
	"github.com/blockserde/blockserde/plugins/java-like/internal/encode"
	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Class returns the class org.apache.spark.serializer.JavaSerializer.
func Class() sdk.Class {
	return sdk.SerializerClass("org.apache.spark.serializer.JavaSerializer", sdk.WithConf(New)).With(sdk.Capabilities{
		ShortName:   "java",
		Magic:       []byte(wire.Header),
		Exact:       true,
		Columns:     true,
		NamedFields: true,
		Order:       value.PrimitivesFirst,
	})
}

// serializer does not change, so any number of streams may share it.
type serializer struct{ settings encode.Settings }

// New returns the serializer with the given settings.
func New(conf sdk.Conf) (sdk.Serializer, error) {
	release, err := conf.Release()
	if err != nil {
		return nil, err
	}
	reset, err := conf.Int("spark.serializer.objectStreamReset", 100, math.MinInt32, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	paths, err := conf.Bool("spark.serializer.extraDebugInfo", true)
	if err != nil {
		return nil, err
	}
	return &serializer{encode.Settings{Known: wire.KnownTo(release), Reset: reset, Paths: paths}}, nil
}

func (s *serializer) NewEncoder(w io.Writer, stream sdk.Stream) (sdk.Encoder, error) {
	return encode.New(w, withLimits(stream), s.settings), nil
}

func (s *serializer) NewDecoder(r io.Reader, stream sdk.Stream) (sdk.Decoder, error) {
	return decode.New(r, withLimits(stream)), nil
}

// withLimits gives the default limits to a stream that has none.
func withLimits(stream sdk.Stream) sdk.Stream {
	if stream.Limits.Depth.Max == 0 {
		stream.Limits = value.DefaultLimits()
	}
	return stream
}
