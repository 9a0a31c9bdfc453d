package value_test

import (
	"fmt"

	"github.com/blockserde/blockserde/sdk/value"
)

func Example() {
	w := value.NewWriter(value.AsDeclared)
	w.Tuple(2)
	w.String("word")
	w.Int(7)

	var r value.Reader
	for r.Load(w.Batch()); r.More(); {
		fmt.Println(r.Tuple(), string(r.StringBytes()), r.Int())
	}
	fmt.Println(r.Err())
	// Output:
	// 2 word 7
	// <nil>
}

// A serializer whose records are a word and a count builds columns when it decodes, and reads them when it encodes.
func ExampleColumnWriter() {
	tokens := value.NewWriter(value.AsDeclared)
	defer tokens.Release()
	columns := value.NewColumnWriter(tokens, []value.Column{
		{Kind: value.Tuple, Children: []value.Column{{Kind: value.String}, {Kind: value.Int}}},
	})
	defer columns.Release()
	tuples := &columns.Roots()[0]
	for i, word := range []string{"to", "", "be"} {
		tuples.AppendObject()
		if word == "" {
			tuples.Children[0].AppendNull()
		} else {
			tuples.Children[0].AppendBytes([]byte(word))
		}
		tuples.Children[1].Append32(uint32(i))
		columns.EndRecord()
	}
	batch := columns.Batch()

	var cursor value.Cursor
	cursor.Reset(&batch.Columns.Roots[0])
	words, counts := &cursor.Children[0], &cursor.Children[1]
	for range batch.Columns.Len() {
		if cursor.Null() {
			continue // its fields have no values
		}
		word, count := "null", "null"
		if !words.Null() {
			word = string(words.Bytes())
		}
		if !counts.Null() {
			count = fmt.Sprint(int32(counts.Uint32()))
		}
		fmt.Println(word, count)
	}

	// Code for tokens takes the same batch.
	var r value.Reader
	r.Load(batch)
	fmt.Println(r.More(), r.Tuple(), string(r.StringBytes()), r.Int())
	// Output:
	// to 0
	// null 1
	// be 2
	// true 2 to 0
}

// heapRoom stands for memory that another process can read.
type heapRoom []byte

func (r heapRoom) Bytes() []byte { return r }
func (heapRoom) Release()        {}

func ExampleColumns_Offer() {
	columns := value.NewColumnWriter(value.NewWriter(value.AsDeclared), []value.Column{{Kind: value.Array, Elem: value.Byte}})
	defer columns.Release()
	for range 2 {
		columns.Roots()[0].AppendBytes(make([]byte, value.ColumnBatchSize))
		columns.EndRecord()

		// This is the consumer's part.
		batch := columns.Batch().Columns
		_, room := batch.InRoom()
		fmt.Println("built in place:", room != nil)
		batch.Offer(func() value.Room { return make(heapRoom, 2*value.ColumnBatchSize) })

		columns.Reset()
	}
	// Output:
	// built in place: false
	// built in place: true
}
