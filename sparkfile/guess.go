package sparkfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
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

var stateFile = regexp.MustCompile(`\d\.(delta|snapshot)$`)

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

// guess returns advice for a stream that failed, and whether the stream is probably
// not what it was read as, so that a cut in it means nothing.
func (f *File) guess(s *stream, err error) (hint string, misread bool) {
	if hint = f.otherKind(s); hint != "" {
		return hint, true
	}
	if f.mayBeEncrypted() && !f.isSigned(s.raw) && !f.isSigned(s.outer) && s.records <= 8 && looksRandom(s.outer) &&
		f.offers.byMagic(sdk.RoleCodec, s.outer).Name == "" {
		return f.explainRandom(s), f.expectsCodec() && s.codec == ""
	}
	switch {
	case errors.Is(err, sdk.ErrTruncated) && !f.options.AllowTruncated:
		return "With --allow-truncated, what is whole is read and this is a warning.", false
	case f.encrypted() && s.records == 0 && s.serializer == config.KryoSerializer && s.codec == "" && errors.Is(err, sdk.ErrCorrupt):
		return "A wrong key would look the same.", false
	default:
		return "", false
	}
}

// otherKind names what the start of a stream shows it to be.
func (f *File) otherKind(s *stream) string {
	byContent := f.offers.byMagic(sdk.RoleCodec, s.outer).Name
	events := f.Format == EventLog && bytes.HasPrefix(s.head, []byte("{"))
	unrecognized := byContent == "" && s.serializer != config.JavaSerializer && f.Format != ObjectFile && !events
	// Types are the user's word that Kryo's records are there, whatever they look like.
	guessedKryo := s.serializer == config.KryoSerializer && len(f.options.Types) == 0
	switch {
	case byContent != "" && byContent != s.codec:
		return "The bytes begin as those of " + value.SimpleName(byContent) + " do; leave the codec unset, or set that one."
	case unrecognized && foreign(s.outer) != "":
		return foreign(s.outer)
	case s.serializer == config.KryoSerializer && foreign(s.head) != "":
		return foreign(s.head)
	case guessedKryo && stateFile.MatchString(s.path):
		return "It is probably a state file of Structured Streaming: use decompress."
	case guessedKryo && looksLikeRows(s.head):
		return "It probably holds the rows of a SQL shuffle; give their columns with --schema."
	case s.serializer == config.UnsafeRowSerializer && s.codec != "" && len(s.head) >= 4 && s.head[3]%8 != 0:
		return "It does not begin as rows do; try it without --schema."
	default:
		return ""
	}
}

func (f *File) explainRandom(s *stream) string {
	switch {
	case f.encrypted():
		return "The decrypted bytes look random: the key is probably another one, or the file is not encrypted."
	case s.serializer == "" && s.codec == "" && !f.expectsCodec() && !f.isUnnamed():
		return "Spark does not compress such a block unless it is told to, so try decode; if it is encrypted, give --encryption-key-file."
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
