package wire

import (
	"bytes"
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/blockserde/blockserde/sdk/value"
)

func TestDescriptorsDoNotDependOnThoseBeforeAReset(t *testing.T) {
	// More classes than are scanned, which share and repeat the types of their fields.
	classes := make([]*value.Class, scanned+4)
	for i := range classes {
		classes[i] = &value.Class{Name: fmt.Sprint("p.C", i), Flags: value.Serializable}
		for j := range i % 5 {
			field := value.Field{Name: fmt.Sprint("f", j), Type: value.Type{Name: fmt.Sprint("p.T", (i+j*j)%4)}}
			classes[i].Fields = append(classes[i].Fields, field)
		}
		if i%3 == 2 {
			classes[i].Super = classes[i-1]
		}
	}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		var reused Output
		for _, scope := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(classes), 0, 30), 2, 5).Draw(t, "scopes") {
			var fresh Output
			for _, c := range scope {
				if got, want := reused.Start(Object, c), fresh.Start(Object, c); got != want {
					t.Fatalf("an object of %s has the handle %d, want %d", c.Name, got, want)
				}
			}
			if !bytes.Equal(reused.Bytes, fresh.Bytes) {
				t.Fatalf("after a reset:\n%q\nat first:\n%q", reused.Bytes, fresh.Bytes)
			}
			reused.Bytes = reused.Bytes[:0]
			reused.Forget()
		}
	})
}
