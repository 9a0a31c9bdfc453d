package javasource_test

import (
	"fmt"
	"log"
	"net/netip"
	"reflect"

	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/host/jvm/javasource"
)

func ExampleFor() {
	type Server struct {
		_       jvm.Class `jvm:"com.example.Server,uid=2"`
		Address netip.Addr
		Ports   map[string]int32
	}
	files, err := javasource.For(nil, reflect.TypeFor[Server]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(files[0].Path, "\n", files[0].Text)
	// Output:
	// com/example/Server.java
	// // Generated from a Go type by blockserde. Do not edit.
	// package com.example;
	//
	// public class Server implements java.io.Serializable {
	//     private static final long serialVersionUID = 2L;
	//
	//     public java.lang.String address;
	//     public java.util.HashMap<java.lang.String, java.lang.Integer> ports;
	//
	//     public Server() {}
	// }
}
