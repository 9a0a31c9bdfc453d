package sparkfile

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/internal/jsonview"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// View is a way to write records as JSON.
type View int

// The views.
const (
	// PlainView is for reading: it is the same whichever serializer wrote a value.
	PlainView View = iota
	// TypedView loses nothing: the serializer's bytes can be made from it again.
	TypedView
)

// WriteJSON writes the file's records to w as JSON Lines. If it fails, w has the
// whole records before the failure.
func (f *File) WriteJSON(ctx context.Context, w io.Writer, view View) error {
	typed := view == TypedView
	printer := jsonview.NewPrinter(w, jsonview.Options{Typed: typed, Pairs: f.pairs(), Limits: f.limits(), Types: f.options.Types})
	var options []host.StreamOption
	if typed {
		options = append(options, host.Exact())
	}
	tally := &tally{types: f.options.Types}
	err := f.read(ctx, func(s *stream) error {
		if f.Format == EventLog {
			return f.copyEvents(w, s, false)
		}
		if len(s.head) == 0 && s.partition != NoPartition {
			printer.Begin("") // holds the empty partition's place in the typed view
			if err := printer.End(); err != nil {
				return err
			}
		}
		return f.eachBlock(ctx, s, func(block *host.TokenReader) error {
			printer.Begin(s.serializer)
			err := f.eachBatch(s, block, typed, tally, func(batch value.Batch) error {
				if err := printer.Print(batch); err != nil || s.size >= 0 {
					return err
				}
				return printer.Flush() // a pipe's next batch may be long in coming
			})
			if ended := printer.End(); err == nil {
				err = ended
			}
			return err
		}, options...)
	})
	if flushed := printer.Flush(); err == nil {
		err = flushed
	}
	if tally.mismatch != "" {
		f.warn(fmt.Errorf("%s: %s", f.Name, tally.mismatch))
	}
	return err
}

// eachBatch passes on a block's batches, and counts their records.
func (f *File) eachBatch(s *stream, block *host.TokenReader, exact bool, t *tally, visit func(value.Batch) error) error {
	var tokens value.Reader
	perRecord, before, values := int64(1), s.records, int64(0)
	if f.pairs() {
		perRecord = 2
	}
	for {
		batch, err := block.Next()
		if err == io.EOF && values%perRecord != 0 { //nolint:errorlint // Next returns it bare
			return containerError(sdk.ErrTruncated, "serializer", int64(s.contentBytes),
				"the last key has no value; if the records are no pairs, give their --type")
		}
		if err != nil {
			return ignoreEOF(err)
		}
		if f.Format == ObjectFile && !exact {
			if batch, err = elementsOf(batch); err != nil {
				return err
			}
		}
		if err := visit(batch); err != nil {
			return err
		}
		for tokens.Load(batch); tokens.More(); {
			if t.count(&tokens, values, exact) {
				values++
			}
		}
		if s.records = before + values/perRecord; tokens.Err() != nil {
			return tokens.Err()
		}
	}
}

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
		return nil
	}
	return err
}

// elementsOf turns an object file's batch, which is one array, into a batch of the
// array's elements.
func elementsOf(b value.Batch) (value.Batch, error) {
	var r value.Reader
	r.Load(b)
	r.More()
	start := r.Pos()
	switch r.Peek() {
	case value.Seq:
		// Scope tokens take the place of the array's, so that references between the
		// elements keep their positions.
		r.Seq()
		b.Data = bytes.Clone(b.Data)
		copy(b.Data[start:], bytes.Repeat([]byte{byte(value.Scope)}, int(r.Pos()-start)))
	case value.Array:
		elem, elements := r.Array()
		b.Data = nil
		for i := 0; i < len(elements); i += elem.Width() {
			b.Data = append(append(b.Data, byte(elem)), elements[i:i+elem.Width()]...)
		}
	case value.Invalid:
	default:
		return b, containerError(sdk.ErrUnsupported, sequenceLayer, -1, "a value is a %s, not an array of records", r.Peek())
	}
	return b, r.Err()
}

// tally counts top-level values by class, and holds them against the given types.
type tally struct {
	types    []value.Type
	classes  map[string]int64 // nil if nobody asks
	mismatch string
	agreed   [2]value.Kind // the last kinds that fit the key's type and the value's
}

// count reads past the top-level value at index, and reports whether it is one:
// in an exact stream it may be mere syntax.
func (t *tally) count(r *value.Reader, index int64, exact bool) bool {
	kind := r.Peek()
	if exact {
		left := r.SkipToken()
		for range left {
			r.Skip()
		}
		return kind != value.Note || left > 0
	}
	if len(t.types) > 0 {
		t.compare(kind, int(index)&(len(t.types)-1))
	}
	if t.classes != nil {
		t.classes[className(r)]++
	}
	r.Skip()
	return true
}

func (t *tally) compare(found value.Kind, i int) {
	if t.agreed[i] == found || t.mismatch != "" {
		return
	}
	t.agreed[i] = found
	want := t.types[i].Kind()
	simple := want.IsPrimitive() || want == value.String || want == value.Array || want == value.Tuple
	if simple && found != want && found != value.Null && found != value.Ref {
		t.mismatch = fmt.Sprintf("a value of kind %s stands where the given type is %s; check the type, and spark.kryo.unsafe", found, t.types[i])
	}
}

// className names the class of the next value, and leaves the Reader where it is.
func className(r *value.Reader) string {
	defer r.Jump(r.Pos())
	if r.Peek() == value.Ref {
		r.Jump(r.Ref())
	}
	var class *value.Class
	switch kind := r.Peek(); kind {
	case value.Array:
		elem, _ := r.Array()
		return elem.String() + "[]"
	case value.Tuple:
		return fmt.Sprintf("scala.Tuple%d", r.Tuple())
	case value.Seq:
		class, _ = r.Seq()
	case value.Map:
		class, _ = r.Map()
	case value.Object:
		class, _ = r.Object()
	case value.Enum:
		class, _ = r.Enum()
	case value.Decimal:
		class, _, _ = r.Decimal()
	case value.Time:
		class, _, _ = r.Time()
	case value.Text:
		class, _ = r.Text()
	default:
		return kind.String()
	}
	return value.Type{Name: class.Name}.String()
}
