package format

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAnyRequestsOverAnyReads(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	input := make([]byte, 1<<20)
	_, _ = random.Read(input)
	b := NewBuffer(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(input))))
	defer b.Release()
	for at := 0; at < len(input); {
		n := min(int(random.Uint64()%200_000), len(input)-at)
		b.Keep()
		_, _ = b.Next(n)
		b.Rewind(int64(at))
		if got, err := b.Next(n); err != nil || !bytes.Equal(got, input[at:at+n]) {
			t.Fatalf("%d bytes at %d differ (%v)", n, at, err)
		}
		at += n
	}
	if err := b.Begin(); !errors.Is(err, io.EOF) {
		t.Errorf("the end is %v", err)
	}
}

func TestAFalseLengthTakesNoMemory(t *testing.T) {
	b := NewBuffer(strings.NewReader("short"))
	if err := b.Fill(1 << 30); !errors.Is(err, io.ErrUnexpectedEOF) || cap(b.Data) > initialSize {
		t.Errorf("error %v with a window of %d", err, cap(b.Data))
	}
}

type stuck struct{}

func (stuck) Read([]byte) (int, error) { return 0, nil }

func TestAStuckReaderIsAnError(t *testing.T) {
	b := NewBuffer(stuck{})
	if err := b.Begin(); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("error %v", err)
	}
}

func TestAnIdleBufferReadsOn(t *testing.T) {
	var source bytes.Buffer
	b := NewBuffer(&source)
	for i, text := range []string{"one", "two", "six"} {
		source.WriteString(text)
		for _, want := range []string{text[:1], text[1:]} { // the first leaves bytes unread
			if got, err := b.Next(len(want)); string(got) != want || err != nil {
				t.Fatalf("got %q, %v, want %q", got, err, want)
			}
			b.Idle()
		}
		if b.Data != nil || b.Offset() != int64(3*i+3) {
			t.Fatalf("after %q it holds %d bytes, at offset %d", text, cap(b.Data), b.Offset())
		}
	}
	if b.Restart(); b.Offset() != 0 {
		t.Errorf("it restarts at offset %d", b.Offset())
	}
}
