package sparkfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/sdk"
)

var (
	eventLogName = regexp.MustCompile(`^(events_\d+_|local-\d+|app-\d+-\d+|application_\d+_\d+|spark-[0-9a-f]{32})|\.inprogress$`)
	rollingPart  = regexp.MustCompile(`^events_(\d+)_`)
	eventStart   = []byte(`{"Event":`)
)

// gatherRolling takes the parts of a rolling log from its folder's sorted names.
// A compacted part stands for all before it.
func (f *File) gatherRolling(names []string) {
	first, previous := 0, 0
	for i, name := range names {
		if strings.HasSuffix(name, ".compact") {
			first = i
		}
	}
	for _, name := range names[first:] {
		n, _ := strconv.Atoi(rollingPart.FindStringSubmatch(name)[1])
		if n != previous+1 && !strings.HasSuffix(name, ".compact") {
			gap := &Error{File: f.Name, Partition: NoPartition, Err: containerError(sdk.ErrTruncated, "event log", -1,
				"part %d is expected where part %d comes; name the parts one by one to read those that are there", previous+1, n)}
			if f.options.AllowTruncated {
				f.warn(gap)
			} else if f.lack == nil {
				f.lack = gap
			}
		}
		f.paths, previous = append(f.paths, filepath.Join(f.Name, name)), n
	}
	f.Format, f.live = EventLog, isLive(f.paths[len(f.paths)-1])
}

// settleEventLog lets the content overrule the name on whether a file is an event log.
func (f *File) settleEventLog(head []byte) error {
	switch {
	case f.isUnnamed() && bytes.HasPrefix(head, eventStart):
		f.Format, f.unnamed = EventLog, true
	case f.Format != EventLog || len(head) == 0 || head[0] == '{':
	case f.options.Format == "" && len(f.paths) <= 1:
		f.Format, f.live = Block, false
	default:
		return containerError(sdk.ErrCorrupt, "event log", 0, "it does not begin with an event")
	}
	return nil
}

// isLive reports whether a file is what a running application writes its events
// to. In a rolling directory, only an empty marker says so.
func isLive(path string) bool {
	name := filepath.Base(path)
	if !rollingPart.MatchString(name) {
		return strings.HasSuffix(name, ".inprogress")
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	running := false
	for _, entry := range entries {
		other := entry.Name()
		if rollingPart.MatchString(other) && compareNumbered(other, name) > 0 {
			return false
		}
		running = running || strings.HasPrefix(other, "appstatus_") && strings.HasSuffix(other, ".inprogress")
	}
	return running
}

// copyEvents writes the whole lines of an event log's stream to w. If anyBytes is
// set, the stream need not be a log, so that a last line without an end is kept.
func (f *File) copyEvents(w io.Writer, s *stream, anyBytes bool) error {
	lines := &lineWriter{destination: w, limit: f.limits().RecordSize.Max}
	_, err := io.Copy(lines, s.content)
	s.records = lines.count
	if err == nil && len(lines.partial) > 0 {
		if anyBytes {
			f.warn(s.locate(errors.New("the last line has no end; if this is an event log, it is cut")))
			_, err = w.Write(lines.partial)
			return err
		}
		err = containerError(sdk.ErrTruncated, "event log", lines.written, "the last event has no end")
	}
	if !f.live || !s.last || err != nil && !errors.Is(err, sdk.ErrTruncated) {
		return err
	}
	f.warn(s.locate(errors.New("the application was still running, so the log ends at its last whole event")))
	return nil
}

// lineWriter passes on whole lines only.
type lineWriter struct {
	destination    io.Writer
	limit          int
	partial        []byte
	count, written int64
}

func (l *lineWriter) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		for _, part := range [][]byte{l.partial, p[:whole]} {
			if _, err := l.destination.Write(part); err != nil {
				return 0, err
			}
			l.written += int64(len(part))
		}
		l.partial = l.partial[:0]
		l.count += int64(bytes.Count(p, []byte{'\n'}))
	}
	if l.partial = append(l.partial, p[whole:]...); len(l.partial) > l.limit {
		return 0, containerError(sdk.ErrLimit, "event log", l.written,
			"an event is longer than the %d bytes that spark.blockserde.limits.recordSize allows", l.limit)
	}
	return len(p), nil
}
