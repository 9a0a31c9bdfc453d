// Package wire translates between tokens and Kryo's numbers, strings and primitive
// arrays, in the safe and the unsafe encoding. It knows no class and no reference.
//
// Nothing here returns an error. A failure is a panic, which whoever starts a
// value must turn back into an error with [Try].
package wire

import "encoding/binary"

var le = binary.LittleEndian

// Encoding is the form of numbers and strings. The zero value is Kryo 4's safe one.
type Encoding struct {
	// Unsafe gives ints and longs a fixed width, and all numbers the bytes that they have in memory.
	Unsafe bool
	// LittleEndian is the order of the numbers that have a fixed width.
	LittleEndian bool
	// ShortASCII tells that a string has the ASCII form only up to 32 characters, and a class's name at any length.
	ShortASCII bool
}

// IsBigEndian reports whether numbers of a fixed width start with their highest byte.
func (e *Encoding) IsBigEndian() bool { return !e.Unsafe && !e.LittleEndian }

// IntEncoding is how the safe encoding writes an int or a long. The unsafe one has only Fixed.
type IntEncoding uint8

// The encodings of ints and longs.
const (
	ZigZag   IntEncoding = iota // writeInt(v, false)
	Positive                    // writeInt(v, true)
	Fixed                       // writeInt(v)
)

// failure carries an error up from any depth of a value, as a panic, which spares
// each read and write of a few bytes its own error path.
type failure struct{ err error }

// Must fails with err, as it is, unless that is nil.
func Must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Try calls work, and returns the error of its failure. Any other panic goes on.
func Try(work func()) (err error) {
	defer func() {
		switch panicked := recover().(type) {
		case nil:
		case failure:
			err = panicked.err
		default:
			panic(panicked)
		}
	}()
	work()
	return nil
}
