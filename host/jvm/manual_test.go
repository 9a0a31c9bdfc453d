package jvm_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualQuotesTheExamples(t *testing.T) {
	squeezed := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	examples := squeezed("example_test.go")
	snippets := regexp.MustCompile("```go (.*?) ```").FindAllStringSubmatch(squeezed("../../docs/values.md"), -1)
	if len(snippets) == 0 {
		t.Error("the page has no snippets")
	}
	for _, snippet := range snippets {
		if !strings.Contains(examples, snippet[1]) {
			t.Errorf("no example holds: %s", snippet[1])
		}
	}
}
