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
)

// The margins, in bits.
const (
	// settingCost is how much less likely a mode is for each setting that is not the default.
	settingCost = 4
	// clearMargin is the least lead of a winner. The noise of the numbers comes on top.
	clearMargin = 5
	// safeMargin is a lead that no more bytes would overturn.
	safeMargin = 32
	// furtherCredit bounds what a reading gains for the bytes that only it explains.
	furtherCredit = 24
	// soundCredit is the lead of a reading with an object that agrees with itself, over one without.
	soundCredit = 8 * safeMargin
)

// manyRecords are more than a wrong mode reads alike by chance.
const manyRecords = 8

// Judge compares the readings of samples.
type Judge struct {
	Choices
	// Open returns the opener of Kryo in a mode.
	Open  func(Mode) Opener
	Pairs bool
	// Types are those that the user gave.
	Types []value.Type

	// skims tells that readings only look for numbers, and have no cost.
	skims bool
	// settled are the kinds on which the readings are known to agree.
	settled kindSet
}

// Verdict is what a sample shows.
type Verdict struct {
	// Mode is the likeliest.
	Mode Mode
	// IsConfigured tells that it is what the settings say.
	IsConfigured bool
	// Rivals are the modes that give other records, and are not clearly less likely.
	Rivals []Mode
	// IsSafe tells that all modes that give other records are far less likely.
	IsSafe bool
	// UnsafeIsOpen tells that the sample is the same records in the other encoding of numbers.
	UnsafeIsOpen bool

	// Err is the fault at which the likeliest reading stops, unless the sample ends first.
	Err error
	// Covered is the number of bytes in its whole values.
	Covered int64
	// Evidence is the number of bits by which those values explain their bytes better than
	// nothing does. Other programs' bytes give little, or less than none.
	Evidence float64

	sample *Sample
	best   *reading
	// close are the readings that give other records, and are not far less likely.
	close []*reading
}

// IsUniform reports whether the records are all of one sort.
func (v *Verdict) IsUniform() bool { return v.best.isUniform(isAnyKind) }

// isConvincing reports whether many records of one sort have been read in a mode that nothing comes near.
// Nulls do not count, since the zeros of a number that was read too short are nulls.
func (v *Verdict) isConvincing() bool {
	return v.Err == nil && v.IsSafe && v.IsUniform() && v.best.values >= manyRecords && 2*v.best.nulls < v.best.values
}

func isAnyKind(value.Kind) bool { return true }

// IsOutlandish reports whether most numbers are floats of a size that data seldom has.
func (v *Verdict) IsOutlandish() bool { return v.best.isOutlandish() }

// HasChecks reports whether the records have passed more checks than stray bytes do: few are
// null, and they are not just one small primitive, or primitives of several kinds.
func (v *Verdict) HasChecks() bool {
	sorts := slices.Concat(v.best.sorts[:]...)
	if slices.ContainsFunc(sorts, func(k value.Kind) bool { return !k.IsPrimitive() }) {
		return v.IsUniform() || 3*v.best.nulls <= v.best.values
	}
	return len(sorts) <= len(v.best.roots) && 3*v.best.nulls <= v.best.values && (v.best.values > 1 || sorts[0].Width() > 2)
}

// IsAutoPicked reports whether the records are of a type for which Spark picks Kryo.
func (v *Verdict) IsAutoPicked() bool { return v.best.isUniform(isAutoPicked) }

func isAutoPicked(k value.Kind) bool { return hasFixedID(k) || k == value.Array }

// Decide reads as much of a stream into its sample as it needs, and returns what that
// shows. From a source that may wait, it takes no more once the verdict is safe.
func (j *Judge) Decide(s *Sample) (*Verdict, error) {
	for {
		s.grow(SampleSize)
		isLast := s.size >= SampleSize || s.err != nil
		v, err := j.decide(s, isLast)
		if err != nil || isLast || v.IsSafe && v.Err == nil && v.Covered > 0 && v.IsUniform() {
			return v, err
		}
	}
}

// decide tries the other encoding of numbers first, since that alone misreads often and
// silently. If a reading then has many records of one kind, only its version is left open.
func (j *Judge) decide(s *Sample, mayGrow bool) (*Verdict, error) {
	modes := j.encodings(j.Configured)
	readings, err := j.readAll(s, modes, mayGrow)
	if err != nil {
		return nil, err
	}
	v, err := j.rank(s, readings)
	if err != nil {
		return nil, err
	}
	others := j.ofOtherReleases()
	switch {
	case !v.isConvincing():
		others = append(j.ofRelease(j.Configured)[len(modes):], others...)
	case v.best.isUniform(hasFixedID):
		others = nil
	default:
		others = slices.DeleteFunc(others, func(m Mode) bool {
			return m.References != v.Mode.References || m.Unsafe != v.Mode.Unsafe && j.changes(m) > 1
		})
	}
	others = j.withoutRefused(others)
	if len(others) == 0 {
		return v, nil
	}
	size := s.size
	more, err := j.readAll(s, others, mayGrow && v.Covered < min(size, SampleSize)/2)
	if err == nil && s.size > size {
		readings, err = j.readAll(s, modes, false)
	}
	if err != nil {
		return nil, err
	}
	return j.rank(s, append(readings, more...))
}

// withoutRefused drops the modes of each release that the serializer refuses, asking once for each.
func (j *Judge) withoutRefused(modes []Mode) []Mode {
	refused := map[*spark.Release]bool{}
	for _, m := range modes {
		if _, asked := refused[m.Release]; !asked {
			refused[m.Release] = j.refusesRelease(m)
		}
	}
	return slices.DeleteFunc(modes, func(m Mode) bool { return refused[m.Release] })
}

// refusesRelease reports whether the serializer, which may be an older plugin's, does not
// know a mode's release.
func (j *Judge) refusesRelease(m Mode) bool {
	block, err := j.Open(m)(strings.NewReader(""))
	if err == nil {
		block.Close()
	}
	bad, ok := errors.AsType[*sdk.SettingError](err)
	return ok && bad.Key == VersionKey
}

// hasFixedID reports whether a kind's class has an id of Kryo's own, which is the same in every version.
func hasFixedID(k value.Kind) bool { return k.IsPrimitive() || k == value.String }

// readAll reads the sample in each mode. It first extends the sample past a large value,
// if that is where the first mode stands, or where all do that have not failed.
func (j *Judge) readAll(s *Sample, modes []Mode, mayGrow bool) ([]*reading, error) {
	extended := map[Mode]bool{}
	for {
		readings := make([]*reading, len(modes))
		for i, mode := range modes {
			var err error
			readings[i], err = j.readIn(mode, s, s.size)
			if err != nil {
				return nil, err
			}
		}
		isStuck := func(r *reading) bool { return r.isCut() && r.covered < min(s.size, SampleSize)/2 && !extended[r.mode] }
		isFar := func(r *reading) bool { return r.covered >= min(s.size, SampleSize)/2 }
		stuck := slices.IndexFunc(readings, isStuck)
		if !mayGrow || s.err != nil || stuck < 0 || stuck > 0 && slices.ContainsFunc(readings, isFar) {
			return readings, nil
		}
		extended[modes[stuck]] = true
		j.extend(s, readings[stuck])
	}
}

// extend reads on until the value in which a reading was cut has ended, or failed. The
// limit on a record's size bounds that.
func (j *Judge) extend(s *Sample, r *reading) {
	block, err := j.Open(r.mode)(s.Growing())
	if err != nil {
		return
	}
	defer block.Close()
	var tokens value.Reader
	for values := 0; values <= r.values && err == nil; {
		var batch value.Batch
		batch, err = block.Next()
		for tokens.Load(batch); tokens.More(); values++ {
			tokens.Skip()
		}
	}
}

// rank finds the likeliest of the readings, which come with the configured mode first.
func (j *Judge) rank(s *Sample, readings []*reading) (*Verdict, error) {
	best := readings[0]
	for _, r := range readings[1:] {
		lead, err := j.lead(s, r, best)
		if err != nil {
			return nil, err
		}
		// Floats that are no more ordinary than the configured mode's can tie with them, but not win.
		isNoBetter := r.isOutlandish() && r.outlandish >= readings[0].outlandish && readings[0].covered >= r.covered
		if lead > 0 && !r.agreesWith(best) && !isNoBetter && !j.isRuledOut(r, readings[0], s) {
			best = r
		}
	}
	v := j.verdictFor(s, best)
	for _, r := range readings {
		if r.agreesWith(best) {
			v.UnsafeIsOpen = v.UnsafeIsOpen || r.mode.Unsafe != best.mode.Unsafe
			continue
		}
		if best == readings[0] && j.isRuledOut(r, best, s) {
			continue
		}
		lead, err := j.lead(s, best, r)
		if err != nil {
			return nil, err
		}
		lead -= math.Sqrt(float64(min(best.surprises, r.surprises)))
		if looksAlike(best, r, readings[0]) {
			lead = 0
		}
		if lead < safeMargin {
			v.IsSafe, v.close = false, append(v.close, r)
		}
		if v.isRivalledBy(r, lead) {
			v.Rivals = append(v.Rivals, r.mode)
		}
	}
	return v, nil
}

// looksAlike reports whether two readings give the same small numbers on another scale. Their
// costs then say nothing: shorts with their bytes swapped are multiples of 256, as sizes and
// samples often are, and Spark 3.3's array of small ints is a later release's of even bytes.
func looksAlike(best, other, configured *reading) bool {
	const enoughBytes = 6
	isScaled := configured.scaled == configured.numbers && configured.numbers > 0
	if !isScaled || best.covered != other.covered || best.values != other.values {
		return false
	}
	if best == configured {
		return other.mode.Release != best.mode.Release && other.scaled < other.numbers && best.numbers >= enoughBytes
	}
	return other == configured
}

// isRuledOut reports whether a reading cannot stand against the configured one: without a
// record, or, where that reads records of one kind to the end, with a fault.
func (j *Judge) isRuledOut(r, configured *reading, s *Sample) bool {
	if j.stopCost(configured, s) > 0 || configured.covered == 0 || s.IsWhole() && configured.err != nil {
		return false
	}
	if r.covered == 0 {
		return true
	}
	return configured.isUniform(isAnyKind) && j.stopCost(r, s) > 0
}

// isRivalledBy reports whether a lead over a reading is too small to set it aside.
func (v *Verdict) isRivalledBy(r *reading, lead float64) bool {
	switch best := v.best; {
	case best.covered == 0 && r.err != nil:
		return false // without a record to show, one failure is as good as another
	case best.covered > 0 && v.Err != nil && r.err == nil && (!best.isCut() || !v.IsUniform()):
		// To call a file damaged that another mode reads whole takes more, and several values.
		const leadPerToken = 8
		return min(lead, float64(leadPerToken*best.tokens)) < safeMargin
	default:
		return lead < clearMargin
	}
}

func (j *Judge) verdictFor(s *Sample, best *reading) *Verdict {
	v := &Verdict{
		Mode: best.mode, IsConfigured: best.mode == j.Configured, IsSafe: true,
		Covered: best.covered, sample: s, best: best,
	}
	// A value can swallow many bytes that its tokens do not show, so each counts only so much.
	const mostPerValue = 12
	v.Evidence = min(rawCostOf(s, 0, best.covered)-best.cost, float64(mostPerValue*(best.tokens-best.nulls+best.numbers))) - j.priorCost(best.mode)
	if !best.isCut() || s.IsWhole() {
		v.Err = best.err
	}
	return v
}

// Prefer returns the verdict for a mode that other samples of the same job have shown,
// unless v has all but ruled that mode out.
func (j *Judge) Prefer(v *Verdict, mode Mode) *Verdict {
	for _, r := range append([]*reading{v.best}, v.close...) {
		if r.mode == mode {
			return j.verdictFor(v.sample, r)
		}
	}
	return v
}

// lead returns the number of bits by which a is likelier than b. Their values are compared
// as far as both have come. Beyond that, the one may be wrong, or the file damaged.
func (j *Judge) lead(s *Sample, a, b *reading) (float64, error) {
	// The objects of Spark SQL have so many fields that they cost more than their bytes do unexplained.
	if a.isSound != b.isSound {
		return float64(soundCredit * (count(a.isSound) - count(b.isSound))), nil
	}
	if a.covered < b.covered {
		lead, err := j.lead(s, b, a)
		return -lead, err
	}
	lead := j.stopCost(b, s) - j.stopCost(a, s) + j.priorCost(b.mode) - j.priorCost(a.mode) + j.arrayBias(a, b) - j.arrayBias(b, a)
	lead += b.droppedCost(a.model) - a.droppedCost(b.model)
	if b.completedCost > 0 && (a.err == nil || a.completedCost > 0) {
		return lead + b.completedCost - cmp.Or(a.completedCost, a.cost), nil
	}
	if a.covered == b.covered {
		return lead + b.cost - a.cost, nil
	}
	shared := 0.0
	if b.covered > 0 {
		start, err := j.readIn(a.mode, s, b.covered)
		if err != nil {
			return 0, err
		}
		shared = start.cost + (a.cost-start.cost)*float64(b.covered-start.covered)/float64(a.covered-start.covered)
		// That takes a value's cost to be spread evenly, which a class's name in it is not. It is too rough
		// a guess to speak for a reading that fails within the first of many like records.
		if start.values == 0 && !b.isCut() && j.stopCost(a, s) == 0 && a.values >= manyRecords && a.isUniform(isAnyKind) {
			shared = min(shared, b.cost)
		}
	}
	credit := rawCostOf(s, b.covered, a.covered) - (a.cost - shared)
	if !b.isCut() {
		shared = min(shared, rawCostOf(s, 0, b.covered)) // damage needs values before it that are better than none
	}
	return lead + b.cost - shared + min(max(credit, 0), furtherCredit), nil
}

// arrayBias returns the lead that a has for being plain arrays in the configured release. Another
// release has other arrays under the same ids, and zeros or bytes read as well as any of them.
func (j *Judge) arrayBias(a, b *reading) float64 {
	if a.mode.Release != j.Configured.Release || b.mode.Release == a.mode.Release || !a.isUniform(isAutoPicked) {
		return 0
	}
	return 2 + 2*math.Sqrt(float64(min(a.surprises, b.surprises)))
}

func (j *Judge) priorCost(m Mode) float64 {
	return float64(settingCost * j.changes(m))
}

// Beats reports whether Kryo is clearly likelier than another serializer for the sample
// that gave the verdict, or else whether the other is.
func (j *Judge) Beats(v *Verdict, other Opener) (kryoWins, otherWins bool, err error) {
	s := v.sample
	r, err := j.read(other, s.section(0, s.size), s.size, allValues)
	if err != nil {
		return false, false, err
	}
	// Its offsets follow no known rule, but a reading with fewer tokens has not come as far.
	stopped := r.err != nil && (!r.isCut() || s.IsWhole() || r.tokens < v.best.tokens)
	if stopped && v.Err == nil {
		return true, false, nil
	}
	lead := r.cost + j.stopCost(r, s) - v.best.cost - j.stopCost(v.best, s) - j.priorCost(v.Mode)
	if s.IsWhole() && !stopped {
		lead -= rawCostOf(s, v.Covered, s.size)
	}
	return lead >= clearMargin, lead <= -clearMargin, nil
}
