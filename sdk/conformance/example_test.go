package conformance_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/blockserde/blockserde/sdk/conformance"
)

func ExampleRun() {
	// This program is a plugin whose Flush does nothing, if it gets these arguments.
	executable, _ := os.Executable()
	report, err := conformance.Run(context.Background(), executable,
		conformance.WithArgs("toy", "codec", "does not flush"), conformance.OnlyCases("magic", "flush"))
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Printf("%s: %s %q\n", result.Case, result.Status, result.Input)
	}
	// Output:
	// handshake: passed ""
	// flush: failed "61"
	// magic: passed ""
}
