package transport

import (
	"github.com/blockserde/blockserde/internal/proc/protocol"
	"github.com/blockserde/blockserde/sdk/value"
)

// minRoom is the least that [Outbox.Room] gives: a whole chunk of the usual codecs.
const minRoom = 64 << 10

// Sender is where an [Outbox] sends its frames.
type Sender interface {
	Send(f *Frame) error
	// Reserve returns a slot to make frames in, or nil if there is none to spare.
	Reserve() *Slot
}

// Outbox is a stream's next frame. It gathers small writes, so that a small block
// is one frame, and passes large ones on without a copy. What it gathers beyond that
// goes straight into a slot, if there is one. It must be submitted or dropped.
type Outbox struct {
	Frame
	To Sender

	gathered *[]byte // that Data lies in, if not in a slot
	// filling tells that somebody has the room after Data, which so outlasts a Submit.
	filling    bool
	classes    protocol.ClassSender
	classBytes int
}

// Submit sends the frame as it is, and starts an empty one.
func (o *Outbox) Submit() error {
	err := o.To.Send(&o.Frame)
	if o.filling {
		o.Frame, o.classBytes = Frame{Data: o.room(), slot: o.slot}, 0
	} else {
		o.Drop()
	}
	return err
}

// Drop forgets the frame, and frees its memory.
func (o *Outbox) Drop() {
	o.moveTo(nil, nil, nil)
	o.Frame, o.filling, o.classBytes = Frame{}, false, 0
}

// Room returns the place of the next bytes, to be filled and then given to [Outbox.Write].
// If it has to find a new one, that holds size bytes or more.
func (o *Outbox) Room(size int) []byte {
	if cap(o.room()) < min(size, minRoom) {
		o.grow(min(len(o.Data)+size, MaxChunk))
	}
	o.filling = true
	return o.room()[:min(size, cap(o.room()))]
}

// AvailableBuffer is like Room, but returns an empty slice, and takes no new memory except a slot.
func (o *Outbox) AvailableBuffer() []byte {
	if o.slot == nil {
		o.moveToSlot()
	}
	o.filling = true
	return o.room()
}

func (o *Outbox) room() []byte { return o.Data[len(o.Data):] }

// Write adds bytes, and submits the frame once they reach the threshold: at most half a chunk.
// Bytes that are in their place already are not copied.
func (o *Outbox) Write(p []byte, threshold int) error { return o.add(p, threshold, false) }

// WriteBatch adds tokens or columns, with the classes that are new to the stream.
func (o *Outbox) WriteBatch(b value.Batch) error {
	for _, class := range o.classes.NewEntries(b.Classes) {
		entry := protocol.Marshal(class)
		if o.classBytes > 0 && o.classBytes+len(entry) > MaxChunk {
			if err := o.Submit(); err != nil {
				return err
			}
		}
		o.Classes, o.classBytes = append(o.Classes, entry), o.classBytes+len(entry)
	}
	if b.Columns != nil {
		return o.addColumns(b.Columns)
	}
	return o.add(b.Data, smallBatch, true)
}

// smallBatch is the size below which a batch waits in the frame, for the stream's end.
const smallBatch = value.BatchSize / 8

// addColumns gives the columns frames of their own, since batches of them do not join.
func (o *Outbox) addColumns(columns *value.Columns) error {
	if len(o.Data) > 0 {
		if err := o.Submit(); err != nil {
			return err
		}
	}
	if err := o.sendColumns(columns); err != nil {
		return err
	}
	columns.Offer(o.reserveRoom)
	return nil
}

func (o *Outbox) reserveRoom() value.Room {
	if slot := o.To.Reserve(); slot != nil {
		return slot
	}
	return nil
}

func (o *Outbox) sendColumns(columns *value.Columns) error {
	data, room := columns.InRoom()
	if slot, ok := room.(*Slot); ok {
		o.moveTo(nil, nil, nil)
		o.Data, o.Columns, o.slot = data, true, slot
		err := o.To.Send(&o.Frame)
		o.slot = nil // the producer releases it
		o.Drop()
		return err
	}
	size := columns.Size()
	if size <= MaxChunk {
		o.grow(size)
		o.Data, o.Columns = columns.Append(o.Data), true
		if size < smallBatch {
			return nil
		}
		return o.Submit()
	}
	buffer := Buffers.Get(size)
	defer Buffers.Put(buffer)
	data = columns.Append((*buffer)[:0])
	for len(data) > 0 {
		n := min(len(data), MaxChunk)
		o.Data, o.Partial, o.Columns, data = data[:n], n < len(data), true, data[n:]
		if err := o.Submit(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) add(p []byte, threshold int, tokens bool) error {
	o.filling = false
	if o.Columns && len(p) > 0 {
		if err := o.Submit(); err != nil {
			return err
		}
	}
	if len(p) < threshold || len(p) <= cap(o.room()) {
		o.gather(p)
		if len(o.Data) == 0 || len(o.Data) < threshold && (o.slot == nil || cap(o.room()) >= minRoom) {
			return nil
		}
		return o.Submit()
	}
	if len(o.Data) > 0 {
		if err := o.Submit(); err != nil {
			return err
		}
	}
	o.moveTo(nil, nil, nil)
	for len(p) > 0 {
		n := min(len(p), MaxChunk)
		o.Data, o.Partial, p = p[:n], tokens && n < len(p), p[n:]
		if err := o.Submit(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) gather(p []byte) {
	if len(p) > cap(o.room()) {
		o.grow(len(o.Data) + len(p))
	}
	if room := o.room()[:len(p)]; len(p) > 0 && &room[0] != &p[0] {
		copy(room, p)
	}
	o.Data = o.Data[:len(o.Data)+len(p)]
}

// grow moves Data to where there is room for size bytes, at most a chunk.
func (o *Outbox) grow(size int) {
	if size < minLoan || !o.moveToSlot() {
		larger := Buffers.Get(size)
		o.moveTo((*larger)[:0:min(cap(*larger), MaxChunk)], nil, larger)
	}
}

func (o *Outbox) moveToSlot() bool {
	slot := o.To.Reserve()
	if slot != nil {
		o.moveTo(slot.bytes, slot, nil)
	}
	return slot != nil
}

// moveTo copies Data to a place in a slot, in a buffer of the pool or nowhere, and frees the old place.
func (o *Outbox) moveTo(place []byte, slot *Slot, gathered *[]byte) {
	o.Data = place[:copy(place[:cap(place)], o.Data)]
	o.slot.Release()
	Buffers.Put(o.gathered)
	o.slot, o.gathered = slot, gathered
}
