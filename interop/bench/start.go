package main

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/blockserde/blockserde/host"
)

// start times what a short job waits for.
func (s *suite) start(ctx context.Context) error {
	program, err := s.build(ctx)
	if err != nil {
		return err
	}
	demo := filepath.Join(s.root, "testdata", "demo", "shuffle_0_0_0.data")
	oneWord := pairInput(draw(1, newSource(s.seed).wordCount)).ours
	table("Start", "Medians. A warm stream opens, carries one record and closes. "+
		"A cold start lasts from `host.New` until the first such stream is written. The command decodes `testdata/demo`, from its start to its exit.",
		"Isolation", "Warm stream, write / read, µs", "Cold start, ms", "`blockserde decode`, ms")
	for _, i := range isolations() {
		write, read, err := s.warmStream(ctx, i, oneWord)
		if err != nil {
			return err
		}
		cold, err := s.coldStart(ctx, i, oneWord)
		if err != nil {
			return err
		}
		decode, err := s.median(timed(func() error { return program.run(ctx, i, "decode", demo) }))
		if err != nil {
			return err
		}
		row(i.name, both(write*1e6, read*1e6), number(cold*1e3), number(decode*1e3))
	}
	return nil
}

func (s *suite) warmStream(ctx context.Context, i isolation, workload maker) (write, read float64, err error) {
	err = i.withHost(ctx, nil, func(m *host.Manager) error {
		var block bytes.Buffer
		work := workload(m, shuffleBlock)
		write, err = s.median(timed(func() error {
			block.Reset()
			return work.Encode(ctx, &block)
		}))
		if err != nil {
			return err
		}
		read, err = s.median(timed(func() error { return work.Decode(ctx, bytes.NewReader(block.Bytes()), false) }))
		return err
	})
	return write, read, err
}

func (s *suite) coldStart(ctx context.Context, i isolation, workload maker) (seconds float64, _ error) {
	return s.median(func() (took time.Duration, err error) {
		start := time.Now()
		err = i.withHost(ctx, nil, func(m *host.Manager) error {
			defer func() { took = time.Since(start) }()
			return workload(m, shuffleBlock).Encode(ctx, new(bytes.Buffer))
		})
		return took, err
	})
}

// median suits a wait better than the best time does.
func (s *suite) median(run func() (time.Duration, error)) (seconds float64, _ error) {
	var times []time.Duration
	for first := time.Now(); len(times) < 5 || time.Since(first) < s.atLeast; {
		took, err := run()
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds(), nil
}

func timed(run func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := run()
		return time.Since(start), err
	}
}
