package jsonview

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

const readSize = 64 << 10

// input cuts a reader into runs of whole lines in UTF-8. Each run ends in a line
// feed, at which every loop of the scanner stops without counting bytes.
type input struct {
	reader   io.Reader
	limit    value.Limit
	runs     *bufio.Scanner
	searched int // bytes known to hold no line feed
}

func (in *input) next() ([]byte, error) {
	if in.runs == nil {
		in.runs = bufio.NewScanner(inUTF8(in.reader))
		in.runs.Buffer(make([]byte, readSize), min(in.limit.Max, math.MaxInt-2)+2)
		in.runs.Split(in.split)
	}
	if in.runs.Scan() {
		return in.runs.Bytes(), nil
	}
	switch err := in.runs.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, sdk.ErrLimit.Errorf("a line is longer than the %d bytes that %s allows", in.limit.Max, in.limit.Setting)
	default:
		return nil, err
	}
}

func (in *input) split(data []byte, atEOF bool) (advance int, run []byte, err error) {
	if i := bytes.LastIndexByte(data[in.searched:], '\n'); i >= 0 {
		advance, in.searched = in.searched+i+1, 0
		return advance, data[:advance], nil
	}
	// After a failed read the last line may be cut, and still look whole.
	if atEOF && len(data) > 0 && in.runs.Err() == nil {
		in.searched = 0
		return len(data), append(data, '\n'), nil
	}
	in.searched = len(data)
	return 0, nil, nil
}

// inUTF8 converts UTF-16, which its BOM or the zero half of an ASCII character
// gives away. Other input stays as it is, so that bad UTF-8 is seen.
func inUTF8(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 16)
	head, err := buffered.Peek(2)
	switch {
	case err != nil:
		return io.MultiReader(bytes.NewReader(head), failedReader{err})
	case string(head) == "\xff\xfe" || head[0] != 0 && head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(buffered)
	case string(head) == "\xfe\xff" || head[0] == 0 && head[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(buffered)
	}
	return buffered
}

// failedReader repeats an error that was met while looking ahead.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
