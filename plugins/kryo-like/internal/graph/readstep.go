package graph

import (
	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk/value"
)

// readStep is one way in which the input may go on: a run of bytes, and then an op.
// If the input lacks the run's constant bytes, the step does nothing.
type readStep struct {
	// lastProbe is the likeliest of the run's to fail.
	lastProbe probe
	op        readOp
	naming    naming
	size      uint8
	width     uint8 // of the op's primitive, or of a count that is no varint
	// headSize is the part of the run that is the tag and marker of the op's string or box.
	headSize uint8
	zigzag   bool
	// flag is the one that the op's count must have, unless that is 0.
	flag bool

	next, otherwise *readStep
	probes          []probe
	readRun

	column *value.Column
	class  *Class
	place  *place
	loop   *readLoop
	scalar Scalar
}

// readLoop goes round the elements of a collection.
type readLoop struct {
	left           int
	element, after *readStep
}

type readOp uint8

const (
	readRunOnly readOp = iota
	readEndOfRecord
	readEndOfValue
	readBox    // a number of a fixed width, in a column that has had nulls
	readString // the last that a flat record has
	readNextElement
	readNull
	readFirstNull // of a column of boxes
	readBigEndian
	readVarint
	readArray
	readEnum
	readScalar
	readSome
	readNone
	readCount
	readLength
	readFlaggedLength // goes on to the next step before the first element
	readReference
	readAsTokens
	readNoFurther
)

// count returns the number of elements that a word begins with, and its size, which is 0 if there is none.
func (s *readStep) count(word uint64) (n, size int) {
	v, size := uint64(uint32(word)), 4
	if s.width == 0 {
		v, size = wire.ShortVarint(word)
	}
	if s.op == readLength {
		v--
	}
	if v >= value.MaxColumnValues {
		return 0, 0
	}
	return int(v), size
}
