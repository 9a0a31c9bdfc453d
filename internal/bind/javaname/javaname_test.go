package javaname

import (
	"go/ast"
	"net/url"
	"reflect"
	"strings"
	"testing"
)

type (
	point          struct{}
	pair[K, V any] struct{}
	record         struct{}
	native         struct{}
	Größe          struct{}
	withinItself   []struct{ Next withinItself }
)

// The names are stored data: no case may change.
func TestClass(t *testing.T) {
	type local struct{}
	const here = "com.github.blockserde.blockserde.internal.bind.javaname."
	for goType, want := range map[reflect.Type]string{
		reflect.TypeFor[point]():     here + "point",
		reflect.TypeFor[local]():     here + "local",
		reflect.TypeFor[Größe]():     here + "Größe",
		reflect.TypeFor[record]():    here + "record_",
		reflect.TypeFor[native]():    here + "native_",
		reflect.TypeFor[url.Error](): "net.url.Error",

		reflect.TypeFor[pair[int, local]]():                            here + "pair_int_local",
		reflect.TypeFor[pair[[]*ast.File, map[string]any]]():           here + "pair_Slice_Ptr_File_map_string_interface",
		reflect.TypeFor[pair[pair[point, [2]byte], struct{ X int }]](): here + "pair_pair_point_2_uint8_struct_X_int",
		reflect.TypeFor[pair[int, struct {
			X int `doc:"A name that holds all of this tag would be too long for the file of its class, so a hash stands in"`
		}]](): here + "pair_64b6f43fa847db76",

		reflect.TypeFor[struct{}]():           "anonymous.Struct_44136fa355b3678a",
		reflect.TypeFor[struct{ X, Y int }](): "anonymous.Struct_8c85362860a3bd43",
		reflect.TypeFor[struct{ Y, X int }](): "anonymous.Struct_8c85362860a3bd43",
		reflect.TypeFor[struct {
			P map[string][]*point `jvm:"q"`
		}](): "anonymous.Struct_c5dc13074391caeb",
		reflect.TypeFor[withinItself]().Elem(): "anonymous.Struct_3ec0e2927315aef8",
	} {
		if got := Class(goType); got != want {
			t.Errorf("%v is named %s, want %s", goType, got, want)
		}
	}
}

func TestPackageName(t *testing.T) {
	for path, want := range map[string]string{
		"github.com/acme/shop-api/v2": "com.github.acme.shop_api.v2",
		"gopkg.in/yaml.v3":            "in.gopkg.yaml_v3",
		"9fans.net/go/3d":             "net._9fans.go._3d",
		"example.com/package/int/_":   "com.example.package_.int_.__",
		"shop":                        "shop",
		"java/util":                   "java_.util",
	} {
		if got := packageName(path); got != want {
			t.Errorf("%s is named %s, want %s", path, got, want)
		}
	}
}

func TestCutVersion(t *testing.T) {
	name := Versioned("a.B$C", "layout")
	if class, fingerprint := CutVersion(name); class != "a.B$C" || len(fingerprint) != 16 || name != class+"$V"+fingerprint {
		t.Errorf("%s is cut into %s and %s", name, class, fingerprint)
	}
	for _, other := range []string{"", "a.B$Value", name[:len(name)-1], name + "0", strings.ToUpper(name), "a.B$V0123456g89abcdef"} {
		if class, fingerprint := CutVersion(other); class != other || fingerprint != "" {
			t.Errorf("%s is cut into %s and %s", other, class, fingerprint)
		}
	}
}
