package jvm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/plugins/builtin"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func newEnv(options ...host.Option) *host.Env {
	conf := new(config.Config).Set(config.KeyIsolation, "linked")
	env, err := host.New(ctx, conf, append(options, host.WithClasses(builtin.Classes()))...)
	check(err)
	return env
}

type Item struct {
	_        jvm.Class `jvm:"com.example.Item,uid=-1698443155199754602"`
	SKU      string
	Quantity int32
	Price    float64
}

type Basket struct {
	_      jvm.Class `jvm:"com.example.Basket"`
	Items  jvm.List[Item]
	Coupon jvm.Option[int64]
	Labels []string `jvm:"tags,type=java.util.Set"`
	Total  float64  `jvm:",transient"`
}

func Example() {
	env := newEnv()
	defer env.Close()

	basket := Basket{Items: jvm.List[Item]{{SKU: "tea", Quantity: 2, Price: 3.25}}, Coupon: jvm.Some[int64](10)}
	data, err := host.Marshal(ctx, env.Manager(), basket)
	check(err)
	basket, err = host.Unmarshal[Basket](ctx, env.Manager(), data)
	check(err)
	fmt.Println(basket.Items[0].SKU, basket.Coupon.Value)
	// Output: tea 10
}

type Reading struct {
	Sensor netip.Addr
	Values []struct{ Low, High float64 }
}

func Example_withoutTags() {
	env := newEnv()
	defer env.Close()
	data, err := host.Marshal(ctx, env.Manager(), Reading{Sensor: netip.IPv6Loopback()})
	check(err)

	object, err := host.Unmarshal[*jvm.Object](ctx, env.Manager(), data)
	check(err)
	sensor, _ := object.Get("sensor")
	fmt.Println(object.Class, sensor)
	// Output: com.github.blockserde.blockserde.host.jvm_test.Reading ::1
}

func ExampleObject() {
	env := newEnv()
	defer env.Close()
	data, err := host.Marshal(ctx, env.Manager(), Item{SKU: "tea", Quantity: 2})
	check(err)

	v, err := host.Unmarshal[any](ctx, env.Manager(), data)
	check(err)
	object := v.(*jvm.Object)
	quantity, _ := object.Get("quantity")
	fmt.Println(object.Class, quantity)
	// Output: com.example.Item 2
}

func ExampleRegister() {
	types := jvm.NewRegistry()
	check(jvm.Register[*Item](types))
	env := newEnv(host.WithTypes(types))
	defer env.Close()
	data, err := host.Marshal(ctx, env.Manager(), Item{SKU: "tea"})
	check(err)

	v, err := host.Unmarshal[any](ctx, env.Manager(), data)
	check(err)
	fmt.Println(v.(*Item).SKU)
	// Output: tea
}

func ExampleValueError() {
	env := newEnv()
	defer env.Close()
	data, err := host.Marshal(ctx, env.Manager(), map[string][]int64{"ids": {1, 300}})
	check(err)

	_, err = host.Unmarshal[map[string][]int8](ctx, env.Manager(), data)
	if misfit, ok := errors.AsType[*jvm.ValueError](err); ok {
		fmt.Println(misfit)
	}
	// Output: record["ids"][1]: 300 does not fit int8
}

type Money struct {
	_        jvm.Class `jvm:"com.example.Money,uid=3"`
	cents    int64
	currency string
	note     any
}

func (*Money) WireShape() string { return "long, utf, object" }

func (m *Money) WriteExternal(out jvm.ObjectOutput) error {
	out.WriteInt64(m.cents)
	out.WriteUTF(m.currency)
	out.WriteObject(m.note)
	return out.Err()
}

func (m *Money) ReadExternal(in jvm.ObjectInput) error {
	m.cents, m.currency = in.ReadInt64(), in.ReadUTF()
	in.ReadObject(&m.note)
	return in.Err()
}

func ExampleExternalizable() {
	env := newEnv()
	defer env.Close()

	for _, class := range []string{config.JavaSerializer, config.KryoSerializer} {
		with := host.WithSerializer(host.Serializer{Class: class})
		data, err := host.Marshal(ctx, env.Manager(), &Money{cents: 1999, currency: "EUR", note: "tip"}, with)
		check(err)
		m, err := host.Unmarshal[*Money](ctx, env.Manager(), data, with)
		check(err)
		fmt.Println(m.cents, m.currency, m.note)
	}
	// Output:
	// 1999 EUR tip
	// 1999 EUR tip
}

type Scale struct {
	Factor int64
	Extra  any
}

func scale(_ context.Context, s Scale, n int64) (int64, error) { return s.Factor * n, nil }

func ExampleRegisterFunc() {
	types := jvm.NewRegistry()
	check(jvm.RegisterFunc(types, "example.scale", scale))
	env := newEnv(host.WithTypes(types))
	defer env.Close()

	data, err := host.MarshalClosure(ctx, env, "example.scale", Scale{Factor: 3})
	check(err)

	// In any process that has registered the function:
	triple, err := host.UnmarshalClosure[int64, int64](ctx, env, data)
	check(err)
	fmt.Println(triple(ctx, 14))

	_, err = host.MarshalClosure(ctx, env, "example.scale", Scale{Extra: make(chan int)})
	if captured, ok := errors.AsType[*jvm.TaskNotSerializableError](err); ok {
		fmt.Println(captured.Path, captured.Type)
	}
	// Output:
	// 42 <nil>
	// Scale.Extra chan int
}
