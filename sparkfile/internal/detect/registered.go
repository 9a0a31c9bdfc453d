package detect

import "github.com/blockserde/blockserde/sparkfile/internal/kryomode"

// checkNotRegistered refuses doubtful records that depend on Spark's class ids, where nothing says that Spark wrote them.
func (d *Detector) checkNotRegistered(j *kryomode.Judge, v *kryomode.Verdict, c Content) error {
	if d.isExpected() || c.IsCompressed {
		return nil
	}
	mayBe, err := j.MayBeRegistered(v, d.isOffered)
	if !mayBe {
		return err
	}
	return refuseMode("the bytes have ids of Kryo's classes, and nothing says whose; if Spark wrote them, say so with --block, "+
		"and else give the writer's %s", classesKey)
}
