package sparkfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// foreignFormats are files that people mistake for Spark's blocks.
var foreignFormats = []struct{ magic, advice string }{
	{"\x04\x22\x4d\x18", "the standard LZ4 frame, not Spark's LZ4Block stream: use lz4 -d"},
	{"\xff\x06\x00\x00sNaPpY", "the official snappy framing, not Spark's: use snzip -d"},
	{"\x1f\x8b\x08", "gzip: use gzip -dc, and pipe the result here"},
	{"BZh", "bzip2: use bzip2 -dc"},
	{"\xfd7zXZ\x00", "xz: use xz -dc"},
	{"PAR1", "Parquet: use parquet-cli, DuckDB or spark.read.parquet"},
	{"ORC", "ORC: use orc-tools or spark.read.orc"},
	{"Obj\x01", "an Avro container: use avro-tools"},
	{"ARROW1", "an Arrow file: use pyarrow"},
	{"PK\x03\x04", "a zip or jar file: unzip it, or pass it as --classpath"},
	{"\xca\xfe\xba\xbe", "a class file: pass its folder as --classpath"},
	{"crc\x00", "Hadoop's checksum of the file beside it: read that one"},
	{"rO0AB", "a Java stream in base64: use base64 -d, and pipe the result here"},
	{"aced0005", "a Java stream in hex: use xxd -r -p, and pipe the result here"},
}

func foreign(head []byte) string {
	for _, format := range foreignFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return "It is probably " + format.advice + "."
		}
	}
	if isText(head) {
		return "It is probably text. Use encode to make a block of JSON Lines, or decompress for what a codec holds."
	}
	return ""
}

func isText(b []byte) bool {
	b = bytes.TrimPrefix(b, []byte("\xef\xbb\xbf"))
	if len(b) < 8 {
		return false
	}
	for len(b) > 0 && utf8.FullRune(b) {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return false
		}
		b = b[size:]
	}
	return true
}

// guess says what a stream that failed probably is, and what helps.
func (f *File) guess(s *stream, err error) string {
	byContent := f.offers.byMagic(sdk.RoleCodec, s.outer).Name
	unrecognized := byContent == "" && s.serializer != config.JavaSerializer && f.Format != ObjectFile
	switch {
	case byContent != "" && byContent != s.codec:
		return "The bytes begin as those of " + value.SimpleName(byContent) + " do; leave the codec unset, or set that one."
	case unrecognized && foreign(s.outer) != "":
		return foreign(s.outer)
	case s.serializer == config.KryoSerializer && foreign(s.head) != "":
		return foreign(s.head)
	case s.serializer == config.KryoSerializer && looksLikeRows(s.head):
		return "It probably holds the rows of a SQL shuffle; give their columns with --schema."
	case !unrecognized || !f.mayBeEncrypted() || !looksRandom(s.outer) || s.records > 8:
		if errors.Is(err, sdk.ErrTruncated) && !f.options.AllowTruncated {
			return "With --allow-truncated, what is whole is read and this is a warning."
		}
		return ""
	case f.encrypted():
		return "The decrypted bytes look random: the key is probably another one."
	default:
		return "The bytes look random: it is probably encrypted (give --encryption-key-file), or needs a codec's plugin."
	}
}

// looksLikeRows reports whether b begins with the size of an UnsafeRow, and the
// next size follows that row.
func looksLikeRows(b []byte) bool {
	for rows := 0; ; rows++ {
		if len(b) < 4 {
			return rows > 0
		}
		size := binary.BigEndian.Uint32(b)
		if size < 16 || size%8 != 0 || size >= 1<<24 {
			return false
		}
		b = b[min(4+int(size), len(b)):]
	}
}

// looksRandom compares the number of distinct bytes with what chance would give.
func looksRandom(b []byte) bool {
	b = b[:min(len(b), 256)]
	distinct := map[byte]bool{}
	for _, c := range b {
		distinct[c] = true
	}
	expected := 256 * (1 - math.Pow(255.0/256, float64(len(b))))
	return len(b) >= ivSize && float64(len(distinct)) >= 0.85*expected
}
