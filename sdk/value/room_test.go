package value_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/blockserde/blockserde/sdk/value"
)

// lender counts its rooms. It overwrites one that is released, and holds it to stay so.
type lender struct {
	open     int
	released [][]byte
}

type lentRoom struct {
	*lender
	bytes []byte
}

const overwritten = 0xee

func (l *lender) reserve() value.Room {
	l.open++
	return &lentRoom{l, make([]byte, 2*value.ColumnBatchSize)}
}

func (r *lentRoom) Bytes() []byte { return r.bytes }

func (r *lentRoom) Release() {
	r.open--
	r.released = append(r.released, r.bytes)
	copy(r.bytes, bytes.Repeat([]byte{overwritten}, len(r.bytes)))
}

func (l *lender) check(t *testing.T) {
	t.Helper()
	if l.open != 0 {
		t.Errorf("%d rooms were not released", l.open)
	}
	for _, room := range l.released {
		if bytes.Count(room, []byte{overwritten}) != len(room) {
			t.Fatal("a room was written to after its release")
		}
	}
}

// fillBatch appends tuples of strings of about the given lengths, to the tokens and to the columns.
func fillBatch(random *rand.Rand, tokens *value.Writer, columns *value.ColumnWriter, size int, lengths ...int) {
	var r value.Reader
	for tokens.Len() < size {
		start := tokens.Pos()
		tokens.Tuple(len(lengths))
		for _, length := range lengths {
			tokens.StringBytes(bytes.Repeat([]byte{'a' + byte(random.IntN(26))}, length+random.IntN(4)))
		}
		tokens.Reread(&r, start)
		if columns.AppendValue(&columns.Roots()[0], 0, &r) {
			columns.EndRecord()
			continue
		}
		tokens.Truncate(start)
		columns.Miss()
	}
}

// send passes a batch on as a stream does, and returns the bytes of Data that were not copied.
func send(t *testing.T, l *lender, tokens *value.Writer, columns *value.ColumnWriter) (inPlace int) {
	t.Helper()
	b := columns.Batch()
	wire, room := b.Columns.InRoom()
	if room == nil {
		wire = b.Columns.Append(nil)
	}
	parsed, err := new(value.ColumnParser).Parse(value.Batch{Data: wire}, 1)
	if err != nil || !bytes.Equal(tokensOf(new(value.Reader), parsed), tokens.Batch().Data) {
		t.Fatalf("the batch differs from its tokens: %v", err)
	}
	for i, c := range parsed.Columns.Roots[0].Children {
		if len(c.Data) > 0 && &c.Data[0] == &b.Columns.Roots[0].Children[i].Data[0] {
			inPlace += len(c.Data)
		}
	}
	parsed.Columns.Offer(l.reserve) // nobody builds these, so nobody would release it
	b.Columns.Offer(l.reserve)
	tokens.Reset()
	columns.Reset()
	return inPlace
}

func TestWideColumnsAreBuiltInTheRoom(t *testing.T) {
	var l lender
	random, tokens := rand.New(rand.NewPCG(1, 1)), value.NewWriter(value.AsDeclared)
	columns := value.NewColumnWriter(tokens, make([]value.Column, 1))
	for batch := range 4 {
		fillBatch(random, tokens, columns, value.ColumnBatchSize, 2, 1000, 0, 300)
		if inPlace := send(t, &l, tokens, columns); batch > 0 && inPlace < value.ColumnBatchSize*9/10 {
			t.Errorf("batch %d has only %d bytes in place", batch, inPlace)
		}
	}
	columns.Release()
	l.check(t)
}

func TestShortValuesTakeNoRoom(t *testing.T) {
	var l lender
	tokens := value.NewWriter(value.AsDeclared)
	columns := value.NewColumnWriter(tokens, make([]value.Column, 1))
	defer columns.Release()
	fillBatch(rand.New(rand.NewPCG(1, 1)), tokens, columns, value.ColumnBatchSize, 8, 30)
	send(t, &l, tokens, columns)
	l.check(t)
}

func TestBatchesThatDifferFromTheLastStayWhole(t *testing.T) {
	var l lender
	random, tokens := rand.New(rand.NewPCG(1, 2)), value.NewWriter(value.AsDeclared)
	columns := value.NewColumnWriter(tokens, make([]value.Column, 1))
	lengths := make([]int, 3)
	for range 80 {
		switch random.IntN(20) {
		case 0:
			lengths = make([]int, 1+random.IntN(4))
		case 1:
			columns.Restart(tokens)
		case 2:
			columns.Release()
			columns = value.NewColumnWriter(tokens, make([]value.Column, 1))
		}
		lengths[random.IntN(len(lengths))] = 10 << random.IntN(13)
		fillBatch(random, tokens, columns, 1+random.IntN(5*value.ColumnBatchSize/2), lengths...)
		send(t, &l, tokens, columns)
	}
	columns.Release()
	l.check(t)
	if len(l.released) < 20 {
		t.Errorf("only %d rooms were used", len(l.released))
	}
}

func TestColumnsThatOverlapAreRefused(t *testing.T) {
	columns := value.NewColumnWriter(value.NewWriter(value.AsDeclared), []value.Column{{Kind: value.Long}, {Kind: value.Long}})
	columns.Roots()[0].Append64(1)
	columns.Roots()[1].Append64(2)
	columns.EndRecord()
	const head, offsetFromEnd = 16, 8
	wire := columns.Batch().Columns.Append(nil)
	wire = append(wire[:head+8], wire[head+16:]...)
	wire[len(wire)-offsetFromEnd] = head
	if _, err := new(value.ColumnParser).Parse(value.Batch{Data: wire}, 2); err == nil {
		t.Error("two columns share their bytes")
	}
}
