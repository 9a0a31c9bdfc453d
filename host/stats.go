package host

import (
	"time"

	"github.com/blockserde/blockserde/internal/stage"
)

const cipherLayer = "cipher"

// Hooks give an engine its counters. They may be called from any goroutine, and
// should return quickly. A nil hook costs nothing.
type Hooks struct {
	// Stage is called for each stage of a stream when the stream is closed.
	Stage func(StageStats)
	// Restart is called when a plugin gets a fresh process after a failure.
	Restart func(plugin string)
}

// StageStats is what one stage did for one stream.
type StageStats struct {
	Block BlockID
	// Writing tells the stream's direction.
	Writing bool
	// Layer is "serializer", "codec" or "cipher", and Class what did its work.
	Layer, Class string
	// BytesIn and BytesOut count what the stage took and gave. On a serializer's
	// inner side they are tokens.
	BytesIn, BytesOut int64
	// Time is spent in the stage itself, without the stages and the I/O beneath it.
	Time time.Duration
}

// meter reports the stages of one stream, and counts for the cipher.
type meter struct {
	hook  func(StageStats)
	stats StageStats
}

func (m *Manager) newMeter(id BlockID, writing bool) meter {
	return meter{m.hooks.Stage, StageStats{Block: id, Writing: writing, Layer: cipherLayer, Class: cipherName}}
}

// reporter returns the stream's [stage.Job.Report].
func (m meter) reporter() func(stage.Usage) {
	if m.hook == nil {
		return nil
	}
	hook, id, writing := m.hook, m.stats.Block, m.stats.Writing
	return func(u stage.Usage) {
		hook(StageStats{
			Block: id, Writing: writing, Layer: string(u.Role), Class: u.Class,
			BytesIn: u.In, BytesOut: u.Out, Time: u.Time,
		})
	}
}

func (m *meter) start() time.Time {
	if m.hook == nil {
		return time.Time{}
	}
	return time.Now()
}

func (m *meter) stop(start time.Time) {
	if m.hook != nil {
		m.stats.Time += time.Since(start)
	}
}

// report gives the cipher's counts to the hook, once. A nil meter has none.
func (m *meter) report() {
	if m != nil && m.hook != nil {
		m.hook(m.stats)
		m.hook = nil
	}
}
