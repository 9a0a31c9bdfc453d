package serde

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"strings"

	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk/format"
)

// Decoder reads the values of one stream. It gives each as soon as its bytes have
// arrived, may read ahead of it, and needs no Close.
type Decoder struct {
	configuration
	source io.Reader
	// serializer is nil until the first bytes have told it. Then one of reader and stepper is set.
	serializer *serializer
	reader     *record.Reader
	stepper    *record.Stepper
	last       lastSingle
	err        error // that is final, unless the reader or the stepper keeps it
}

// NewDecoder returns a Decoder of r, which it does not read yet. As [Unmarshal] does, it recognises
// Java serialization. A bad option is the error of each Decode.
func NewDecoder(r io.Reader, options ...Option) *Decoder {
	d := &Decoder{source: r}
	d.configuration, d.err = configure(options)
	return d
}

// Decode reads the next value into what v points to, by the rules of [Unmarshal]. Targets may differ
// in type. The error is io.EOF only if the input ends between two values.
//
// A value that does not fit its target is skipped, and the stream goes on. Damage is final. Under
// Kryo, a value of an unknown class stays next, for a target that describes the class.
//
// In Java serialization a value may refer to an object of an earlier one. The two may then
// share a pointer, a map or a slice, as they did on the JVM.
func (d *Decoder) Decode(v any) error {
	target, err := targetOf(v)
	if err != nil {
		return err
	}
	if err := d.start(); err != nil {
		return err
	}
	d.err = errInterrupted
	err = d.read(target)
	d.err = nil
	return err
}

func (d *Decoder) read(target reflect.Value) error {
	if d.reader != nil {
		return d.reader.Read(target)
	}
	single, err := d.last.get(&d.configuration, d.serializer, target.Type())
	if err != nil {
		return err
	}
	return d.stepper.Read(single, target)
}

// More waits for input, and reports whether the next Decode returns anything but io.EOF.
func (d *Decoder) More() bool {
	switch err := d.start(); {
	case err != nil:
		return err != io.EOF //nolint:errorlint // only the bare value is a clean end
	case d.reader != nil:
		return d.reader.More()
	default:
		return d.stepper.More()
	}
}

func (d *Decoder) start() error {
	if d.serializer == nil && d.err == nil {
		d.err = d.open()
	}
	return d.err
}

func (d *Decoder) open() error {
	head, rest := d.readHead()
	if len(head) == 0 || rest.err != nil && !errors.Is(rest.err, io.EOF) && d.mayBeJava(head) {
		return rest.err
	}
	s, err := d.reading(head)
	if err != nil {
		return err
	}
	d.serializer = s
	if s.canStep() {
		d.stepper = record.NewStepper(head, rest)
	} else {
		d.reader = record.NewReader(&s.format, d.binder(s, nil), &stage.Input{First: head, Rest: rest})
	}
	return nil
}

// mayBeJava reports whether head is too short to tell.
func (d *Decoder) mayBeJava(head []byte) bool {
	return len(head) < len(d.java.magic) && bytes.HasPrefix(d.java.magic, head)
}

// readHead waits for no more bytes than tell the serializer, since a whole value of Kryo's may be just one.
func (d *Decoder) readHead() (head []byte, rest *stickyReader) {
	const headSize = 512
	head, rest = make([]byte, 0, headSize), &stickyReader{source: d.source}
	for rest.err == nil && d.mayBeJava(head) {
		n, _ := rest.Read(head[len(head):cap(head)])
		head = head[:len(head)+n]
	}
	return head, rest
}

// stickyReader repeats its source's first error, which may have come with the head.
type stickyReader struct {
	source io.Reader
	err    error
}

// NeverWaits lets the serializer read on to the end. That is not so for a buffer or a
// file, which may get more values after these have been read.
func (r *stickyReader) NeverWaits() bool {
	switch r.source.(type) {
	case *bytes.Reader, *strings.Reader:
		return true
	}
	return false
}

// BytesAtHand lets the serializer read on to what is the end for now.
func (r *stickyReader) BytesAtHand() int {
	switch source := r.source.(type) {
	case *bytes.Buffer:
		return source.Len()
	case *os.File:
		info, err := source.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return 0
		}
		if offset, err := source.Seek(0, io.SeekCurrent); err == nil {
			return int(min(max(info.Size()-offset, 0), math.MaxInt32/2))
		}
	}
	return 0
}

func (r *stickyReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = format.ReadSome(func() (int, error) { return r.source.Read(p) })
	}
	return n, r.err
}
