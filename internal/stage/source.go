package stage

import (
	"io"
	"io/fs"
)

// NeverWaits reports whether all of a source's bytes are there already, as in
// memory or a regular file, so that reading ahead cannot hold up output. A reader
// that wraps another passes the answer on with a method NeverWaits() bool.
func NeverWaits(source io.Reader) bool {
	switch r := source.(type) {
	case interface{ NeverWaits() bool }:
		return r.NeverWaits()
	case *io.LimitedReader:
		return NeverWaits(r.R)
	case interface{ Stat() (fs.FileInfo, error) }:
		info, err := r.Stat()
		return err == nil && info.Mode().IsRegular()
	case io.ReaderAt, interface{ Len() int }:
		return true
	}
	return false
}

func (d *decompressor) NeverWaits() bool { return NeverWaits(d.source) }

// Ready is a reader whose maker knows that it never waits.
type Ready struct{ io.Reader }

// NeverWaits is for [NeverWaits].
func (Ready) NeverWaits() bool { return true }
