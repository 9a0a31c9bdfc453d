package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// pair and triple are records as a user of gob or CBOR would declare them.
type (
	pair[K, V any] struct {
		_     struct{} `cbor:",toarray"`
		Key   K
		Value V
	}
	triple struct {
		_     struct{} `cbor:",toarray"`
		ID    int64
		Text  string
		Price float64
	}
)

const epochMillis = 1_700_000_000_000

// source draws the inputs.
type source struct {
	*rand.Rand
	vocabulary []string
}

func newSource(seed uint64) *source {
	const letters = "etaoinshrdlcumwfgypbvk"
	s := &source{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.vocabulary = draw(20_000, func(int) string {
		return string(draw(2+s.IntN(11), func(int) byte { return letters[s.IntN(len(letters))] }))
	})
	return s
}

func draw[T any](count int, one func(i int) T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = one(i)
	}
	return all
}

// word follows Zipf's law: the logarithm of its rank is uniform.
func (s *source) word() string {
	return s.vocabulary[int(math.Pow(float64(len(s.vocabulary)), s.Float64()))-1]
}

func (s *source) sentence(words int) string {
	return strings.Join(draw(words, func(int) string { return s.word() }), " ")
}

func (s *source) wordCount(int) pair[string, int32] {
	return pair[string, int32]{Key: s.word(), Value: s.Int32N(100)}
}

func (s *source) event(i int) pair[int64, int64] {
	return pair[int64, int64]{Key: s.Int64N(1 << 20), Value: epochMillis + int64(i)*7}
}

func (s *source) vector(int) []float64 {
	return draw(128, func(int) float64 { return math.Round(s.NormFloat64()*1e4) / 1e4 })
}

func (s *source) sale(i int) triple {
	return triple{ID: int64(i), Text: s.sentence(2), Price: float64(s.IntN(100_000)) / 100}
}

func (s *source) log(lines int) (text []byte) {
	for i := range int64(lines) {
		text = fmt.Appendf(text, `{"time": %d, "task": %d, "host": "node-%d", "message": %q}`+"\n",
			epochMillis+i*13, s.IntN(9999), s.IntN(64), s.sentence(3+s.IntN(12)))
	}
	return text
}
