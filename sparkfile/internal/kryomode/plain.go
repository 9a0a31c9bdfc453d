package kryomode

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
)

// plainMode returns the mode that a version of plain Kryo has under the settings. Its bytes are never
// read on a guess: a mode of it that fits them as well as the one in use is only a reason to refuse them.
func plainMode(p *spark.PlainKryo, conf sdk.Conf) Mode {
	m := Mode{Plain: p}
	m.References, _ = conf.Bool(ReferencesKey, p.References)
	m.Compatible = strings.EqualFold(value.SimpleName(conf.Get(spark.DefaultSerializerKey, "")), spark.CompatibleFieldSerializer)
	return m
}

func (m Mode) defaultSerializer() string {
	if m.Compatible {
		return spark.CompatibleFieldSerializer
	}
	return spark.FieldSerializer
}

// plainChanges is [Choices.changes] for a mode of plain Kryo.
func (c Choices) plainChanges(m Mode) int {
	usual := plainMode(m.Plain, c.conf)
	return count(m.Plain != c.Configured.Plain, m.References != usual.References, m.Compatible != usual.Compatible)
}

// isDoubtful reports whether fewer than two things speak for the records: that they are many or long, that they are
// of one sort, and that the configured mode reads them without a fault. Nulls, which stray zeros give, weaken the first two.
func (v *Verdict) isDoubtful() bool {
	const longRecord = 1 << 10
	hasNulls, enough := v.best.nulls > 0, manyRecords
	if hasNulls && !v.IsUniform() {
		enough *= 4
	}
	isMuch := v.best.values >= enough || v.Err == nil && v.Covered >= longRecord
	return v.Covered > 0 && count(isMuch, v.IsUniform() && !hasNulls, v.IsConfigured && v.Err == nil) < 2
}

// Contender is the likeliest mode of plain Kryo, where that gives other records than a verdict's.
type Contender struct {
	Mode Mode
	// lead is the number of bits by which it is likelier than the verdict's.
	lead float64
	// readsOn tells that it meets no fault, and mends that it so reads records of one
	// sort where the verdict's mode fails after a few, or gives a few of several sorts, or more nulls.
	readsOn, mends bool
	// agrees tells that it gives the same records after all, and splits that it gives more.
	agrees, splits bool
	// meetsAGuess tells that the verdict has only a few records, in a mode that nobody has given.
	meetsAGuess bool
	// takesTurns tells that it has records of several sorts, or more of them. Costs suit a block of Spark's, which is one series,
	// so they say nothing against a program that writes values in turn: a time and a flag have the bytes of one long of Spark's.
	takesTurns bool

	// Twins are the modes of plain Kryo that give the verdict's records, and may yet differ in other kinds of value.
	Twins []Mode
	// MayBeRegistered tells that the verdict's records are doubtful, and may have come of another program's class
	// ids. Those read as Spark's classes of the same ids, so plain Kryo cannot contend without its settings.
	MayBeRegistered bool
}

// Wins reports whether the contender is clearly likelier.
func (c Contender) Wins() bool { return c.mends || c.readsOn && c.lead >= clearMargin }

// IsClose reports whether it is not clearly less likely.
func (c Contender) IsClose() bool {
	return c.mends || c.lead >= clearMargin || c.readsOn && (c.lead > -clearMargin || c.meetsAGuess || c.takesTurns)
}

// IsCertain reports whether no more bytes would overturn its lead.
func (c Contender) IsCertain() bool { return c.readsOn && c.lead >= safeMargin }

// Contender compares a verdict with the modes of those versions of plain Kryo that pass the test.
func (j *Judge) Contender(v *Verdict, test func(*spark.PlainKryo) bool) (Contender, error) {
	return j.contenderAmong(v, j.plainModes(test))
}

func (j *Judge) contenderAmong(v *Verdict, modes []Mode) (Contender, error) {
	var all []Contender
	meetsUnknownID := false
	for _, mode := range modes {
		r, err := j.readIn(mode, v.sample, v.sample.size)
		if _, isRefused := errors.AsType[*sdk.SettingError](err); isRefused {
			continue
		}
		if err != nil {
			return Contender{}, err
		}
		meetsUnknownID = meetsUnknownID || errors.Is(r.err, sdk.ErrUnknownClass) && r.covered < v.Covered
		c, err := j.contend(v, r)
		if err != nil {
			return Contender{}, err
		}
		all = append(all, c)
	}
	best := j.likeliest(all)
	best.MayBeRegistered = meetsUnknownID && v.isDoubtful()
	return best, nil
}

// likeliest returns the likeliest of those that give other records, with the rest as its twins.
func (j *Judge) likeliest(all []Contender) Contender {
	best := Contender{lead: math.Inf(-1)}
	var twins []Mode
	for _, c := range all {
		if c.agrees {
			twins = append(twins, c.Mode)
			continue
		}
		// A flaw in the verdict's records does not speak for a mode, if a likelier one gives those too.
		if slices.ContainsFunc(all, func(twin Contender) bool { return twin.agrees && !c.beats(twin) }) {
			c.mends, c.meetsAGuess, c.takesTurns = false, false, c.takesTurns && c.splits
			if !c.IsClose() || j.Configured.Plain != nil {
				continue
			}
		}
		if c.IsClose() && !best.IsClose() || c.IsClose() == best.IsClose() && c.beats(best) {
			best = c
		}
	}
	best.Twins = twins
	return best
}

func (j *Judge) contend(v *Verdict, r *reading) (c Contender, err error) {
	mode := r.mode
	c = Contender{Mode: mode, lead: math.Inf(-1), meetsAGuess: !v.IsConfigured && v.isDoubtful()}
	if r.covered == 0 || v.IsConfigured && v.Err == nil && r.explainsNothing(v) {
		return c, nil
	}
	// The two versions differ in the order of a short's bytes, and either order gives likely numbers.
	// They count ids from different numbers, so one reads a registered class as its neighbour.
	isConfigured := j.Configured.Plain != nil
	if isConfigured && mode.Plain != j.Configured.Plain && (looksAlike(r, v.best, v.best) || v.Err == nil && j.registersClasses()) {
		return c, nil
	}
	own := j.verdictFor(v.sample, r)
	c.readsOn, c.agrees = own.Err == nil, r.agreesWith(v.best) && r.covered == v.Covered
	// Kryo 5 takes Kryo 4's collections for one element shorter, and what is left for further records.
	goesWrong := v.Err != nil || isConfigured && (!v.IsUniform() || v.best.nulls > r.nulls)
	c.mends = c.readsOn && own.IsUniform() && goesWrong && v.best.values < manyRecords
	c.splits = r.values > v.best.values
	c.takesTurns = (c.splits || !own.IsUniform()) && 2*r.covered > v.Covered && len(j.Types) == 0 && !r.readsPadding(v)
	c.lead, err = j.lead(v.sample, r, v.best)
	return c, err
}

// readsPadding reports whether a reading has its further records from the zeros that fill the verdict's numbers up.
// A small int leaves a gap, and little but nulls. One of three bytes leaves one null, which comes last, or with each value of a longer stream.
func (r *reading) readsPadding(v *Verdict) bool {
	nulls := r.nulls - v.best.nulls
	switch {
	case r.gaps > v.best.gaps && 2*nulls > r.values-v.best.values:
		return true
	case v.sample.IsWhole():
		return nulls > 0 && r.endsInNull && v.Err == nil
	default:
		return nulls >= v.best.values
	}
}

// Refusal returns that of bytes which the contender may have written, where the settings say another mode.
func (c Contender) Refusal(configured Mode) error {
	return fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset,
		"the bytes read as those of plain Kryo, with %s; if Spark wrote them, say so with --block", c.Mode.Flags(configured))
}

// explainsNothing reports whether a reading is cheap only because it drops what a sound one shows: its records are
// all null, or CompatibleFieldSerializer has taken a string for the name of a field that the class has lost.
func (r *reading) explainsNothing(sound *Verdict) bool {
	dropsFields := r.mode.Compatible && !sound.Mode.Compatible && (sound.IsUniform() || r.absent > 0)
	return dropsFields || r.nulls == r.values && sound.best.nulls == 0
}

// registersClasses reports whether the settings give ids to classes.
func (c Choices) registersClasses() bool {
	return len(c.conf.List("spark.kryo.classesToRegister"))+len(c.conf.List("spark.kryo.registrator")) > 0
}

func (c Contender) beats(other Contender) bool {
	return cmp.Or(count(c.mends)-count(other.mends), count(c.readsOn)-count(other.readsOn), cmp.Compare(c.lead, other.lead)) > 0
}

// plainModes returns all but the configured one, those of its version first.
func (j *Judge) plainModes(test func(*spark.PlainKryo) bool) (modes []Mode) {
	for _, p := range spark.PlainKryos() {
		if !test(p) {
			continue
		}
		own := []Mode{
			{Plain: p, References: p.References}, {Plain: p, References: !p.References},
			{Plain: p, References: p.References, Compatible: true}, {Plain: p, References: !p.References, Compatible: true},
		}
		if p == j.Configured.Plain {
			modes = append(slices.DeleteFunc(own, func(m Mode) bool { return m == j.Configured }), modes...)
		} else {
			modes = append(modes, own...)
		}
	}
	return modes
}

// Try returns the verdict on the start of a stream in the configured mode, which nothing rivals.
func (j *Judge) Try(s *Sample) (*Verdict, error) {
	s.grow(SampleSize)
	readings, err := j.readAll(s, []Mode{j.Configured}, true)
	if err != nil {
		return nil, err
	}
	return j.verdictFor(s, readings[0]), nil
}
