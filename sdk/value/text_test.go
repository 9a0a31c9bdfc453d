package value_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk/value"
)

func TestValidStringAtEachLengthAndPlace(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJ"
	w := value.NewWriter(value.ByName)
	var r value.Reader
	for n := range len(letters) {
		for at := range n + 1 {
			for _, odd := range []string{"", "é", "\xff"} {
				s := strings.Join([]string{letters[:at], letters[at:n]}, odd)
				w.Restart()
				r.Restart()
				written := w.ValidString(s)
				r.Load(w.Batch())
				if written != utf8.ValidString(s) || r.More() != written || written && string(r.StringBytes()) != s || r.More() {
					t.Fatalf("%q: written is %t, and the tokens are %q", s, written, w.Batch().Data)
				}
			}
		}
	}
}
