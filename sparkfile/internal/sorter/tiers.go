package sorter

import "slices"

// tiers keeps runs from piling up, and merges each pair about once for each power of fanIn.
// A run of tier n has been through n merges, and is older than all runs of lower tiers.
type tiers[R any] struct {
	fanIn int
	merge func([]R) (R, error)
	runs  [][]R
}

func (t *tiers[R]) isEmpty() bool { return len(t.runs) == 0 }

func (t *tiers[R]) push(tier int, r R) error {
	if tier == len(t.runs) {
		t.runs = append(t.runs, nil)
	}
	t.runs[tier] = append(t.runs[tier], r)
	// Up to twice as many are left to reduce, which may get by with merging a few.
	if len(t.runs[tier]) < 2*t.fanIn {
		return nil
	}
	merged, err := t.merge(t.runs[tier][:t.fanIn])
	if err != nil {
		return err
	}
	t.runs[tier] = slices.Delete(t.runs[tier], 0, t.fanIn)
	return t.push(tier+1, merged)
}

// reduce returns at most fanIn runs, the oldest first. It merges the newest, which are the shortest.
func (t *tiers[R]) reduce() (runs []R, _ error) {
	for _, tier := range slices.Backward(t.runs) {
		runs = append(runs, tier...)
	}
	for end := 0; len(runs) > t.fanIn; {
		if end < 2 {
			end = len(runs)
		}
		start := end - min(t.fanIn, len(runs)-t.fanIn+1, end)
		merged, err := t.merge(runs[start:end])
		if err != nil {
			return nil, err
		}
		runs, end = slices.Replace(runs, start, end, merged), start
	}
	return runs, nil
}
