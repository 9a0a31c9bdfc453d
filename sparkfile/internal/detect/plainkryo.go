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

// choosePlain takes plain Kryo as it is configured, unless a source's first stream clearly has other settings.
func (d *Detector) choosePlain(ctx context.Context, c Content, p *kryomode.Plain) (Choice, error) {
	choice := Choice{Serializer: host.Serializer{Class: p.Class}, Bytes: c.Reader}
	if len(c.Head) == 0 || d.kryo != nil {
		return choice, nil
	}
	sample := kryomode.NewSample(c.Reader, c.Waits, c.Delimited)
	choice.Bytes = sample
	judge := d.newJudge(ctx, p.Class)
	verdict, err := judge.Try(sample)
	if err != nil {
		return choice, err
	}
	// Where the bytes fit the settings, the version is taken at the user's word, and with types all else is too.
	fits := verdict.Err == nil
	contender, err := judge.Contender(verdict, func(other *kryomode.Plain) bool {
		return d.isOffered(other) && (!fits || other == p && len(d.Types) == 0)
	})
	switch {
	case err != nil:
		return choice, err
	case !contender.Wins() || fits && !contender.ReadsOn:
		d.kryo = &kryoChoice{serializer: choice.Serializer}
		return choice, nil
	case fits:
		return choice, refuseMode("the bytes give far likelier records with %s; set that, or else confirm the settings with the records' --type",
			contender.Mode.Flags(judge.Configured))
	default:
		return choice, refuseMode("the bytes do not fit the settings of %s, but read with %s", p.ShortName, contender.Mode.Flags(judge.Configured))
	}
}

// checkNotPlain refuses a file that nothing names as Spark's, if plain Kryo may have written it and would give other records.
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
