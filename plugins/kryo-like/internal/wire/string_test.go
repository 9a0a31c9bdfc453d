package wire

import (
	"bytes"
	"strings"
	"testing"
)

func TestTextIsTheSameWithRoomAroundIt(t *testing.T) {
	letters := strings.Repeat("abcdefghij", 4)
	for n := range len(letters) {
		for at := range n + 1 {
			for _, odd := range []string{"", "é"} {
				text := letters[:at] + odd + letters[at:n]
				var tight, roomy Output
				roomy.Buf = make([]byte, 0, 4*ShortWindow)
				roomy.Text([]byte(text + strings.Repeat("\xff", ShortWindow))[:len(text)])
				tight.anyText([]byte(text))
				if !bytes.Equal(roomy.Buf, tight.Buf) {
					t.Fatalf("%q is %q, want %q", text, roomy.Buf, tight.Buf)
				}
			}
		}
	}
}
