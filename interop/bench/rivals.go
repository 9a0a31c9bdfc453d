package main

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/bench"
)

// format is a serializer that a Go user might pick instead.
type format struct {
	encoder func(io.Writer) func(any) error
	decoder func(io.Reader) func(any) error
}

var (
	gobFormat = format{
		func(w io.Writer) func(any) error { return gob.NewEncoder(w).Encode },
		func(r io.Reader) func(any) error { return gob.NewDecoder(r).Decode },
	}
	cborFormat = format{
		func(w io.Writer) func(any) error { return cbor.NewEncoder(w).Encode },
		func(r io.Reader) func(any) error { return cbor.NewDecoder(r).Decode },
	}
)

// rival writes typed records one at a time to one buffered stream, which goes
// through the block's codec.
type rival[R any] struct {
	format
	manager *host.Manager
	id      host.BlockID
	records []R
	out     *bufio.Writer
	in      *bufio.Reader
}

func rivalOf[R any](f format, records []R) maker {
	const buffer = 64 << 10
	return func(m *host.Manager, id host.BlockID) bench.Workload {
		return &rival[R]{f, m, id, records, bufio.NewWriterSize(nil, buffer), bufio.NewReaderSize(nil, buffer)}
	}
}

func (r *rival[R]) Records() *int { return new(len(r.records)) }

func (r *rival[R]) Encode(ctx context.Context, w io.Writer, options ...host.StreamOption) error {
	stream, err := r.manager.WrapWriter(ctx, r.id, w, options...)
	if err != nil {
		return err
	}
	defer stream.Abort()
	r.out.Reset(stream)
	encode := r.encoder(r.out)
	for i := range r.records {
		if err := encode(&r.records[i]); err != nil {
			return err
		}
	}
	if err := r.out.Flush(); err != nil {
		return err
	}
	return stream.Close()
}

func (r *rival[R]) Decode(ctx context.Context, block io.Reader, check bool, options ...host.StreamOption) error {
	stream, err := r.manager.WrapReader(ctx, r.id, block, options...)
	if err != nil {
		return err
	}
	defer stream.Close()
	r.in.Reset(stream)
	decode := r.decoder(r.in)
	var record, zero R
	for i := range r.records {
		record = zero // gob leaves out zero fields, and a caller may keep the last record's memory
		if err := decode(&record); err != nil {
			return fmt.Errorf("record %d: %w", i, err)
		}
		if check && !reflect.DeepEqual(record, r.records[i]) {
			return fmt.Errorf("record %d was read back as %v", i, record)
		}
	}
	if err := decode(&record); !errors.Is(err, io.EOF) {
		return errors.Join(errors.New("the stream does not end after its last record"), err)
	}
	return nil
}
