package jsig_test

import (
	"fmt"

	"github.com/blockserde/blockserde/sdk/format/jsig"
)

func ExampleField() {
	t, _ := jsig.Field("Ljava/util/Map<TK;-Ljava/lang/Long;>;")
	key, _ := jsig.Variable(t.Args[0])
	fmt.Println(t.Name, key, t.Args[1].Name, t.Args[1].Args[0])
	// Output: java.util.Map K ? super java.lang.Long
}

func ExampleClass() {
	parameters, supertypes := jsig.Class("<T:Ljava/lang/Object;>La/Box<Ljava/lang/String;>;Ljava/io/Serializable;")
	fmt.Println(parameters, supertypes)
	// Output: [T] [a.Box<string> java.io.Serializable]
}
