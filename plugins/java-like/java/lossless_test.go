package java_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func TestAdaptersFitTheirPlace(t *testing.T) {
	const (
		anyField = " 74 'Ljava/lang/Object;' 78 70 "
		list     = "73 72 'java.util.Collections$SingletonList'" + uid + "02 0001 4c 'element'" + anyField + "74 'a'"
		noMap    = "73 72 'scala.collection.immutable.Map$EmptyMap$'" + uid + "02 0000 78 70"
	)
	for _, c := range []struct{ adapter, field, wrapped, class, json string }{
		{"JavaCollectionWrappers$JListWrapper", "underlying", list, "scala.collection.mutable.ArrayBuffer", `["a"]`},
		{"Wrappers$MapWrapper", "scala$collection$convert$Wrappers$MapWrapper$$underlying", noMap, "java.util.LinkedHashMap", `{}`},
	} {
		data := stream("73 72 'scala.collection.convert." + c.adapter + "'" + uid + "02 0001 4c '" + c.field + "'" + anyField + c.wrapped)
		batches, err := decode(t, bytes.NewReader(data), sdk.Stream{})
		if err != nil {
			t.Fatal(err)
		}
		class, json := batches[0].Classes[0].Name, strings.TrimSpace(string(toJSON(t, bytes.NewReader(data))))
		if class != c.class || json != c.json {
			t.Errorf("%s: got a %s, %s", c.adapter, class, json)
		}
	}
}

func TestDateRefusesNanoseconds(t *testing.T) {
	_, err := encode(t, sdk.Conf{}, sdk.Stream{}, tokens(func(w *value.Writer) { w.Time(w.Named("java.util.Date"), 0, 1000) }))
	if !errors.Is(err, sdk.ErrUnsupported) || !strings.Contains(err.Error(), "milliseconds") {
		t.Errorf("got %v", err)
	}
}

func TestChainsOfViewsCountAsExpansion(t *testing.T) {
	const view = "73 72 'java.util.Collections$UnmodifiableCollection'" + uid + "02 0001 4c 'c' 74 'Ljava/lang/Object;' 78 70"
	limits := value.DefaultLimits()
	limits.Expansion.Max = 1 << 20
	_, err := decode(t, bytes.NewReader(stream(view+strings.Repeat("73 71 007e0000", 2000)+"70")), sdk.Stream{Limits: limits})
	if !errors.Is(err, sdk.ErrLimit) || !strings.Contains(err.Error(), limits.Expansion.Setting) {
		t.Errorf("got %v", err)
	}
}
