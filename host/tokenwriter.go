package host

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/internal/stage"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// The open writers share batchBudget, down to minBatch each.
const (
	batchBudget = 16 << 20
	minBatch    = value.BatchSize / 8
)

// TokenWriter writes a block whose records' type is known only at run time. The
// generic writers are built on it. Its batches hold only whole records.
type TokenWriter struct {
	tokens *value.Writer
	// columns, if not nil, takes the generic writers' records where it can. Those that
	// it holds come after those in tokens.
	columns *bind.Scatter
	roots   int // of a batch of columns, or 0 if the serializer is to get none
	// open counts the manager's writers, which share a budget for their batches. A
	// writer is counted from its first minBatch bytes until it ends, fails or is collected.
	open    *atomic.Int64
	counted bool
	uncount runtime.Cleanup
	checkAt int // the size of a batch at which sendIfFull is next due
	encoder stage.Encoder
	cipher  *meter
	classes *bind.Classes
	rows    bool // the serializer needs a schema
	limits  value.Limits
	err     error
}

// NewTokenWriter opens a block for writing to w, as it is stored.
func (m *Manager) NewTokenWriter(ctx context.Context, id BlockID, w io.Writer, options ...StreamOption) (*TokenWriter, error) {
	return m.newTokenWriter(ctx, m.plan(id, options), w)
}

func (m *Manager) newTokenWriter(ctx context.Context, p *plan, w io.Writer) (*TokenWriter, error) {
	job, key, err := m.newRecordJob(ctx, p, true)
	if err != nil {
		return nil, err
	}
	if p.goTypes != (record.GoTypes{}) {
		key.Schema = bind.TypeKey(p.schema())
	}
	binder := m.binders.Get(key)
	if _, err := binder.Types(); err != nil {
		return nil, err
	}
	t := &TokenWriter{classes: binder.ForWriting(), rows: job.Serializer.Info().NeedsSchema, limits: p.block.Limits}
	t.roots = job.Stream.Columns
	job.Stream.Classes = t.classes
	w, t.cipher, err = m.encrypt(p, w)
	if err != nil {
		return nil, err
	}
	switch {
	case !t.classes.Learns():
		t.encoder, err = stage.Encode(ctx, job, w)
	case !p.single: // whose caller gets all errors from one call
		err = tryEncode(ctx, job, binder.ForReading())
		fallthrough
	default:
		t.encoder = &deferredEncoder{ctx: ctx, job: job, destination: w}
	}
	if err != nil {
		return nil, err
	}
	t.tokens, t.open = value.NewWriter(job.Serializer.Info().Order), &m.writers
	t.checkAt = minBatch
	return t, nil
}

// Classes returns the layouts by which objects are to be written.
func (t *TokenWriter) Classes() sdk.Classes { return t.classes }

// Write calls record, which appends whole values. If it fails, its tokens are
// dropped and the stream goes on; any other error is final.
func (t *TokenWriter) Write(record func(*value.Writer) error) error {
	if t.err != nil {
		return t.err
	}
	start := t.tokens.Pos()
	if err := record(t.tokens); err != nil {
		t.tokens.Truncate(start)
		return err
	}
	return t.endRecord()
}

func (t *TokenWriter) endRecord() error {
	if t.tokens.Len() < t.checkAt {
		return nil
	}
	return t.sendIfFull(t.tokens.Len(), value.BatchSize)
}

// scatter writes the record that the columns are bound to, and reports whether that
// is settled. Otherwise it is to be written as tokens.
func (t *TokenWriter) scatter() (done bool, err error) {
	switch {
	case !t.columns.Append():
		if t.columns.Len() > 0 {
			err = t.send()
		}
		return err != nil, err
	case t.columns.Size() < t.checkAt:
		return true, nil
	default:
		return true, t.sendIfFull(t.columns.Size(), value.ColumnBatchSize)
	}
}

// sendIfFull ends a batch at its full size, or early when many writers are open, as in a wide
// shuffle. It looks again after each minBatch, since the first of them sees no others yet.
func (t *TokenWriter) sendIfFull(size, full int) error {
	if !t.counted {
		t.open.Add(1)
		t.counted, t.uncount = true, runtime.AddCleanup(t, func(open *atomic.Int64) { open.Add(-1) }, t.open)
	}
	if share := int(min(batchBudget/t.open.Load(), int64(full))); size < share {
		t.checkAt = min(size+minBatch, share)
		return nil
	}
	return t.send()
}

func (t *TokenWriter) send() error {
	t.checkAt = minBatch
	if t.err == nil && t.tokens.Len() > 0 {
		t.fail(t.encoder.Encode(t.tokens.Batch()))
		t.tokens.Reset()
	}
	if t.err == nil && t.columns != nil && t.columns.Len() > 0 {
		t.fail(t.encoder.Encode(t.columns.Batch()))
		t.columns.Reset()
	}
	return t.err
}

// fail makes an error final, and frees what the stream shares with others.
func (t *TokenWriter) fail(err error) {
	if err == nil {
		return
	}
	t.err = err
	t.encoder.Abort()
	if t.counted {
		t.uncount.Stop()
		t.open.Add(-1)
		t.counted = false
	}
}

// Flush returns when the destination has enough to decode every record so far.
func (t *TokenWriter) Flush() error {
	if t.send() == nil {
		t.fail(t.encoder.Flush())
	}
	return t.err
}

// Close ends the block and leaves the destination open. The block is whole only
// if it returns nil. A second Close does nothing.
func (t *TokenWriter) Close() error {
	if t.tokens == nil {
		return nil
	}
	defer t.Abort()
	t.classes.Seal()
	if err := t.send(); err != nil {
		return err
	}
	return t.encoder.Close()
}

// Abort releases the stream without ending the block. It does nothing after
// Close, so it can be deferred.
func (t *TokenWriter) Abort() {
	if t.tokens != nil {
		t.fail(ErrClosed)
		t.cipher.report()
		if t.columns != nil {
			t.columns.Release()
		}
		t.tokens.Release()
		t.tokens, t.columns = nil, nil
	}
}
