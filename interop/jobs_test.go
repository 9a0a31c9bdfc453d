//go:build interop

package interop

import (
	"path/filepath"
	"testing"

	"github.com/blockserde/blockserde/internal/golden"
)

// The jobs run anew, so their keys, IVs and ids are ones that no test has seen.
func TestJobFiles(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		dir := t.TempDir()
		execute(t, nil, "./driver", version, "jobs", dir)
		for _, job := range golden.JobsIn(t, filepath.Join(dir, "jobs.tar.zst")) {
			t.Run(job.Name, func(t *testing.T) {
				if job.Kind == "event-log" {
					readLog(t, job)
				} else {
					readRecords(t, version, job)
				}
			})
		}
	})
}

func readRecords(t *testing.T, version string, job golden.Job) {
	t.Helper()
	_, inputs := job.Unpack(t)
	flags := settings(t, version, job.Conf, job.Key, "--classpath", golden.Jar(t, version))
	if job.Schema != "" {
		flags = append(flags, "--schema", job.Schema)
	}
	if job.Kind == "checkpoint" {
		flags = append(flags, "--format", "checkpoint")
	}
	noDiff(t, "the files", golden.DiffRecords(job.JSON, blockserde(t, nil, "decode", append(flags, inputs...)...)))
	if job.Kind == "checkpoint" || job.Kind == "object-file" {
		noDiff(t, "the folder", golden.DiffRecords(job.JSON, blockserde(t, nil, "decode", append(flags, filepath.Dir(inputs[0]))...)))
	}
}

func readLog(t *testing.T, job golden.Job) {
	t.Helper()
	_, inputs := job.Unpack(t)
	log := inputs[0]
	if len(inputs) > 1 {
		log = filepath.Dir(log)
	}
	sameBytes(t, "decompress", job.JSON, blockserde(t, nil, "decompress", log))
}
