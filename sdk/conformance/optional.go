package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// optionalCases are those of the interfaces that a host uses only of a linked serializer.
func optionalCases() (cases []testCase) {
	for _, c := range []struct {
		name string
		run  func(harness[record]) error
	}{{"restart/encoder", restartEncoder}, {"restart/decoder", restartDecoder}, {"resume", resume}, {"step", step}, {"direct", direct}} {
		cases = append(cases, testCase{name: c.name, linkedToo: true, run: func(t *caseRun) error {
			if t.direct == nil {
				return skip("only a linked class has the interface, so conformance.TestSerializer checks it")
			}
			return opener[record](openSerializer).with(c.run)(t)
		}})
	}
	return cases
}

// offers returns a skip unless the stream has the interface T, and closes it.
func offers[T any](stream io.Closer, err error, what string) error {
	if err != nil {
		return during("opening a stream", err)
	}
	defer stream.Close()
	if _, ok := stream.(T); !ok {
		return skip("the class's " + what)
	}
	return nil
}

// send encodes each record in a batch of its own.
func send(encoder sdk.Encoder, tokens *value.Writer, records ...record) error {
	for _, r := range records {
		r.put(tokens)
		err := encoder.Encode(tokens.Batch())
		tokens.Reset()
		if err != nil {
			return during("writing", err)
		}
	}
	return nil
}

// inShortStreams checks a property of the records as streams of three, and as single values if the class has those.
func inShortStreams(k harness[record], property func(streams [][]record) error) error {
	f := k.driver.(*serializerDriver)
	content := slices.Concat(f.pool, f.medium(14))
	err := k.forAll(func(content []record) error {
		return during("in streams of three records and an empty one", property(slices.Insert(slices.Collect(slices.Chunk(content, 3)), min(len(content), 1), nil)))
	}, content)
	f.stream.Single = true
	if _, refused := k.write(f.pool[:1]); err != nil || isRefusal(refused) {
		return err
	}
	return k.forAll(func(content []record) error {
		return during("with each record as a single value", property(slices.Collect(slices.Chunk(content, 1))))
	}, content)
}

func restartEncoder(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	probe, err := f.serializer.NewEncoder(io.Discard, f.stream)
	if err := offers[sdk.Restarter](probe, err, "encoder is no sdk.Restarter"); err != nil {
		return err
	}
	return inShortStreams(k, func(streams [][]record) (err error) {
		var out sink
		var encoder sdk.Encoder
		tokens := value.NewWriter(f.order)
		for i, content := range streams {
			if encoder == nil {
				if encoder, err = f.serializer.NewEncoder(&out, f.stream); err != nil {
					return err
				}
				defer encoder.Close()
			}
			if err := send(encoder, tokens, content...); err != nil {
				return err
			}
			if tokens.Restart(); !encoder.(sdk.Restarter).Restart() {
				err, encoder = encoder.Close(), nil
			}
			if err := cmp.Or(err, k.expect(out.data, content)); err != nil {
				return during(fmt.Sprintf("stream %d of an encoder that restarts", i+1), err)
			}
			out.data = nil
		}
		return nil
	})
}

func restartDecoder(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	empty, err := k.write(nil)
	if err != nil {
		return err
	}
	probe, err := f.serializer.NewDecoder(bytes.NewReader(empty), f.stream)
	if err := offers[sdk.Restarter](probe, err, "decoder is no sdk.Restarter"); err != nil {
		return err
	}
	return inShortStreams(k, func(streams [][]record) error {
		var source bytes.Reader
		var decoder sdk.Decoder
		var p printer
		for i, content := range streams {
			stream, err := k.write(content)
			if err != nil {
				return err
			}
			source.Reset(stream)
			if decoder == nil {
				if decoder, err = f.serializer.NewDecoder(&source, f.stream); err != nil {
					return err
				}
				defer decoder.Close()
				p = printer{}
			}
			// Every other stream is left after its first batch, with input read ahead.
			enough := maxUnits
			if i%2 == 1 {
				enough = 1
			}
			got, err := f.readerOf(decoder.Decode, &p, decoder).gather(nil, usualRead, enough)
			if len(got) >= enough {
				content = content[:min(len(got), len(content))]
			}
			if err := k.compare(got, err, content); err != nil {
				return during(fmt.Sprintf("stream %d of a decoder that restarts", i+1), err)
			}
			if p.r.Restart(); !decoder.(sdk.Restarter).Restart() {
				decoder = nil
			}
		}
		return nil
	})
}

// resume looks for values that the class refuses, alone and after it has begun on a record.
func resume(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	probe, err := f.serializer.NewEncoder(io.Discard, f.stream)
	if err := offers[sdk.Resumer](probe, err, "encoder is no sdk.Resumer"); err != nil {
		return err
	}
	f.stream.Limits.ArrayLength.Max = lowArrayLength
	candidates := []put{
		object(madeClass("NotSerializable", func(c *value.Class) { c.Flags = 0 })),
		countingArray(value.Int, lowArrayLength+1).put,
	}
	for _, kind := range kinds {
		candidates = append(candidates, kind.values[len(kind.values)-1])
	}
	var refused []record
	for _, v := range candidates {
		for _, r := range recordsOf(f.order, v, seq(objectArray, item(str("ab")), v), seq(value.JavaList, f.pool[0].put, v), tuple(f.pool[0].put, v)) {
			if _, err := k.write([]record{r}); isRefusal(err) || err != nil && errors.Is(sdk.At(0, err), sdk.ErrLimit) {
				refused = append(refused, r)
			}
		}
	}
	if len(refused) == 0 {
		return skip("the class refuses none of the values that were tried")
	}
	for _, bad := range refused {
		if err := k.forAll(func(content []record) error { return resumesAfter(k, bad, content) }, f.pool[:1], f.pool); err != nil {
			return err
		}
	}
	return nil
}

// resumesAfter writes the refused record first, and between the content and the content again.
func resumesAfter(k harness[record], bad record, content []record) error {
	f := k.driver.(*serializerDriver)
	var out sink
	encoder, err := f.serializer.NewEncoder(&out, f.stream)
	if err != nil {
		return err
	}
	tokens := value.NewWriter(f.order)
	for i := 0; i < 2 && err == nil; i++ {
		if send(encoder, tokens, bad) == nil {
			err = errors.New("the value is refused in one stream, and taken in another")
			break
		}
		encoder.(sdk.Resumer).Resume()
		tokens.Restart()
		err = send(encoder, tokens, content...)
	}
	if err = cmp.Or(err, encoder.Close()); err == nil {
		err = k.expect(out.data, slices.Concat(content, content))
	}
	return during("twice, after refusing "+clip(bad.text)+" and resuming", err)
}

func step(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	empty, err := k.write(nil)
	if err != nil {
		return err
	}
	probe, err := f.serializer.NewDecoder(bytes.NewReader(empty), f.stream)
	if err := offers[sdk.Stepper](probe, err, "decoder is no sdk.Stepper"); err != nil {
		return err
	}
	return k.forAll(func(content []record) error {
		stream, err := k.write(content)
		if err != nil || len(content) == 0 {
			return err
		}
		ends, err := stepThrough(k, stream, content)
		if err != nil {
			return err
		}
		last := ends[len(content)]
		return cmp.Or(offsetAfterDecode(k, stream, ends), offsetAfterDecode(k, stream[:max(last-1, 0)], ends))
	}, f.short(), slices.Concat(f.pool, slices.Repeat(f.pool[:1], longRun), f.short()))
}

// stepThrough returns where the first 0, 1, 2 and more values end.
func stepThrough(k harness[record], stream []byte, content []record) ([]int64, error) {
	f := k.driver.(*serializerDriver)
	decoder, err := f.serializer.NewDecoder(bytes.NewReader(stream), f.stream)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	stepper := decoder.(sdk.Stepper)
	r, ends := f.readerOf(stepper.Step, new(printer), decoder), []int64{0}
	for i := range content {
		got, err := r.gather(nil, 1, 1)
		if err := k.compare(got, err, content[i:i+1]); err != nil {
			return nil, during(fmt.Sprintf("step %d must give one value", i+1), err)
		}
		start, end := ends[i], stepper.Offset()
		if end < start || end > int64(len(stream)) {
			return nil, fmt.Errorf("after step %d Offset is %d, which is not from %d to %d", i+1, end, start, len(stream))
		}
		if err := k.expect(stream[start:end], content[i:i+1]); err != nil {
			return nil, during(fmt.Sprintf("by Offset value %d is the bytes from %d to %d, but with those alone", i+1, start, end), err)
		}
		ends = append(ends, end)
	}
	got, err := r.gather(nil, 1, 1)
	return ends, during("a step after the last value", k.compare(got, err, nil))
}

// offsetAfterDecode reads a stream, which may be cut, to its end or its error.
func offsetAfterDecode(k harness[record], stream []byte, ends []int64) error {
	f := *k.driver.(*serializerDriver)
	if k.Columns {
		f.stream.Columns, f.stream.Ready = 1, true
	}
	decoder, err := f.serializer.NewDecoder(bytes.NewReader(stream), f.stream)
	if err != nil {
		return nil //nolint:nilerr // a cut may be found at once
	}
	defer decoder.Close()
	got, _ := f.readerOf(decoder.Decode, new(printer), decoder).gather(nil, usualRead, len(ends))
	if offset := decoder.(sdk.Stepper).Offset(); len(got) < len(ends) && offset != ends[len(got)] {
		return fmt.Errorf("the %d values that Decode gave of %d bytes end at %d, but Offset is %d", len(got), len(stream), ends[len(got)], offset)
	}
	return nil
}
