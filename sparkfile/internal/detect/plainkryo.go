package detect

import (
	"context"
	"slices"

	"github.com/blockserde/blockserde"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/spark"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/kryomode"
)

const plainKryoHint = "If a program other than Spark wrote it with Kryo, give --conf " + config.KeySerializer + "=kryo5 or kryo4."

func (d *Detector) isOffered(p *spark.PlainKryo) bool {
	return slices.ContainsFunc(d.offers, func(o blockserde.Offer) bool { return o.Name == p.Class })
}

// choosePlain takes plain Kryo as it is configured, unless a source's first stream clearly has other settings
// or the other version. Types are the user's word that it has not.
func (d *Detector) choosePlain(ctx context.Context, c Content, p *spark.PlainKryo) (Choice, error) {
	choice := Choice{Serializer: host.Serializer{Class: p.Class}, Bytes: c.Reader}
	if len(c.Head) == 0 || d.kryo != nil || len(d.Types) > 0 {
		return choice, nil
	}
	sample := kryomode.NewSample(c.Reader, c.Waits, c.Delimited)
	choice.Bytes = sample
	judge := d.newJudge(ctx, p.Class)
	verdict, err := judge.Try(sample)
	if err != nil {
		return choice, err
	}
	contender, err := judge.Contender(verdict, d.isOffered)
	if err != nil {
		return choice, err
	}
	if contender.Wins() {
		return choice, refuseMode("the bytes fit the settings of %s far worse than %s; give that, or else confirm the settings with the records' --type",
			p.ShortName, contender.Mode.Flags(judge.Configured))
	}
	d.kryo = &kryoChoice{serializer: choice.Serializer}
	return choice, nil
}

// contender returns what plain Kryo makes of a file that nothing names as Spark's, and nil for any other.
func (d *Detector) contender(j *kryomode.Judge, v *kryomode.Verdict) (*kryomode.Contender, error) {
	if !d.Source.IsUnnamed() {
		return nil, nil
	}
	contender, err := j.Contender(v, d.isOffered)
	return &contender, err
}

// checkNotPlain refuses bytes that plain Kryo may have written, if it would give other records.
// Where they are refused for another reason, that stands unless plain Kryo clearly fits them.
func (d *Detector) checkNotPlain(j *kryomode.Judge, plain *kryomode.Contender, isRefused bool) error {
	if plain == nil || d.isSet(config.KeySerializer) && !plain.IsCertain() || isRefused && !plain.Wins() || !plain.IsClose() {
		return nil
	}
	return plain.Refusal(j.Configured)
}

// twins returns the modes of plain Kryo that may yet prove to have written a file.
func (d *Detector) twins(plain *kryomode.Contender) []kryomode.Mode {
	if plain == nil || d.isSet(config.KeySerializer) {
		return nil
	}
	return plain.Twins
}

// checkNotRegistered refuses doubtful records that depend on Spark's class ids, where nothing says that Spark wrote them.
func (d *Detector) checkNotRegistered(plain *kryomode.Contender, c Content) error {
	if d.isExpected() || c.IsCompressed || !plain.MayBeRegistered {
		return nil
	}
	return refuseMode("the bytes have ids of Kryo's classes, and nothing says whose; if Spark wrote them, say so with --block, "+
		"and else give the writer's %s", classesKey)
}

func refuseMode(format string, args ...any) error {
	return fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset, format, args...)
}

// isPlainKryo reports whether the settings say that Spark has not written the stream.
func (d *Detector) isPlainKryo(ctx context.Context) bool {
	configured, _, err := d.configured(ctx, nil)
	return err == nil && spark.PlainKryoNamed(configured.Name) != nil
}
