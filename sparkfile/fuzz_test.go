package sparkfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/blockserde/blockserde/sdk"
)

func FuzzIndex(f *testing.F) {
	f.Add(binary.BigEndian.AppendUint64(make([]byte, 16), 9), int64(9))
	f.Fuzz(func(t *testing.T, index []byte, size int64) {
		offsets, err := parseIndex(index, size)
		if err == nil && (offsets[0] != 0 || !slices.IsSorted(offsets) || offsets[len(offsets)-1] < size) {
			t.Errorf("the offsets %v pass for %d bytes", offsets, size)
		}
	})
}

func FuzzSequenceFile(f *testing.F) {
	record := []byte{0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 2, 'a', 'b'}
	sync := bytes.Repeat([]byte{7}, syncSize)
	f.Add(slices.Concat(objectFileHeader, make([]byte, 6), sync, record, []byte{255, 255, 255, 255}, sync, record))
	f.Fuzz(func(t *testing.T, file []byte) {
		total := 0
		err := eachValue(bytes.NewReader(file), func(value []byte) error {
			total += len(value)
			return nil
		})
		if _, placed := errors.AsType[*sdk.Error](err); total > len(file) || err != nil && !placed {
			t.Errorf("%d bytes of values, and the error %v", total, err)
		}
	})
}
