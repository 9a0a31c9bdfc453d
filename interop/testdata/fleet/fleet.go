// Package fleet holds ordinary Go types, for which a test generates Java classes.
package fleet

import (
	"log/slog"
	"net/netip"
	"net/url"
	"time"

	"github.com/blockserde/blockserde/host/jvm"
)

// Point is a struct without a tag.
type Point struct{ X, Y int32 }

// Box is a generic one.
type Box[T any] struct{ Value T }

// Fuel is an enum.
type Fuel int

// JVMClass implements jvm.Enum.
func (Fuel) JVMClass() string { return "com.example.fleet.Fuel" }

// JVMConstants implements jvm.Enum.
func (Fuel) JVMConstants() []string { return []string{"DIESEL", "ELECTRIC"} }

// Asset is a tagged parent.
type Asset struct {
	_  jvm.Class `jvm:"com.example.fleet.Asset,uid=-7,abstract"`
	ID int64
}

// Engine is a tagged struct that holds an untagged one.
type Engine struct {
	_     jvm.Class `jvm:"com.example.fleet.Engine,uid=42,final"`
	Fuel  Fuel
	Level slog.Level
	Mount *Point
}

// Truck has a field of each sort.
type Truck struct {
	Asset
	Class   string
	Größe   float64
	Seats   *int16
	At      Point
	Route   []Point
	Grid    [][]*Point
	Depots  map[string]Point
	Loads   map[string]int
	Tags    map[string]struct{}
	Drivers jvm.JavaList[string]
	Size    struct{ Metres float32 }
	Cargo   Box[[]string]
	Engine  Engine
	Built   time.Time
	Server  netip.Addr
	Manual  *url.URL
	Level   slog.Level
	Owner   jvm.Option[string]
	Trailer *Truck
	Extra   any
}
