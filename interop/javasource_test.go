//go:build interop

package interop

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/host/jvm/javasource"
	"github.com/blockserde/blockserde/interop/testdata/fleet"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/serde"
)

// newTruck returns the truck of testdata/Fleet.java.
func newTruck() fleet.Truck {
	mount := &fleet.Point{X: 7, Y: 8}
	truck := fleet.Truck{
		Asset: fleet.Asset{ID: 11}, Class: "heavy", Größe: 2.5, Seats: new(int16(3)),
		At: fleet.Point{X: 1, Y: 2}, Route: []fleet.Point{{X: 3, Y: 4}, {X: 5, Y: 6}}, Grid: [][]*fleet.Point{{nil, mount}},
		Depots: map[string]fleet.Point{"north": {X: 9, Y: 10}}, Loads: map[string]int{"tea": 12},
		Tags: map[string]struct{}{"red": {}}, Drivers: jvm.JavaList[string]{"ann", "bo"},
		Cargo: fleet.Box[[]string]{Value: []string{"crate"}}, Engine: fleet.Engine{Fuel: 1, Level: slog.LevelError, Mount: mount},
		Built: time.Unix(1700000000, 5).UTC(), Server: netip.MustParseAddr("10.0.0.1"), Level: slog.LevelWarn,
		Manual: &url.URL{Scheme: "https", Host: "example.com", Path: "/manual"}, Owner: jvm.Some("cy"), Extra: fleet.Point{X: 13, Y: 14},
	}
	truck.Size.Metres = 7.5
	return truck
}

func fleetManager(t *testing.T, version, serializer, classPath string) *host.Manager {
	t.Helper()
	conf := new(config.Config).Set(config.KeyIsolation, "linked").Set(config.KeySparkVersion, version).
		Set(config.KeySerializer, serializer).Set(config.KeyClassPath, classPath)
	env, err := host.New(t.Context(), conf, host.WithClasses(builtin.Classes()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { env.Close() })
	if err := jvm.Register[fleet.Point](env.Manager().Types()); err != nil {
		t.Fatal(err)
	}
	return env.Manager()
}

func marshalTruck(t *testing.T, m *host.Manager) []byte {
	t.Helper()
	data, err := host.Marshal(t.Context(), m, newTruck())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func javaFilesIn(t *testing.T, dir string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".java" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestGeneratedJavaReadsAndWritesGoStructs(t *testing.T) {
	sources := t.TempDir()
	blockserde(t, nil, "gen", "--java", "./testdata/fleet", "Truck", "-o", sources)
	serializers := map[string]string{"java": javaSerializer, "kryo": kryoSerializer}
	eachVersion(t, func(t *testing.T, version string) {
		jars := filepath.Join(string(bytes.TrimSpace(execute(t, nil, "./spark-home", version))), "jars", "*")
		classes, data := t.TempDir(), t.TempDir()
		execute(t, nil, "javac", append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars, "-d", classes, "testdata/Fleet.java"}, javaFilesIn(t, sources)...)...)
		for name, serializer := range serializers {
			written := marshalTruck(t, fleetManager(t, version, serializer, ""))
			sameBytes(t, name+", with the classes on the class path", written, marshalTruck(t, fleetManager(t, version, serializer, classes)))
			if err := os.WriteFile(filepath.Join(data, "go."+name), written, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		execute(t, nil, "java", "@java-opens", "-XX:TieredStopAtLevel=1", "-Dlog4j2.configurationFile=log4j2.properties",
			"-cp", classes+string(os.PathListSeparator)+jars, "Fleet", data)
		for name, serializer := range serializers {
			got, err := host.Unmarshal[fleet.Truck](t.Context(), fleetManager(t, version, serializer, ""), readFile(t, filepath.Join(data, "jvm."+name)))
			if err != nil {
				t.Fatal(err)
			}
			noDiff(t, name, cmp.Diff(newTruck(), got, cmp.Comparer(func(a, b netip.Addr) bool { return a == b })))
		}
		checkChangedStructNeedsTheClass(t, version, classes)
	})
}

func checkChangedStructNeedsTheClass(t *testing.T, version, classes string) {
	type point struct {
		Altitude float64
		X, Y     int64
	}
	without := fleetManager(t, version, kryoSerializer, "")
	old, err := host.Marshal(t.Context(), without, []fleet.Point{{X: 1, Y: 2}})
	if err != nil {
		t.Fatal(err)
	}
	unregistered := host.OverrideTypes(jvm.NewRegistry())
	if got, err := host.Unmarshal[[]point](t.Context(), without, old, unregistered); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("without the class: got %v, %v", got, err)
	}
	got, err := host.Unmarshal[[]point](t.Context(), fleetManager(t, version, kryoSerializer, classes), old, unregistered)
	if err != nil || len(got) != 1 || got[0] != (point{X: 1, Y: 2}) {
		t.Errorf("with the class: got %v, %v", got, err)
	}
}

// compileClassOf compiles the class of a struct without others within it, and any further sources.
func compileClassOf(t *testing.T, v any, classes string, others ...string) {
	t.Helper()
	files, err := javasource.For(nil, reflect.TypeOf(v))
	if err != nil {
		t.Fatal(err)
	}
	source := filepath.Join(t.TempDir(), filepath.Base(files[0].Path))
	if err := os.WriteFile(source, []byte(files[0].Text), 0o600); err != nil {
		t.Fatal(err)
	}
	execute(t, nil, "javac", append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", classes, source}, others...)...)
}

// javac leaves the subclass of a struct's earlier version in its folder, where that would inherit the new fields.
func TestStaleSubclassReadsNothing(t *testing.T) {
	var old any
	{
		type account struct{ Balance, Limit int64 }
		old = account{Balance: 1, Limit: 2}
	}
	type account struct{ Limit, Total int64 }
	classes, kryo := t.TempDir(), serde.WithSerializer("kryo")
	data, err := serde.Marshal(old, kryo)
	if err != nil {
		t.Fatal(err)
	}

	compileClassOf(t, old, classes)
	var got account
	if err := serde.Unmarshal(data, &got, kryo, serde.WithClassPath(classes)); err != nil || got != (account{Limit: 2}) {
		t.Errorf("with the old classes: got %+v, %v", got, err)
	}
	var object *jvm.Object
	if err := serde.Unmarshal(data, &object, kryo, serde.WithClassPath(classes)); err != nil {
		t.Fatal(err)
	}

	compileClassOf(t, account{}, classes, "testdata/Load.java")
	if err := serde.Unmarshal(data, &got, kryo, serde.WithClassPath(classes)); !errors.Is(err, sdk.ErrUnknownClass) {
		t.Errorf("with the new class over them: got %+v, %v", got, err)
	}
	if outcome := execute(t, nil, "java", "-XX:TieredStopAtLevel=1", "-cp", classes, "Load", object.Class); !bytes.Contains(outcome, []byte("NoSuchMethodError")) {
		t.Errorf("the JVM loads %s: %s", object.Class, outcome)
	}
}
