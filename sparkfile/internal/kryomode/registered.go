package kryomode

import (
	"errors"

	"github.com/blockserde/blockserde/sdk"
)

// MayBeRegistered reports whether a verdict's records may have come of another program's class ids.
// Those read as Spark's classes of the same ids, so plain Kryo cannot contend without its settings.
// The records are then believed only if two things speak for them: that they are many or long, that they are
// of one sort, or that the configured mode reads them without a fault.
func (j *Judge) MayBeRegistered(v *Verdict, test func(*Plain) bool) (bool, error) {
	const longRecord = 1 << 10
	isMuch := v.best.values >= manyRecords || v.Err == nil && v.Covered >= longRecord
	if v.Covered == 0 || count(isMuch, v.IsUniform(), v.IsConfigured && v.Err == nil) >= 2 {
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
