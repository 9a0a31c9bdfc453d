package detect

import (
	"context"
	"slices"

	"github.com/blockserde/blockserde"
	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
	"github.com/blockserde/blockserde/sparkfile/internal/kryomode"
)

const plainKryoHint = "If a program other than Spark wrote it with Kryo, give --conf " + config.KeySerializer + "=kryo5 or kryo4."

func (d *Detector) isOffered(p *kryomode.Plain) bool {
	return slices.ContainsFunc(d.offers, func(o blockserde.Offer) bool { return o.Name == p.Class })
}

// choosePlain takes plain Kryo as it is configured, unless a source's first stream clearly has other settings
// or the other version. Types are the user's word that it has not.
func (d *Detector) choosePlain(ctx context.Context, c Content, p *kryomode.Plain) (Choice, error) {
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

// checkNotPlain refuses a file that nothing names as Spark's, if plain Kryo may have written it and would give other records.
// Where the bytes are refused for another reason, that stands unless plain Kryo clearly fits them.
func (d *Detector) checkNotPlain(j *kryomode.Judge, v *kryomode.Verdict, isRefused bool) error {
	if !d.Source.IsUnnamed() {
		return nil
	}
	contender, err := j.Contender(v, d.isOffered)
	switch {
	case err != nil:
		return err
	case d.isSet(config.KeySerializer) && !contender.IsCertain(), isRefused && !contender.Wins(), !contender.IsClose():
		return nil
	}
	return refuseMode("the bytes read as those of plain Kryo, with %s; if Spark wrote them, say so with --block", contender.Mode.Flags(j.Configured))
}

func refuseMode(format string, args ...any) error {
	return fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset, format, args...)
}
