package bind

import (
	"fmt"
	"math/big"

	"github.com/shopspring/decimal"
)

// maxZeros bounds the digits that a change of scale may add, since four bytes of
// scale could ask for gigabytes.
const maxZeros = 400

func powerOfTen(n int64) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }

// rescale returns the same number at another scale, if it has one there.
func rescale(unscaled *big.Int, from, to int64) (*big.Int, bool) {
	switch {
	case from == to || unscaled.Sign() == 0:
		return unscaled, true
	case to-from > maxZeros || from-to > int64(unscaled.BitLen()):
		return nil, false
	case to > from:
		return new(big.Int).Mul(unscaled, powerOfTen(to-from)), true
	}
	quotient, rest := new(big.Int).QuoRem(unscaled, powerOfTen(from-to), new(big.Int))
	return quotient, rest.Sign() == 0
}

// showDecimal returns a number for a message, at a length that suits one.
func showDecimal(unscaled *big.Int, scale int64) string {
	switch {
	case unscaled.BitLen() > 256:
		return fmt.Sprintf("a number of %d bits", unscaled.BitLen())
	case scale < 0 || scale > 80:
		return fmt.Sprintf("%ve%d", unscaled, -scale)
	default:
		return decimal.NewFromBigInt(unscaled, int32(-scale)).String()
	}
}
