package sparkfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// headSize is how much of a stream is looked at to tell what it is.
const headSize = 16

// stream is a segment that has been opened down to its serializer's bytes.
type stream struct {
	segment
	codec, serializer string
	assumption        string
	// misread tells that it failed for being something else than it was taken for.
	misread bool
	// raw is the start of the stored bytes, and outer the same past the cipher.
	raw, outer []byte
	// content is the decrypted and decompressed bytes, and head their start.
	content io.Reader
	head    []byte

	storedBytes, compressedBytes, contentBytes counter
	records                                    int64
	closers                                    []io.Closer
}

// counter counts the bytes written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// peek returns the start of r, at least headSize bytes of it if it has as many,
// and a reader of all of it. An error is left for that reader to meet.
func peek(r io.Reader) ([]byte, io.Reader) {
	sticky := bufio.NewReaderSize(&stickyReader{source: r}, 4<<10)
	_, _ = sticky.Peek(headSize)
	head, _ := sticky.Peek(sticky.Buffered())
	return bytes.Clone(head), sticky
}

// stickyReader repeats its source's error, which bufio reports only once.
type stickyReader struct {
	source io.Reader
	err    error
}

func (r *stickyReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
	}
	return n, r.err
}

// eachStream opens each segment and reads it with read. Then comes after, which
// gets the outcome with its place and decides whether to go on.
func (f *File) eachStream(ctx context.Context, read func(*stream) error, after func(*stream, error) error) error {
	listing, err := f.env.Manager().Registry().List(ctx)
	if err != nil {
		return err
	}
	f.offers, f.found = listing.Offers, map[string]sdk.Info{}
	return f.eachSegment(ctx, func(seg segment) error {
		s := &stream{segment: seg}
		err := f.open(ctx, s)
		if err == nil {
			err = read(s)
		}
		for _, closer := range s.closers {
			closer.Close()
		}
		if isAboutData(err) {
			located := s.locate(err)
			located.Hint, s.misread = f.guess(s, err)
			err = located
		}
		if err == nil && s.checksum != nil && !s.checksum.agrees() {
			f.warn(s.locate(ErrChecksum))
		}
		return after(s, err)
	})
}

// read is eachStream up to the first failure.
func (f *File) read(ctx context.Context, read func(*stream) error) error {
	cut := false
	return f.eachStream(ctx, read, func(s *stream, err error) error {
		if !f.options.AllowTruncated || !errors.Is(err, sdk.ErrTruncated) || s.misread {
			return err
		}
		if !cut || s.storedBytes > 0 { // one warning covers the partitions past the file's end
			f.warn(err)
		}
		cut = true
		return nil
	})
}

func isAboutData(err error) bool {
	_, ok := errors.AsType[*sdk.Error](err)
	_, limited := errors.AsType[*value.LimitError](err)
	return ok || limited
}

func (s *stream) locate(err error) *Error {
	return &Error{File: s.path, Partition: s.partition, Start: s.start, Records: s.records, Err: err}
}

// open takes a segment through its cipher and its codec.
func (f *File) open(ctx context.Context, s *stream) (err error) {
	s.raw, s.content = peek(io.TeeReader(s.stored, &s.storedBytes))
	// For a partition without records, Spark writes no stream at all, or only an IV.
	if len(s.raw) == 0 && (f.isShuffleOrSpill() || f.live) {
		return nil
	}
	if f.isUnnamed() && f.options.Format == "" && bytes.HasPrefix(s.raw, sequenceMagic) {
		f.Format = ObjectFile
	}
	if err := f.decrypt(ctx, s); err != nil || len(s.outer) == 0 && f.isShuffleOrSpill() {
		return err
	}
	r := io.TeeReader(s.content, &s.compressedBytes)
	if s.codec, err = f.pickCodec(ctx, s.outer); err != nil {
		return err
	}
	if err := f.checkJoined(ctx, s); err != nil {
		return err
	}
	if s.codec != "" {
		if r, err = s.keep(f.env.Manager().WrapReader(ctx, f.block, s.ready(r), host.Plain(), host.WithCodec(s.codec))); err != nil {
			return err
		}
	}
	s.head, s.content = peek(io.TeeReader(r, &s.contentBytes))
	return f.settleEventLog(s.head)
}

// checkJoined refuses partitions that lie back to back under a codec that might
// stop after the first.
func (f *File) checkJoined(ctx context.Context, s *stream) error {
	if f.Format != Shuffle || s.partition != NoPartition || s.codec == "" || f.encrypted() {
		return nil
	}
	codec, err := f.find(ctx, sdk.RoleCodec, s.codec)
	if err != nil || codec.Concatenation {
		return err
	}
	return containerError(sdk.ErrUnsupported, "shuffle index", -1,
		"%s does not read streams that lie back to back; put the .index beside the .data file", codec.Name)
}

// decrypt leaves out the cipher for a file that is not named as a block and visibly
// has no IV, such as an event log or a checkpoint among encrypted blocks.
func (f *File) decrypt(ctx context.Context, s *stream) error {
	s.outer = s.raw
	if !f.mayBeEncrypted() || s.decrypted || f.block.Kind() == "" && f.isSigned(s.raw) {
		return nil
	}
	r, err := s.keep(f.env.Manager().DecryptReader(ctx, s.content))
	if err != nil {
		return err
	}
	if s.outer, s.content = peek(r); f.encrypted() && f.isSigned(s.raw) && !f.isSigned(s.outer) {
		return containerError(sdk.ErrUnsupported, "cipher", 0, "a key is given, but these bytes are not encrypted; leave the key out")
	}
	return nil
}

// isUnnamed reports whether nothing but its content says what the file is.
func (f *File) isUnnamed() bool { return f.Format == Block && f.block.Kind() == "" }

// isSigned reports whether head begins in a way that random bytes would not.
func (f *File) isSigned(head []byte) bool {
	return bytes.HasPrefix(head, eventStart) || len(head) >= minSignature && len(f.offers.magicOf(head)) >= minSignature
}

// ready lets a plugin read ahead of r, if the stream comes from a regular file.
func (s *stream) ready(r io.Reader) io.Reader {
	if s.size < 0 {
		return r
	}
	return stage.Ready{Reader: r}
}

// keep has a layer closed with the stream, before those beneath it.
func (s *stream) keep(layer io.ReadCloser, err error) (io.Reader, error) {
	if err != nil {
		return nil, err
	}
	s.closers = append([]io.Closer{layer}, s.closers...)
	return layer, nil
}
