package bind

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/host/jvm"
)

// failure is an error on its way up, gathering its path.
type failure struct {
	err     error
	steps   []string // innermost first
	omitted int
}

// pathEnd is the number of steps that a long path keeps at each end.
const pathEnd = 10

func fail(err error) *failure {
	if err == nil {
		return nil
	}
	return &failure{err: err}
}

func failf(format string, args ...any) *failure { return fail(fmt.Errorf(format, args...)) }

func notSerializable(t reflect.Type, reason string) *failure {
	return fail(&jvm.NotSerializableError{Type: t.String(), Reason: reason})
}

func (f *failure) at(step string) *failure {
	if f == nil {
		return nil
	}
	if len(f.steps) == 2*pathEnd {
		f.steps = slices.Delete(f.steps, pathEnd, pathEnd+1)
		f.omitted++
	}
	f.steps = append(f.steps, step)
	return f
}

func (f *failure) atField(name string) *failure { return f.at("." + name) }
func (f *failure) atIndex(i int) *failure       { return f.at("[" + strconv.Itoa(i) + "]") }

// atKey names a map's entry by its key if that is short, and else by its place.
func (f *failure) atKey(key reflect.Value, i int) *failure {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	switch {
	case key.Kind() == reflect.String:
		return f.at(fmt.Sprintf("[%.40q]", key.String()))
	case isInteger(key.Kind()):
		return f.at(fmt.Sprintf("[%v]", key))
	default:
		return f.at(fmt.Sprintf("[entry %d]", i))
	}
}

func (f *failure) atKeyOf(i int) *failure { return f.at(fmt.Sprintf("[key of entry %d]", i)) }

func (f *failure) path(root reflect.Type) string {
	name, _, _ := strings.Cut(pointee(root).Name(), "[")
	if pointee(root).PkgPath() == "" {
		name = "record"
	}
	for i, step := range slices.Backward(f.steps) {
		if i == pathEnd-1 && f.omitted > 0 {
			name += fmt.Sprintf(".(%d more)", f.omitted)
		}
		name += step
	}
	return name
}

// report returns the public error for a failure within a record of type root.
func (f *failure) report(root reflect.Type, debug bool) error {
	cause, ok := errors.AsType[*jvm.NotSerializableError](f.err)
	if !ok {
		return &jvm.ValueError{Path: f.path(root), Err: withoutEOF(f.err)}
	}
	located := *cause
	if debug {
		located.Path = f.path(root)
	}
	return &located
}

// withoutEOF keeps the error of a user's method, such as an UnmarshalBinary that
// finds too few bytes, from passing for the end of the stream.
func withoutEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%v (%w)", err, io.ErrUnexpectedEOF) //nolint:errorlint // the cause is not to match
	}
	return err
}
