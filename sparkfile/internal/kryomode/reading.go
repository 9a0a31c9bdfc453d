package kryomode

import (
	"bytes"
	"errors"
	"io"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
)

// Opener opens a serializer's stream on bytes that are neither compressed nor encrypted.
type Opener func(io.Reader) (Block, error)

// Block is an open stream, such as a host.TokenReader.
type Block interface {
	Next() (value.Batch, error)
	Close() error
}

const (
	allValues  = -1
	maxPadding = 1 << 20
	// cutAllowance is the bits that the bytes of a cut value save by beginning as a value should.
	cutAllowance = 8
)

// reading is what a serializer makes of the first bytes of a sample.
type reading struct {
	*model
	mode Mode
	// covered is the number of bytes in its whole values.
	covered int64
	// err is the fault that stopped it, or nil if it reached the end of the bytes.
	err error
	// completedCost, unless it is 0, is the cost with the value in which the stream ends,
	// if that went on with zeros. It shows how well a cut explains the last bytes.
	completedCost float64
}

// read reads size bytes, or up to the given number of values. It returns an error only
// if the serializer could not be run.
func (j *Judge) read(open Opener, content io.Reader, size int64, values int) (*reading, error) {
	r := &reading{model: newModel(j.Pairs, j.Types), covered: size}
	r.settled = j.settled
	block, err := open(content)
	if err == nil {
		defer block.Close()
	}
	var tokens value.Reader
	for err == nil {
		var batch value.Batch
		batch, err = block.Next()
		if !j.skims {
			r.digest.Write(batch.Data)
		}
		for tokens.Load(batch); tokens.More(); {
			if j.skims {
				r.skim(&tokens)
			} else {
				r.record(&tokens)
			}
			if r.values == values {
				return r, tokens.Err()
			}
		}
	}
	if err == io.EOF { //nolint:errorlint // Next returns it bare
		return r, tokens.Err()
	}
	if !fault.IsInData(err) {
		return nil, err
	}
	r.err, r.covered = err, 0
	if placed, ok := errors.AsType[*sdk.Error](err); ok && r.values > 0 {
		r.covered = min(max(placed.Offset, 0), size)
	}
	return r, nil
}

// readIn reads a sample's first size bytes in a mode.
func (j *Judge) readIn(mode Mode, s *Sample, size int64) (*reading, error) {
	r, err := j.read(j.Open(mode), s.section(0, size), size, allValues)
	if err != nil {
		return nil, err
	}
	r.mode = mode
	if r.isCut() && size == s.size && s.mayBeCut() {
		return r, j.complete(r, s)
	}
	if r.isCut() || r.err == nil || r.covered == 0 {
		return r, nil
	}
	// Kryo places a cut at the start of its value, but damage where it was seen.
	before, err := j.read(j.Open(mode), s.section(0, r.covered-1), r.covered-1, allValues)
	if err != nil {
		return nil, err
	}
	if before.values == r.values {
		r.covered = before.covered
	}
	return r, nil
}

// complete sets the completedCost of a reading that ends within a value.
func (j *Judge) complete(r *reading, s *Sample) error {
	padding := make([]byte, min(8*s.size+1<<10, maxPadding))
	completed, err := j.read(j.Open(r.mode), io.MultiReader(s.section(0, s.size), bytes.NewReader(padding)), s.size, r.values+1)
	r.completedCost = r.cost + max(rawCostOf(s, r.covered, s.size)-cutAllowance, usualKindCost)
	if err == nil && completed.values > r.values {
		r.completedCost = min(r.completedCost, completed.cost)
	}
	return err
}

func (r *reading) isCut() bool { return errors.Is(r.err, sdk.ErrTruncated) }

func (r *reading) agreesWith(other *reading) bool { return r.digest.Sum64() == other.digest.Sum64() }

// The costs of a reading's stop, in bits.
const (
	oddCountCost = 8
	// cutCost is for a mode that is not the configured one. In that one a cut costs nothing,
	// so that a file that is cut short does not pass for a whole one in another mode.
	cutCost    = 16
	damageCost = 24
)

// stopCost returns how unlikely it is that the right reading of a sample ends as r does.
func (j *Judge) stopCost(r *reading, s *Sample) float64 {
	lacksValue := r.err == nil && r.values%len(r.roots) != 0
	switch {
	case errors.Is(r.err, sdk.ErrLimit) && r.mode == j.Configured:
		return 0 // a record may be that large
	case r.err != nil && !r.isCut():
		return damageCost
	case r.err == nil && !lacksValue || !s.IsWhole():
		return 0
	case !s.mayBeCut():
		return damageCost
	case r.mode != j.Configured:
		return cutCost
	case lacksValue:
		return oddCountCost
	default:
		return 0
	}
}

// rawCostOf returns the cost of a sample's bytes from start to end, if nothing explains them.
func rawCostOf(s *Sample, start, end int64) (cost float64) {
	buffer := make([]byte, 4<<10)
	for section := s.section(start, end); ; {
		n, err := section.Read(buffer)
		cost += rawCost(buffer[:n])
		if err != nil {
			return cost
		}
	}
}
