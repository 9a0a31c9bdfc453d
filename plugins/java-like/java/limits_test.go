package java_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// underLimit reads a stream with one setting, and reports whether that gives the batches of
// the default limits. Any other outcome than a limit's error fails the test.
func underLimit(t *testing.T, data []byte, setting string, limit int) (isRead bool) {
	t.Helper()
	limits, err := sdk.Conf{}.With("spark.blockserde.limits."+setting, fmt.Sprint(limit)).Limits()
	if err != nil {
		t.Fatal(err)
	}
	want, err := decode(t, bytes.NewReader(data), sdk.Stream{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode(t, bytes.NewReader(data), sdk.Stream{Limits: limits})
	if errors.Is(err, sdk.ErrLimit) && strings.Contains(err.Error(), setting) {
		return false
	}
	if err != nil || !bytes.Equal(joined(got), joined(want)) {
		t.Errorf("with %s = %d it reads as other values (%v)", setting, limit, err)
	}
	return true
}

func joined(batches []value.Batch) (tokens []byte) {
	for _, b := range batches {
		tokens = append(tokens, b.Data...)
	}
	return tokens
}

// The class has a writeObject and an int field, whose bytes can also start custom data.
const oddClass = "73 72 'a.B'" + uid + "03 0001 49 'n' 78 70"

func TestALimitDoesNotChangeAGuess(t *testing.T) {
	// With the field, 100 nulls in an array follow. Without it, a block that holds their bytes does.
	array := objects + "00000064" + strings.Repeat("70", 100)
	both := stream(oddClass + fmt.Sprintf("77 %02x 0000", len(stream(array))-4+2) + array + "78")
	if underLimit(t, both, "arrayLength", 99) || !underLimit(t, both, "arrayLength", 100) {
		t.Error("the limit does not lie at the array's length")
	}
	for _, setting := range []string{"references", "depth"} {
		if underLimit(t, both, setting, 1) {
			t.Errorf("it is read past the limit %s", setting)
		}
	}
}

func TestAWrongGuessThatClaimsMoreThanTheInputIsTakenBack(t *testing.T) {
	for _, claim := range []string{"7a 10000000 000000", "7c 7000000000000000"} {
		data := stream(oddClass + fmt.Sprintf("77 %02x 0000", len(stream(claim))-4+2) + claim + "78")
		if !underLimit(t, data, "recordSize", 1000) {
			t.Errorf("%s is refused", claim)
		}
	}
}

func TestLessMemoryDoesNotChangeACollection(t *testing.T) {
	const length = 1 << 20
	// A list holds the array at first, and then a Scala sequence wraps it.
	first := stream("73 72 'java.util.ArrayList' 7881d21d99c7619d 03 0001 49 'size' 78 70 00000001 77 04 00000001" +
		"75 72 '[B' acf317f8060854e0 02 0000 78 70" + fmt.Sprintf("%08x", length))
	second := stream("78 73 72 'scala.collection.mutable.WrappedArray$ofByte'" + uid + "02 0001 5b 'array' 74 '[B' 78 70 71 007e0003")[4:]
	data := slices.Concat(first, make([]byte, length), second)
	if underLimit(t, data, "memory", 16<<20) || !underLimit(t, data, "memory", 64<<20) {
		t.Error("the array is not kept as long as the memory allows")
	}
}
