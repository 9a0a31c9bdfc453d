package sdk_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/blockserde/blockserde/sdk"
)

func confOf(val string) sdk.Conf { return sdk.NewConf(map[string]string{"key": val}) }

func TestSizesAreSparks(t *testing.T) {
	const kib = 1 << 10
	for text, want := range map[string]int{"64": 64 * kib, "32K": 32 * kib, "1500b": kib, "2mb": 2 << 20, "1G": 1 << 30, "-1k": -kib} {
		if got, err := confOf(" "+text+" ").Size("key", 0, kib, math.MinInt32, math.MaxInt32); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"32kib", "32 k", "1.5m", "+1", "0x10", "", "9223372036854775807k", "16384p", "2g"} {
		_, err := confOf(text).Size("key", 0, kib, 0, math.MaxInt32)
		if bad, ok := errors.AsType[*sdk.SettingError](err); !ok || bad.Key != "key" {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestBooleansAndLists(t *testing.T) {
	if on, err := confOf(" TRUE ").Bool("key", false); !on || err != nil {
		t.Errorf("TRUE is %t (%v)", on, err)
	}
	for _, text := range []string{"1", "yes", ""} {
		if _, err := confOf(text).Bool("key", false); err == nil {
			t.Errorf("%q passes as a boolean", text)
		}
	}
	if got := confOf(" a, ,b,").List("key"); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the list is %q", got)
	}
}

func TestLimitsCanBeSetButDepthOnlyLowered(t *testing.T) {
	limits, err := sdk.Conf{}.With("spark.blockserde.limits.window", "1m").Limits()
	if limits.Window.Max != 1<<20 || err != nil {
		t.Errorf("the window is %d (%v)", limits.Window.Max, err)
	}
	if _, err := (sdk.Conf{}).With(limits.Depth.Setting, "1000000").Limits(); err == nil {
		t.Error("a depth that would overflow the stack passes")
	}
}
