package value

import (
	"fmt"
	"math"
)

// Limit is a bound on what data may ask for, with the setting that changes it.
type Limit struct {
	Max     int
	Setting string
}

// Check returns a [*LimitError] if n, a number of the named things, is past the
// limit.
func (l Limit) Check(n int, things string) error {
	if n <= l.Max {
		return nil
	}
	return &LimitError{Limit: l, Found: n, Things: things}
}

// Limits bound the work and memory that one stream can cause.
type Limits struct {
	// RecordSize bounds the bytes of one top-level value, stored or as tokens.
	RecordSize Limit
	// ArrayLength bounds the elements of an array or collection.
	ArrayLength Limit
	// Depth bounds nesting. Its default is also its ceiling: code that recurses
	// may use 2 KiB of stack a level before Go's stack overflows.
	Depth Limit
	// References bounds the values that one scope keeps for references.
	References Limit
	// Expansion bounds the bytes that one record reads again through references.
	Expansion Limit
	// ChunkSize bounds the decompressed bytes of one chunk of a codec.
	ChunkSize Limit
	// Window bounds a codec's history, in bytes.
	Window Limit
}

// DefaultLimits returns limits above what real jobs bring.
func DefaultLimits() Limits {
	const prefix = "spark.blockserde.limits."
	return Limits{
		RecordSize:  Limit{math.MaxInt32, prefix + "recordSize"},
		ArrayLength: Limit{math.MaxInt32 - 8, prefix + "arrayLength"},
		Depth:       Limit{250_000, prefix + "depth"},
		References:  Limit{64 << 20, prefix + "references"},
		Expansion:   Limit{256 << 20, prefix + "expansion"},
		ChunkSize:   Limit{64 << 20, prefix + "chunkSize"},
		Window:      Limit{128 << 20, prefix + "window"},
	}
}

// LimitError reports data that asks for more than a [Limit] allows.
type LimitError struct {
	Limit
	Found  int
	Things string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%d %s, where %s allows %d", e.Found, e.Things, e.Setting, e.Max)
}
