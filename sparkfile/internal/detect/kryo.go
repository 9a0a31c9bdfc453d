package detect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile/internal/budget"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/inorder"
	"github.com/blockserde/blockserde/sparkfile/internal/kryomode"
)

// Peers are the streams that the same job wrote in the same mode. A stream with few
// records may not show that mode alone.
type Peers struct {
	// OfSource visits the streams of the source until visit returns false, and OfFamily
	// those of all its [kind.Source.Family]. Either may be nil.
	OfSource, OfFamily func(ctx context.Context, visit func(Content) bool)
	// Family is shared by the sources of a family.
	Family *Family
}

// Family is what has been learned of the parts of one RDD or shuffle.
type Family struct {
	mu        sync.Mutex
	verdict   *kryomode.Verdict
	announced sync.Map // a set of modes
}

// maxPeers bounds the streams that are opened for a sample.
const maxPeers = 32

// kryoChoice holds for all streams of a source.
type kryoChoice struct {
	serializer           host.Serializer
	isKryo, holdsBatches bool
	assumptions          []string
	watch                *kryomode.Watch // nil if the mode is certain
}

// Checkpoint returns a function that forgets what streams have since shown of Kryo's mode.
func (d *Detector) Checkpoint() (restore func()) {
	choice := d.kryo
	if choice == nil || choice.watch == nil {
		return func() { d.kryo = choice }
	}
	watch := *choice.watch
	return func() { *choice.watch = watch }
}

// chooseKryo finds the mode of a stream that class, a Kryo, is taken to have written.
// If rival is not empty, that serializer may have written it instead.
func (d *Detector) chooseKryo(ctx context.Context, c Content, class, rival string) (Choice, error) {
	sample := kryomode.NewSample(c.Reader, c.Waits, c.Delimited)
	choice := Choice{Serializer: host.Serializer{Class: class}, Bytes: sample, IsKryo: true}
	if len(c.Head) == 0 {
		return choice, nil
	}
	if d.kryo == nil && rival == "" && d.holdsBatches(ctx, c, sample, class) {
		d.kryo = &kryoChoice{serializer: choice.Serializer, isKryo: true, holdsBatches: true}
	}
	var checked int64
	if d.kryo == nil {
		judge := d.newJudge(ctx, class)
		verdict, err := d.decide(ctx, judge, c, sample)
		if err != nil {
			return choice, err
		}
		if rival != "" {
			d.kryo, err = d.chooseRival(ctx, judge, verdict, rival)
			if err != nil {
				return choice, err
			}
		}
		if d.kryo == nil {
			plain, err := d.contender(judge, verdict)
			if err != nil {
				return choice, err
			}
			choice.IsForeign = !d.isCredible(verdict, c, sample)
			isRefused := choice.IsForeign && !bytes.HasPrefix(c.Head, []byte(classByName)) || len(verdict.Rivals) > 0
			if err := d.checkNotPlain(judge, plain, isRefused); err != nil {
				choice.IsForeign = false
				return choice, err
			}
			if choice.IsForeign {
				return choice, notKryo(verdict, c.Head)
			}
			if len(verdict.Rivals) > 0 {
				return choice, cmp.Or(sample.Err(), kryomode.Tie(verdict.Mode, verdict.Rivals))
			}
			if err := d.checkNotRegistered(plain, c); err != nil {
				return choice, err
			}
			choice.Serializer = d.inMode(class, judge, verdict.Mode)
			choice.IsUnproven = verdict.Covered == 0
			if choice.IsUnproven {
				return choice, nil // the serializer will say why
			}
			d.kryo = d.takeMode(ctx, judge, verdict, choice.Serializer)
			d.kryo.watch = judge.Watch(verdict, d.twins(plain))
		}
		checked = min(verdict.Covered, sample.Size())
	}
	choice.Serializer, choice.IsKryo, choice.Assumptions = d.kryo.serializer, d.kryo.isKryo, d.kryo.assumptions
	choice.HoldsBatches = d.kryo.holdsBatches
	if d.kryo.watch != nil && !d.kryo.watch.IsSettled() {
		choice.Bytes, choice.IsWatched = d.kryo.watch.Reader(d.newJudge(ctx, class).Open, sample, checked), true
	}
	return choice, nil
}

func (d *Detector) newJudge(ctx context.Context, class string) *kryomode.Judge {
	j := &kryomode.Judge{Choices: choicesOf(class, d.Settings().Conf, d.Manager.Settings().FromProperties), Pairs: d.HoldsPairs(), Types: d.Types}
	j.Open = func(mode kryomode.Mode) kryomode.Opener { return d.opener(ctx, d.inMode(class, j, mode)) }
	return j
}

func choicesOf(class string, conf sdk.Conf, complete bool) kryomode.Choices {
	if plain := spark.PlainKryoNamed(class); plain != nil {
		return kryomode.PlainChoices(plain, conf)
	}
	return kryomode.ChoicesOf(conf, complete)
}

func (d *Detector) opener(ctx context.Context, s host.Serializer) kryomode.Opener {
	return func(r io.Reader) (kryomode.Block, error) {
		block, err := d.Open(ctx, s, r)
		return checkedBlock{block, ctx}, budget.Check(ctx, err)
	}
}

// checkedBlock keeps a lowered limit from speaking against a mode.
type checkedBlock struct {
	*host.TokenReader
	ctx context.Context
}

func (b checkedBlock) Next() (value.Batch, error) {
	batch, err := b.TokenReader.Next()
	return batch, budget.Check(b.ctx, err)
}

func (d *Detector) inMode(class string, j *kryomode.Judge, mode kryomode.Mode) host.Serializer {
	if mode == j.Configured {
		return host.Serializer{Class: class}
	}
	if mode.Plain != nil {
		class = mode.Plain.Class
	}
	return d.WithSettings(class, mode.Settings())
}

// WithSettings returns a serializer with settings in place of those of the source's block type.
func (d *Detector) WithSettings(class string, changed map[string]string) host.Serializer {
	settings := maps.Collect(d.Settings().Conf.All())
	maps.Copy(settings, changed)
	return host.Serializer{Class: class, Settings: settings}
}

// decide returns what a stream shows. A short one is joined by the other streams of its
// source, and if that leaves a tie, the source's family has the last word.
func (d *Detector) decide(ctx context.Context, j *kryomode.Judge, c Content, own *kryomode.Sample) (*kryomode.Verdict, error) {
	sample := own
	if !c.Waits {
		own.Fill(kryomode.SampleSize)
		if own.IsWhole() {
			sample = d.pool(ctx, d.Peers.OfSource, own, func(peer Content) bool { return peer.Start != c.Start })
		}
	}
	verdict, err := j.Decide(sample)
	family := d.Peers.Family
	if err != nil || verdict.IsSafe || d.Peers.OfFamily == nil {
		return verdict, err
	}
	family.mu.Lock()
	defer family.mu.Unlock()
	if family.verdict == nil {
		theirs, err := j.Decide(d.pool(ctx, d.Peers.OfFamily, nil, func(Content) bool { return true }))
		if err := cmp.Or(err, ctx.Err()); err != nil { // a pool passes over the peers that it could not read
			return nil, err
		}
		family.verdict = theirs
	}
	if theirs := family.verdict; len(theirs.Rivals) == 0 && !theirs.UnsafeIsOpen && theirs.Covered > 0 && theirs.Err == nil {
		return j.Prefer(verdict, theirs.Mode), nil
	}
	return verdict, nil
}

// pool returns a sample of first, which may be nil, and then of the peers that pass the test.
func (d *Detector) pool(ctx context.Context, peers func(context.Context, func(Content) bool), first *kryomode.Sample, test func(Content) bool) *kryomode.Sample {
	var samples []*kryomode.Sample
	room, opened := int64(kryomode.SampleSize), 0
	if first != nil {
		samples, room = append(samples, first), room-first.Size()
	}
	if peers != nil {
		peers(ctx, func(peer Content) bool {
			if test(peer) && d.byMagic(sdk.RoleSerializer, peer.Head).Name == "" {
				s := kryomode.NewSample(peer.Reader, false, peer.Delimited)
				s.Fill(room)
				if s.Err() == nil {
					samples, room = append(samples, s), room-s.Size()
				}
			}
			opened++
			return room > 0 && opened < maxPeers
		})
	}
	if len(samples) == 1 && first != nil {
		return first
	}
	return kryomode.Join(samples)
}

// chooseRival returns the choice of a configured serializer without a magic, or nil if
// the stream is one for which Spark has picked Kryo instead.
func (d *Detector) chooseRival(ctx context.Context, j *kryomode.Judge, v *kryomode.Verdict, rival string) (*kryoChoice, error) {
	theirs := &kryoChoice{serializer: host.Serializer{Class: rival}}
	if !v.IsAutoPicked() {
		return theirs, nil
	}
	kryoWins, rivalWins, err := j.Beats(v, d.opener(ctx, theirs.serializer))
	switch {
	case err != nil || kryoWins:
		return nil, err
	case rivalWins || v.Err != nil && v.Evidence < leastEvidence:
		return theirs, nil
	default:
		return nil, fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset, "the bytes read as %s's, and as those of Kryo, "+
			"which Spark picks for primitives, their arrays and strings; give the records' --type", value.SimpleName(rival))
	}
}

// leastEvidence is the number of bits that bytes must give for being Kryo's, where one
// thing speaks against it: that nothing names Kryo or a block, or that they do not read
// to their end.
const leastEvidence = 10

// isExpected reports whether a name, types or a setting say that Spark's Kryo may have written the source.
func (d *Detector) isExpected() bool {
	return !d.Source.IsUnnamed() || len(d.Types) > 0 || d.isSet(config.KeySerializer)
}

// isCredible reports whether the stream is Kryo's at all. Other programs' bytes often begin
// as some of its values do, and a zero is a null.
func (d *Detector) isCredible(v *kryomode.Verdict, c Content, own *kryomode.Sample) bool {
	isExpected := d.isExpected()
	readsWhole := v.Err == nil || own.IsWhole() && v.Covered >= own.Size()
	switch {
	case v.Covered == 0:
		return isExpected || v.Err == nil || bytes.HasPrefix(c.Head, []byte(classByName))
	case !isExpected && v.IsOutlandish():
		return false
	case readsWhole && v.IsConfigured && (isExpected || v.IsUniform() && v.HasChecks()):
		return true
	case foreignContent(c.Head) != "" && (!readsWhole || !v.IsUniform()):
		return v.Evidence >= 10*leastEvidence // as with Java streams in arrays of bytes
	case readsWhole && (isExpected || v.IsConfigured && v.HasChecks()):
		return true
	case isExpected && errors.Is(v.Err, sdk.ErrTruncated):
		return v.Evidence > 0
	case isExpected || readsWhole:
		return v.Evidence >= leastEvidence
	case v.IsUniform():
		return v.Evidence >= 2*leastEvidence
	default:
		return v.Evidence >= 6*leastEvidence
	}
}

// classByName begins a value of a class that has no id.
const classByName = "\x01\x00"

var errForeign = fault.At(sdk.ErrUnsupported, "file", 0, "this is nothing that Spark's serializers write")

// notKryo gives Kryo's own complaint only where there is no better hint.
func notKryo(v *kryomode.Verdict, head []byte) error {
	if foreignContent(head) != "" {
		return errForeign
	}
	reason := "they would be records of no likely job"
	if stop, ok := errors.AsType[*sdk.Error](v.Err); ok {
		reason = fmt.Sprintf("at offset %d, %s", stop.Offset, stop.Message)
	}
	return fault.At(sdk.ErrUnsupported, "file", fault.NoOffset, "the bytes have no serializer's magic, and do not read as Kryo's: %s", reason)
}

// takeMode makes a verdict hold for the source, and tells the user of one that is not what the settings say.
func (d *Detector) takeMode(ctx context.Context, j *kryomode.Judge, v *kryomode.Verdict, s host.Serializer) *kryoChoice {
	choice := &kryoChoice{serializer: s, isKryo: true}
	if j.AnyUnsafe || j.AnyReferences || j.AnyRelease {
		choice.assumptions = []string{fmt.Sprintf("Kryo ran as in %s; no other mode gives other records that are as likely", v.Mode)}
	}
	if !v.IsConfigured && d.Peers.Family.announce(ctx, v.Mode) {
		d.Warn(ctx, fmt.Errorf("%s: Kryo's bytes are read as with %s, which fits them far better than the default", d.Source.Name, v.Mode.Flags(j.Configured)))
	}
	return choice
}

// announce reports whether a mode is news. Of sources that are read side by side, it is to the first in order.
func (f *Family) announce(ctx context.Context, mode kryomode.Mode) bool {
	if f == nil {
		return true
	}
	_, isKnown := f.announced.Load(mode)
	if isKnown || inorder.NeedTurn(ctx) != nil {
		return false
	}
	_, isKnown = f.announced.LoadOrStore(mode, true)
	return !isKnown
}
