package main

import "testing"

func TestMain(*testing.M) { panic("the package's own tests are not to run") }
