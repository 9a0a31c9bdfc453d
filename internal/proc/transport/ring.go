package transport

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Ring is one end of the shared-memory plane: a queue each way, and a socket as
// their doorbell. Frames leave a queue at once for their stream's inbox, so a
// stalled stream holds up no other; credits bound the inboxes.
//
// Whoever wants a frame empties the queue itself. The bell, which a goroutine of its own
// answers, is rung only for one that has parked, and for what cannot wait.
type Ring struct {
	slots   *slots
	bell    *doorbell
	timeout time.Duration // for room in the queue; 0 is endless

	writeLock chan struct{}
	room      chan struct{}
	out       queue
	scratch   []byte

	mu       sync.Mutex // guards what follows, and the streams' inboxes
	in       queue
	streams  map[uint32]*ringStream
	lastID   uint32
	backlog  backlog
	err      error
	serve    func(PluginConn) // nil in the host
	idle     bool             // a worker watches for the next stream
	next     *ringStream      // for that worker
	hasSlots bool             // both sides know them
	watching bool
	parked   int // goroutines that wait for a frame on a channel

	watcher sync.Mutex // held while watching
	backOff
	drains atomic.Uint32

	broken   chan struct{}
	released chan struct{}
}

// newRing returns the end of side 0, the host, or of side 1.
func newRing(shared []byte, bell *doorbell, side int) *Ring {
	return &Ring{
		slots: newSlots(shared, side),
		bell:  bell, out: newQueue(shared, side), in: newQueue(shared, 1-side),
		writeLock: make(chan struct{}, 1), room: make(chan struct{}, 1), streams: map[uint32]*ringStream{},
		broken: make(chan struct{}), released: make(chan struct{}),
	}
}

// UseSlots starts the loans and the ways of waking that come with them, once the other
// side is known to take them.
func (r *Ring) UseSlots() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasSlots = true
}

// Close fails the streams, and frees the ring. Its memory goes with the last [Slot].
func (r *Ring) Close() {
	_ = r.fail(ErrLost)
	<-r.released
}

// Broken is closed when the ring has failed, for the reason that Err then gives.
func (r *Ring) Broken() <-chan struct{} { return r.broken }

// Err returns why the ring is broken.
func (r *Ring) Err() error {
	<-r.broken
	return r.err
}

func (r *Ring) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failLocked(err)
	return r.err
}

func (r *Ring) failLocked(err error) {
	if r.err == nil {
		r.err = err
		close(r.broken)
		r.bell.interrupt()
	}
}

// listen answers the bell until the ring breaks, and then frees it.
func (r *Ring) listen() {
	for alive := true; alive; {
		alive = r.bell.wait()
		notify(r.room)
		r.mu.Lock()
		r.enableBell()
		r.mu.Unlock()
	}
	_ = r.fail(ErrLost)
	// Both are kept for good, so that nobody touches the queues again.
	r.writeLock <- struct{}{}
	r.watcher.Lock()
	r.bell.close()
	r.slots.close()
	close(r.released)
}

// drain moves the frames in the queue to their streams. It needs r.mu.
func (r *Ring) drain() {
	if r.err != nil {
		return
	}
	head := r.in.head.Load()
	if head == r.in.at {
		return
	}
	for r.in.at != head {
		id, f, err := r.in.pop(head)
		if err == nil {
			err = r.deliver(id, f)
		}
		if err != nil {
			r.failLocked(err)
			return
		}
	}
	r.drains.Add(1)
	if r.in.writerWaiting.Load() != 0 {
		r.in.writerWaiting.Store(0)
		r.bell.ring()
	}
}

// send writes a frame, which the reader may not see until [Ring.wake], and returns its
// length with that of its loan.
func (r *Ring) send(ctx context.Context, stream uint32, f *Frame) (int, error) {
	if len(f.Data) < minLoan || len(f.Data) > slotSize {
		return r.push(ctx, stream, f)
	}
	loaned := *f
	if f.slot == nil {
		loaned.slot = r.reserve(slotCount)
		if loaned.slot == nil {
			return r.push(ctx, stream, f)
		}
		defer loaned.slot.Release()
		loaned.Data = loaned.slot.bytes[:copy(loaned.slot.bytes, f.Data)]
	}
	loaned.loan, loaned.Data = loaned.slot.describe(loaned.Data), nil
	return r.push(ctx, stream, &loaned)
}

func (r *Ring) reserve(limit int) *Slot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.hasSlots || r.err != nil || len(r.streams) > crowd {
		return nil
	}
	return r.slots.reserve(limit)
}

func (r *Ring) push(ctx context.Context, stream uint32, f *Frame) (int, error) {
	if !r.tryWriteLock() {
		select {
		case r.writeLock <- struct{}{}:
		case <-r.broken:
			return 0, r.err
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	defer func() { <-r.writeLock }()
	r.scratch = f.appendHead(r.scratch[:0])
	length := len(r.scratch) + len(f.Data)
	if length > MaxFrame {
		r.scratch = nil
		return 0, ErrTooLarge
	}
	if err := r.awaitRoom(ctx, length); err != nil {
		return 0, err
	}
	if f.loan.length > 0 {
		f.slot.loans.Add(1)
	}
	r.out.push(stream, r.scratch, f.Data)
	return length + int(f.loan.length), nil
}

func (r *Ring) tryWriteLock() bool {
	select {
	case r.writeLock <- struct{}{}:
		return true
	default:
		return false
	}
}

func (r *Ring) awaitRoom(ctx context.Context, length int) error {
	if fits, _ := r.out.fits(length); fits {
		return nil
	}
	r.wake(true)
	// Half the timeout twice, since a host that was suspended finds one timer expired.
	for expired, secondHalf := after(r.timeout/2), false; ; {
		r.out.writerWaiting.Store(1)
		if fits, err := r.out.fits(length); err != nil {
			return r.fail(err)
		} else if fits {
			return nil
		}
		select {
		case <-r.room:
		case <-r.broken:
			return r.err
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			if secondHalf {
				return r.fail(ErrStalled)
			}
			expired, secondHalf = after(r.timeout/2), true
		}
	}
}
