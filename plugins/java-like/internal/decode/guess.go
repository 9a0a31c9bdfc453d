package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// maxRetries bounds how often one stream parses a record again.
const maxRetries = 128

// guesses tracks the classes whose writeObject leaves out their fields, where no
// class file tells. Nothing in the stream says so, and a primitive can look like
// anything. So fields are assumed, and a record that then fails is parsed again
// without those of one class.
type guesses struct {
	skipping   map[*layout]bool
	candidates []*layout // of the current attempt, latest last
	retries    int
	// guessed is the last class that the current record needed a guess for.
	guessed *layout
	// cut tells that the record's last attempt ran into the end of the input.
	cut bool
	// trials counts the calls of parses that are under way.
	trials int
	// impossible is the last limit's error that no higher limit would mend.
	impossible error
}

// isRefuted reports whether the bytes rule out the reading that has just failed. A limit
// does not, since the reading may be right where more is allowed.
func (d *decoder) isRefuted() bool {
	fault, ok := errors.AsType[*sdk.Error](d.err)
	return ok && (fault.Fault != sdk.ErrLimit || errors.Is(d.err, d.impossible))
}

// refuseSize fails a record that claims more bytes than the limit allows. A wrong guess often
// claims that, so under a guess it reads on as far as it may, to see if the input ends before.
func (d *decoder) refuseSize(size int) {
	isImpossible := size > math.MaxInt32
	if !isImpossible && (d.guessed != nil || d.trials > 0) {
		if !d.need(max(d.limits.RecordSize.Max-int(d.in.Offset()-d.start), 0)) {
			return
		}
	}
	d.within(d.limits.RecordSize, size, "bytes in one record")
	if isImpossible {
		d.impossible = d.err
	}
}

// skipsFields guesses whether custom data follows at once, for a class that has a writeObject.
func (d *decoder) skipsFields(l *layout) bool {
	if l.own[0] == value.Object || !isTag(d.peek()) || isJDK(l.class) {
		return false
	}
	d.guessed = l
	if d.skipping[l] {
		return true
	}
	const remembered = 8
	d.candidates = append(slices.DeleteFunc(d.candidates, func(other *layout) bool { return other == l }), l)
	d.candidates = d.candidates[max(len(d.candidates)-remembered, 0):]
	return false
}

// isJDK reports whether a class is one of the JDK's, which all write their fields first.
func isJDK(class *value.Class) bool { return strings.HasPrefix(class.Name, "java.") }

// parseRecord parses a record, and defines no handle unless it succeeds.
func (d *decoder) parseRecord() item {
	before := d.extent()
	it := d.attempt(before)
	if d.err != nil && len(d.candidates) > 0 {
		it = d.retry(before)
	}
	if d.err != nil {
		d.truncate(before)
		d.askForClass()
	}
	d.guessed = nil
	return it
}

// askForClass replaces an error that may come from a wrong guess, and not from damage.
func (d *decoder) askForClass() {
	fault, ok := errors.AsType[*sdk.Error](d.err)
	if !ok || d.guessed == nil || fault.Layer != "" || fault.Fault == sdk.ErrUnknownClass {
		return
	}
	hint := fmt.Sprintf("class %.200q has a writeObject, and only its code tells where its fields are; "+
		"put its jar on the class path (--classpath)", d.guessed.class.Name)
	switch {
	case d.cut:
		d.err = sdk.ErrTruncated.At(fault.Offset, "the input ends too early, or else %s", hint)
	case fault.Fault == sdk.ErrLimit:
		d.err = sdk.ErrLimit.At(fault.Offset, "%s; or else %s", fault.Message, hint)
	default:
		d.err = sdk.ErrUnknownClass.At(fault.Offset, "%s", hint)
	}
}

func (d *decoder) attempt(before extent) item {
	d.truncate(before)
	d.in.Rewind(d.start)
	d.err, d.aborted, d.depth, d.work, d.candidates = nil, false, 0, 0, d.candidates[:0]
	it := d.parseTop()
	d.cut = errors.Is(d.err, sdk.ErrTruncated)
	return it
}

// retry keeps the error of the attempt that it started from, unless one succeeds or meets a limit.
func (d *decoder) retry(before extent) item {
	first := d.err
	if !d.isRefuted() {
		return item{}
	}
	if d.hasValues {
		d.err = errWait // so that no attempt is cut short
		return item{}
	}
	if d.skipping == nil {
		d.skipping = map[*layout]bool{}
	}
	for _, l := range slices.Backward(slices.Clone(d.candidates)) {
		d.retries++
		if d.retries > maxRetries {
			break
		}
		d.skipping[l] = true
		it := d.attempt(before)
		if d.err != nil && len(d.candidates) > 0 {
			it = d.retry(before)
		}
		if d.err == nil && (!d.more() || startsRecord(d.peek())) {
			return it
		}
		delete(d.skipping, l)
		if errors.Is(d.err, sdk.ErrLimit) && !d.isRefuted() {
			return item{}
		}
	}
	d.err = first
	return item{}
}

func startsRecord(tag byte) bool {
	return tag == wire.Header[0] || isTag(tag) && tag != wire.EndBlock
}
