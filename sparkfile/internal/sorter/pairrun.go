package sorter

import (
	"fmt"
	"io"

	"github.com/blockserde/blockserde/host"
)

// streamSize is the bytes of pairs after which a run goes on in a new stream. A reader may have to
// keep much of a stream, as Java's keeps 100 objects however large, and a merge has many readers.
const streamSize = 256 << 10

// pairRunWriter writes a run as a series of streams, each of any number of partitions. So thousands
// of partitions cost no more than one.
type pairRunWriter[K, V any] struct {
	sorter *Sorter[K, V]
	run    run[K, V]
	id     host.BlockID
	file   io.Writer
	stream *host.PairWriter[K, V] // nil between streams
	size   int                    // of the stream's pairs in memory
	// lengths has the stored bytes of each stream.
	lengths []int64
}

func (s *Sorter[K, V]) spillOptions() []host.StreamOption {
	return []host.StreamOption{host.WithSerializer(s.Serializer), host.WithCodec(s.SpillCodec)}
}

// writePairRun spills the pairs that fill gives.
func (s *Sorter[K, V]) writePairRun(fill func(Sink[K, V]) error) (run[K, V], error) {
	w := &pairRunWriter[K, V]{sorter: s}
	defer w.abort()
	file, err := s.folder.create(func(id host.BlockID, file io.Writer) error {
		w.id, w.file = id, file
		if err := fill(w.add); err != nil {
			return err
		}
		return w.endStream()
	})
	if err != nil {
		return w.run, err
	}
	lengths := w.lengths
	w.run.name, w.run.spill = file.path, file
	w.run.pairs = func(yield func(host.Pair[K, V], error) bool) {
		if err := s.readPairRun(file, lengths, yield); err != nil {
			yield(host.Pair[K, V]{}, fmt.Errorf("%s: %w", file.path, err))
		}
	}
	return w.run, nil
}

func (w *pairRunWriter[K, V]) add(partition int, pair *host.Pair[K, V]) (err error) {
	s := w.sorter
	if w.stream == nil {
		w.lengths, w.size = append(w.lengths, 0), 0
		w.stream, err = host.NewPairWriter[K, V](s.ctx, s.Manager, w.id, w, s.spillOptions()...)
		if err != nil {
			return err
		}
	}
	if err := w.stream.Write(pair.Key, pair.Value); err != nil {
		return inPartition(partition, err)
	}
	w.run.extend(partition, 1)
	w.size += s.buffer.measure(pair)
	if w.size < streamSize {
		return nil
	}
	return w.endStream()
}

func (w *pairRunWriter[K, V]) Write(p []byte) (int, error) {
	w.lengths[len(w.lengths)-1] += int64(len(p))
	return w.file.Write(p)
}

func (w *pairRunWriter[K, V]) endStream() error {
	ended := w.stream
	if ended == nil {
		return nil
	}
	w.stream = nil
	return ended.Close()
}

func (w *pairRunWriter[K, V]) abort() {
	if w.stream != nil {
		w.stream.Abort()
	}
}

// readPairRun yields a run's pairs, and returns the error that ends them.
func (s *Sorter[K, V]) readPairRun(from *spill, lengths []int64, yield func(host.Pair[K, V], error) bool) error {
	file, err := from.open()
	if err != nil {
		return err
	}
	defer file.Close()
	for _, length := range lengths {
		for pair, err := range host.ReadPairs[K, V](s.ctx, s.Manager, from.id, io.LimitReader(file, length), s.spillOptions()...) {
			if err != nil || !yield(pair, nil) {
				return err
			}
		}
	}
	_, err = io.Copy(io.Discard, file) // its checksum is compared at its end
	return err
}
