package jtext

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/sdk"
)

func TestTheJVMsForms(t *testing.T) {
	for _, c := range []struct {
		text  string
		nul   NUL
		hex   string
		units int
	}{
		{"a\x00", OneByteNUL, "6100", 2},
		{"a\x00", TwoByteNUL, "61c080", 2},
		{"é\ufffd", TwoByteNUL, "c3a9efbfbd", 2},
		{"😀", OneByteNUL, "eda0bdedb880", 2},
		{"\xed\xb8\x80\xed\xa0\xbdx", OneByteNUL, "edb880eda0bd78", 3}, // two lone surrogates
	} {
		encoded, units, err := Encode(nil, []byte(c.text), c.nul)
		decoded, ok := Decode(nil, encoded)
		if fmt.Sprintf("%x", encoded) != c.hex || units != c.units || err != nil || !ok || string(decoded) != c.text {
			t.Errorf("%q is %x in %d units (%v), and reads as %q", c.text, encoded, units, err, decoded)
		}
	}
}

func TestBadTextIsRefused(t *testing.T) {
	for _, text := range []string{"\xff", "\xc0\x80", "a\xe2\x82"} {
		if _, _, err := Encode(nil, []byte(text), TwoByteNUL); !errors.Is(err, sdk.ErrUnsupported) {
			t.Errorf("encoding %q gave %v", text, err)
		}
	}
	for _, stored := range []string{"😀", "\x80", "\xe2\x82"} {
		if _, ok := Decode(nil, []byte(stored)); ok {
			t.Errorf("%q decodes", stored)
		}
	}
}

func TestOneCharacterAtAnyPlace(t *testing.T) {
	for before := range 75 {
		for after := range 42 {
			for odd, want := range map[string]struct{ ascii, basic bool }{
				"\x00": {true, true}, "é": {false, true}, "\uffff": {false, true}, "😀": {}, "\x80": {}, "\xed\xa0\x80": {},
			} {
				s := []byte(strings.Repeat("a", before) + odd + strings.Repeat("z", after))
				if units, basic := BasicUnits(s); IsASCII(s) != want.ascii || basic != want.basic || basic && units != before+1+after {
					t.Fatalf("%q: ASCII %t, basic %t, %d units", s, IsASCII(s), basic, units)
				}
			}
		}
	}
}
