package sparkfile

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/blockserde/blockserde/host"
	"github.com/blockserde/blockserde/sdk"
)

// segment is stored bytes that stand alone, with their own IV and codec stream.
type segment struct {
	path      string
	partition int
	start     int64
	size      int64 // -1 if unknown
	stored    io.Reader
	// decrypted tells that stored has been through the cipher already.
	decrypted bool
	// last tells that no file of the same File follows.
	last bool
	// checksum is nil unless one is stored.
	checksum *checksum
}

// eachSegment visits the file's segments until visit fails.
func (f *File) eachSegment(ctx context.Context, visit func(segment) error) error {
	if len(f.options.Partitions) > 0 && f.Format != Shuffle {
		return fmt.Errorf("%w: %s is no shuffle .data file, so it has no partitions", ErrOptions, f.Name)
	}
	if f.lack != nil {
		return f.lack
	}
	if f.stream != nil {
		return f.visitUnindexed(segment{path: f.Name, partition: NoPartition, size: -1, stored: f.stream, last: true}, visit)
	}
	if f.Format == Broadcast {
		joined := &pieceReader{ctx: ctx, file: f, paths: f.paths}
		defer joined.Close()
		return visit(segment{path: f.Name, partition: NoPartition, size: f.Size, stored: joined, decrypted: true, last: true})
	}
	for i, path := range f.paths {
		if err := f.visitPath(path, i == len(f.paths)-1, visit); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) visitPath(path string, last bool, visit func(segment) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	whole := segment{path: path, partition: NoPartition, size: -1, stored: file, last: last}
	if !info.Mode().IsRegular() {
		return f.visitUnindexed(whole, visit)
	}
	if whole.size = info.Size(); whole.size == 0 && (f.block.Kind() == "" || f.block.Kind() == host.KindBroadcast) && !f.live {
		f.warn(fmt.Errorf("%s is empty", path))
	}
	if index := indexPath(path); f.Format == Shuffle && index != "" {
		return f.visitPartitions(whole, file, index, visit)
	}
	return f.visitUnindexed(whole, visit)
}

// visitUnindexed takes a file in which nothing says where streams begin. Those
// that lie back to back read as one, unless each has an IV of its own.
func (f *File) visitUnindexed(whole segment, visit func(segment) error) error {
	if f.Format == Shuffle {
		if len(f.options.Partitions) > 0 {
			return fmt.Errorf("%w: %s has no .index beside it, so its partitions are unknown", ErrOptions, f.Name)
		}
		f.warn(fmt.Errorf("%s: no .index lies beside it, so its partitions are read as one, and a missing last one would not show", f.Name))
	}
	if file, ok := whole.stored.(*os.File); ok && f.isShuffleOrSpill() && whole.size > 0 && f.encrypted() {
		return f.visitBetweenIVs(whole, file, visit)
	}
	if f.Format == Shuffle && f.encrypted() && whole.size != 0 {
		return f.ambiguous()
	}
	whole.stored = f.counted(whole.stored)
	return visit(whole)
}

func (f *File) ambiguous() error {
	return &Error{File: f.Name, Partition: NoPartition, Err: containerError(sdk.ErrUnsupported, "shuffle index", -1,
		"each partition is encrypted by itself, and only the .index tells where; put it beside the .data file, and check the key")}
}

// encrypted reports whether the file's segments go through the cipher.
func (f *File) encrypted() bool { return f.mayBeEncrypted() && f.env.Manager().Encrypts() }

// mayBeEncrypted is false for the files that Spark never encrypts.
func (f *File) mayBeEncrypted() bool {
	return f.Format == Block || f.Format == Shuffle || f.Format == Broadcast
}

// counted reports the bytes read through it as progress.
func (f *File) counted(r io.Reader) io.Reader {
	if f.options.Progress == nil {
		return r
	}
	return io.TeeReader(r, progressWriter(f.options.Progress))
}

type progressWriter func(int)

func (w progressWriter) Write(p []byte) (int, error) {
	w(len(p))
	return len(p), nil
}

// pieceReader joins a broadcast's pieces, each of which has an IV of its own.
type pieceReader struct {
	ctx   context.Context
	file  *File
	paths []string
	open  *os.File
	plain io.ReadCloser
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if r.plain == nil {
			if err := r.next(); err != nil {
				return 0, err
			}
		}
		if n, err = r.plain.Read(p); err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			err = r.Close()
		}
	}
	return n, err
}

func (r *pieceReader) next() (err error) {
	if len(r.paths) == 0 {
		return io.EOF
	}
	if r.open, err = os.Open(r.paths[0]); err != nil {
		return err
	}
	r.paths = r.paths[1:]
	if r.plain, err = r.file.env.Manager().DecryptReader(r.ctx, r.file.counted(r.open)); err != nil {
		r.open.Close()
	}
	return err
}

func (r *pieceReader) Close() error {
	if r.plain == nil {
		return nil
	}
	r.plain.Close()
	r.plain = nil
	return r.open.Close()
}
