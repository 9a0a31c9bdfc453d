package sorter

import (
	"bytes"
	"io"

	"github.com/blockserde/blockserde/host"
)

// bypass holds pairs as the bytes of a stream for each partition, like Spark's BypassMergeSortShuffleWriter.
// Streams stay open across spills, so a pair is neither copied nor serialized twice, whatever the serializer.
// It takes over from the buffer where the budget has room for that many streams.
type bypass[K, V any] struct {
	streams []*stream[K, V] // by partition, each nil until its first pair
	codec   string
	// size is the bytes that the streams have given since the last spill, and limit what they leave of the budget.
	size, limit int
}

// stream is a partition's open block, with its newest bytes.
type stream[K, V any] struct {
	pairs  *host.PairWriter[K, V]
	chunks [][]byte
	size   *int
}

func (s *stream[K, V]) Write(p []byte) (int, error) {
	chunk := bytes.Clone(p)
	s.chunks = append(s.chunks, chunk)
	*s.size += cap(chunk) + sizeOf[[]byte]()
	return len(p), nil
}

func (s *stream[K, V]) drain(w io.Writer) error {
	for _, chunk := range s.chunks {
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	s.chunks = nil
	return nil
}

// A stream's buffers grow to its largest record, so the first pairs have to show that they are small.
const samplePairs, sampleSize = 256, 1 << 20

// streamsSize returns about the memory of so many open streams. Each has its codec's blocks, and they share
// a budget for their batches.
func streamsSize(streams int) int64 {
	const own, batches, allBatches = 320 << 10, 768 << 10, 24 << 20
	return int64(streams)*own + min(int64(streams)*batches, allBatches)
}

// startBypass moves the buffer's pairs to streams, if those fit.
func (s *Sorter[K, V]) startBypass() error {
	codec := s.Manager.Pipeline(anyBlock).Codec
	limit := int64(s.Memory) - streamsSize(s.output.Partitions())
	if limit < int64(s.Memory/4) || s.buffer.size > sampleSize || s.spills > 0 || codec != "" && codec != s.SpillCodec {
		return nil
	}
	s.bypass = &bypass[K, V]{streams: make([]*stream[K, V], s.output.Partitions()), codec: codec, limit: int(limit)}
	s.blocks = new(blockFormat)
	if codec == "" {
		s.blocks.ofRun = s.SpillCodec
	}
	return s.buffer.drain(func(partition int, pair *host.Pair[K, V]) error {
		return s.addToStream(partition, pair.Key, pair.Value)
	})
}

func (s *Sorter[K, V]) addToStream(partition int, key K, value V) (err error) {
	b := s.bypass
	to := b.streams[partition]
	if to == nil {
		to = &stream[K, V]{size: &b.size}
		id := s.output.BlockID(partition)
		to.pairs, err = host.NewPairWriter[K, V](s.ctx, s.Manager, id, to, host.WithSerializer(s.Serializer), host.WithCodec(b.codec), host.Plain())
		if err != nil {
			return err
		}
		b.streams[partition] = to
	}
	if err := to.pairs.Write(key, value); err != nil {
		return inPartition(partition, err)
	}
	if b.size < b.limit {
		return nil
	}
	return s.spill()
}

// drain visits the partitions that have new bytes, each with a function that hands those over.
func (b *bypass[K, V]) drain(visit blockVisitor) error {
	b.size = 0
	for partition, from := range b.streams {
		if from != nil && len(from.chunks) > 0 {
			if err := visit(partition, from.drain); err != nil {
				return err
			}
		}
	}
	return nil
}

// end has the streams give their last bytes.
func (b *bypass[K, V]) end() error {
	for partition, s := range b.streams {
		if s != nil {
			if err := s.pairs.Close(); err != nil {
				return inPartition(partition, err)
			}
		}
	}
	return nil
}

func (b *bypass[K, V]) abort() {
	for _, s := range b.streams {
		if s != nil {
			s.pairs.Abort()
		}
	}
}
