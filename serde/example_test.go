package serde_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/serde"
)

type User struct {
	Name string
	Tags []string
}

func Example() {
	data, err := serde.Marshal(User{Name: "Ada", Tags: []string{"admin"}})
	if err != nil {
		log.Fatal(err)
	}
	var user User
	if err := serde.Unmarshal(data, &user); err != nil {
		log.Fatal(err)
	}
	fmt.Println(user)
	// Output: {Ada [admin]}
}

func ExampleMarshal() {
	data, err := serde.Marshal("hi")
	fmt.Printf("%x %v\n", data, err)
	// Output: aced00057400026869 <nil>
}

func ExampleUnmarshal() {
	// What ObjectOutputStream writes for new int[]{1, 2}.
	data := []byte("\xac\xed\x00\x05ur\x00\x02[IM\xba`&v\xea\xb2\xa5\x02\x00\x00xp\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x02")
	var numbers []int
	err := serde.Unmarshal(data, &numbers)
	fmt.Println(numbers, err)
	// Output: [1 2] <nil>
}

func ExampleEncoder() {
	var stream bytes.Buffer
	encoder := serde.NewEncoder(&stream)
	for _, v := range []any{"one", "two"} {
		if err := encoder.Encode(v); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%q\n", stream.Bytes())
	// Output: "\xac\xed\x00\x05t\x00\x03onet\x00\x03two"
}

func ExampleDecoder() {
	decoder := serde.NewDecoder(strings.NewReader("\xac\xed\x00\x05t\x00\x03onet\x00\x03two"))
	for decoder.More() {
		var word string
		if err := decoder.Decode(&word); err != nil {
			log.Fatal(err)
		}
		fmt.Println(word)
	}
	// Output:
	// one
	// two
}

func ExampleWithSerializer() {
	kryo := serde.WithSerializer("kryo")
	data, err := serde.Marshal(User{Name: "Ada"}, kryo)
	if err != nil {
		log.Fatal(err)
	}
	var user User
	err = serde.Unmarshal(data, &user, kryo)
	fmt.Println(user.Name, err)
	// Output: Ada <nil>
}

func ExampleWithSetting() {
	data, err := serde.Marshal(int32(1), serde.WithSerializer("kryo"), serde.WithSetting("spark.kryo.unsafe", "false"))
	fmt.Printf("%x %v\n", data, err)
	// Output: 0202 <nil>
}

func ExampleWithClassPath() {
	data, err := os.ReadFile("session.bin")
	if err != nil {
		log.Fatal(err)
	}
	// The jar tells which fields Kryo's bytes hold, and the struct takes those that it wants.
	var session struct{ User string }
	err = serde.Unmarshal(data, &session, serde.WithSerializer("kryo"), serde.WithClassPath("app.jar"))
	fmt.Println(session.User, err)
}

func ExampleWithTypes() {
	types := jvm.NewRegistry()
	if err := jvm.RegisterAs[User](types, "com.example.User"); err != nil {
		log.Fatal(err)
	}
	data, err := serde.Marshal(User{Name: "Ada"}, serde.WithTypes(types))
	if err != nil {
		log.Fatal(err)
	}
	var v any
	err = serde.Unmarshal(data, &v, serde.WithTypes(types))
	fmt.Printf("%T %v\n", v, err)
	// Output: serde_test.User <nil>
}

func ExampleWithLimits() {
	data, err := serde.Marshal(make([]int32, 1000))
	if err != nil {
		log.Fatal(err)
	}
	err = serde.Unmarshal(data, new([]int32), serde.WithLimits(serde.Limits{ArrayLength: 100}))
	fmt.Println(err)
	// Output: serializer JavaSerializer: limit exceeded at offset 27: 1000 elements in an array, where spark.blockserde.limits.arrayLength allows 100
}

func ExampleStrict() {
	data, err := serde.Marshal(User{Name: "Ada", Tags: []string{"admin"}})
	if err != nil {
		log.Fatal(err)
	}
	var named struct{ Name string }
	fmt.Println(serde.Unmarshal(data, &named), named.Name)
	fmt.Println(serde.Unmarshal(data, &named, serde.Strict()) != nil)
	// Output:
	// <nil> Ada
	// true
}

type shopRegistrator struct{}

func (shopRegistrator) Registrations() ([]sdk.Registration, error) {
	return []sdk.Registration{{Class: "com.example.Point", ID: 100_000}}, nil
}

func ExampleWithClasses() {
	type Point struct {
		_    jvm.Class `jvm:"com.example.Point"`
		X, Y int8
	}
	class := sdk.RegistratorClass("com.example.ShopRegistrator", sdk.WithNoArgs(func() (sdk.Registrator, error) { return shopRegistrator{}, nil }))
	data, err := serde.Marshal(Point{X: 1, Y: 2},
		serde.WithSerializer("kryo"), serde.WithClasses(class), serde.WithSetting("spark.kryo.registrator", "com.example.ShopRegistrator"))
	fmt.Printf("%x %v\n", data, err)
	// Output: a28d06010102 <nil>
}
