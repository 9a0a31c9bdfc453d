package conformance

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blockserde/blockserde/sdk"
)

// offsets returns the places to try in a stream: all of a short one, and of a
// longer one both ends and some between.
func offsets(length int) (list []int) {
	const end, between = 96, 64
	for at := range length {
		if at < end || at >= length-end || at%(length/between+1) == 0 {
			list = append(list, at)
		}
	}
	return list
}

// verdict judges what a spoiled stream gave.
type verdict[U any] func(spoiled []byte, got []U, err error) error

// readSpoiled reads each stream that spoil makes of the content's. Whatever the
// verdict, the class must know bad input for what it is.
func (k kit[U]) readSpoiled(content []U, spoil func([]byte) [][]byte, judge verdict[U]) error {
	stream, _, err := k.writeFlushed(content, third(content))
	if err != nil {
		return err
	}
	for _, spoiled := range spoil(stream) {
		got, err := k.read(spoiled)
		if isCrash(err) || errors.Is(err, sdk.ErrFailed) || errors.Is(err, errTokens) {
			err = fmt.Errorf("bad input must be reported as corrupt or truncated, but: %w", err)
		} else {
			err = judge(spoiled, got, err)
		}
		if err != nil {
			return fmt.Errorf("%w\nwritten: %s\nread:    %s", err, clip(showBytes(stream)), clip(showBytes(spoiled)))
		}
	}
	return during("after bad input", k.expect(stream, content))
}

func cuts(stream []byte) (list [][]byte) {
	for _, at := range offsets(len(stream)) {
		list = append(list, stream[:at])
	}
	return list
}

func flips(stream []byte) (list [][]byte) {
	for _, at := range offsets(len(stream)) {
		flipped := slices.Clone(stream)
		flipped[at] ^= 1 << (at % 8)
		list = append(list, flipped)
	}
	return list
}

// wreckage adds to flips what reads as huge and negative lengths, and noise.
func wreckage(stream []byte) [][]byte {
	list := flips(stream)
	for i, at := range offsets(len(stream)) {
		wrecked := slices.Clone(stream)
		copy(wrecked[at:], []string{"\xff\xff\xff\xff", "\x7f\xff\xff\x7f", "\x00\x00\x00\x00"}[i%3])
		list = append(list, wrecked)
	}
	for i := range 16 {
		list = append(list, slices.Concat(stream[:len(stream)*i/15], noise(uint64(i), 40)))
	}
	return list
}

// truncation allows a clean end, since a format without an end mark cannot tell a
// cut between its pieces. But no format has a long run of places that all lie there.
func (k kit[U]) truncation() error {
	const longRun = 24
	return k.holds(func(content []U) error {
		var run, lastCut, lastLength int
		return k.readSpoiled(content, cuts, func(cut []byte, got []U, err error) error {
			if k.common(got, content) < len(got) {
				return during("a cut stream gave what was never written", k.judge(got, nil, content))
			}
			if run++; err != nil || len(got) != lastLength || len(cut) != lastCut+1 || len(got) == len(content) {
				run = 0
			}
			if lastCut, lastLength = len(cut), len(got); run == longRun {
				return fmt.Errorf("a stream cut inside a piece reads as whole: its last %d bytes gave neither content nor an error", run)
			}
			return nil
		})
	}, k.short())
}

func (k kit[U]) endMark() error {
	return k.holds(func(content []U) error {
		return k.readSpoiled(content, cuts, func(cut []byte, _ []U, err error) error {
			if err == nil && len(cut) > 0 {
				return fmt.Errorf("the class declares EndMark, but a stream cut after %d bytes reads as whole", len(cut))
			}
			return nil
		})
	}, k.short())
}

func (k kit[U]) damage() error {
	return k.holds(func(content []U) error {
		return k.readSpoiled(content, wreckage, func([]byte, []U, error) error { return nil })
	}, k.short())
}

func (k kit[U]) checksum() error {
	return k.holds(func(content []U) error {
		return k.readSpoiled(content, flips, func(_ []byte, got []U, err error) error {
			if err != nil {
				return nil
			}
			return during("the class declares Checksum, but a flipped bit went unnoticed", k.judge(got, nil, content))
		})
	}, k.short())
}
