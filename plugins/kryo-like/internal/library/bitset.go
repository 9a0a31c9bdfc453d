package library

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// members reads a Seq of distinct ints that are not negative, and sorts them.
func members(out *graph.Output, c *graph.Class) []int32 {
	out.Expect(value.Seq, c)
	_, n := out.Tokens.Seq()
	members := make([]int32, n)
	for i := range members {
		out.Expect(value.Int, c)
		members[i] = out.Tokens.Int()
		if members[i] < 0 {
			out.Unsupported("a %s cannot hold %d", c.Name, members[i])
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}

// scalaBitSet is the serializer of Scala's immutable BitSet: the size, the largest
// member if there is one, and the distance of each from the one before.
type scalaBitSet struct{}

func (scalaBitSet) Read(in *graph.Input, c *graph.Class) {
	n := in.Count(in.Int(true))
	in.Tokens.Seq(in.TokenClass(c), n)
	if n == 0 {
		return
	}
	largest, member := in.Int(true), int64(0)
	for range n {
		member += int64(uint32(in.Int(true)))
		in.Tokens.Int(int32(member))
	}
	if member != int64(largest) {
		in.Corrupt("a BitSet ends with %d, not with its largest member %d", member, largest)
	}
}

func (scalaBitSet) Write(out *graph.Output, c *graph.Class) {
	members := members(out, c)
	out.Int(out.Count(len(members)), true)
	if len(members) > 0 {
		out.Int(members[len(members)-1], true)
	}
	var previous int32
	for _, member := range members {
		out.Int(member-previous, true)
		previous = member
	}
}

// javaBitSet is the serializer of java.util.BitSet: a count of words, and the words.
// Some may be spare, so an exact stream has a note of them.
type javaBitSet struct{}

func (javaBitSet) Read(in *graph.Input, c *graph.Class) {
	n := in.Count(in.Int(true))
	if n > math.MaxInt32/64+1 {
		in.Corrupt("a BitSet has %d words", n)
	}
	in.Scratch = append(in.Scratch[:0], in.Words(n, 8)...)
	if in.IsBigEndian() {
		value.SwapBytes(value.Long, in.Scratch)
	}
	if in.Exact {
		in.Tokens.Note(c.Name, 1)
		in.Tokens.Array(value.Long, in.Scratch)
		return
	}
	appendMembers(in, c, in.Scratch)
}

// appendMembers appends the Seq of the bits that are set in little-endian words.
func appendMembers(in *graph.Input, c *graph.Class, words []byte) {
	var members int
	for _, b := range words {
		members += bits.OnesCount8(b)
	}
	in.CheckSize(int64(members) * int64(value.Int.TokenSize()))
	in.Tokens.Seq(c.Semantic, in.Count(int32(members)))
	for i, b := range words {
		in.CheckTokens()
		for ; b != 0; b &= b - 1 {
			in.Tokens.Int(int32(8*i + bits.TrailingZeros8(b)))
		}
	}
}

func (javaBitSet) Write(out *graph.Output, c *graph.Class) {
	words := bitSetWords(out, c)
	out.Buf = value.Grow(out.Buf, len(words))
	out.Int(int32(len(words)/8), true)
	for ; len(words) > 0; words = words[8:] {
		out.Fixed64(int64(le.Uint64(words)))
	}
}

func bitSetWords(out *graph.Output, c *graph.Class) []byte {
	if out.OpenNote(c, 1) {
		element, words := out.Tokens.Array()
		if element != value.Long {
			out.Unsupported("the words of a %s are longs", c.Name)
		}
		return words
	}
	members := members(out, c)
	if len(members) == 0 {
		return nil
	}
	size := int(members[len(members)-1]/64+1) * 8
	out.Expand(size)
	words := make([]byte, size)
	for _, member := range members {
		words[member/8] |= 1 << (member % 8)
	}
	return words
}
