package sparkfile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/internal/jsonview"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

var typedStart = []byte(`{"blockserde":1,`)

// EncodeJSON is the reverse of [File.WriteJSON]: it writes the records that r
// holds as JSON Lines to w, as one block, a broadcast's only piece or a
// checkpoint's part. Of the options, Format, Block, Codec and Types apply.
//
// The typed view may hold several streams, which are written back to back. If w
// is a [*ShuffleWriter], each stream is a partition.
func EncodeJSON(ctx context.Context, env *host.Env, options Options, w io.Writer, r io.Reader, view View) error {
	f := newFile(env, options, "")
	if !slices.Contains([]Format{Block, Shuffle, Broadcast, Checkpoint}, f.Format) {
		return fmt.Errorf("%w: records can be written as a block, a shuffle, a broadcast or a checkpoint, not as %s", ErrOptions, f.Format)
	}
	e := encoding{file: f, destination: w}
	parsing := jsonview.Options{Typed: view == TypedView, Pairs: f.pairs(), Limits: f.limits(), Types: options.Types}
	if view == PlainView {
		var head []byte
		if head, r = peek(r); bytes.HasPrefix(head, typedStart) {
			return fmt.Errorf("%w: the input is in the typed view; give --typed", ErrOptions)
		}
		return e.writeStream(ctx, []host.StreamOption{host.OfTypes(options.Types...)}, func(block *host.TokenWriter) *jsonview.Parser {
			parsing.Classes = block.Classes()
			return jsonview.NewParser(r, parsing)
		})
	}
	parser := jsonview.NewParser(r, parsing)
	for {
		header, err := parser.Header()
		if err != nil {
			return ignoreEOF(err)
		}
		if header.Serializer == "" {
			if err := e.writeNothing(parser); err != nil {
				return err
			}
			continue
		}
		if err := e.allow(header.Serializer); err != nil {
			return fmt.Errorf("line %d: %w", parser.Line(), err)
		}
		exact := []host.StreamOption{host.Exact(), host.OfTypes(header.Types...), host.WithSerializer(host.Serializer{Class: header.Serializer})}
		if err := e.writeStream(ctx, exact, func(*host.TokenWriter) *jsonview.Parser { return parser }); err != nil {
			return err
		}
	}
}

type encoding struct {
	file        *File
	destination io.Writer
}

// allow keeps a name in the data from starting a plugin that the user did not choose.
func (e encoding) allow(serializer string) error {
	chosen := []string{config.JavaSerializer, config.KryoSerializer, config.UnsafeRowSerializer, e.file.settings().Serializer}
	if slices.Contains(chosen, serializer) {
		return nil
	}
	return fmt.Errorf("%w: the stream is that of %q; set %s to it", ErrOptions, serializer, config.KeySerializer)
}

// pipeline returns what the format and the options change of the block's pipeline.
func (e encoding) pipeline() (options []host.StreamOption) {
	f := e.file
	if f.Format == Checkpoint || f.Format == Broadcast { // Spark picks no Kryo for them
		options = append(options, host.WithSerializer(host.Serializer{Class: f.settings().Serializer}))
	}
	if f.Format == Checkpoint {
		options = append(options, host.Plain())
		if f.expectsCodec() {
			options = append(options, host.WithCodec(f.settings().Codec))
		}
	}
	if f.options.Codec != "" {
		options = append(options, host.WithCodec(f.options.Codec))
	}
	return options
}

func (e encoding) writeStream(ctx context.Context, options []host.StreamOption, open func(*host.TokenWriter) *jsonview.Parser) error {
	block, err := e.file.env.Manager().NewTokenWriter(ctx, e.file.block, e.destination, append(e.pipeline(), options...)...)
	if err != nil {
		return err
	}
	defer block.Abort()
	parser := open(block)
	ended := false
	next := func(w *value.Writer) error {
		err := parser.Next(w)
		ended = err == io.EOF //nolint:errorlint // only the bare value is a clean end
		return err
	}
	for err == nil {
		err = block.Write(next)
	}
	if !ended {
		return err
	}
	if err := block.Close(); err != nil {
		return err
	}
	e.endPartition()
	return nil
}

// writeNothing takes a stream that names no serializer: an empty partition.
func (e encoding) writeNothing(parser *jsonview.Parser) error {
	tokens := value.NewWriter(value.AsDeclared)
	defer tokens.Release()
	err := parser.Next(tokens)
	if err == nil {
		return sdk.ErrCorrupt.Errorf("line %d: the header before this value names no serializer", parser.Line())
	}
	e.endPartition()
	return ignoreEOF(err)
}

func (e encoding) endPartition() {
	if shuffle, ok := e.destination.(*ShuffleWriter); ok {
		shuffle.EndPartition()
	}
}
