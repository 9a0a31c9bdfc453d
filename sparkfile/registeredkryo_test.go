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

// Spark has nanoseconds after a Timestamp's milliseconds. It takes the double's tag for them, and the double for a likelier string.
func TestOneRecordInAGuessedModeYieldsToPlainKryo(t *testing.T) {
	t.Parallel()
	const list = "\x01\x00java.util.ArrayLis\xf4\x01\x02" + "\x01\x01java.sql.Timestam\xf0\x01\x87\xad\x4b" + "\x0a\x03\x01sever\xe5"
	if o := newPlainHosts(t).decode("", nil, []byte(list)); len(o.json) > 0 || o.err == nil || !strings.Contains(o.err.Error(), "=kryo4;") {
		t.Errorf("%s, %v", o.json, o.err)
	}
}
