package decode

import (
	"github.com/blockserde/blockserde/plugins/java-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// onlyBlock reads custom data that is one short block. The cursor is short if it is anything else.
func (d *decoder) onlyBlock() cursor {
	if d.byte() != wire.Block {
		return cursor{short: true}
	}
	size := int(d.byte())
	if !d.need(size + 1) {
		return cursor{short: true}
	}
	b := d.take(size + 1)
	return cursor{rest: b[:size], short: b[size] != wire.EndBlock}
}

func (d *decoder) runDate(p *plan, c *value.Column) outcome {
	data := d.onlyBlock()
	millis, moreNanos := int64(data.number(8)), int32(0)
	if !data.done() {
		return unplanned
	}
	if len(p.layout.kinds) > 1 {
		moreNanos = int32(d.number(4))
	}
	seconds, nanos, ok := instantOf(millis, moreNanos)
	if !ok || d.err != nil {
		return missed
	}
	c.AppendTime(seconds, nanos)
	return done
}

func (d *decoder) runTime(c *value.Column) outcome {
	data := d.onlyBlock()
	switch class, v, ok := data.taggedTime(); {
	case !ok:
		return unplanned
	case class == value.LocalDateClass && c.Kind == value.Date:
		c.Append64(uint64(v.EpochDay()))
	case c.Kind != value.Time || c.Class.Name != class:
		return missed
	case class == value.InstantClass:
		c.AppendTime(v.Seconds, v.Nano)
	default:
		c.AppendTime(v.EpochSecond(), v.Nano)
	}
	return done
}
