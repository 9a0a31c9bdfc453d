package mem

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestViewsShareTheirMemory(t *testing.T) {
	numbers := []int32{1, -2}
	image := Image(numbers)
	want, _ := binary.Append(nil, binary.NativeEndian, numbers)
	if !bytes.Equal(image, want) {
		t.Errorf("Image = %x, want %x", image, want)
	}
	clear(image)
	if numbers[1] != 0 {
		t.Error("Image made a copy")
	}
	if got := String(Bytes("text")); got != "text" {
		t.Errorf("String(Bytes) = %q", got)
	}
	if len(Image[int64](nil))+len(Bytes(""))+len(String(nil)) != 0 {
		t.Error("a view of nothing is not empty")
	}
}

func TestMoveShortSeesEveryByte(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGH"
	var block [ShortSize]byte
	for n := range len(letters) {
		text := letters[:n]
		if ok := MoveShort(&block, text); ok != (n <= ShortSize) || ok && string(block[:n]) != text {
			t.Errorf("%q gives %q, %t", text, block, ok)
		}
		for i := range n {
			for _, odd := range []string{"\x00", "\x80", "\xff"} {
				if changed := text[:i] + odd + text[i+1:]; MoveShort(&block, changed) {
					t.Errorf("%q passes", changed)
				}
			}
		}
	}
}
