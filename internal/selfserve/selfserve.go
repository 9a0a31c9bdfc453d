// Package selfserve records that this program's main function serves plugin
// classes when asked to. A host that started a program that does not would run
// its main function again, and that would start another.
package selfserve

import "sync/atomic"

var marked atomic.Bool

// Mark records that the program serves when it is started as a plugin.
func Mark() { marked.Store(true) }

// Marked reports whether [Mark] was called.
func Marked() bool { return marked.Load() }
