package config

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// ReadKey reads an I/O encryption key that a file holds in hex. Its errors never
// quote the file's content.
func ReadKey(path string) ([]byte, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	digits := strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(text), "")), "0x")
	key, err := hex.DecodeString(digits)
	if n := len(key); err != nil || n != 16 && n != 24 && n != 32 {
		return nil, fmt.Errorf("%s: a key file holds 32, 48 or 64 hex digits and nothing else; this has %d characters",
			path, len(digits))
	}
	return key, nil
}
