package value

import "math/big"

// Unscaled returns n as a [Decimal] holds it: big-endian two's complement in
// the fewest bytes, like Java's BigInteger.toByteArray.
func Unscaled(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	b := Unscaled(new(big.Int).Not(n))
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// BigInt is the inverse of [Unscaled]. No bytes are zero.
func BigInt(unscaled []byte) *big.Int {
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return n
}
