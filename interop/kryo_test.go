//go:build interop

package interop

import (
	"bytes"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/golden/kryomodel"
	"github.com/blockserde/blockserde/plugins/builtin"
	"github.com/blockserde/blockserde/serde"
	"github.com/blockserde/blockserde/sparkfile"
)

// realKryo is one version's jars, and the folder of the streams that they are to read.
type realKryo struct {
	t                    *testing.T
	serializer, dir, jar string
	hosts                map[string]*host.Env
}

func eachKryo(t *testing.T, test func(t *testing.T, k *realKryo)) {
	t.Parallel()
	for _, serializer := range golden.PlainKryos {
		t.Run(serializer, func(t *testing.T) {
			t.Parallel()
			test(t, &realKryo{t, serializer, t.TempDir(), golden.KryoJar(t), map[string]*host.Env{}})
		})
	}
}

func (k *realKryo) run(command string) {
	execute(k.t, nil, "kryo/driver", strings.TrimPrefix(k.serializer, "kryo"), command, k.dir)
}

func (k *realKryo) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *realKryo) host(s golden.KryoStream) *host.Env {
	if k.hosts[s.Mode] == nil {
		conf := new(config.Config).Set(config.KeyIsolation, "linked").Set(config.KeySerializer, k.serializer).Set(config.KeyClassPath, k.jar)
		for key, val := range s.Conf() {
			conf.Set(key, val)
		}
		env, err := host.New(k.t.Context(), conf, host.WithClasses(builtin.Classes()))
		k.check(err)
		k.t.Cleanup(func() { env.Close() })
		k.hosts[s.Mode] = env
	}
	return k.hosts[s.Mode]
}

func (k *realKryo) toJSON(s golden.KryoStream, path string) []byte {
	files, err := sparkfile.Find(k.host(s), sparkfile.Options{}, path)
	k.check(err)
	var out bytes.Buffer
	k.check(files[0].WriteJSON(k.t.Context(), &out, sparkfile.PlainView))
	return out.Bytes()
}

// rewritten returns the path of what Kryo has made of a stream, after it has read it.
func (k *realKryo) rewritten(name string) (path string, ok bool) {
	path = filepath.Join(k.dir, name)
	if reason, err := os.ReadFile(path + ".error"); err == nil {
		k.t.Errorf("%s: %s", name, reason)
		return "", false
	}
	return path + ".again", true
}

func TestKryoWritesTheGoldenStreams(t *testing.T) {
	eachKryo(t, func(t *testing.T, k *realKryo) {
		k.run("write")
		for _, s := range golden.KryoStreams(t, k.serializer) {
			sameBytes(t, s.Name(), readFile(t, filepath.Join(k.dir, s.Name())), s.Bytes)
		}
	})
}

// notFromJSON lists the cases that Kryo cannot read back, or whose plain view does not tell enough to write them.
var notFromJSON = slices.Concat(
	strings.Fields("self-writing inner-class kryo4/bit-set kryo5/void-classes"),
	// The class path has other fields for these, or none.
	strings.Fields("charset comparators kryo5/queue-comparator pattern time-zone url"),
	// A type variable has no argument.
	strings.Fields("bare-generics chunk-edges shared-insides long-fields passed-variables sharing unbound-variables"),
)

func TestKryoReadsWhatPlainJSONGives(t *testing.T) {
	eachKryo(t, func(t *testing.T, k *realKryo) {
		var written []golden.KryoStream
		views := map[string][]byte{}
		for _, s := range golden.KryoStreams(t, k.serializer) {
			if slices.Contains(notFromJSON, s.Case) || slices.Contains(notFromJSON, k.serializer+"/"+s.Case) {
				continue
			}
			path := filepath.Join(k.dir, s.Name())
			k.check(os.WriteFile(path, s.Bytes, 0o600))
			view := k.toJSON(s, path)
			var ours bytes.Buffer
			k.check(sparkfile.EncodeJSON(t.Context(), k.host(s), sparkfile.Options{}, &ours, bytes.NewReader(view), sparkfile.PlainView))
			k.check(os.WriteFile(path, ours.Bytes(), 0o600))
			s.Bytes, views[s.Name()] = ours.Bytes(), view
			written = append(written, s)
		}
		k.run("rewrite")
		for _, s := range written {
			path, ok := k.rewritten(s.Name())
			// CompatibleFieldSerializer reads two fields of one name into the same.
			if !ok || s.Case == "hidden-field" && strings.HasSuffix(s.Mode, "compatible") {
				continue
			}
			noDiff(t, s.Name(), golden.DiffJSON(views[s.Name()], k.toJSON(s, path)))
			if s.Case != "enum-bodies" { // Kryo names the class of a constant's body, and we its enum
				sameBytes(t, s.Name(), readFile(t, path), s.Bytes)
			}
		}
	})
}

func TestKryoReadsGoValues(t *testing.T) {
	eachKryo(t, func(t *testing.T, k *realKryo) {
		ours := map[string][]byte{}
		for _, s := range golden.KryoStreams(t, k.serializer) {
			if s.Case != "order" {
				continue
			}
			options := []serde.Option{serde.WithSerializer(k.serializer)}
			for key, val := range s.Conf() {
				options = append(options, serde.WithSetting(key, val))
			}
			for _, v := range []any{
				kryomodel.Orders(), jvm.JavaList[kryomodel.Order](kryomodel.Orders()), "text", int64(-7), 2.5, []float32{1, 2}, []string{"ab", ""},
				map[string]int32{"ab": 1}, map[int64]struct{}{3: {}}, uuid.UUID{1, 2, 15: 3}, time.Unix(1, 2), big.NewInt(-300), []any{nil, true, "ab"},
			} {
				data, err := serde.Marshal(v, options...)
				k.check(err)
				ours[s.Name()] = append(ours[s.Name()], data...)
			}
			k.check(os.WriteFile(filepath.Join(k.dir, s.Name()), ours[s.Name()], 0o600))
		}
		k.run("rewrite")
		for name, data := range ours {
			if path, ok := k.rewritten(name); ok {
				sameBytes(t, name, readFile(t, path), data)
			}
		}
	})
}
