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

// Writer turns values into bytes, each as soon as it is given: directly where it can, and
// else through tokens. It holds nothing but memory, and so need not be closed.
type Writer struct {
	encoder stage.InlineEncoder // which opens when it is needed
	// direct serves the open encoder. It is nil if that takes only tokens.
	direct   *bind.Direct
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
	if w.err == nil && !w.encoder.IsOpen() {
		dst, w.err = w.open(dst, false)
	}
	if w.err != nil {
		return dst, w.err
	}
	if w.direct != nil {
		var done bool
		if dst, done, w.err = w.appendDirect(dst, v, false); done {
			return dst, w.err
		}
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
func (w *Writer) appendStream(dst []byte, v reflect.Value) (_ []byte, err error) {
	var done bool
	if w.direct != nil && w.encoder.IsOpen() {
		dst, done, err = w.appendDirect(dst, v, true)
	}
	if !done {
		dst, err = w.appendTokens(dst, v)
		w.encoding.Restart()
	}
	if err != nil {
		w.encoder.Abort()
		return nil, err
	}
	return dst, nil
}

// appendTokens is appendStream's way through tokens. The first value takes it, and so
// tells under which classes the encoder is to be opened.
func (w *Writer) appendTokens(dst []byte, v reflect.Value) (_ []byte, err error) {
	if err := w.encoding.Encode(v); err != nil {
		return dst, err
	}
	// The serializer's stream remembers layouts, so it serves again only under the same.
	w.classes.Seal()
	if w.classes.ID() != w.classesID {
		w.encoder.Abort()
	}
	if !w.encoder.IsOpen() {
		if dst, err = w.open(dst, true); err != nil {
			return dst, err
		}
	}
	return w.send(dst, true)
}

// open opens the encoder. sealed tells that its classes are final.
func (w *Writer) open(dst []byte, sealed bool) (_ []byte, err error) {
	w.encoder.Bytes, w.classesID, w.direct = dst, w.classes.ID(), nil
	err = w.encoder.Open(w.serializer, w.stream)
	dst, w.encoder.Bytes = w.encoder.Bytes, nil
	if encoder := w.encoder.Direct(); encoder != nil {
		w.direct = bind.NewDirect(w.encoding, encoder, sealed)
	}
	return dst, err
}

func (w *Writer) send(dst []byte, isLast bool) (_ []byte, err error) {
	w.encoder.Bytes = dst
	err = w.encoder.Encode(w.tokens, isLast)
	dst, w.encoder.Bytes = w.encoder.Bytes, nil
	return dst, err
}

// appendDirect reports false if the value is left to tokens. An error ends the encoder.
func (w *Writer) appendDirect(dst []byte, v reflect.Value, isLast bool) (_ []byte, done bool, err error) {
	defer func() {
		if !done && !w.direct.InUserCode {
			if cause := recover(); cause != nil {
				w.direct.Abandon()
				w.direct, done, err = nil, true, w.encoder.Panicked(cause)
			}
		}
	}()
	data, ok := w.direct.Write(v)
	if !ok {
		return dst, false, nil
	}
	dst = stage.Append(dst, data)
	if isLast {
		err = w.encoder.Finish()
		if w.encoder.Bytes != nil {
			dst, w.encoder.Bytes = append(dst, w.encoder.Bytes...), nil
		}
	}
	return dst, true, err
}
