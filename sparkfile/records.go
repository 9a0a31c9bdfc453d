package sparkfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
)

// eachBlock opens the serializer's streams that a stream holds, and has read take
// each: one, or for an object file one for each array of records.
func (f *File) eachBlock(ctx context.Context, s *stream, read func(*host.TokenReader) error, options ...host.StreamOption) (err error) {
	run := func(r io.Reader, more ...host.StreamOption) error {
		all := append([]host.StreamOption{host.Plain(), host.WithCodec(""), host.WithSerializer(host.Serializer{Class: s.serializer})}, options...)
		block, err := f.env.Manager().NewTokenReader(ctx, f.block, r, append(all, more...)...)
		if err != nil {
			return err
		}
		defer block.Close()
		return read(block)
	}
	switch {
	case f.Format == EventLog:
		return fmt.Errorf("%w: %s is an event log, which holds lines of JSON and no serializer's records", ErrOptions, f.Name)
	case f.Format == ObjectFile:
		s.serializer = config.JavaSerializer // whatever spark.serializer says
		return eachValue(s.content, func(value []byte) error { return run(bytes.NewReader(value)) })
	case len(s.head) == 0 && f.isShuffleOrSpill():
		_, err := io.Copy(io.Discard, s.content)
		return err
	case len(s.head) == 0 && f.Format == Broadcast:
		if _, err := io.Copy(io.Discard, s.content); err != nil {
			return err
		}
		return containerError(sdk.ErrTruncated, "broadcast", 0, "it holds no value")
	case s.codec == "" && f.block.Kind() == "" && len(f.options.Types) == 0 && foreign(s.head) != "":
		return containerError(sdk.ErrUnsupported, "file", 0, "this is nothing that Spark's serializers write")
	}
	if s.serializer, s.assumption, err = f.pickSerializer(ctx, s.head); err != nil {
		return err
	}
	// Kryo would take the zeros of a row's size for records of nulls.
	if s.serializer == config.KryoSerializer && f.isShuffleOrSpill() && len(f.options.Types) == 0 && looksLikeRows(s.head) {
		return containerError(sdk.ErrUnsupported, "serializer", 0, "the bytes begin as rows do, which cannot be read without their schema")
	}
	return run(s.ready(s.content), host.OfTypes(f.options.Types...))
}

func eachValue(r io.Reader, visit func([]byte) error) error {
	sequence := sequenceReader{source: r}
	err := sequence.readHeader()
	for err == nil {
		var value []byte
		if value, err = sequence.value(); err == nil {
			err = visit(value)
		}
	}
	if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
		return nil
	}
	return err
}

// errStop ends the reading when an iterator's caller breaks.
var errStop = errors.New("stopped")

// Records yields a file's records as Go values. An error is the last thing
// yielded. For a shuffle or a spill, use [Pairs].
func Records[T any](ctx context.Context, f *File) iter.Seq2[T, error] {
	return yieldAll(ctx, f, func(block *host.TokenReader) iter.Seq2[T, error] {
		if f.Format == ObjectFile {
			return flatten(host.Records[[]T](block))
		}
		return host.Records[T](block)
	})
}

// Pairs is [Records] for keys and values that are objects of their own.
func Pairs[K, V any](ctx context.Context, f *File) iter.Seq2[host.Pair[K, V], error] {
	return yieldAll(ctx, f, host.Pairs[K, V])
}

func yieldAll[R any](ctx context.Context, f *File, records func(*host.TokenReader) iter.Seq2[R, error]) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		err := f.read(ctx, func(s *stream) error {
			return f.eachBlock(ctx, s, func(block *host.TokenReader) error {
				for record, err := range records(block) {
					if err != nil {
						return err
					}
					if s.records++; !yield(record, nil) {
						return errStop
					}
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, errStop) {
			var none R
			yield(none, err)
		}
	}
}

func flatten[T any](arrays iter.Seq2[[]T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for array, err := range arrays {
			if err != nil {
				var none T
				yield(none, err)
			}
			for _, record := range array {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Decompress writes the file's bytes to w as they are beneath the cipher and the
// codec. Of an event log it writes whole lines only.
func (f *File) Decompress(ctx context.Context, w io.Writer) error {
	return f.read(ctx, func(s *stream) error {
		if f.Format == EventLog {
			return f.copyEvents(w, s, f.unnamed && s.codec != "")
		}
		if s.codec == "" && len(s.head) > 0 && (!f.encrypted() || f.expectsCodec()) {
			return containerError(sdk.ErrCorrupt, "codec", 0, "the bytes do not begin as those of any codec on offer")
		}
		if s.codec == "" && !f.isSigned(s.head) && looksRandom(s.head) {
			f.warn(s.locate(errors.New("the decrypted bytes look random; without a codec, nothing proves the key right")))
		}
		_, err := io.Copy(w, s.content)
		return err
	})
}
