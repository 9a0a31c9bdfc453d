package kryomode

import (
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
	// Lead is the number of bits by which it is likelier than the verdict's.
	Lead float64
	// ReadsOn tells that it meets no fault.
	ReadsOn bool
}

// IsClose reports whether the contender is not clearly less likely.
func (c Contender) IsClose() bool { return c.Wins() || c.ReadsOn && c.Lead > -clearMargin }

// Wins reports whether it is clearly likelier.
func (c Contender) Wins() bool { return c.Lead >= clearMargin }

// IsCertain reports whether no more bytes would overturn its lead.
func (c Contender) IsCertain() bool { return c.Lead >= safeMargin }

// Contender compares a verdict with the modes of those versions of plain Kryo that pass the test.
func (j *Judge) Contender(v *Verdict, test func(*Plain) bool) (Contender, error) {
	none := Contender{Lead: math.Inf(-1)}
	// Plain Kryo writes such records as one of Spark's modes does.
	if j.Configured.Plain == nil && j.AnyUnsafe && j.AnyReferences && v.isConvincing() && v.best.isUniform(hasFixedID) {
		return none, nil
	}
	var best *reading
	for _, mode := range plainModes(test) {
		if mode == v.Mode {
			continue
		}
		r, err := j.readIn(mode, v.sample, v.sample.size)
		if _, isRefused := errors.AsType[*sdk.SettingError](err); isRefused || err == nil && r.covered == 0 {
			continue
		}
		lead := 1.0
		if err == nil && best != nil {
			lead, err = j.lead(v.sample, r, best)
		}
		if err != nil {
			return none, err
		}
		if lead > 0 {
			best = r
		}
	}
	if best == nil || best.agreesWith(v.best) {
		return none, nil
	}
	lead, err := j.lead(v.sample, best, v.best)
	return Contender{best.mode, lead, j.verdictFor(v.sample, best).Err == nil}, err
}

func plainModes(test func(*Plain) bool) (modes []Mode) {
	for _, p := range plains {
		for _, compatible := range []bool{false, true} {
			if test(p) {
				modes = append(modes, Mode{Plain: p, References: p.references, Compatible: compatible},
					Mode{Plain: p, References: !p.references, Compatible: compatible})
			}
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
