// Package kryomodel has Go types for classes of interop/kryo/src/Model.java, which need no class path.
package kryomodel

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/blockserde/blockserde/host/jvm"
)

// Color is Model.Color.
type Color string

// JVMClass implements [jvm.Named].
func (Color) JVMClass() string { return "com.example.kryo.Model$Color" }

// JVMConstants implements [jvm.Enum].
func (Color) JVMConstants() []string { return []string{"RED", "GREEN", "BLUE"} }

// Line is Model.Line.
type Line struct {
	_        jvm.Class `jvm:"com.example.kryo.Model$Line"`
	Item     string
	Quantity int32
}

// Order is Model.Order.
type Order struct {
	_        jvm.Class `jvm:"com.example.kryo.Model$Order"`
	ID       int64     `jvm:"id"`
	Customer *string
	Total    float64
	Color    Color
	Placed   time.Time
	Tax      decimal.Decimal
	Tags     jvm.JavaList[*string]
	Lines    jvm.JavaList[Line]
	Counts   map[string]int32
	Sizes    []int32
}

// Orders returns the values of the catalogue's case "orders".
func Orders() (orders []Order) {
	for i := range int32(40) {
		o := Order{
			ID: 1000 * int64(i), Total: float64(i) * 9.75, Color: Color(Color("").JVMConstants()[i%3]),
			Placed: time.Unix(1700000000+int64(i), 0).UTC(), Tax: decimal.New(199*int64(i)+2, -2),
			Tags: jvm.JavaList[*string]{}, Lines: jvm.JavaList[Line]{}, Counts: map[string]int32{}, Sizes: []int32{i, -i},
		}
		if i%7 != 6 {
			o.Customer = new(fmt.Sprint("customer ", i))
		}
		for j := range i % 4 {
			tag := new(fmt.Sprint("tag ", j))
			if i%9 == 8 {
				tag = nil
			}
			o.Tags, o.Lines = append(o.Tags, tag), append(o.Lines, Line{Item: fmt.Sprint("item ", j), Quantity: i + j})
		}
		if i%2 == 1 {
			o.Counts[fmt.Sprint("count ", i)] = i
		}
		orders = append(orders, o)
	}
	return orders
}
