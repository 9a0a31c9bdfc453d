package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blockserde/blockserde/sdk"
)

// declared skips a case for a class without the capability.
func declared(capability string, has func(*caseRun) bool, run func(*caseRun) error) func(*caseRun) error {
	return func(t *caseRun) error {
		if !has(t) {
			return skip("the class does not declare " + capability)
		}
		return run(t)
	}
}

func (k harness[U]) magic() error {
	return k.forAll(func(content []U) error {
		stream, err := k.write(content)
		if err == nil && len(content) > 0 && !bytes.HasPrefix(stream, k.Magic) {
			return fmt.Errorf("the class declares the Magic %x, but a stream begins %x", k.Magic, stream[:min(len(stream), len(k.Magic))])
		}
		return err
	}, k.short(), k.medium(4), k.medium(5))
}

func (k harness[U]) concatenation() error {
	return k.forAll(func(content []U) error {
		var joined []byte
		half := len(content) / 2
		for _, part := range [][]U{nil, content[:half], content[half:], nil, nil, content, nil} {
			stream, err := k.write(part)
			if err != nil {
				return err
			}
			joined = append(joined, stream...)
		}
		return during("the class declares Concatenation, but with the streams of both halves and of the whole back to back, and empty ones between",
			k.expect(joined, slices.Concat(content, content)))
	}, k.short(), k.medium(6))
}

func relocation(k harness[record]) error {
	return k.forAll(func(content []record) error {
		stream, marks, err := k.writeFlushed(content, 1)
		if err != nil || len(content) == 0 {
			return err
		}
		var moved []byte
		marks = append([]int{0}, marks...)
		for i := range slices.Backward(content) {
			moved = append(moved, stream[marks[i]:marks[i+1]]...)
		}
		moved = append(moved, stream[marks[len(content)]:]...)
		reversed := slices.Clone(content)
		slices.Reverse(reversed)
		return during("the class declares Relocation, but with the records' bytes in reverse order", k.expect(moved, reversed))
	}, k.medium(7))
}

func needsSchema(k harness[record]) error {
	stream, err := k.write(k.short())
	if err != nil {
		return err
	}
	bare := *k.driver.(*serializerDriver)
	bare.stream.Types = nil
	k.driver = &bare
	_, writing := k.write(k.short())
	_, reading := k.read(stream)
	for _, err := range []error{writing, reading} {
		if err == nil {
			return counterexample{errors.New("the class declares NeedsSchema, but runs a stream without one"), k.show(k.short())}
		}
		if isCrash(err) {
			return counterexample{during("without a schema", err), k.show(k.short())}
		}
	}
	return nil
}

func namedFields(k harness[record]) error {
	if k.NeedsSchema {
		return skip("the class declares NeedsSchema, and a row's fields are its schema's")
	}
	content := []record{kind{}.record(k.Info, item(integer(5)))}
	stream, err := k.write(content)
	if err != nil {
		return err
	}
	bare := *k.driver.(*serializerDriver)
	bare.stream.Classes = withoutOwnClasses{bare.stream.Classes}
	k.driver = &bare
	if err := k.expect(stream, content); err != nil {
		return counterexample{during("the class declares NamedFields, but without the object's layout", err), k.show(content)}
	}
	return nil
}

func exact(k harness[record]) error {
	f := k.driver.(*serializerDriver)
	return k.forAll(func(content []record) error {
		stream, err := k.write(content)
		if err != nil {
			return err
		}
		return during("the class declares Exact, but", rewrites(f.serializer, f.stream, true, stream))
	}, nil, k.medium(8))
}

// rewrites checks that a stream's tokens give its bytes again.
func rewrites(serializer sdk.Serializer, s sdk.Stream, exact bool, stream []byte) error {
	s.Exact = exact
	decoder, err := serializer.NewDecoder(bytes.NewReader(stream), s)
	if err != nil {
		return err
	}
	defer decoder.Close()
	var again bytes.Buffer
	encoder, err := serializer.NewEncoder(&again, s)
	if err != nil {
		return err
	}
	for err == nil {
		batch, end := decoder.Decode()
		err = cmp.Or(encoder.Encode(batch), end)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err := cmp.Or(err, encoder.Close()); err != nil || bytes.Equal(again.Bytes(), stream) {
		return err
	}
	return fmt.Errorf("a stream that is read and written again changes\nread:    %s\nwritten: %s", clip(showBytes(stream)), clip(showBytes(again.Bytes())))
}
