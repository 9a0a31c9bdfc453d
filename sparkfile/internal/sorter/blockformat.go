package sorter

import (
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// blockFormat is how the codec is placed in a run of blocks. Such a run holds a block in the clear
// for each partition, within one stream that has the cipher. Blocks of a partition are joined as bytes.
type blockFormat struct {
	// The blocks have the output's codec if its streams can be joined and spills are to have it too.
	// Otherwise the run's stream and the output's blocks each have their own.
	ofBlocks, ofRun, ofOutput string
}

// anyBlock has the settings of every block of a shuffle.
var anyBlock = host.ShuffleBlock(0, 0, 0)

// chooseBlockFormat returns nil unless the serializer declares that its records can be moved as bytes.
func (s *Sorter[K, V]) chooseBlockFormat() (*blockFormat, error) {
	// The host picks one of two serializers by the Go types, and tells only which those are.
	// The one in use writes bare records, so one that does not is ruled out.
	given := host.WithSerializer(s.Serializer)
	configured := s.Manager.Pipeline(anyBlock, given)
	picked := s.Manager.Pipeline(anyBlock, given, host.OfTypes(value.Primitive(value.Long)))
	for _, candidate := range []host.Serializer{configured.Serializer, picked.Serializer} {
		offer, err := s.Manager.Registry().Find(s.ctx, sdk.RoleSerializer, candidate.Class)
		if err == nil && offer.Relocation {
			continue
		}
		if isBare, err := s.writesBareRecords(candidate); isBare || err != nil {
			return nil, nil
		}
	}
	codec := configured.Codec
	if codec == "" || codec != s.SpillCodec {
		return &blockFormat{ofRun: s.SpillCodec, ofOutput: codec}, nil
	}
	offer, err := s.Manager.Registry().Find(s.ctx, sdk.RoleCodec, codec)
	if offer.Concatenation {
		return &blockFormat{ofBlocks: codec}, err
	}
	return &blockFormat{ofRun: codec, ofOutput: codec}, err
}

// writesBareRecords reports whether a serializer's streams of these pairs have neither a header nor an end mark.
func (s *Sorter[K, V]) writesBareRecords(serializer host.Serializer) (bool, error) {
	var empty checksum
	none := func(func(host.Pair[K, V], error) bool) {}
	err := host.WritePairs(s.ctx, s.Manager, anyBlock, &empty, none, host.WithSerializer(serializer), host.WithCodec(""), host.Plain())
	return empty.size == 0, err
}
