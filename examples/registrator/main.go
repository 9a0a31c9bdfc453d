// Command blockserde-plugin-shop is a registrator plugin. It stands for this
// class of a Spark job, under the same name:
//
//	class ShopRegistrator extends KryoRegistrator {
//	  override def registerClasses(kryo: Kryo): Unit = {
//	    kryo.register(classOf[Order])
//	    kryo.register(classOf[Item])
//	    kryo.register(classOf[Point], 500)
//	  }
//	}
package main

import (
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/plugin"
	"github.com/blockserde/blockserde/sdk/value"
)

// point lets a host read the class with neither its jar nor a Go type.
var point = &value.Class{
	Name:  "com.example.Point",
	Flags: value.Serializable | value.IsFinal,
	Fields: []value.Field{
		{Name: "x", Type: value.Primitive(value.Int), Final: true},
		{Name: "y", Type: value.Primitive(value.Int), Final: true},
	},
}

type shop struct{}

// Registrations keeps the order of the calls in Scala, which decides the ids.
func (shop) Registrations() ([]sdk.Registration, error) {
	return []sdk.Registration{
		{Class: "com.example.Order"},
		{Class: "com.example.Item"},
		{Class: point.Name, ID: 500, Layout: point},
	}, nil
}

func main() {
	plugin.Serve(sdk.RegistratorClass("com.example.ShopRegistrator",
		sdk.WithNoArgs(func() (sdk.Registrator, error) { return shop{}, nil })))
}
