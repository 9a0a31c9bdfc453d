package kryomode

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// DefaultSerializerKey is the setting of plain Kryo that Spark's lacks.
const DefaultSerializerKey = "spark.kryo.defaultSerializer"

const (
	fieldSerializer      = "FieldSerializer"
	compatibleSerializer = "CompatibleFieldSerializer"
)

// Plain is a version of plain Kryo. Its bytes are never read on a guess: a mode of it that
// fits them better than the one in use is only a reason to refuse them.
type Plain struct {
	Class, ShortName string
	// references is its default.
	references bool
}

var plains = []*Plain{{config.Kryo5Serializer, "kryo5", false}, {config.Kryo4Serializer, "kryo4", true}}

// PlainOf returns the version that a class is, or nil.
func PlainOf(class string) *Plain {
	if i := slices.IndexFunc(plains, func(p *Plain) bool { return p.Class == class }); i >= 0 {
		return plains[i]
	}
	return nil
}

// Mode returns the version's mode under the settings.
func (p *Plain) Mode(conf sdk.Conf) Mode {
	m := Mode{Plain: p}
	m.References, _ = conf.Bool(ReferencesKey, p.references)
	m.Compatible = strings.EqualFold(value.SimpleName(conf.Get(DefaultSerializerKey, "")), compatibleSerializer)
	return m
}

func (m Mode) defaultSerializer() string {
	if m.Compatible {
		return compatibleSerializer
	}
	return fieldSerializer
}

// plainChanges is [Choices.changes] for a mode of plain Kryo.
func (c Choices) plainChanges(m Mode) int {
	usual := m.Plain.Mode(c.conf)
	return count(m.Plain != c.Configured.Plain, m.References != usual.References, m.Compatible != usual.Compatible)
}

// Contender is the likeliest mode of plain Kryo, where that gives other records than a verdict's.
type Contender struct {
	Mode Mode
	// lead is the number of bits by which it is likelier than the verdict's.
	lead float64
	// readsOn tells that it meets no fault, and mends that it so reads records of one
	// sort where the verdict's mode fails after a few, or gives a few of several sorts, or more nulls.
	readsOn, mends bool
	// agrees tells that it gives the same records after all.
	agrees bool
	// meetsAGuess tells that the verdict has only a few records, in a mode that nobody has given.
	meetsAGuess bool
}

// Wins reports whether the contender is clearly likelier.
func (c Contender) Wins() bool { return c.mends || c.readsOn && c.lead >= clearMargin }

// IsClose reports whether it is not clearly less likely.
func (c Contender) IsClose() bool {
	return c.mends || c.lead >= clearMargin || c.readsOn && (c.lead > -clearMargin || c.meetsAGuess)
}

// IsCertain reports whether no more bytes would overturn its lead.
func (c Contender) IsCertain() bool { return c.readsOn && c.lead >= safeMargin }

// Contender compares a verdict with the modes of those versions of plain Kryo that pass the test.
func (j *Judge) Contender(v *Verdict, test func(*Plain) bool) (Contender, error) {
	none := Contender{lead: math.Inf(-1)}
	// Plain Kryo writes such records as one of Spark's modes does.
	if j.AnyUnsafe && j.AnyReferences && v.isConvincing() && v.best.isUniform(hasFixedID) {
		return none, nil
	}
	best := none
	for _, mode := range j.plainModes(test) {
		c, err := j.contend(v, mode)
		if _, isRefused := errors.AsType[*sdk.SettingError](err); err != nil && !isRefused {
			return none, err
		}
		if err == nil && c.beats(best) {
			best = c
		}
	}
	if best.agrees {
		return none, nil
	}
	return best, nil
}

func (j *Judge) contend(v *Verdict, mode Mode) (Contender, error) {
	c := Contender{Mode: mode, lead: math.Inf(-1), meetsAGuess: !v.IsConfigured && v.isDoubtful()}
	r, err := j.readIn(mode, v.sample, v.sample.size)
	if err != nil || r.covered == 0 {
		return c, err
	}
	// The two versions differ in the order of a short's bytes, and either order gives likely numbers.
	isConfigured := j.Configured.Plain != nil
	if isConfigured && mode.Plain != j.Configured.Plain && looksAlike(r, v.best, v.best) {
		return c, nil
	}
	own := j.verdictFor(v.sample, r)
	c.readsOn, c.agrees = own.Err == nil, r.agreesWith(v.best) && r.covered == v.Covered
	// Kryo 5 takes Kryo 4's collections for one element shorter, and what is left for further records.
	goesWrong := v.Err != nil || isConfigured && (!v.IsUniform() || v.best.nulls > r.nulls)
	c.mends = c.readsOn && own.IsUniform() && goesWrong && v.best.values < manyRecords
	c.lead, err = j.lead(v.sample, r, v.best)
	return c, err
}

func (c Contender) beats(other Contender) bool {
	return cmp.Or(count(c.mends)-count(other.mends), count(c.readsOn)-count(other.readsOn), cmp.Compare(c.lead, other.lead)) > 0
}

// plainModes returns all but the configured one, those of its version first.
func (j *Judge) plainModes(test func(*Plain) bool) (modes []Mode) {
	for _, p := range plains {
		if !test(p) {
			continue
		}
		own := []Mode{
			{Plain: p, References: p.references}, {Plain: p, References: !p.references},
			{Plain: p, References: p.references, Compatible: true}, {Plain: p, References: !p.references, Compatible: true},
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
