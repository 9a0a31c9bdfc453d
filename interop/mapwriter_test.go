//go:build interop

package interop

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/internal/golden"
	"github.com/blockserde/blockserde/internal/golden/shufflekeys"
	"github.com/blockserde/blockserde/plugins/builtin"
)

var updateKeys = flag.Bool("update-keys", false, "write the tables of internal/golden/shufflekeys again")

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// linkedManager returns a manager with the settings and the key of a request.
func linkedManager(t *testing.T, version string, r request) *host.Manager {
	t.Helper()
	conf := new(config.Config).Set(config.KeySparkVersion, version).Set(config.KeyIsolation, "linked")
	for key, val := range r.Conf {
		conf.Set(key, val)
	}
	key, keyErr := hex.DecodeString(r.Key)
	env, err := host.New(t.Context(), conf, host.WithClasses(builtin.Classes()), host.WithKey(key))
	must(t, keyErr, err)
	t.Cleanup(func() { env.Close() })
	return env.Manager()
}

func parseLines[T any](t *testing.T, lines []byte) (all []T) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var v T
		must(t, json.Unmarshal(line, &v))
		all = append(all, v)
	}
	return all
}

func TestTheTablesOfKeysAreSparks(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		m, id, table := linkedManager(t, version, request{}), host.RDDBlock(0, 0), ""
		for _, set := range shufflekeys.Sets {
			var block bytes.Buffer
			must(t, set.Write(t.Context(), m, id, &block))
			places := sparkDoes(t, version, "place-keys", request{Block: id.String(), Types: []string{set.SparkType()}}, block.Bytes())
			table += shufflekeys.Line(set, parseLines[shufflekeys.Place](t, places))
		}
		scala := golden.Release(t, version).Scala
		if *updateKeys {
			must(t, os.WriteFile(filepath.Join("..", "internal", "golden", "shufflekeys", shufflekeys.TableName(scala)), []byte(table), 0o644))
			return
		}
		kept, err := shufflekeys.Table(scala)
		must(t, err)
		noDiff(t, "the table, which -update-keys writes", cmp.Diff(table, kept))
	})
}

// Spark itself holds each key to its partition and its place in the order.
func TestSparkReadsWhatAMapWriterWrites(t *testing.T) {
	const partitions, tight = 3, 2000
	key := hex.EncodeToString(bytes.Repeat([]byte{7}, 16))
	kryo := map[string]string{config.KeySerializer: kryoSerializer, config.KeyCodec: "zstd"}
	ways := []struct {
		name string
		shufflekeys.How
		request
	}{
		{"plain", shufflekeys.How{Times: 2}, request{}},
		{"streamed-encrypted", shufflekeys.How{Times: 150}, request{Key: key}},
		{"spilled", shufflekeys.How{Times: 100, Memory: tight}, request{}},
		{"spilled-kryo-encrypted", shufflekeys.How{Times: 100, Memory: tight}, request{Conf: kryo, Key: key}},
		{"sorted-spilled", shufflekeys.How{Times: 50, Memory: tight, Sorted: true}, request{Sorted: true}},
		{"combined-spilled-encrypted", shufflekeys.How{Times: 4, Memory: 1, Combined: true}, request{Key: key}},
		{"sorted-combined-kryo", shufflekeys.How{Times: 4, Sorted: true, Combined: true}, request{Conf: kryo, Sorted: true}},
	}
	eachVersion(t, func(t *testing.T, version string) {
		for _, way := range ways {
			m := linkedManager(t, version, way.request)
			for _, set := range shufflekeys.Sets {
				t.Run(fmt.Sprint(way.name, "/", set.Name()), func(t *testing.T) {
					r, how := way.request, way.How
					r.In, r.Types, r.Partitions, how.Partitions = t.TempDir(), []string{set.SparkType(), "int"}, partitions, partitions
					stats, err := set.Shuffle(t.Context(), m, filepath.Join(r.In, "shuffle_1_2_0.data"), how)
					must(t, err)
					pairs, sum := parseLines[[2]any](t, sparkReadsShuffle(t, version, r, "shuffle_1_2", partitions)), 0
					for _, pair := range pairs {
						sum += int(pair[1].(float64))
					}
					if sum != set.Len()*how.Times || len(pairs) != int(stats.Records) || how.Combined && len(pairs) > set.Len() {
						t.Errorf("Spark read %d pairs that add up to %d, of %+v", len(pairs), sum, stats)
					}
					if (stats.Spills > 0) != (how.Memory > 0) {
						t.Errorf("%d spills", stats.Spills)
					}
				})
			}
		}
	})
}
