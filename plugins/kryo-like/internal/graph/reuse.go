package graph

import (
	"io"

	"github.com/blockserde/blockserde/sdk/value"
)

// Kryo forgets all after each top-level value, so a stream can begin again, or be
// left for another, between any two.

// maxRestartedClasses bounds the classes that one stream hands on to the next.
const maxRestartedClasses = 256

// Restart implements [sdk.Restarter].
func (e *encoder) Restart() bool {
	out := &e.out
	if e.err != nil || e.table != nil || len(out.local) > maxRestartedClasses || cap(out.Buf) > maxPooledBytes {
		return false
	}
	out.Tokens.Restart()
	e.values, out.static, e.restarted = 0, nil, true
	return true
}

// Restart implements [sdk.Restarter].
func (d *decoder) Restart() bool {
	in := d.in
	if in == nil || d.records != nil || len(in.local) > maxRestartedClasses || in.nameBytes > maxRestartedClasses*classSize ||
		cap(in.objects) > maxPooledObjects || cap(in.Scratch)+cap(in.mirror) > maxPooledBytes {
		return false
	}
	in.Src.Restart()
	in.Tokens.Restart()
	d.err, in.values = nil, 0
	return true
}

// Step implements [sdk.Stepper].
func (d *decoder) Step() (value.Batch, error) {
	in := d.in
	if in == nil {
		return value.Batch{}, io.ErrClosedPipe
	}
	in.Tokens.Reset()
	if d.err == nil {
		in.Src.Keep()
		d.err = in.Src.Begin()
	}
	if d.err == nil {
		in.MustNotWait = false
		d.err = in.tryValues(in.topLevelValue)
	}
	return in.Tokens.Batch(), d.err
}

// Offset implements [sdk.Stepper]. A value that has failed has been taken back.
func (d *decoder) Offset() int64 {
	if d.in == nil {
		return 0
	}
	return d.in.Src.Offset()
}
