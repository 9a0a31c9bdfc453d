package kryo

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/library"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
)

const (
	unsafeKey      = "spark.kryo.unsafe"
	referencesKey  = "spark.kryo.referenceTracking"
	requiredKey    = "spark.kryo.registrationRequired"
	classesKey     = "spark.kryo.classesToRegister"
	registratorKey = "spark.kryo.registrator"
	bufferKey      = "spark.kryoserializer.buffer"
	bufferMaxKey   = "spark.kryoserializer.buffer.max"
	addedKey       = "spark.kryo.addDefaultSerializers"
)

// newSerializer sets Kryo up as Spark's KryoSerializer does under a configuration.
func (o options) newSerializer(conf sdk.Conf) (sdk.Serializer, error) {
	release, err := conf.Release()
	if err != nil {
		return nil, err
	}
	c := graph.Config{Library: library.Of(release), Layouts: map[string]*value.Class{}, Serializers: maps.Clone(o.serializers)}
	o.addAvro(&c, conf, release)
	c.RegistrationRequired, err = conf.Bool(requiredKey, false)
	if err != nil {
		return nil, err
	}
	added, err := o.register(&c, conf, release)
	if err != nil {
		return nil, err
	}
	c.Unsafe, err = conf.Bool(unsafeKey, release.IsOn(unsafeKey))
	if err != nil {
		return nil, err
	}
	c.References, err = conf.Bool(referencesKey, release.IsOn(referencesKey))
	if err != nil {
		return nil, err
	}
	c.SingleLimit.Setting = bufferMaxKey
	c.SingleLimit.Max, err = singleLimit(conf)
	if err != nil {
		return nil, err
	}
	const withoutSpark = "; Kryo without Spark is the serializer kryo4 or kryo5"
	idSettings := fmt.Sprintf("%s, %s and %s", classesKey, registratorKey, sdk.SparkVersionKey)
	c.Hints = graph.Hints{
		Registry: fmt.Sprintf("the table of Spark %s with %d classes, %d of them from the configuration",
			release.Version, c.Registry.Len(), added),
		IDSettings: idSettings,
		Corrupt: fmt.Sprintf("if the writer had other settings, try %s=%t, %s=%t or another %s than %s",
			unsafeKey, !c.Unsafe, referencesKey, !c.References, sdk.SparkVersionKey, release.Version) + withoutSpark,
		UnknownID: fmt.Sprintf("set %s as the writer had them, and check %s and %s", idSettings, unsafeKey, referencesKey) + withoutSpark,

		ReferencesKey: referencesKey, RequiredKey: requiredKey, ClassesKey: classesKey, RegistratorKey: registratorKey,
	}
	return graph.New(c)
}

// addAvro serves the containers that have no serializer of the user's.
func (o options) addAvro(c *graph.Config, conf sdk.Conf, release *spark.Release) {
	if o.newAvroSkipper == nil {
		return
	}
	avro := library.Avro(o.newAvroSkipper(conf))
	for _, class := range release.KryoFirst {
		if class.Serializer == spark.AvroSerializer && c.Serializers[class.Name] == nil {
			c.Serializers[class.Name] = avro
		}
	}
}

// fixedIDs is the number of ids that Kryo 4 gives to the primitives, String and void.
const fixedIDs = 10

// register gives out the ids in Spark's order, and returns how many the configuration takes.
func (o options) register(c *graph.Config, conf sdk.Conf, release *spark.Release) (added int, err error) {
	c.Registry = graph.NewRegistry(names(release.KryoFirst)...)
	first := c.Registry.Len()
	c.Registry.Register(conf.List(classesKey)...)
	for _, r := range conf.Registrations() {
		if reason := o.apply(c, r, fixedIDs); reason != "" {
			return 0, conf.Invalid(registratorKey, fmt.Sprintf("registers %q %s", r.Class, reason))
		}
	}
	added = c.Registry.Len() - first
	c.Registry.Register(names(release.KryoLast)...)
	return added, nil
}

func names(classes []spark.KryoClass) []string {
	names := make([]string, len(classes))
	for i, c := range classes {
		names[i] = c.Name
	}
	return names
}

// apply enters a registration, or says what is wrong with it. It cannot change the first fixed ids.
func (o options) apply(c *graph.Config, r sdk.Registration, fixed int) (reason string) {
	id, registered := c.Registry.ID(r.Class)
	switch {
	case r.Class == "":
		return "as a class, which needs a name"
	case r.ID < 0 || r.ID > graph.MaxID || r.ID != 0 && r.ID < fixed:
		return fmt.Sprintf("with the id %d, which must be from %d to %d", r.ID, fixed, graph.MaxID)
	case r.Serializer != "" && registered && id < fixed:
		return "with a serializer, but those of primitives and strings are fixed"
	case r.Serializer != "" && o.serializers[r.Serializer] == nil:
		return fmt.Sprintf("with the serializer %q, but this Kryo plugin has only %s; compile it in with kryo.WithSerializer",
			r.Serializer, strings.Join(slices.Sorted(maps.Keys(o.serializers)), ", "))
	case r.Serializer != "":
		c.Serializers[r.Class] = o.serializers[r.Serializer]
	}
	if r.Layout != nil {
		c.Layouts[r.Class] = r.Layout
	}
	// As in Kryo, a class keeps its id unless it gets both an id and a
	// serializer, and an id that is taken goes to the later class.
	if r.ID != 0 && (!registered || r.Serializer != "") {
		c.Registry.Assign(r.Class, r.ID)
	}
	c.Registry.Register(r.Class)
	return ""
}

// singleLimit returns the size to which Kryo's buffer can grow. It starts at its
// initial size even if that is past the maximum.
func singleLimit(conf sdk.Conf) (int, error) {
	initial, err := conf.Size(bufferKey, 64<<10, 1<<10, 0, math.MaxInt32)
	if err != nil {
		return 0, err
	}
	most, err := conf.Size(bufferMaxKey, 64<<20, 1<<20, 0, math.MaxInt32)
	if err != nil {
		return 0, err
	}
	if initial == 0 && most == 0 {
		return 0, conf.Invalid(bufferMaxKey, "must be at least 1m where "+bufferKey+" is 0")
	}
	return max(initial, most), nil
}
