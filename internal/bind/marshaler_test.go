package bind_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk/value"
)

// word has both pairs, on its pointer.
type word struct{ Text string }

var errNoWord = errors.New("no word")

func (w *word) MarshalText() ([]byte, error) {
	if w.Text == "" {
		return nil, errNoWord
	}
	return []byte(w.Text), nil
}

func (w *word) UnmarshalText(text []byte) error {
	w.Text = string(text)
	_, err := w.MarshalText()
	return err
}

func (*word) MarshalBinary() ([]byte, error) { panic("text comes first") }
func (*word) UnmarshalBinary([]byte) error   { panic("text comes first") }

type packed struct{ N byte }

func (p packed) MarshalBinary() ([]byte, error)  { return []byte{p.N}, nil }
func (p *packed) UnmarshalBinary(b []byte) error { p.N = b[0]; return nil }

type (
	onlyWrites struct{ N int32 }
	onlyReads  struct{ N int32 }
	printedInt int32
	shouted    string
)

func (onlyWrites) MarshalText() ([]byte, error)   { return []byte("n"), nil }
func (r *onlyReads) UnmarshalText(b []byte) error { r.N = int32(len(b)); return nil }
func (printedInt) MarshalText() ([]byte, error)   { return []byte("n"), nil }
func (s shouted) MarshalText() ([]byte, error)    { return []byte(strings.ToUpper(string(s))), nil }
func (*shouted) UnmarshalText([]byte) error       { return errNoWord }

func TestMarshalers(t *testing.T) {
	s := namedSetup()
	both(t, s, word{"a"}, `"a"`)
	both(t, s, []*word{{"a"}, nil}, `String;(2) "a" null`)
	both(t, s, map[word]packed{{"b"}: {2}, {"a"}: {1}}, `HashMap(2) "a" byte[01] "b" byte[02]`)
	both(t, s, []net.IP{net.IPv6loopback, nil}, `String;(2) "::1" null`)
	both(t, s, shouted("a"), `"a"`)
	both(t, s, printedInt(1), "1")
	same(t, `Object;(2) "WARN" "a"`, show(must(encode(s, []any{slog.LevelWarn, word{"a"}}))))

	shared := tokens(func(w *value.Writer) {
		w.Tuple(2)
		at := w.Pos()
		w.String("a")
		w.Ref(at)
	})
	if got := must(decode[jvm.Tuple2[*word, *word]](s, shared)); got.V1 == got.V2 || *got.V1 != *got.V2 {
		t.Errorf("a shared string gave %p and %p", got.V1, got.V2)
	}
}

func TestMarshalersErrorsHavePaths(t *testing.T) {
	s := namedSetup()
	_, written := encode(s, map[string][]word{"k": {{"a"}, {}}})
	_, read := decode[map[string][]word](s, must(encode(s, map[string][]string{"k": {"a", ""}})))
	wantError(t, written, `record["k"][1]: bind_test.word.MarshalText: no word`)
	wantError(t, read, `record["k"][1]: bind_test.word.UnmarshalText: no word`)
	if !errors.Is(written, errNoWord) || !errors.Is(read, errNoWord) {
		t.Error("the cause is lost")
	}
	wantError(t, errorOf(encode(s, word{"\xff"})), "UTF-8")
	wantError(t, errorOf(decode[netip.Addr](lenientSetup(), must(encode(s, spot{})))), "does not fit netip.Addr")
}

type counter struct{ n int64 }

func (c counter) MarshalBinary() ([]byte, error) { return binary.Append(nil, binary.BigEndian, c.n) }

func (c *counter) UnmarshalBinary(b []byte) error {
	return binary.Read(bytes.NewReader(b), binary.BigEndian, &c.n)
}

func TestMarshalersEOFIsNotTheStreams(t *testing.T) {
	s := namedSetup()
	_, err := decode[counter](s, must(encode(s, []byte{})))
	wantError(t, err, "counter.UnmarshalBinary: EOF")
	if errors.Is(err, io.EOF) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("%v passes for the end of the stream", err)
	}
}

func TestHalfAMarshaler(t *testing.T) {
	s := namedSetup()
	text := must(encode(s, "abc"))
	wantError(t, errorOf(encode(s, onlyWrites{})), "it has MarshalText without UnmarshalText")
	wantError(t, errorOf(decode[onlyWrites](s, text)), "it has MarshalText without UnmarshalText")
	wantError(t, errorOf(encode(s, onlyReads{})), "it has UnmarshalText without MarshalText")
	same(t, onlyReads{3}, must(decode[onlyReads](s, text)))
}

func TestPromotedMarshalerDropsNoField(t *testing.T) {
	type Stamped struct {
		time.Time
		Note string
	}
	type wrapsStamped struct{ Stamped }
	type wrapsTime struct{ time.Time }
	type host struct {
		netip.Addr
		Port int32
	}
	s, at := namedSetup(), time.Unix(1, 0).UTC()
	same(t, `Stamped(2) "n" Instant:1.000000000`, show(must(encode(s, Stamped{at, "n"}))))
	same(t, `wrapsStamped(2) "n" Instant:1.000000000`, show(must(encode(s, wrapsStamped{Stamped{at, "n"}}))))
	same(t, `"1970-01-01T00:00:01Z"`, show(must(encode(s, wrapsTime{at}))))
	want := host{netip.IPv6Loopback(), 80}
	b := must(encode(s, want))
	same(t, `host(2) "::1" 80`, show(b))
	if got := must(decode[host](s, b)); got != want {
		t.Errorf("got %v", got)
	}
}

func TestTaggedStructKeepsTheFormsOfKinds(t *testing.T) {
	type tagged struct {
		_      jvm.Class `jvm:"test.Tagged"`
		Levels []slog.Level
		Boxed  slog.Level `jvm:",type=java.lang.Object"`
		Named  slog.Level `jvm:",type=java.lang.String"`
		IP     net.IP
		Word   word
	}
	both(t, namedSetup(), tagged{Levels: []slog.Level{4}, Boxed: 4, Named: 4, IP: net.IP{1, 2, 3, 4}, Word: word{"a"}},
		`Tagged(5) long[0400000000000000] 4L "WARN" byte[01020304] "a"`)
}
