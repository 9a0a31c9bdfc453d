//go:build interop

package interop

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/serde"
)

// session is the class of that name in testdata/SerdeEcho.java.
type session struct {
	_      jvm.Class `jvm:"SerdeEcho$Session"`
	User   string
	Logins int64
	Roles  []string
	Counts map[string]int32
	Seen   time.Time
	Parent *session
}

func newSession(i int) *session {
	s := &session{
		User: fmt.Sprint("user-é", i), Logins: int64(i), Roles: []string{"admin", "ops"},
		Counts: map[string]int32{"a": int32(i), "b": 1000}, Seen: time.Unix(1700000000+int64(i), 5).UTC(),
	}
	if i%2 == 1 {
		s.Parent = newSession(i - 1)
	}
	return s
}

// sessionStream returns the values of SerdeEcho's streams.
func sessionStream() (values []any) {
	for i := range 60 {
		values = append(values, newSession(i), fmt.Sprint("text", i), newSession(3))
	}
	return values
}

func writeSessions(t *testing.T, dir, serializer string, options []serde.Option) {
	t.Helper()
	var stream bytes.Buffer
	encoder := serde.NewEncoder(&stream, options...)
	for i, v := range sessionStream() {
		// The JVM reads on past the place of a value that the serializer has refused.
		if i%70 == 0 && encoder.Encode([]any{newSession(1), &jvm.Collection{Class: "com.example.NoSuchBag"}}) == nil {
			t.Fatal("a collection of an unknown class was written")
		}
		if err := encoder.Encode(v); err != nil {
			t.Fatal(err)
		}
	}
	one, err := serde.Marshal(newSession(1), options...)
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(dir, "go."+serializer), one, 0o600), os.WriteFile(filepath.Join(dir, "go-stream."+serializer), stream.Bytes(), 0o600),
	); err != nil {
		t.Fatal(err)
	}
}

func readSessions(t *testing.T, dir, serializer string, options []serde.Option, classes string) {
	t.Helper()
	one := readFile(t, filepath.Join(dir, "jvm."+serializer))
	var whole *session
	var part struct{ User string }
	if err := errors.Join(serde.Unmarshal(one, &whole, options...), serde.Unmarshal(one, &part, append(options, serde.WithClassPath(classes))...)); err != nil {
		t.Fatal(err)
	}
	noDiff(t, serializer, cmp.Diff(newSession(1), whole)+cmp.Diff(whole.User, part.User))

	decoder := serde.NewDecoder(bytes.NewReader(readFile(t, filepath.Join(dir, "jvm-stream."+serializer))), options...)
	for _, want := range sessionStream() {
		got := reflect.New(reflect.TypeOf(want))
		if err := decoder.Decode(got.Interface()); err != nil {
			t.Fatal(err)
		}
		noDiff(t, serializer, cmp.Diff(want, got.Elem().Interface()))
	}
	if decoder.More() {
		t.Errorf("%s: the stream goes on", serializer)
	}
}

func TestSerdeAndTheJVMReadEachOther(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		jars := filepath.Join(string(bytes.TrimSpace(execute(t, nil, "./spark-home", version))), "jars", "*")
		classes, dir := t.TempDir(), t.TempDir()
		execute(t, nil, "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-proc:none", "-cp", jars, "-d", classes, "testdata/SerdeEcho.java")
		options := map[string][]serde.Option{}
		for _, serializer := range []string{"java", "kryo"} {
			options[serializer] = []serde.Option{serde.WithSerializer(serializer), serde.WithSetting("spark.blockserde.sparkVersion", version)}
			writeSessions(t, dir, serializer, options[serializer])
		}
		execute(t, nil, "java", "@java-opens", "-XX:TieredStopAtLevel=1", "-Dlog4j2.configurationFile=log4j2.properties",
			"-cp", classes+string(os.PathListSeparator)+jars, "SerdeEcho", dir)
		for serializer, options := range options {
			readSessions(t, dir, serializer, options, classes)
		}
	})
}
