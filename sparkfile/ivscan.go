package sparkfile

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"errors"
	"io"
)

const (
	ivSize = aes.BlockSize
	// minSignature is the fewest known bytes that tell an IV from chance.
	minSignature = 4
)

// visitBetweenIVs cuts encrypted streams that lie back to back, as the batches of
// a spill do. Spark keeps their lengths only in memory. But they all begin with
// the same magic, so a stream starts wherever 16 bytes, taken as an IV, decrypt
// the next ones to it.
func (f *File) visitBetweenIVs(whole segment, file io.ReaderAt, visit func(segment) error) error {
	block, err := aes.NewCipher(f.env.Key())
	if err != nil {
		return err
	}
	scan := ivScanner{block: block, input: bufio.NewReaderSize(io.NewSectionReader(file, 0, whole.size), 64<<10)}
	head, _ := scan.input.Peek(2 * ivSize)
	if len(head) > ivSize {
		scan.magic = f.offers.magicOf(scan.decryptStart(head))
	}
	if len(scan.magic) < minSignature {
		if f.Format == Shuffle {
			return f.ambiguous()
		}
		whole.stored = f.counted(whole.stored)
		return visit(whole)
	}
	for start := int64(0); start < whole.size; {
		part := whole
		if part.size, err = scan.next(); err != nil {
			return err
		}
		part.start, part.stored = start, f.counted(io.NewSectionReader(file, start, part.size))
		if err := visit(part); err != nil {
			return err
		}
		start += part.size
	}
	return nil
}

type ivScanner struct {
	block cipher.Block
	input *bufio.Reader
	magic []byte
	plain [ivSize]byte
}

// decryptStart returns up to 16 plain bytes of the stream that b would begin.
func (s *ivScanner) decryptStart(b []byte) []byte {
	s.block.Encrypt(s.plain[:], b)
	return s.plain[:subtle.XORBytes(s.plain[:], s.plain[:], b[ivSize:])]
}

// next passes over one stream, and returns its size.
func (s *ivScanner) next() (size int64, err error) {
	magic := s.magic[:min(len(s.magic), ivSize)]
	for from := 1; ; from = 0 {
		window, err := s.input.Peek(s.input.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		at, atEnd := from, err != nil
		for ; at+ivSize+len(magic) <= len(window); at++ {
			if bytes.HasPrefix(s.decryptStart(window[at:]), magic) {
				_, err := s.input.Discard(at)
				return size + int64(at), err
			}
		}
		if atEnd {
			return size + int64(len(window)), nil
		}
		if _, err := s.input.Discard(at); err != nil {
			return 0, err
		}
		size += int64(at)
	}
}
