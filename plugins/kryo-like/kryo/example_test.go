package kryo_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/blockserde/blockserde/plugins/kryo-like/kryo"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// roundTrip prints the bytes of the tokens, and reads them back. A host usually does this.
func roundTrip(class sdk.Class, conf sdk.Conf, tokens *value.Writer) *value.Reader {
	serializer := check(class.New(sdk.FormConf, conf, false)).(sdk.Serializer)
	stream := sdk.Stream{Limits: value.DefaultLimits()}

	var block bytes.Buffer
	if err := check(serializer.NewEncoder(&block, stream)).Encode(tokens.Batch()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("% x\n", block.Bytes())

	r := new(value.Reader)
	r.Load(check(check(serializer.NewDecoder(&block, stream)).Decode()))
	return r
}

func Example() {
	w := value.NewWriter(value.ByName)
	w.Tuple(2)
	w.String("ab")
	w.Int(1)

	r := roundTrip(kryo.Classes()[0], sdk.Conf{}, w)
	fmt.Println(r.Tuple(), string(r.StringBytes()), r.Int())
	// Output:
	// 48 01 03 01 61 e2 02 01 00 00 00
	// 2 ab 1
}

var price = &value.Class{Name: "com.example.Price", Fields: []value.Field{
	{Name: "cents", Type: value.Primitive(value.Long)},
	{Name: "currency", Type: value.Type{Name: value.StringClass}},
}}

// priceSerializer matches a Kryo Serializer that calls writeLong(cents, true) and
// writeString(currency).
type priceSerializer struct{}

func (priceSerializer) Write(out *kryo.Output, r *value.Reader) error {
	r.Object()
	out.Long(r.Long(), true)
	out.String(string(r.StringBytes()))
	return r.Err()
}

func (priceSerializer) Read(in *kryo.Input, w *value.Writer) error {
	w.Object(price, 2)
	w.Long(in.Long(true))
	currency, _ := in.String()
	w.String(currency)
	return nil
}

// A plugin passes these classes to plugin.Serve, and a registrator names the serializer.
func ExampleWithSerializer() {
	classes := kryo.Classes(kryo.WithSerializer("com.example.PriceSerializer", priceSerializer{}))
	conf := sdk.Conf{}.With("spark.kryo.unsafe", "false").WithRegistrations([]sdk.Registration{
		{Class: price.Name, Serializer: "com.example.PriceSerializer"},
	})

	w := value.NewWriter(value.ByName)
	w.Object(price, 2)
	w.Long(300)
	w.String("EUR")

	r := roundTrip(classes[0], conf, w)
	class, _ := r.Object()
	fmt.Println(class.Name, r.Long(), string(r.StringBytes()))
	// Output:
	// 2e 01 ac 02 45 55 d2
	// com.example.Price 300 EUR
}
