package sparkfile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

func TestRegisteredIDsAreNotTakenForSparks(t *testing.T) {
	t.Parallel()
	hosts := newPlainHosts(t)
	eachPlainStream(t, func(s golden.KryoStream, name string) {
		// Spark's Kryo has the same bytes for a URL, which it shows whole, and any id is a likely Class.
		if !strings.HasSuffix(s.Mode, "registered") || s.Case == "url" || s.Case == "classes" {
			return
		}
		o := hosts.decode("", nil, s.Bytes)
		if o.err == nil || len(o.json) == 0 {
			hosts.checkRightOrRefused(s, name, o, "kryo5")
			return
		}
		// The records before the first id do not depend on it.
		before := bytes.SplitAfter(hosts.wanted(s), []byte("\n"))[:bytes.Count(o.json, []byte("\n"))]
		if diff := golden.DiffJSON(bytes.Join(before, nil), o.json); diff != "" {
			t.Errorf("%s: %.300s", name, diff)
		}
	})
}
