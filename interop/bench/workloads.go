package main

import (
	"bytes"
	"encoding/json"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bench"
)

// comparison is a workload that Spark runs too: records of a block, or bytes
// through a codec.
type comparison struct {
	name  string
	block host.BlockID
	types []string
	conf  map[string]string
	codec string
	draw  func(*source) input
}

var (
	shuffleBlock   = host.ShuffleBlock(0, 0, 0)
	broadcastBlock = host.BroadcastBlock(0, "")
	wordTypes      = []string{"string", "int"}
	tupleTypes     = []string{"tuple(long,string,double)"}
)

var comparisons = []comparison{
	{name: "longs", block: shuffleBlock, types: []string{"long", "long"}, draw: longs},
	{name: "words", block: shuffleBlock, types: wordTypes, draw: words},
	{name: "tuples-kryo", block: broadcastBlock, types: tupleTypes, draw: tuples, conf: map[string]string{config.KeySerializer: config.KryoSerializer}},
	{name: "tuples-java", block: broadcastBlock, types: tupleTypes, draw: tuples},
	{name: "vectors", block: host.RDDBlock(0, 0), types: []string{"double[]"}, draw: vectors},
	{name: "small-block", block: shuffleBlock, types: wordTypes, draw: fewWords},
	{name: "lz4", codec: "lz4", draw: logs},
	{name: "lzf", codec: "lzf", draw: logs},
	{name: "snappy", codec: "snappy", draw: logs},
	{name: "zstd", codec: "zstd", draw: logs},
}

// maker gives a host the data to time.
type maker func(*host.Manager, host.BlockID) bench.Workload

// input is the same data for each contestant.
type input struct {
	// size counts the records, or else the bytes.
	size int
	// file returns the data as Spark's driver and the command read it.
	file func() ([]byte, error)
	// gob and cbor are nil for bytes.
	ours, gob, cbor maker
}

func longs(s *source) input    { return pairInput(draw(2_000_000, s.event)) }
func words(s *source) input    { return pairInput(draw(2_000_000, s.wordCount)) }
func fewWords(s *source) input { return pairInput(draw(200, s.wordCount)) }

func vectors(s *source) input {
	records := draw(30_000, s.vector)
	return recordInput(records, func(r []float64) any { return r },
		func(m *host.Manager, id host.BlockID) bench.Workload { return bench.Singles(m, id, records) })
}

func tuples(s *source) input {
	type tuple = jvm.Tuple3[int64, string, float64]
	records := draw(500_000, s.sale)
	return recordInput(records, func(r triple) any { return []any{r.ID, r.Text, r.Price} },
		func(m *host.Manager, id host.BlockID) bench.Workload {
			return bench.Singles(m, id, draw(len(records), func(i int) tuple {
				return tuple{V1: records[i].ID, V2: records[i].Text, V3: records[i].Price}
			}))
		})
}

func logs(s *source) input {
	text := s.log(400_000)
	return input{
		size: len(text),
		file: func() ([]byte, error) { return text, nil },
		ours: func(m *host.Manager, _ host.BlockID) bench.Workload { return bench.Bytes(m, text) },
	}
}

func pairInput[K, V any](records []pair[K, V]) input {
	return recordInput(records, func(r pair[K, V]) any { return []any{r.Key, r.Value} },
		func(m *host.Manager, id host.BlockID) bench.Workload {
			return bench.Pairs(m, id, draw(len(records), func(i int) host.Pair[K, V] {
				return host.Pair[K, V]{Key: records[i].Key, Value: records[i].Value}
			}))
		})
}

func recordInput[R any](records []R, asJSON func(R) any, ours maker) input {
	file := func() ([]byte, error) {
		var lines bytes.Buffer
		encoder := json.NewEncoder(&lines)
		for _, record := range records {
			if err := encoder.Encode(asJSON(record)); err != nil {
				return nil, err
			}
		}
		return lines.Bytes(), nil
	}
	return input{size: len(records), file: file, ours: ours, gob: rivalOf(gobFormat, records), cbor: rivalOf(cborFormat, records)}
}
