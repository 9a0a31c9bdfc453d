package kryo

import (
	"math"
	"math/big"

	"github.com/blockserde/blockserde/sdk/value"
)

// bigNumber is the codec of BigInteger: the length plus one, and the bytes. A
// BigDecimal has its scale after those.
type bigNumber struct{ scaled bool }

func (b bigNumber) read(in *Input, c *class) { b.readAs(in, c.literal) }

func (b bigNumber) readAs(in *Input, token *value.Class) {
	n := in.length()
	if n < 0 {
		in.w.Null()
		return
	}
	if n == 0 {
		in.corrupt("a big number has no bytes")
	}
	in.scratch = append(in.scratch[:0], in.Bytes(n)...)
	var scale int32
	if b.scaled {
		scale = in.Int(false)
	}
	in.w.Decimal(token, in.scratch, scale)
}

// number reads the next token as one that class c, with or without a scale, can hold.
func (b bigNumber) number(out *Output, c *class) (unscaled []byte, scale int32) {
	out.expect(value.Decimal, c)
	if _, unscaled, scale = out.r.Decimal(); scale != 0 && !b.scaled {
		out.refuse("a %s cannot hold a number of scale %d", c.name, scale)
	}
	if len(unscaled) == 0 {
		unscaled = []byte{0}
	}
	return unscaled, scale
}

func (b bigNumber) write(out *Output, c *class) {
	unscaled, scale := b.number(out, c)
	b.writeBody(out, unscaled, scale)
}

func (b bigNumber) writeBody(out *Output, unscaled []byte, scale int32) {
	out.length(len(unscaled))
	if out.Bytes(unscaled); b.scaled {
		out.Int(scale, false)
	}
}

// showWithin reads the Java number in Scala's of class c, if that holds one.
func (b bigNumber) showWithin(in *Input, c *class) bool {
	return in.inner(nil, func(java *class) {
		if java.codec != codec(b) {
			in.corrupt("a %s holds a %s", c.name, java.name)
		}
		b.readAs(in, c.semantic)
	})
}

// scalaNumber is the codec of a Scala number that is a Java one and nothing else.
func scalaNumber(b bigNumber, java string) view {
	return view{
		func(in *Input, c *class) {
			if !b.showWithin(in, c) {
				in.corrupt("a %s holds no number", c.name)
			}
		},
		func(out *Output, c *class) {
			out.beginInner(java)
			b.write(out, c)
		},
	}
}

// Scala 2.13's BigInt is a BigInteger, or null, and then a long. The least long
// means that the number is only in the BigInteger.
func showBigInt(in *Input, c *class) {
	isBig := bigNumber{}.showWithin(in, c)
	if small := in.Long(false); !isBig {
		in.w.Decimal(c.semantic, value.Unscaled(big.NewInt(small)), 0)
	}
}

func buildBigInt(out *Output, c *class) {
	unscaled, _ := bigNumber{}.number(out, c)
	if n := value.BigInt(unscaled); n.IsInt64() && n.Int64() != math.MinInt64 {
		out.Byte(tagNull)
		out.Long(n.Int64(), false)
		return
	}
	out.beginInner(value.BigIntegerClass)
	bigNumber{}.writeBody(out, unscaled, 0)
	out.Long(math.MinInt64, false)
}
