package lz4

import "math/bits"

const (
	prime1 = 2654435761
	prime2 = 2246822519
	prime3 = 3266489917
	prime4 = 668265263
	prime5 = 374761393
)

// checksum is lz4-java's: XXH32 under its seed, without the top four bits.
func checksum(b []byte) uint32 { return xxh32(b, 0x9747b28c) & 0x0fffffff }

func xxh32(b []byte, seed uint32) uint32 {
	h := seed + prime5
	if len(b) >= 16 {
		h = stripes(b, seed)
	}
	h += uint32(len(b))
	for b = b[len(b)&^15:]; len(b) >= 4; b = b[4:] {
		h = bits.RotateLeft32(h+le.Uint32(b)*prime3, 17) * prime4
	}
	for _, c := range b {
		h = bits.RotateLeft32(h+uint32(c)*prime5, 11) * prime1
	}
	h = (h ^ h>>15) * prime2
	h = (h ^ h>>13) * prime3
	return h ^ h>>16
}

// stripes hashes the whole groups of 16 bytes.
func stripes(b []byte, seed uint32) uint32 {
	v1, v2, v3, v4 := seed+prime1+prime2, seed+prime2, seed, seed-prime1
	for i := 0; i < len(b)-15; i += 16 {
		s := (*[16]byte)(b[i : i+16])
		v1 = round(v1, le.Uint32(s[0:]))
		v2 = round(v2, le.Uint32(s[4:]))
		v3 = round(v3, le.Uint32(s[8:]))
		v4 = round(v4, le.Uint32(s[12:]))
	}
	return bits.RotateLeft32(v1, 1) + bits.RotateLeft32(v2, 7) + bits.RotateLeft32(v3, 12) + bits.RotateLeft32(v4, 18)
}

func round(v, word uint32) uint32 { return bits.RotateLeft32(v+word*prime2, 13) * prime1 }
