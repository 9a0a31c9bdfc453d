package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"reflect"
	"time"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/bench"
	"github.com/blockserde/blockserde/serde"
)

// profile is a small struct without a tag, with a slice, a map and a struct in it.
type profile struct {
	ID      int64
	Name    string
	Tags    []string
	Counts  map[string]int32
	Address struct {
		City string
		Zip  int32
	}
}

func (s *source) profile(i int) profile {
	p := profile{ID: int64(i), Name: s.customer(), Counts: map[string]int32{}}
	for range 1 + s.IntN(3) {
		p.Tags, p.Counts[s.word()] = append(p.Tags, s.word()), s.Int32N(1000)
	}
	p.Address.City, p.Address.Zip = s.word(), s.Int32N(100_000)
	return p
}

// counter is the least of structs, for which the cost of a call is all.
type counter struct{ N int }

// visit has what the others lack.
type visit struct {
	At     time.Time
	From   netip.Addr
	User   *string
	Detail any
}

func (s *source) visit(i int) visit {
	e := visit{At: time.UnixMilli(epochMillis + int64(i)*13).UTC(), From: netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), Detail: s.price()}
	if s.IntN(4) > 0 {
		e.User, e.Detail = new(s.customer()), s.word()
	}
	return e
}

// serde times small values, one at a time, against encoding/json and gob.
func (s *suite) serde(ctx context.Context) error {
	const count = 2000
	table("Small values", "Nanoseconds for one value, write / read. `Marshal` makes bytes of each value by itself; a stream takes them "+
		"one call at a time, to and from a `bytes.Buffer`. The ratio is of CPU time, over that of json for `Marshal` and that of gob for a stream.",
		"Struct", "Call", "Run by", "Wall, ns", "CPU, ns", "Ratio", "Bytes")
	return linked.withHost(ctx, nil, func(m *host.Manager) error {
		from := newSource(s.seed)
		return errors.Join(
			timeValues(ctx, s, m, "1 field", draw(count, func(i int) counter { return counter{i} })),
			timeValues(ctx, s, m, "3 fields", draw(count, from.triple)),
			timeValues(ctx, s, m, "8 fields, tagged", draw(count, from.sale)),
			timeValues(ctx, s, m, "slice, map and struct", draw(count, from.profile)),
			timeValues(ctx, s, m, "time, marshaler, pointer and interface", draw(count, from.visit)),
		)
	})
}

// valueCoder writes some values, and reads back what it wrote last.
type valueCoder[T any] struct {
	name  string
	write func([]T) (size int, err error)
	read  func([]T) error
}

func timeValues[T any](ctx context.Context, s *suite, m *host.Manager, shape string, values []T) error {
	kryo := serde.WithSerializer("kryo")
	singles := []valueCoder[T]{
		eachAlone("encoding/json", func(v *T) ([]byte, error) { return json.Marshal(*v) }, func(data []byte, v *T) error { return json.Unmarshal(data, v) }),
		eachAlone("serde, Java", func(v *T) ([]byte, error) { return serde.Marshal(*v) }, func(data []byte, v *T) error { return serde.Unmarshal(data, v) }),
		eachAlone("serde, Kryo",
			func(v *T) ([]byte, error) { return serde.Marshal(*v, kryo) }, func(data []byte, v *T) error { return serde.Unmarshal(data, v, kryo) }),
		eachAlone("host, linked", func(v *T) ([]byte, error) { return host.Marshal(ctx, m, *v) }, func(data []byte, v *T) (err error) {
			*v, err = host.Unmarshal[T](ctx, m, data)
			return err
		}),
	}
	streams := []valueCoder[T]{
		inStream[T]("gob", func(w io.Writer) coding { return gob.NewEncoder(w).Encode }, func(r io.Reader) coding { return gob.NewDecoder(r).Decode }),
		inStream[T]("serde, Java", func(w io.Writer) coding { return serde.NewEncoder(w).Encode }, func(r io.Reader) coding { return serde.NewDecoder(r).Decode }),
		inStream[T]("serde, Kryo",
			func(w io.Writer) coding { return serde.NewEncoder(w, kryo).Encode }, func(r io.Reader) coding { return serde.NewDecoder(r, kryo).Decode }),
	}
	return errors.Join(compareCoders(s, shape, "`Marshal`", singles, values), compareCoders(s, shape, "stream", streams, values))
}

// compareCoders prints a row for each coder, with its ratio to the first.
func compareCoders[T any](s *suite, shape, call string, coders []valueCoder[T], values []T) error {
	var first bench.Result
	for i, coder := range coders {
		r, err := coder.measure(s, values)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", shape, coder.name, err)
		}
		if i == 0 {
			first = r
		}
		perValue := 1e9 / float64(len(values))
		row(shape, call, coder.name, both(r.EncodeSeconds*perValue, r.DecodeSeconds*perValue), both(r.EncodeCPUSeconds*perValue, r.DecodeCPUSeconds*perValue),
			fmt.Sprintf("%.2f / %.2f", r.EncodeCPUSeconds/first.EncodeCPUSeconds, r.DecodeCPUSeconds/first.DecodeCPUSeconds), fmt.Sprint(r.Bytes/len(values)))
	}
	return nil
}

func (c valueCoder[T]) measure(s *suite, values []T) (r bench.Result, err error) {
	r.EncodeSeconds, r.EncodeCPUSeconds, err = bench.Time(s.atLeast, func() (err error) {
		r.Bytes, err = c.write(values)
		return err
	})
	if err != nil {
		return r, err
	}
	got := make([]T, len(values))
	r.DecodeSeconds, r.DecodeCPUSeconds, err = bench.Time(s.atLeast, func() error {
		clear(got)
		return c.read(got)
	})
	if err == nil && !reflect.DeepEqual(got, values) {
		err = errors.New("what was read back differs from what was written")
	}
	return r, err
}

func eachAlone[T any](name string, marshal func(*T) ([]byte, error), unmarshal func([]byte, *T) error) valueCoder[T] {
	var stored [][]byte
	write := func(values []T) (size int, _ error) {
		stored = stored[:0]
		for i := range values {
			data, err := marshal(&values[i])
			if err != nil {
				return 0, err
			}
			stored, size = append(stored, data), size+len(data)
		}
		return size, nil
	}
	read := func(values []T) (err error) {
		for i := 0; i < len(values) && err == nil; i++ {
			err = unmarshal(stored[i], &values[i])
		}
		return err
	}
	return valueCoder[T]{name, write, read}
}

// coding is a stream's Encode or Decode.
type coding func(any) error

func inStream[T any](name string, writeTo func(io.Writer) coding, readFrom func(io.Reader) coding) valueCoder[T] {
	var stored bytes.Buffer
	each := func(call coding, values []T) (err error) {
		for i := 0; i < len(values) && err == nil; i++ {
			err = call(&values[i])
		}
		return err
	}
	write := func(values []T) (int, error) {
		stored.Reset()
		err := each(writeTo(&stored), values)
		return stored.Len(), err
	}
	return valueCoder[T]{name, write, func(values []T) error { return each(readFrom(bytes.NewBuffer(stored.Bytes())), values) }}
}
