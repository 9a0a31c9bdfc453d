package kryomode

import (
	"errors"

	"github.com/blockserde/blockserde/sdk"
)

// isDoubtful reports whether fewer than two things speak for the records: that they are many or long,
// that they are of one sort, and that the configured mode reads them without a fault.
func (v *Verdict) isDoubtful() bool {
	const longRecord = 1 << 10
	isMuch := v.best.values >= manyRecords || v.Err == nil && v.Covered >= longRecord
	return v.Covered > 0 && count(isMuch, v.IsUniform(), v.IsConfigured && v.Err == nil) < 2
}

// MayBeRegistered reports whether doubtful records may have come of another program's class ids.
// Those read as Spark's classes of the same ids, so plain Kryo cannot contend without its settings.
func (j *Judge) MayBeRegistered(v *Verdict, test func(*Plain) bool) (bool, error) {
	if !v.isDoubtful() {
		return false, nil
	}
	for _, mode := range j.plainModes(test) {
		r, err := j.readIn(mode, v.sample, v.sample.size)
		if _, isRefused := errors.AsType[*sdk.SettingError](err); err != nil && !isRefused {
			return false, err
		}
		if err == nil && errors.Is(r.err, sdk.ErrUnknownClass) && r.covered < v.Covered {
			return true, nil
		}
	}
	return false, nil
}
