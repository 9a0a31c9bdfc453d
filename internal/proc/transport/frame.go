package transport

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// MaxChunk is the most data that this package's users put in a frame.
	MaxChunk = 256 << 10
	// MaxFrame bounds a whole frame.
	MaxFrame = 3 << 19
)

// Frame is the protocol's Frame message. It is coded by hand, so that data is
// neither copied nor allocated. Nested messages stay in their wire form, and are
// nil if absent.
type Frame struct {
	Open    []byte
	Classes [][]byte
	Data    []byte
	Partial bool
	Columns bool
	Flush   bool
	Ack     uint32
	Lookup  []byte
	Layout  []byte
	Failure []byte
	Usage   [][]byte
	Broken  bool
	End     bool

	credit uint32
	cancel bool
	loan   loan    // on the wire, in place of Data
	slot   *Slot   // that Data lies in, or nil
	buffer *[]byte // that a received frame's fields point into
	copied *[]byte // that Data lies in after a loan has ended
}

// The numbers of the fields.
const (
	fieldOpen protowire.Number = iota + 1
	fieldClasses
	fieldData
	fieldPartial
	fieldFlush
	fieldAck
	fieldLookup
	fieldLayout
	fieldFailure
	fieldUsage
	fieldBroken
	fieldEnd
	fieldCredit
	fieldCancel
	fieldColumns
)

const (
	fieldSlot protowire.Number = iota + 20
	fieldSlotOffset
	fieldSlotLength
)

var frames = sync.Pool{New: func() any { return new(Frame) }}

// Release recycles a received frame, or nil, and ends the loan of its Data.
func (f *Frame) Release() {
	if f != nil {
		f.slot.Release()
		Buffers.Put(f.buffer)
		Buffers.Put(f.copied)
		*f = Frame{}
		frames.Put(f)
	}
}

// EndLoan moves a received frame's Data to where the sender cannot change it. Until
// then, a byte of it that is read twice may have two values.
func (f *Frame) EndLoan() {
	if f.slot != nil {
		f.copied = Buffers.Get(len(f.Data))
		f.Data = (*f.copied)[:copy(*f.copied, f.Data)]
		f.slot.Release()
		f.slot = nil
	}
}

// appendHead appends all of the frame but the bytes of Data, which come last.
func (f *Frame) appendHead(b []byte) []byte {
	b = appendMessage(b, fieldOpen, f.Open)
	for _, class := range f.Classes {
		b = protowire.AppendBytes(protowire.AppendTag(b, fieldClasses, protowire.BytesType), class)
	}
	b = appendNumber(b, fieldPartial, protowire.EncodeBool(f.Partial))
	b = appendNumber(b, fieldColumns, protowire.EncodeBool(f.Columns))
	b = appendNumber(b, fieldFlush, protowire.EncodeBool(f.Flush))
	b = appendNumber(b, fieldAck, uint64(f.Ack))
	b = appendMessage(b, fieldLookup, f.Lookup)
	b = appendMessage(b, fieldLayout, f.Layout)
	b = appendMessage(b, fieldFailure, f.Failure)
	for _, usage := range f.Usage {
		b = appendMessage(b, fieldUsage, usage)
	}
	b = appendNumber(b, fieldBroken, protowire.EncodeBool(f.Broken))
	b = appendNumber(b, fieldEnd, protowire.EncodeBool(f.End))
	b = appendNumber(b, fieldCredit, uint64(f.credit))
	b = appendNumber(b, fieldCancel, protowire.EncodeBool(f.cancel))
	b = appendNumber(b, fieldSlot, uint64(f.loan.slot))
	b = appendNumber(b, fieldSlotOffset, uint64(f.loan.offset))
	b = appendNumber(b, fieldSlotLength, uint64(f.loan.length))
	if len(f.Data) > 0 {
		b = protowire.AppendVarint(protowire.AppendTag(b, fieldData, protowire.BytesType), uint64(len(f.Data)))
	}
	return b
}

func appendMessage(b []byte, field protowire.Number, message []byte) []byte {
	if message == nil {
		return b
	}
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), message)
}

func appendNumber(b []byte, field protowire.Number, n uint64) []byte {
	if n == 0 {
		return b
	}
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), n)
}

// marshal returns the frame's wire form in a buffer of the pool.
func (f *Frame) marshal() (*[]byte, error) {
	buffer := Buffers.Get(len(f.Data) + headroom)
	*buffer = append(f.appendHead((*buffer)[:0]), f.Data...)
	if len(*buffer) > MaxFrame {
		return nil, ErrTooLarge
	}
	return buffer, nil
}

// parseFrame takes over a buffer that nobody else can change.
func parseFrame(buffer *[]byte) (*Frame, error) {
	f := frames.Get().(*Frame)
	f.buffer = buffer
	for b := *buffer; len(b) > 0; {
		n := f.parseField(b)
		if n < 0 {
			f.Release()
			return nil, Violation("a frame does not parse: %v", protowire.ParseError(n))
		}
		b = b[n:]
	}
	return f, nil
}

// parseField returns the length of the first field in b, or protowire's error code.
func (f *Frame) parseField(b []byte) int {
	field, kind, tag := protowire.ConsumeTag(b)
	if tag < 0 {
		return tag
	}
	var n int
	b = b[tag:]
	switch kind {
	case protowire.BytesType:
		var content []byte
		content, n = protowire.ConsumeBytes(b)
		f.setBytes(field, content[:len(content):len(content)])
	case protowire.VarintType:
		var number uint64
		number, n = protowire.ConsumeVarint(b)
		f.setNumber(field, number)
	default:
		n = protowire.ConsumeFieldValue(field, kind, b)
	}
	if n < 0 {
		return n
	}
	return tag + n
}

func (f *Frame) setBytes(field protowire.Number, b []byte) {
	switch field {
	case fieldOpen:
		f.Open = b
	case fieldClasses:
		f.Classes = append(f.Classes, b)
	case fieldData:
		f.Data = b
	case fieldLookup:
		f.Lookup = b
	case fieldLayout:
		f.Layout = b
	case fieldFailure:
		f.Failure = b
	case fieldUsage:
		f.Usage = append(f.Usage, b)
	}
}

func (f *Frame) setNumber(field protowire.Number, n uint64) {
	switch field {
	case fieldPartial:
		f.Partial = n != 0
	case fieldColumns:
		f.Columns = n != 0
	case fieldFlush:
		f.Flush = n != 0
	case fieldAck:
		f.Ack = uint32(n)
	case fieldBroken:
		f.Broken = n != 0
	case fieldEnd:
		f.End = n != 0
	case fieldCredit:
		f.credit = uint32(n)
	case fieldCancel:
		f.cancel = n != 0
	case fieldSlot:
		f.loan.slot = uint32(n)
	case fieldSlotOffset:
		f.loan.offset = uint32(n)
	case fieldSlotLength:
		f.loan.length = uint32(n)
	}
}
