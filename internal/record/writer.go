package record

import (
	"context"
	"reflect"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Format is a linked serializer, and how its streams are opened.
type Format struct {
	Serializer stage.Instance
	Limits     value.Limits
	// Single is that of [sdk.Stream], and Debug is spark.serializer.extraDebugInfo.
	Single, Debug bool
}

func (f *Format) job(types []value.Type, classes sdk.Classes) stage.Job {
	return stage.Job{Serializer: f.Serializer, Stream: sdk.Stream{Types: types, Single: f.Single, Limits: f.Limits, Classes: classes}}
}

// Writer turns values into bytes, each as soon as it is given. It holds nothing but memory,
// and so need not be closed.
type Writer struct {
	job      stage.Job
	classes  *bind.Classes
	tokens   *value.Writer
	encoding *bind.Encoding
	stream   stage.Encoder // nil until it is needed
	// classesID is the ID that the classes had when the stream was opened.
	classesID uint64
	out       appender
	err       error
}

// appender is the serializer's destination.
type appender struct{ bytes []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.bytes = append(a.bytes, p...)
	return len(p), nil
}

// take returns the bytes, and lets go of them.
func (a *appender) take() []byte {
	bytes := a.bytes
	a.bytes = nil
	return bytes
}

// NewWriter starts a stream. Its values may be of any types if the binder's root is an interface.
func NewWriter(format *Format, binder *bind.Binder) (*Writer, error) {
	types, err := binder.Types()
	if err != nil {
		return nil, err
	}
	w := &Writer{classes: binder.ForWriting(), tokens: value.NewWriter(format.Serializer.Info().Order)}
	w.job, w.encoding = format.job(types, w.classes), w.classes.NewEncoding(w.tokens, format.Limits, format.Debug)
	return w, nil
}

// Append appends the stream's next value to dst. If it fails, the stream goes on unless the
// serializer cannot, and what has been appended is still part of it, as a header is.
func (w *Writer) Append(dst []byte, v reflect.Value) ([]byte, error) {
	if w.err != nil {
		return dst, w.err
	}
	if err := w.encoding.Encode(v); err != nil {
		return dst, err
	}
	w.out.bytes = dst
	err := w.send()
	switch {
	case err == nil:
		w.tokens.Reset()
	case stage.Resume(w.stream):
		w.tokens.Restart()
	default:
		w.err = err
		w.abort()
	}
	return w.out.take(), err
}

// appendStream appends a whole stream of one value to dst, and leaves the Writer as good as new.
func (w *Writer) appendStream(dst []byte, v reflect.Value) ([]byte, error) {
	w.out.bytes = dst
	err := w.encoding.Encode(v)
	if err == nil {
		err = w.sendLast()
	}
	w.encoding.Restart()
	return w.out.take(), err
}

func (w *Writer) sendLast() error {
	// The serializer's stream remembers layouts, so it serves again only under the same.
	w.classes.Seal()
	if w.classes.ID() != w.classesID {
		w.abort()
	}
	if err := w.send(); err != nil {
		w.abort()
		return err
	}
	if stage.Restart(w.stream) {
		return nil
	}
	defer w.abort()
	return w.stream.Close()
}

func (w *Writer) send() error {
	if w.stream == nil {
		stream, err := stage.Encode(context.Background(), w.job, &w.out)
		if err != nil {
			return err
		}
		w.stream, w.classesID = stream, w.classes.ID()
	}
	return w.stream.Encode(w.tokens.Batch())
}

func (w *Writer) abort() {
	if w.stream != nil {
		w.stream.Abort()
		w.stream = nil
	}
}
