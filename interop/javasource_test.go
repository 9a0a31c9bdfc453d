//go:build interop

package interop

import (
	"bytes"
	"io/fs"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/interop/testdata/fleet"
	"github.com/blockserde/blockserde/plugins/builtin"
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
