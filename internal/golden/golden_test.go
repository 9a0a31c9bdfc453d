package golden

import (
	"bytes"
	"os"
	"testing"
)

func TestDiffJSON(t *testing.T) {
	for _, c := range []struct {
		want, got string
		same      bool
	}{
		{`{"a":1.50,"b":[1E+3]}`, `{"b":[1000],"a":15e-1}`, true},
		{`0.00`, `0`, true},
		{`0.001`, `1e-3`, true},
		{`-0.0`, `0`, false},
		{`9007199254740993`, `9007199254740992`, false},
		{`1`, `"1"`, false},
		{`"\uD800"`, `"\ud800"`, true},
		{`"\ud800"`, `"\ud801"`, false},
		{`"\ud800"`, `"\ufffd"`, false},
		{`"\ud83d\ude00"`, `"😀"`, true},
		{`{"@ref":"@any"}`, `{"@ref":[1]}`, true},
		{`{"@ref":"@any"}`, `{}`, false},
		{`null`, `[]`, false},
		{`[1,2]`, `[2,1]`, false},
		{"1\n2\n", "1\n", false},
		{`1`, `1 2`, false},
	} {
		if d := DiffJSON([]byte(c.want), []byte(c.got)); (d == "") != c.same {
			t.Errorf("DiffJSON(%s, %s) = %q", c.want, c.got, d)
		}
	}
}

func TestOrder(t *testing.T) {
	if d := DiffRecords([]byte("[1,2]\n3\n"), []byte("3\n[1,2]\n")); d != "" {
		t.Error(d)
	}
	set := Stream{JSON: []byte("[1,2]\n3\n"), Unordered: true}
	if d := set.Diff([]byte("[2,1]\n3\n")); d != "" {
		t.Error(d)
	}
	if set.Diff([]byte("3\n[1,2]\n")) == "" {
		t.Error("a stream's records may not change places")
	}
}

func TestArchives(t *testing.T) {
	for _, version := range Versions {
		if s := Find(t, version, "boolean", "kryo-safe"); !bytes.Equal(s.Bytes, []byte{5, 1, 5, 0}) || s.Diff([]byte("true\nfalse\n")) != "" {
			t.Errorf("%s: got %+v", version, s)
		}
		if len(Rows(t, version)) == 0 || len(Codecs(t, version)) == 0 || len(Encrypted(t, version)[0].Key) != 16 {
			t.Errorf("%s: an index is incomplete", version)
		}
		if !bytes.Contains(File(t, version, "serial-uids.tsv"), []byte("com.example.Point\t42\n")) {
			t.Errorf("%s: serial-uids.tsv lacks a class of %s", version, Jar(t, version))
		}
	}
}

func TestJobs(t *testing.T) {
	for _, version := range Versions {
		kinds := map[string]bool{}
		for _, job := range Jobs(t, version) {
			kinds[job.Kind] = true
			_, inputs := job.Unpack(t)
			if _, err := os.Stat(inputs[len(inputs)-1]); err != nil || len(job.JSON) == 0 {
				t.Errorf("%s %s: %d bytes of JSON, %v", version, job.Name, len(job.JSON), err)
			}
		}
		if len(kinds) != 7 {
			t.Errorf("%s: got the kinds %v", version, kinds)
		}
	}
}
