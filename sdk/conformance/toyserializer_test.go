package conformance_test

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/conformance"
	"github.com/blockserde/blockserde/sdk/value"
)

// toySerializer writes each string or long as a kind, a length and the bytes. It
// is sound but for the one fault that it names.
type toySerializer struct{ fault string }

type toyStream struct {
	toySerializer
	sdk.Stream
	w      io.Writer
	r      io.Reader
	tokens value.Reader
	out    *value.Writer
	last   int64
	// end is where the values that have been read end, and next where the input has been read to.
	end, next int64
	// pending is the value that comes directly.
	pending []byte
	refused bool
}

func (s toySerializer) NewEncoder(w io.Writer, stream sdk.Stream) (sdk.Encoder, error) {
	return &toyColumns{toyStream: &toyStream{toySerializer: s, Stream: stream, w: w}}, nil
}

func (s toySerializer) NewDecoder(r io.Reader, stream sdk.Stream) (sdk.Decoder, error) {
	return &toyColumns{toyStream: &toyStream{toySerializer: s, Stream: stream, r: r, out: value.NewWriter(value.AsDeclared)}}, nil
}

func (s *toyStream) Encode(b value.Batch) error {
	var out []byte
	for s.tokens.Load(b); s.tokens.More(); {
		if s.fault == "does without its schema" && s.tokens.Peek() == value.Object {
			s.tokens.Object()
		}
		kind := s.tokens.Peek()
		payload, err := s.payload(kind)
		if err != nil && s.fault == "writes the kind of what it refuses" {
			_, _ = s.w.Write([]byte{byte(kind)})
		}
		if err != nil {
			return err
		}
		out = append(binary.BigEndian.AppendUint32(append(out, byte(kind)), uint32(len(payload))), payload...)
	}
	_, err := s.w.Write(out)
	return err
}

func (s *toyStream) payload(kind value.Kind) ([]byte, error) {
	switch {
	case s.Single && s.fault == "fails a value alone":
		return nil, errors.New("not now")
	case kind == value.String && s.fault == "mends lone surrogates":
		return []byte(strings.ToValidUTF8(string(s.tokens.StringBytes()), "?")), nil
	case kind == value.String:
		return s.tokens.StringBytes(), nil
	case kind == value.Long:
		n := s.tokens.Long()
		if s.fault == "rounds longs" {
			n = int64(float64(n>>1)) << 1
		}
		if strings.HasPrefix(s.fault, "refuses 128") && n == 128 {
			return nil, sdk.ErrUnsupported.Errorf("not that one")
		}
		if s.fault == "refuses 128, and changes 256" && n == 256 {
			n = 0
		}
		if s.writesDifferences() {
			n, s.last = n-s.last, n
		}
		return binary.BigEndian.AppendUint64(nil, uint64(n)), nil
	case s.fault == "crashes at a map" && kind == value.Map:
		os.Exit(5)
	}
	return nil, sdk.ErrUnsupported.Errorf("the toy holds no %v", kind)
}

var toyRow = &value.Class{Name: value.RowClass, Fields: []value.Field{{Name: "v"}}}

func (s *toyStream) Decode() (value.Batch, error) {
	s.out.Reset()
	err := s.decodeValue()
	return s.out.Batch(), err
}

func (s *toyStream) decodeValue() error {
	head, err := take(s.r, 5)
	if err != nil {
		return err
	}
	s.next += 5
	payload, err := take(s.r, int64(binary.BigEndian.Uint32(head[1:])))
	if err != nil {
		return noEnd(err)
	}
	s.next += int64(len(payload))
	s.end = s.next
	if s.fault == "does without its schema" {
		s.out.Object(toyRow, 1)
	}
	switch kind := value.Kind(head[0]); {
	case kind == value.String && s.Exact && s.fault == "is not exact":
		s.out.String(strings.ToUpper(string(payload)))
	case kind == value.String:
		s.out.StringBytes(payload)
	case kind == value.Long && len(payload) == 8:
		n := int64(binary.BigEndian.Uint64(payload))
		if s.writesDifferences() {
			n += s.last
			s.last = n
		}
		s.out.Long(n)
	case s.fault == "leaves a tuple open":
		s.out.Tuple(2)
	default:
		return errors.New("no toy value")
	}
	return nil
}

func (s *toyStream) writesDifferences() bool { return strings.HasPrefix(s.fault, "writes differences") }

func (s *toyStream) Restart() bool {
	s.tokens.Restart()
	if s.out != nil {
		s.out.Restart()
	}
	keepsLast := s.w != nil && s.fault == "writes differences past a restart" ||
		s.r != nil && s.fault == "writes differences, and reads them past a restart"
	if !keepsLast {
		s.last = 0
	}
	s.end, s.next = 0, 0
	return true
}

func (s *toyStream) Resume() { s.tokens.Restart() }

// The toy takes strings directly, at its one place.

func (s *toyStream) Root() sdk.DirectPlace { return s }
func (s *toyStream) Null()                 { s.refused = true }
func (s *toyStream) Tokens(value.Batch)    { s.refused = true }

func (s *toyStream) Begin() {
	s.refused = false
	if s.fault != "keeps what was cancelled" {
		s.pending = nil
	}
}

func (s *toyStream) End() ([]byte, bool) {
	data := s.pending
	s.pending = nil
	return data, !s.refused
}

func (s *toyStream) Cancel() {}

func (s *toyStream) Emitter(h value.Head) (e sdk.Emitter) {
	if h.Kind == value.String {
		e.String = func(text string) bool {
			if s.fault == "cuts a string at NUL" {
				text, _, _ = strings.Cut(text, "\x00")
			}
			s.pending = append(binary.BigEndian.AppendUint32(append(s.pending, byte(h.Kind)), uint32(len(text))), text...)
			return utf8.ValidString(text) || s.fault == "takes any text"
		}
	}
	return e
}

func (s *toyStream) Step() (value.Batch, error) {
	b, err := s.Decode()
	if err == nil && s.fault == "takes two steps" {
		err = s.decodeValue()
		b = s.out.Batch()
	}
	return b, err
}

func (s *toyStream) Offset() int64 {
	if s.fault == "counts a cut value in its offset" {
		return s.next
	}
	return s.end
}

func TestOptionalInterfaces(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ fault, caughtBy, saying string }{
		{"writes differences past a restart", "linked/restart/encoder", "of an encoder that restarts"},
		{"writes differences, and reads them past a restart", "linked/restart/decoder", "of a decoder that restarts"},
		{"writes the kind of what it refuses", "linked/resume", "after refusing"},
		{"cuts a string at NUL", "linked/direct", "other bytes than tokens"},
		{"takes any text", "linked/direct", "reports true"},
		{"keeps what was cancelled", "linked/direct", "other bytes than tokens"},
		{"takes two steps", "linked/step", "must give one value"},
		{"counts a cut value in its offset", "linked/step", "but Offset is"},
	} {
		for fault, want := range map[string]conformance.Status{c.fault: conformance.Failed, "none": conformance.Passed} {
			report, err := runToy(t, sdk.RoleSerializer, fault, conformance.OnlyCases(c.caughtBy))
			r := resultOf(t, report, c.caughtBy)
			if err != nil || r.Status != want || want == conformance.Failed && !strings.Contains(r.Message, c.saying) {
				t.Errorf("%s: %+v (%v), want it %s", fault, r, err, want)
			}
		}
	}
}

func TestRefusalSparesNoOtherValue(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"refuses 128":                  "inputs pass, and the class refuses the others, first long 128",
		"refuses 128, and changes 256": "read long 0 instead of long 256\ninput: long 256",
	} {
		report, err := runToy(t, sdk.RoleSerializer, fault, conformance.OnlyCases("edges/long"))
		if r := resultOf(t, report, "edges/long"); err != nil || !strings.Contains(r.Explain(), want) {
			t.Errorf("%s: %+v (%v), want %q", fault, r, err, want)
		}
	}
}

type toyRegistrator []sdk.Registration

func (r toyRegistrator) Registrations() ([]sdk.Registration, error) { return r, nil }
