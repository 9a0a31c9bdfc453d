package wire

import (
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/blockserde/blockserde/sdk/format/jtext"
)

// A short string of two or more ASCII characters is those, with the top bit set on the
// last. Any other starts with its UTF-16 length plus one, as a varint whose flag is set.
const (
	TopBit     = 0x80
	topBits    = 0x8080808080808080
	NullString = TopBit

	// UTF-8 without characters of four bytes is the same in the JVM's form.
	fourByteLead = 0xf0

	minShortASCII, maxShortASCII = 2, 63
)

// String reads a string, like readString, and reports whether it is not null.
func (in *Input) String() (string, bool) {
	text, ok := in.Text()
	return string(text), ok
}

// Text reads a string, which is valid until the next read.
func (in *Input) Text() ([]byte, bool) {
	if n := in.asciiLength(); n > 0 {
		in.Scratch = append(in.Scratch[:0], in.Bytes(n)...)
		in.Scratch[n-1] &^= TopBit
		return in.Scratch, true
	}
	return in.countedText()
}

// StringToken reads a string or null as a token.
func (in *Input) StringToken() {
	if n := in.asciiLength(); n > 0 {
		in.Tokens.StringBytes(in.Src.Data[in.Src.Pos : in.Src.Pos+n])[n-1] &^= TopBit
		in.Src.Pos += n
	} else if text, ok := in.countedText(); ok {
		in.Tokens.StringBytes(text)
	} else {
		in.Tokens.Null()
	}
}

// asciiLength returns the length of the string that comes next, all of which is
// then buffered, or 0 if that starts with its length.
func (in *Input) asciiLength() int {
	for n := 0; ; in.fill(n + 1) {
		data := in.Src.Data[in.Src.Pos:]
		if len(data) > 0 && data[0] >= TopBit {
			return 0
		}
		for ; n+8 <= len(data); n += 8 {
			if tops := le.Uint64(data[n:]) & topBits; tops != 0 {
				return n + bits.TrailingZeros64(tops)/8 + 1
			}
		}
		for ; n < len(data); n++ {
			if data[n] >= TopBit {
				return n + 1
			}
		}
	}
}

func (in *Input) countedText() ([]byte, bool) {
	_, length := in.Flagged()
	if length == 0 {
		return nil, false
	}
	if length > math.MaxInt32 {
		in.Corrupt("a string claims %d characters", length-1)
	}
	units := int(length - 1)
	if ascii := in.Bytes(units); jtext.IsASCII(ascii) {
		return ascii, true
	}
	in.Src.Pos -= units
	size, isBasic := in.measure(units)
	if text := in.Bytes(size); isBasic && utf8.Valid(text) {
		return text, true
	}
	in.Src.Pos -= size
	var ok bool
	in.Scratch, ok = jtext.Decode(in.Scratch[:0], in.Bytes(size))
	if !ok {
		in.Src.Pos -= size
		in.Corrupt("a string holds bytes that encode no character")
	}
	return in.Scratch, true
}

// measure returns the size in bytes of the next UTF-16 units, and whether none begins as a character of four bytes does.
func (in *Input) measure(units int) (size int, isBasic bool) {
	isBasic = true
	for ; units > 0; units-- {
		if size >= in.Src.Buffered() {
			in.fill(size + units)
		}
		switch lead := in.Src.Data[in.Src.Pos+size]; {
		case lead >= 0xe0:
			size += 3
			isBasic = isBasic && lead < fourByteLead
		case lead >= 0xc0:
			size += 2
		default:
			size++
		}
	}
	return size, isBasic
}

// String writes a string, like writeString. Its null is the byte 0x80.
func (out *Output) String(s string) { out.Text([]byte(s)) }

// Text writes a string in the shorter of its forms.
func (out *Output) Text(s []byte) {
	end, n := len(out.Buf), len(s)
	if IsShort(n) && cap(s) >= ShortWindow && cap(out.Buf)-end >= ShortWindow {
		window, text := out.Buf[end:end+ShortWindow], s[:ShortWindow]
		tops := PutHalf(window, text, n)
		if n > HalfWindow {
			tops |= PutHalf(window[HalfWindow:], text[HalfWindow:], n-HalfWindow)
		}
		if tops == 0 {
			window[n-1] |= TopBit
			out.Buf = out.Buf[:end+n]
			return
		}
	}
	out.anyText(s)
}

// ValidText is [Output.Word] and then [Output.Text] outside any chunks, and reports whether s is valid UTF-8.
func (out *Output) ValidText(word uint64, size int, s string) bool {
	const roomSize = 8 + jtext.ShortSize
	n := len(s)
	if IsShort(n) {
		room := (*[roomSize]byte)(out.room(roomSize))
		le.PutUint64(room[:], word)
		if text := (*[jtext.ShortSize]byte)(room[size&7:]); jtext.MoveShort(text, s) {
			text[n-1] = s[n-1] | TopBit
			out.Buf = out.Buf[:len(out.Buf)+size+n]
			return true
		}
	}
	out.Word(word, size)
	return out.anyValidText(s)
}

func (out *Output) anyValidText(s string) bool {
	text, n := []byte(s), len(s)
	switch units, isBasic := jtext.BasicUnits(text); {
	case isBasic && (units < n || n > maxShortASCII):
		out.Flagged(true, uint32(units+1))
		out.Bytes(text)
	case isBasic || utf8.ValidString(s):
		out.anyText(text)
	default:
		return false
	}
	return true
}

func (out *Output) anyText(s []byte) {
	if len(s) < minShortASCII || len(s) > maxShortASCII || out.ShortASCII && len(s) > ShortWindow || !jtext.IsASCII(s) {
		out.CountedText(s)
		return
	}
	out.ascii(s)
}

func (out *Output) ascii(s []byte) {
	out.Buf = append(out.Buf, s...)
	out.Buf[len(out.Buf)-1] |= TopBit
}

// CountedText writes a string with its length, even if it is short ASCII.
func (out *Output) CountedText(s []byte) {
	units, ok := jtext.BasicUnits(s)
	if !ok {
		var err error
		out.Scratch, units, err = jtext.Encode(out.Scratch[:0], s, jtext.OneByteNUL)
		if err != nil {
			out.Fail(err)
		}
		s = out.Scratch
	}
	out.Flagged(true, uint32(units+1))
	out.Bytes(s)
	if out.chunks.open > 0 {
		out.keepCharactersWhole(len(s))
	}
}

// EncodeName returns a class's name as a string's bytes.
func (e *Encoding) EncodeName(name string) []byte {
	out, text := Output{Encoding: *e}, []byte(strings.ToValidUTF8(name, "?"))
	if e.ShortASCII && len(text) >= minShortASCII && jtext.IsASCII(text) {
		out.ascii(text)
	} else {
		out.Text(text)
	}
	return out.Buf
}
