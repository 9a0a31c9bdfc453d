package transport

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blockserde/blockserde/internal/mem/ipc"
)

// After the queues come the slots' counters, and then the slots: the host's, and the plugin's.
const (
	slotCount = 64 // of each side
	slotSize  = MaxChunk
	// A slot's counter has a cache line to itself.
	loansSpacing = 64
	slotsOffset  = queuesEnd + 2*slotCount*loansSpacing
	sharedSize   = slotsOffset + 2*slotCount*slotSize

	// minLoan is the least data that is worth a slot.
	minLoan = 16 << 10
	// maxReserved bounds the slots that a side is filling, which an idle stream may do for ever.
	maxReserved = slotCount / 2
)

// slots is one side's view of the memory in which frames' data is loaned. A side fills
// only its own slots, and never waits for one: without a free slot, the frame carries its data.
//
// The other process can change all of this memory at any moment. So a counter decides only
// whether a slot is used again, and a slot's place never comes from there.
type slots struct {
	shared     []byte
	own, other [slotCount]place

	mu       sync.Mutex
	reserved int
	users    int // of the mapping: the ring, and each Slot
}

// place is one slot's memory.
type place struct {
	slots  *slots
	number uint32 // from 1
	bytes  []byte
	// loans counts the frames whose data lies here, and that are not yet released.
	loans *atomic.Uint32
	// reserved is set, under the lock of slots, while this side fills one of its own.
	reserved bool
}

// loan is where a frame's data lies in the sender's slots.
type loan struct{ slot, offset, length uint32 }

var errNoSlots = Violation("it lent a slot, and has not agreed to use slots")

func newSlots(shared []byte, side int) *slots {
	s := &slots{shared: shared, users: 1}
	for i := range slotCount {
		s.own[i], s.other[i] = s.newPlace(side, i), s.newPlace(1-side, i)
	}
	return s
}

func (s *slots) newPlace(side, index int) place {
	i := side*slotCount + index
	return place{
		slots: s, number: uint32(index + 1),
		bytes: s.shared[slotsOffset+i*slotSize:][:slotSize:slotSize], loans: ipc.Word(s.shared[queuesEnd+i*loansSpacing:]),
	}
}

// reserve returns a free slot, or nil if there is none or limit are reserved already. It takes
// the lowest, so that few pages are ever touched and those stay in the cache.
func (s *slots) reserve(limit int) *Slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := 0; i < slotCount && s.reserved < limit; i++ {
		if p := &s.own[i]; !p.reserved && p.loans.Load() == 0 {
			p.reserved = true
			s.reserved++
			return s.hold(p)
		}
	}
	return nil
}

// borrow points a received frame's Data to the loan that it names.
func (s *slots) borrow(f *Frame) error {
	l := f.loan
	switch {
	case l.slot == 0 || l.slot > slotCount:
		return Violation("it lent slot %d of %d", l.slot, slotCount)
	case l.length == 0 || uint64(l.offset)+uint64(l.length) > slotSize:
		return Violation("it lent %d bytes at offset %d of a slot of %d", l.length, l.offset, slotSize)
	case len(f.Data) > 0:
		return Violation("a frame has both data and a loan")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f.slot = s.hold(&s.other[l.slot-1])
	f.Data = f.slot.bytes[l.offset:][:l.length:l.length]
	return nil
}

func (s *slots) hold(p *place) *Slot {
	s.users++
	slot := spareSlots.Get().(*Slot)
	slot.place = p
	slot.unreleased.Store(p)
	return slot
}

func (s *slots) release(p *place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.reserved {
		p.reserved = false
		s.reserved--
	} else {
		p.loans.Add(^uint32(0))
	}
	s.leave()
}

// close ends the ring's own use of the memory, after which it takes no more slots.
func (s *slots) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave()
}

func (s *slots) leave() {
	s.users--
	if s.users == 0 {
		retire(s.shared)
	}
}

// Slot is a hold on one slot: on one of this side's to fill it, or on a loan of the other's.
// The memory stays mapped until the hold is released, also if the other process dies.
type Slot struct {
	*place
	// unreleased is the place again, for the cleanup that releases the Slot of a stream that is never closed.
	unreleased *atomic.Pointer[place]
}

// spareSlots saves each frame the cost of a cleanup.
var spareSlots = sync.Pool{New: func() any {
	slot := &Slot{unreleased: new(atomic.Pointer[place])}
	runtime.AddCleanup(slot, releasePlace, slot.unreleased)
	return slot
}}

func releasePlace(unreleased *atomic.Pointer[place]) {
	if p := unreleased.Swap(nil); p != nil {
		p.slots.release(p)
	}
}

// Bytes implements [value.Room].
func (s *Slot) Bytes() []byte { return s.bytes }

// Release ends the hold, of which there may be none.
func (s *Slot) Release() {
	if s != nil {
		releasePlace(s.unreleased)
		s.place = nil
		spareSlots.Put(s)
	}
}

// describe returns the loan of data, a slice of the slot with its capacity intact.
func (s *Slot) describe(data []byte) loan {
	return loan{slot: s.number, offset: uint32(slotSize - cap(data)), length: uint32(len(data))}
}
