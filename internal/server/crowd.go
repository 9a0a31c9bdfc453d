package server

import (
	"runtime/debug"
	"sync"
)

// Open streams make up most of a crowded plugin's heap, and the collector would
// let that double. So it is made to run earlier while there are many.
const (
	crowdedAt        = 512
	crowdedGCPercent = 40
)

// crowd counts a process's open streams.
type crowd struct {
	mu      sync.Mutex
	streams int
	crowded bool
	usual   int // the GC percentage to go back to
}

func (c *crowd) add(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.streams += delta; {
	case c.streams >= crowdedAt && !c.crowded:
		c.crowded, c.usual = true, debug.SetGCPercent(crowdedGCPercent)
	case c.streams < crowdedAt/2 && c.crowded:
		c.crowded = false
		debug.SetGCPercent(c.usual)
	}
}
