package lz4

import (
	"sync"

	"github.com/pierrec/lz4/v4"
)

var compressors = sync.Pool{New: func() any { return new(lz4.CompressorCCompat) }}

func compressBound(n int) int { return lz4.CompressBlockBound(n) }

// compress writes src as an LZ4 block into dst, which has room for compressBound.
func compress(dst, src []byte) int {
	c := compressors.Get().(*lz4.CompressorCCompat)
	defer compressors.Put(c)
	n, err := c.CompressBlock(src, dst)
	if err != nil || n == 0 {
		return len(src)
	}
	return n
}
