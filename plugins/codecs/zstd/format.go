package zstd

import "encoding/binary"

// A frame is a header, blocks, and perhaps a checksum: see RFC 8878.
const (
	magic = "\x28\xb5\x2f\xfd"
	// A skippable frame's magic is one of 0x50 to 0x5f, and then this.
	skippableMagic = "\x2a\x4d\x18"

	// These are flags of the byte after the magic.
	hasChecksum = 1 << 2
	hasLongSize = 3 << 6

	checksumSize    = 4
	blockHeaderSize = 3
	maxBlockSize    = 128 << 10

	// These are parts of a block's header.
	lastBlock = 1
	blockKind = 3 << 1
	kindRun   = 1 << 1
)

// frameHeader returns the header of a frame with a window of 1<<windowLog bytes.
func frameHeader(flags byte, windowLog int) []byte {
	return append([]byte(magic), flags, byte(windowLog-10)<<3)
}

// blockSize returns the stored size of the block that b begins with, header included.
func blockSize(b []byte) int {
	if b[0]&blockKind == kindRun {
		return blockHeaderSize + 1
	}
	return blockHeaderSize + int(b[0])>>3 + int(binary.LittleEndian.Uint16(b[1:]))<<5
}
