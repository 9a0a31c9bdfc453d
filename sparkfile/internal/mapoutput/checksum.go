package mapoutput

import (
	"context"
	"fmt"
	"io"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/kind"
	"github.com/blockserde/blockserde/sparkfile/internal/store"
)

const sumsLayer = "shuffle checksum"

// readSums returns the checksums of some partitions, which are all 0 if the output has none.
func (o *Output) readSums(first, last int) ([]int64, error) {
	if o.sums.IsZero() {
		return make([]int64, last-first+1), nil
	}
	sums, err := o.sums.Open()
	if err != nil {
		return nil, err
	}
	defer sums.Close()
	if sums.Size != int64(o.Partitions)*longSize {
		return nil, fault.At(sdk.ErrCorrupt, sumsLayer, fault.NoOffset, "its %d bytes are not 8 for each partition of the index", sums.Size)
	}
	return readLongs(sums, first, last-first+1)
}

// Read holds a segment to its checksum, and then has read take its bytes, unless it has none.
func (o *Output) Read(ctx context.Context, m *host.Manager, s Segment, read func(io.Reader) error) (err error) {
	var data *store.File
	if s.Size > 0 {
		data, err = o.Data.Open()
		if err != nil {
			return err
		}
		defer data.Close()
	}
	if err := o.verify(ctx, m, data, s); err != nil || s.Size == 0 {
		return err
	}
	return read(data.Section(s.Start, s.Size))
}

func (o *Output) verify(ctx context.Context, m *host.Manager, data *store.File, s Segment) error {
	if o.sums.IsZero() {
		return nil
	}
	if agrees, err := o.agrees(ctx, data, s); agrees || err != nil {
		return err
	}
	if o.isStale == nil {
		isStale, err := o.hasStaleSums(ctx, m)
		if err != nil {
			return err
		}
		o.isStale = &isStale
	}
	if *o.isStale {
		return nil
	}
	return fmt.Errorf("%w: %w", kind.ErrChecksum, fault.At(sdk.ErrCorrupt, sumsLayer, fault.NoOffset,
		"the partition's bytes do not match %s; if Spark wrote them with %s=false, give that setting", o.sums.Base(), kind.FastMergeKey))
}

func (o *Output) agrees(ctx context.Context, data *store.File, s Segment) (bool, error) {
	const betweenChecks = 4 << 20 // of the context
	sum := o.algorithm.New()
	for done := int64(0); done < s.Size; done += betweenChecks {
		size := min(s.Size-done, betweenChecks)
		if _, err := io.Copy(sum, io.LimitReader(data.Section(s.Start+done, size), size)); err != nil { // the limit sizes the buffer
			return false, err
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
	}
	return int64(sum.Sum32()) == s.sum, nil
}

// hasStaleSums reports whether Spark itself left checksums that disagree. It sums its spills, and
// may then recompress them, or encrypt them again, which changes every partition.
func (o *Output) hasStaleSums(ctx context.Context, m *host.Manager) (bool, error) {
	mergesFast, err := m.Settings().Blocks[config.Shuffle].Conf.Bool(kind.FastMergeKey, true)
	if err != nil || !mergesFast || !m.Encrypts() {
		return !mergesFast, err
	}
	if o.Partitions == 1 {
		// Damage would look the same, so the codec has to tell.
		name := m.Pipeline(host.ShuffleBlock(0, 0, 0)).Codec
		if name == "" {
			return false, nil
		}
		codec, err := m.Registry().Find(ctx, sdk.RoleCodec, name)
		return codec.Checksum, err
	}
	segments, err := o.segments(0, o.Partitions-1)
	if err != nil {
		return false, err
	}
	data, err := o.Data.Open()
	if err != nil {
		return false, err
	}
	defer data.Close()
	for _, s := range segments {
		if agrees, err := o.agrees(ctx, data, s); agrees || err != nil {
			return false, err
		}
	}
	return true, nil
}
