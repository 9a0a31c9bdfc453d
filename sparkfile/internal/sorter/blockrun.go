package sorter

import (
	"fmt"
	"io"
	"math"

	"github.com/blockserde/blockserde/host"
)

// blockVisitor takes the partitions that have bytes, in order, each with a function that copies those.
type blockVisitor func(partition int, copyTo func(io.Writer) error) error

// blockRunWriter notes how many of a run's bytes each partition has.
type blockRunWriter[K, V any] struct {
	run       run[K, V]
	stream    io.Writer
	partition int
}

func (w *blockRunWriter[K, V]) start(partition int) io.Writer {
	w.partition = partition
	return w
}

func (w *blockRunWriter[K, V]) Write(p []byte) (int, error) {
	w.run.extend(w.partition, int64(len(p)))
	return w.stream.Write(p)
}

func (s *Sorter[K, V]) createBlockRun(write func(*blockRunWriter[K, V]) error) (_ run[K, V], err error) {
	var w blockRunWriter[K, V]
	w.run.spill, err = s.folder.create(func(id host.BlockID, file io.Writer) error {
		return s.wrap(id, file, s.blocks.ofRun, func(stream io.Writer) error {
			w.stream = stream
			return write(&w)
		})
	})
	return w.run, err
}

// wrap has write fill a stream that has a codec, if that is not "", and the cipher.
func (s *Sorter[K, V]) wrap(id host.BlockID, w io.Writer, codec string, write func(io.Writer) error) error {
	stream, err := s.Manager.WrapWriter(s.ctx, id, w, host.WithCodec(codec))
	if err != nil {
		return err
	}
	defer stream.Abort()
	if err := write(stream); err != nil {
		return err
	}
	return stream.Close()
}

// writeBlockRun spills the pairs that fill gives.
func (s *Sorter[K, V]) writeBlockRun(fill func(Sink[K, V]) error) (run[K, V], error) {
	return s.createBlockRun(func(w *blockRunWriter[K, V]) error {
		_, err := s.writeBlocks(w.start, fill, host.Plain(), host.WithCodec(s.blocks.ofBlocks))
		return err
	})
}

// copyToRun spills the bytes that fill gives.
func (s *Sorter[K, V]) copyToRun(fill func(blockVisitor) error) (run[K, V], error) {
	return s.createBlockRun(func(w *blockRunWriter[K, V]) error {
		return fill(func(partition int, copyTo func(io.Writer) error) error { return copyTo(w.start(partition)) })
	})
}

// copyToOutput encrypts a partition anew, as the one stream that a reader expects.
func (s *Sorter[K, V]) copyToOutput(partition int, copyTo func(io.Writer) error) error {
	return s.wrap(s.output.BlockID(partition), s.output.Start(partition), s.blocks.ofOutput, copyTo)
}

// blockSource is a run of blocks that is being read.
type blockSource struct {
	io.Reader
	path     string
	sections []section
}

// join visits the partitions that any run has, with their bytes in all of the runs.
func (s *Sorter[K, V]) join(runs []run[K, V], visit blockVisitor) error {
	sources := make(blockSources, len(runs))
	for i, r := range runs {
		file, err := r.spill.open()
		if err != nil {
			return err
		}
		defer file.Close()
		stream, err := s.Manager.WrapReader(s.ctx, r.spill.id, file, host.WithCodec(s.blocks.ofRun))
		if err != nil {
			return err
		}
		defer stream.Close()
		sources[i] = &blockSource{stream, r.spill.path, r.sections}
	}
	buffer := make([]byte, fileBufferSize)
	for partition := sources.next(); partition != math.MaxInt; partition = sources.next() {
		if err := visit(partition, func(w io.Writer) error { return sources.copy(w, partition, buffer) }); err != nil {
			return err
		}
	}
	for _, source := range sources {
		if _, err := io.Copy(io.Discard, source); err != nil { // its checksum is compared at its end
			return fmt.Errorf("%s: %w", source.path, err)
		}
	}
	return nil
}

type blockSources []*blockSource

// next returns the lowest partition that is left, or math.MaxInt.
func (all blockSources) next() int {
	lowest := math.MaxInt
	for _, source := range all {
		if len(source.sections) > 0 {
			lowest = min(lowest, source.sections[0].partition)
		}
	}
	return lowest
}

func (all blockSources) copy(w io.Writer, partition int, buffer []byte) error {
	for _, source := range all {
		if len(source.sections) == 0 || source.sections[0].partition != partition {
			continue
		}
		if _, err := io.CopyBuffer(w, io.LimitReader(source, source.sections[0].length), buffer); err != nil {
			return fmt.Errorf("copying from %s: %w", source.path, err)
		}
		source.sections = source.sections[1:]
	}
	return nil
}
