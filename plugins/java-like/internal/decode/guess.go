package decode

import (
	"errors"
	"slices"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxRetries bounds how often one stream parses a record again.
const maxRetries = 128

// guesses tracks the classes whose writeObject leaves out their fields. Nothing
// in the stream says so, and a primitive can look like anything. So fields are
// assumed, and a record that then fails is parsed again without those of one class.
type guesses struct {
	skipping map[*layout]bool
	suspects []*layout // of the current attempt, latest last
	retries  int
	// proven has the offset at which a class first wrote what can only be fields.
	proven map[*layout]int64
}

// skipsFields tells whether custom data follows at once, for a class that has a writeObject.
func (d *decoder) skipsFields(l *layout) bool {
	if len(l.own) == 0 || l.own[0] == value.Object {
		return false
	}
	if tag := d.peek(); tag < wire.Null || tag > wire.Enum {
		d.prove(l)
		return false
	}
	if d.skipping[l] || l.class.Name == wire.Mutable+"ListBuffer" || d.isBlockInPlaceOfFields(l) {
		return true
	}
	const remembered = 8
	d.suspects = append(slices.DeleteFunc(d.suspects, func(other *layout) bool { return other == l }), l)
	d.suspects = d.suspects[max(len(d.suspects)-remembered, 0):]
	return false
}

func (d *decoder) prove(l *layout) {
	if _, ok := d.proven[l]; !ok {
		if d.proven == nil {
			d.proven = map[*layout]int64{}
		}
		d.proven[l] = d.in.Offset()
	}
}

// isBlockInPlaceOfFields settles the one case where both readings always parse:
// a block just as long as the primitives. Fields start with its two bytes only
// by a rare chance, so it is a block unless the class has shown fields before.
func (d *decoder) isBlockInPlaceOfFields(l *layout) bool {
	if at, ok := d.proven[l]; ok && at < d.in.Offset() || d.peek() != wire.Block || !d.need(2) {
		return false
	}
	size := 0
	for _, kind := range l.own {
		size += kind.Width()
	}
	return size > 2 && int(d.in.Data[d.in.Pos+1]) == size-2
}

// parseRecord parses a record, and defines no handle unless it succeeds.
func (d *decoder) parseRecord() item {
	before := d.extent()
	it := d.attempt(before)
	if d.err != nil && len(d.suspects) > 0 {
		it = d.retry(before)
	}
	if d.err != nil {
		d.truncate(before)
	}
	return it
}

func (d *decoder) attempt(before extent) item {
	d.truncate(before)
	d.in.Rewind(d.start)
	d.err, d.aborted, d.depth, d.work, d.suspects = nil, false, 0, 0, d.suspects[:0]
	return d.parseTop()
}

// retry keeps the error of the attempt that it started from, unless one succeeds.
func (d *decoder) retry(before extent) item {
	first := d.err
	if _, isFault := errors.AsType[*sdk.Error](first); !isFault {
		return item{}
	}
	if d.holding {
		d.err = errWait // so that no attempt is cut short
		return item{}
	}
	if d.skipping == nil {
		d.skipping = map[*layout]bool{}
	}
	for _, l := range slices.Backward(slices.Clone(d.suspects)) {
		if d.retries++; d.retries > maxRetries {
			break
		}
		d.skipping[l] = true
		it := d.attempt(before)
		if d.err != nil && len(d.suspects) > 0 {
			it = d.retry(before)
		}
		if d.err == nil && (!d.more() || startsRecord(d.peek())) {
			return it
		}
		delete(d.skipping, l)
	}
	d.err = first
	return item{}
}

func startsRecord(tag byte) bool {
	return tag == wire.Header[0] || wire.Null <= tag && tag <= wire.Enum && tag != wire.EndBlock
}
