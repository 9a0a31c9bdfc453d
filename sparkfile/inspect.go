package sparkfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Report is what a file is, layer by layer, and whether it is whole.
type Report struct {
	File   string `json:"file"`
	Format Format `json:"format"`
	Bytes  int64  `json:"bytes"`
	Whole  bool   `json:"whole"`
	// Layers run from the disk inwards.
	Layers  []Layer `json:"layers"`
	Records int64   `json:"records"`
	// Classes counts the top-level values, the most frequent first.
	Classes    []ClassCount `json:"classes,omitempty"`
	Partitions []Partition  `json:"partitions,omitempty"`
	// Assumptions are what the bytes do not prove.
	Assumptions []string `json:"assumptions,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
	Damage      []Damage `json:"damage,omitempty"`
}

// Layer is one stage of a file. A serializer has no Out.
type Layer struct {
	Layer string `json:"layer"`
	Class string `json:"class"`
	In    int64  `json:"bytes_in"`
	Out   int64  `json:"bytes_out,omitempty"`
}

// ClassCount is the number of values of a class.
type ClassCount struct {
	Class string `json:"class"`
	Count int64  `json:"count"`
}

// Partition is one partition of a shuffle output.
type Partition struct {
	Index   int   `json:"index"`
	Bytes   int64 `json:"bytes"`
	Records int64 `json:"records"`
	Damaged bool  `json:"damaged,omitempty"`
	// Checksum is "agrees" or "disagrees", or empty if none was checked.
	Checksum string `json:"checksum,omitempty"`
}

// Damage is a place at which the reading stopped. The partitions after it are
// still read.
type Damage struct {
	File      string `json:"file"`
	Layer     string `json:"layer"`
	Partition int    `json:"partition"`
	// Start and Offset are those of an [Error] and of the [sdk.Error] in it.
	Start  int64 `json:"start"`
	Offset int64 `json:"offset"`
	// LastGoodRecord counts from 1 within the partition; 0 is none.
	LastGoodRecord int64 `json:"last_good_record"`
	// Truncated tells a cut from other damage.
	Truncated bool   `json:"truncated"`
	Message   string `json:"message"`
	Hint      string `json:"hint,omitempty"`
}

// Inspect reads the whole file. Bad data goes into the report; the error is for
// what kept the file from being looked at.
func (f *File) Inspect(ctx context.Context) (*Report, error) {
	in := inspection{file: f, report: &Report{File: f.Name, Layers: []Layer{}}, tally: tally{types: f.options.Types, classes: map[string]int64{}}}
	defer func(warn func(error)) { f.options.Warn = warn }(f.options.Warn)
	f.options.Warn = func(err error) { in.report.Warnings = append(in.report.Warnings, err.Error()) }
	err := f.eachStream(ctx,
		func(s *stream) error { return in.read(ctx, s) },
		func(s *stream, err error) error { return in.note(ctx, s, err) })
	if err = in.noteDamage(err); err != nil {
		return nil, err
	}
	r := in.report
	if r.Format, r.Whole = f.Format, len(r.Damage) == 0; f.Size >= 0 {
		r.Bytes = f.Size
	}
	if in.tally.mismatch != "" {
		r.Warnings = append(r.Warnings, in.tally.mismatch)
	}
	for class, count := range in.tally.classes {
		r.Classes = append(r.Classes, ClassCount{class, count})
	}
	slices.SortFunc(r.Classes, func(a, b ClassCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Class, b.Class)) })
	return r, nil
}

type inspection struct {
	file   *File
	report *Report
	tally  tally
	sample sample
	// weighed tells that Kryo's other modes were tried on whole data, or on damaged.
	weighed map[bool]bool
}

func (in *inspection) read(ctx context.Context, s *stream) error {
	f := in.file
	if f.Format == EventLog {
		return f.copyEvents(io.Discard, s, false)
	}
	in.sample = sample{}
	s.content = io.TeeReader(s.content, &in.sample)
	return f.eachBlock(ctx, s, func(block *host.TokenReader) error {
		return f.eachBatch(s, block, false, &in.tally, func(value.Batch) error { return nil })
	})
}

// note adds a stream that has been read to the report.
func (in *inspection) note(ctx context.Context, s *stream, failure error) error {
	r := in.report
	r.Records += s.records
	r.Bytes += int64(s.storedBytes)
	if in.file.encrypted() && !s.decrypted && s.storedBytes != s.compressedBytes {
		in.addLayer(Layer{"cipher", "AES/CTR/NoPadding", int64(s.storedBytes), int64(s.compressedBytes)})
	}
	in.addLayer(Layer{"codec", s.codec, int64(s.compressedBytes), int64(s.contentBytes)})
	in.addLayer(Layer{"serializer", s.serializer, int64(s.contentBytes), 0})
	if s.partition != NoPartition {
		p := Partition{Index: s.partition, Bytes: s.size, Records: s.records, Damaged: failure != nil}
		if s.checksum != nil && int64(s.storedBytes) == s.size {
			p.Checksum = map[bool]string{true: "agrees", false: "disagrees"}[s.checksum.agrees()]
		}
		r.Partitions = append(r.Partitions, p)
	}
	if err := in.noteDamage(failure); err != nil {
		return err
	}
	if failure != nil && s.misread {
		r.Damage[len(r.Damage)-1].Truncated = false
	}
	in.assume(s.assumption)
	if s.serializer != "" && in.file.pairs() && len(in.file.options.Types) == 0 {
		in.assume("the records are pairs of a key and a value, as in every shuffle and spill of an RDD")
	}
	if s.serializer == config.KryoSerializer && len(s.head) > 0 {
		in.weighKryo(ctx, failure != nil)
	}
	return nil
}

func (in *inspection) addLayer(l Layer) {
	layers := &in.report.Layers
	if i := slices.IndexFunc(*layers, func(known Layer) bool { return known.Class == l.Class }); i >= 0 {
		(*layers)[i].In += l.In
		(*layers)[i].Out += l.Out
	} else if l.Class != "" {
		*layers = append(*layers, l)
	}
}

func (in *inspection) assume(assumption string) {
	if assumption != "" && !slices.Contains(in.report.Assumptions, assumption) {
		in.report.Assumptions = append(in.report.Assumptions, assumption)
	}
}

// noteDamage takes an error about the data into the report, and returns any other.
func (in *inspection) noteDamage(err error) error {
	located, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	d := Damage{
		File: located.File, Partition: located.Partition, Start: located.Start, Offset: -1,
		LastGoodRecord: located.Records, Message: located.Err.Error(), Hint: located.Hint,
		Layer: "serializer", Truncated: errors.Is(err, sdk.ErrTruncated),
	}
	if cause, ok := errors.AsType[*sdk.Error](err); ok {
		d.Layer, d.Offset, d.Message = cmp.Or(cause.Layer, d.Layer), cause.Offset, fmt.Sprintf("%s: %s", cause.Fault, cause.Message)
	}
	in.report.Damage = append(in.report.Damage, d)
	return nil
}
