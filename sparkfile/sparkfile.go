// Package sparkfile opens the files that Spark leaves on disk: shuffle outputs,
// cached blocks, spills, broadcast pieces, checkpoints, object files and event
// logs. It also writes shuffle outputs.
//
// [Find] turns paths into a [File] each, by their names and content. Reading one
// needs no types and no settings where the bytes tell: the codec and the Java
// serializer are known by how their streams begin.
package sparkfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	// Block is one block: a cached partition, a spill, or any serializer's stream.
	Block Format = "block"
	// Shuffle is a map task's .data file, which its .index cuts into partitions.
	Shuffle Format = "shuffle"
	// Broadcast is one value, cut into pieces.
	Broadcast Format = "broadcast"
	// Checkpoint is a part of a reliable checkpoint.
	Checkpoint Format = "checkpoint"
	// ObjectFile is a part of what saveAsObjectFile writes.
	ObjectFile Format = "object-file"
	// EventLog is an event log, in one file or in a rolling directory.
	EventLog Format = "event-log"
)

// Formats returns all formats.
func Formats() []Format { return []Format{Block, Shuffle, Broadcast, Checkpoint, ObjectFile, EventLog} }

// Options say what names and content do not. The zero value is ready.
type Options struct {
	Format Format
	// Block stands in for the file's name.
	Block host.BlockID
	// Codec is used whatever the content looks like.
	Codec string
	// Types holds the records' static type, a row's, or the key's and the value's.
	// Without them, shuffles and spills hold pairs.
	Types []value.Type
	// Partitions, if not empty, are the only ones read of a shuffle output.
	Partitions []Range
	// AllowTruncated makes a cut a warning, after what is whole.
	AllowTruncated bool

	// Warn, if not nil, gets what does not stop the reading.
	Warn func(error)
	// Progress, if not nil, gets each number of stored bytes read, from any goroutine.
	Progress func(bytes int)
}

// Range is the partitions from First to Last, both included.
type Range struct{ First, Last int }

// File is one thing that Spark wrote, which may be several files on disk. It is
// for one goroutine at a time.
type File struct {
	// Name is the path that it was found by.
	Name string
	// Format may change when the content is first seen, unless the options set it.
	Format Format
	// Size is the number of its stored bytes, or -1 for a stream.
	Size int64

	env     *host.Env
	options Options
	block   host.BlockID
	paths   []string  // in order
	stream  io.Reader // in place of paths
	live    bool      // an event log whose application still runs
	unnamed bool      // an event log that only its content gave away
	lack    error     // the part of it that was not found
	offers  offers
	found   map[string]sdk.Info // by the name asked for
}

// NoPartition is the partition of an [Error] outside a shuffle output.
const NoPartition = -1

// Error says where in a file the reading stopped.
type Error struct {
	File      string
	Partition int
	// Start is the offset in the file of the stream that failed. Err's own offset
	// counts from there, in the bytes that its layer reads.
	Start int64
	// Records is the number of whole records read of that stream.
	Records int64
	// Hint says what the file probably is instead, and what helps.
	Hint string
	Err  error
}

func (e *Error) Error() string {
	place := e.File
	if e.Partition != NoPartition {
		place += fmt.Sprintf(", partition %d", e.Partition)
	}
	if e.Start > 0 {
		place += fmt.Sprintf(" (from byte %d)", e.Start)
	}
	if e.Records > 0 {
		place += fmt.Sprintf(", after record %d", e.Records)
	}
	if e.Hint != "" {
		return fmt.Sprintf("%s: %v\n%s", place, e.Err, e.Hint)
	}
	return fmt.Sprintf("%s: %v", place, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ErrOptions reports options that do not fit the file.
var ErrOptions = errors.New("wrong options")

// ErrChecksum is a warning that a partition decodes whole although its stored
// checksum disagrees. Spark writes such files itself when it merges spills.
var ErrChecksum = errors.New("the stored checksum disagrees with data that decodes whole")

func (f *File) warn(err error) {
	if f.options.Warn != nil {
		f.options.Warn(err)
	}
}

// containerError is a fault of what lies around the blocks.
func containerError(fault sdk.Fault, layer string, offset int64, format string, args ...any) error {
	return &sdk.Error{Fault: fault, Layer: layer, Offset: offset, Message: fmt.Sprintf(format, args...)}
}
