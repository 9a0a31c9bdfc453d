package record

import (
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

func (f *Format) stream(binder *bind.Binder, classes *bind.Classes) sdk.Stream {
	types, _ := binder.Types() // using a faulty type reports it
	return sdk.Stream{Types: types, Single: f.Single, Limits: f.Limits, Classes: classes}
}

// Writer turns values into bytes, each as soon as it is given. It holds nothing but memory,
// and so need not be closed.
type Writer struct {
	encoder  stage.InlineEncoder // which opens when it is needed
	tokens   *value.Writer
	encoding *bind.Encoding
	classes  *bind.Classes
	// classesID is the ID that the classes had when the encoder was opened.
	classesID  uint64
	err        error
	serializer stage.Instance
	stream     sdk.Stream
}

// NewWriter starts a stream. Its values may be of any types if the binder's root is an interface.
func NewWriter(format *Format, binder *bind.Binder) *Writer {
	w := &Writer{serializer: format.Serializer, classes: binder.ForWriting(), tokens: value.NewWriter(format.Serializer.Info().Order)}
	w.stream, w.encoding = format.stream(binder, w.classes), w.classes.NewEncoding(w.tokens, format.Limits, format.Debug)
	return w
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
	dst, err := w.send(dst, false)
	switch {
	case err == nil:
		w.tokens.Reset()
	case w.encoder.Resume():
		w.tokens.Restart()
	default:
		w.err = err
		w.encoder.Abort()
	}
	return dst, err
}

// appendStream appends a whole stream of one value to dst, and leaves the Writer as good as new.
func (w *Writer) appendStream(dst []byte, v reflect.Value) ([]byte, error) {
	err := w.encoding.Encode(v)
	if err == nil {
		// The serializer's stream remembers layouts, so it serves again only under the same.
		w.classes.Seal()
		if w.classes.ID() != w.classesID {
			w.encoder.Abort()
		}
		dst, err = w.send(dst, true)
	}
	w.encoding.Restart()
	if err != nil {
		w.encoder.Abort()
		return nil, err
	}
	return dst, nil
}

func (w *Writer) send(dst []byte, isLast bool) (_ []byte, err error) {
	w.encoder.Bytes = dst
	if !w.encoder.IsOpen() {
		w.classesID = w.classes.ID()
		err = w.encoder.Open(w.serializer, w.stream)
	}
	if err == nil {
		err = w.encoder.Encode(w.tokens, isLast)
	}
	dst, w.encoder.Bytes = w.encoder.Bytes, nil
	return dst, err
}
