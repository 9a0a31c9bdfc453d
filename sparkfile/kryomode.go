package sparkfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// sampleSize is how much of a stream is read again under Kryo's other modes.
const sampleSize = 256 << 10

// sample keeps the start of what is written to it.
type sample struct {
	bytes []byte
	cut   bool
}

func (s *sample) Write(p []byte) (int, error) {
	n := min(len(p), sampleSize-len(s.bytes))
	s.bytes, s.cut = append(s.bytes, p[:n]...), s.cut || n < len(p)
	return len(p), nil
}

// kryoMode is the settings that change Kryo's bytes and leave no mark in them.
type kryoMode struct {
	unsafe, references bool
	version            sdk.SparkVersion
}

const (
	keyUnsafe     = "spark.kryo.unsafe"
	keyReferences = "spark.kryo.referenceTracking"
)

// flags returns the flags that lead from another mode to this one.
func (m kryoMode) flags(from kryoMode) string {
	var flags []string
	if m.unsafe != from.unsafe {
		flags = append(flags, fmt.Sprintf("--conf %s=%t", keyUnsafe, m.unsafe))
	}
	if m.references != from.references {
		flags = append(flags, fmt.Sprintf("--conf %s=%t", keyReferences, m.references))
	}
	if m.version != from.version {
		flags = append(flags, "--spark-version "+string(m.version))
	}
	return strings.Join(flags, " ")
}

// neighbours returns the other modes, those with the fewest changes first.
func (m kryoMode) neighbours() (modes []kryoMode) {
	for _, changes := range []int{0b001, 0b010, 0b100, 0b011, 0b101, 0b110, 0b111} {
		other := kryoMode{m.unsafe != (changes&1 != 0), m.references != (changes&2 != 0), m.version}
		if changes&4 != 0 {
			other.version = map[sdk.SparkVersion]sdk.SparkVersion{sdk.Spark41: sdk.Spark35, sdk.Spark35: sdk.Spark41}[m.version]
		}
		modes = append(modes, other)
	}
	return modes
}

// reading is what one mode makes of a sample.
type reading struct {
	whole           bool
	values, classes int
	digest          uint64
}

var digestSeed = maphash.MakeSeed()

// weighKryo reads the sample in every other mode, since the wrong one often gives
// wrong numbers without an error. It does so once for whole and for damaged data.
func (in *inspection) weighKryo(ctx context.Context, damaged bool) {
	if in.weighed[damaged] {
		return
	}
	if in.weighed == nil {
		in.weighed = map[bool]bool{}
	}
	in.weighed[damaged] = true
	conf := in.file.settings().Conf
	var mode kryoMode
	mode.unsafe, _ = conf.Bool(keyUnsafe, true)
	mode.references, _ = conf.Bool(keyReferences, true)
	mode.version, _ = conf.SparkVersion()
	in.assume(fmt.Sprintf("Kryo ran as in Spark %s with %s=%t and %s=%t; its bytes do not say",
		mode.version, keyUnsafe, mode.unsafe, keyReferences, mode.references))
	own := in.readSample(ctx, mode)
	seen := map[uint64]bool{own.digest: own.whole}
	for _, other := range mode.neighbours() {
		r := in.readSample(ctx, other)
		if !r.whole || seen[r.digest] {
			continue
		}
		seen[r.digest] = true
		if damaged && !own.whole {
			in.report.Damage[len(in.report.Damage)-1].Hint = "It reads without damage with " + other.flags(mode) + "."
			return
		}
		// Records tend to be alike, so a reading that finds more classes is no rival.
		if r.classes < own.classes {
			in.report.Warnings = append(in.report.Warnings, fmt.Sprintf(
				"with %s it reads whole too, with fewer classes (%d, not %d): that is probably right", other.flags(mode), r.classes, own.classes))
		} else if r.classes == own.classes {
			in.assume("it reads whole with " + other.flags(mode) + " too, as other values; only the job's settings can decide")
		}
	}
}

func (in *inspection) readSample(ctx context.Context, mode kryoMode) (r reading) {
	f := in.file
	settings := maps.Collect(f.settings().Conf.All())
	settings[keyUnsafe], settings[keyReferences] = strconv.FormatBool(mode.unsafe), strconv.FormatBool(mode.references)
	settings[config.KeySparkVersion] = string(mode.version)
	data, cut := in.sample.bytes, in.sample.cut
	block, err := f.env.Manager().NewTokenReader(ctx, f.block, bytes.NewReader(data), host.Plain(), host.WithCodec(""),
		host.WithSerializer(host.Serializer{Class: config.KryoSerializer, Settings: settings}))
	if err != nil {
		return r
	}
	defer block.Close()
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	var tokens value.Reader
	t := tally{classes: map[string]int64{}}
	for err == nil {
		var batch value.Batch
		batch, err = block.Next()
		_, _ = digest.Write(batch.Data)
		for tokens.Load(batch); tokens.More(); r.values++ {
			t.count(&tokens, 0, false)
		}
	}
	ended := errors.Is(err, io.EOF) && (!f.pairs() || r.values%2 == 0)
	r.whole = r.values > 0 && (ended || cut && (errors.Is(err, io.EOF) || errors.Is(err, sdk.ErrTruncated)))
	r.classes, r.digest = len(t.classes), digest.Sum64()
	return r
}
