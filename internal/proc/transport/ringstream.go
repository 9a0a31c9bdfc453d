package transport

import (
	"context"
	"time"
)

const (
	// frameCharge is what a frame costs in credit beyond its length, so that
	// credit bounds empty frames too.
	frameCharge = 512
	// A stream is small while it has cost less since its start or its last flush. Only a small one spins.
	smallStream = 32 << 10
	// maxUnannounced is how much a long stream sends and takes before it wakes the other
	// side. A frame counts for at least an eighth of it, so that [MaxUnacked] are not used up first.
	maxUnannounced = 512 << 10
	// maxQueuedLoans bounds the slots that are held by frames which nobody has taken yet.
	maxQueuedLoans = slotCount / 2
)

// ringStream is either end of a stream on the ring. The plugin sends only while it has
// credit, and the host returns credit only for frames that its caller has taken.
//
// Waking the other side costs more than a frame, so a long stream does that once for
// several frames, and always before it waits.
type ringStream struct {
	ring    *Ring
	id      uint32
	ctx     context.Context
	arrived chan struct{}
	// Under ring.mu:
	inbox       []*Frame
	first       [2]*Frame // room for a small stream's inbox
	credit      int       // that the plugin has left, which its last frame may overdraw
	traffic     int       // the cost of the frames both ways, since the start or the last flush
	unannounced int       // the part of that since the other side was last woken
	unseen      bool      // a frame was sent since then
	waiters     int
	unanswered  int // its part of the backlog

	// In the plugin only:
	cancel   context.CancelFunc
	credited chan struct{}
}

func (r *Ring) newStream(ctx context.Context, id uint32) *ringStream {
	s := &ringStream{ring: r, id: id, ctx: ctx, arrived: make(chan struct{}, 1)}
	s.inbox = s.first[:0]
	r.streams[id] = s
	return s
}

func cost(f *Frame) int { return len(*f.buffer) + int(f.loan.length) + frameCharge }

// deliver hands a frame to its stream, and drops those of streams that have ended.
func (r *Ring) deliver(id uint32, f *Frame) error {
	if f.loan != (loan{}) {
		if !r.hasSlots {
			return errNoSlots
		}
		if err := r.slots.borrow(f); err != nil {
			return err
		}
	}
	s := r.streams[id]
	if s == nil && r.serve != nil && f.Open != nil {
		s = r.accept(id)
	}
	switch {
	case s == nil:
		f.Release()
		return nil
	case r.serve != nil:
		if s.applyControl(f) {
			f.Release()
			return nil
		}
	case s.credit <= 0:
		f.Release()
		return Violation("it sent output without credit")
	default:
		s.credit -= cost(f)
		r.backlog.expect(&s.unanswered, -int(min(f.Ack, MaxUnacked)))
	}
	if f.slot != nil && r.backlog.loans == maxQueuedLoans {
		r.endQueuedLoans()
	}
	r.backlog.queue(f, 1)
	s.inbox = append(s.inbox, f)
	notify(s.arrived)
	return nil
}

// endQueuedLoans gives back the slots in all inboxes, where idle streams would keep them from the others.
func (r *Ring) endQueuedLoans() {
	for _, s := range r.streams {
		for _, f := range s.inbox {
			f.EndLoan()
		}
	}
	r.backlog.loans = 0
}

// Reserve implements [Sender].
func (s *ringStream) Reserve() *Slot { return s.ring.reserve(maxReserved) }

// send sends a frame, and wakes the other side if that is due. It returns the frame's cost.
func (s *ringStream) send(f *Frame) (int, error) {
	n, err := s.ring.send(s.ctx, s.id, f)
	if err != nil {
		return 0, err
	}
	s.ring.mu.Lock()
	s.count(f, n+frameCharge)
	// The stretches between two wakings grow with the stream, so that a short one keeps both sides at work.
	due := s.unannounced >= min(s.traffic/4, maxUnannounced) || s.waiters > 0 || f.End || f.credit > 0
	s.unseen = !due
	if due {
		s.unannounced = 0
	}
	if f.End && s.ring.serve != nil {
		// The host may open its next stream before this worker runs again to watch for it.
		s.ring.disableBell()
	}
	s.ring.mu.Unlock()
	if due {
		s.ring.wake(f.Open != nil)
	}
	return n + frameCharge, nil
}

func (s *ringStream) count(f *Frame, cost int) {
	s.traffic += cost
	s.unannounced += max(cost, maxUnannounced/8)
	if f.Flush {
		s.traffic = cost
	}
}

// wait returns when ready, which runs under ring.mu and is signalled on the channel, or with
// nil after the timeout. It wakes the other side for the frames that it may not have seen.
func (s *ringStream) wait(ready func() bool, signal chan struct{}, timeout time.Duration) error {
	r := s.ring
	r.mu.Lock()
	unseen, small := s.unseen, s.traffic < smallStream
	s.unseen, s.unannounced = false, 0
	s.waiters++
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		s.waiters--
	}()
	if unseen {
		r.wake(false)
	}
	if r.watch(small, func() bool { return ready() || s.ctx.Err() != nil }) {
		return s.ctx.Err()
	}
	r.addParked(1)
	defer r.addParked(-1)
	for expired := after(timeout); ; {
		if ok, err := s.check(ready); ok || err != nil {
			return err
		}
		select {
		case <-signal:
		case <-r.broken:
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-expired:
			return nil
		}
	}
}

// check reports whether the stream is ready, and if not, whether the ring is broken.
func (s *ringStream) check(ready func() bool) (bool, error) {
	s.ring.mu.Lock()
	defer s.ring.mu.Unlock()
	if s.ring.look(ready) {
		return true, nil
	}
	return false, s.ring.err
}

func (s *ringStream) hasFrame() bool  { return len(s.inbox) > 0 }
func (s *ringStream) hasCredit() bool { return s.credit > 0 }

// take returns the next frame, if there is one.
func (s *ringStream) take() (*Frame, error) {
	s.ring.mu.Lock()
	defer s.ring.mu.Unlock()
	if !s.ring.look(s.hasFrame) {
		return nil, s.ring.err
	}
	f := s.inbox[0]
	s.inbox = s.inbox[:copy(s.inbox, s.inbox[1:])]
	s.count(f, cost(f))
	s.ring.backlog.queue(f, -1)
	return f, nil
}

// await returns the next frame, or nil after the timeout.
func (s *ringStream) await(timeout time.Duration) (*Frame, error) {
	if f, err := s.take(); f != nil || err != nil {
		return f, err
	}
	if err := s.wait(s.hasFrame, s.arrived, timeout); err != nil {
		return nil, err
	}
	return s.take()
}

func (s *ringStream) unregister() {
	s.ring.mu.Lock()
	defer s.ring.mu.Unlock()
	delete(s.ring.streams, s.id)
	for _, f := range s.inbox {
		s.ring.backlog.queue(f, -1)
		f.Release()
	}
	s.inbox = nil
	s.ring.backlog.expect(&s.unanswered, -s.unanswered)
}

// Open implements [Plane].
func (r *Ring) Open(ctx context.Context, window int) HostConn {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.lastID++; r.streams[r.lastID] != nil; {
		r.lastID++
	}
	s := r.newStream(ctx, r.lastID)
	s.credit = window
	return &ringHostConn{ringStream: s, window: window}
}

// ringHostConn is the host's end.
type ringHostConn struct {
	*ringStream
	window, unreturnedCredit int
	begun, ended             bool
}

func (l *ringHostConn) Send(f *Frame) error {
	if !l.begun {
		f.credit = uint32(l.window)
	}
	if f.Layout == nil {
		l.ring.mu.Lock()
		l.ring.backlog.expect(&l.unanswered, 1)
		l.ring.mu.Unlock()
	}
	_, err := l.send(f)
	l.begun = l.begun || err == nil
	return err
}

func (l *ringHostConn) Recv(timeout time.Duration) (f *Frame, err error) {
	if timeout == 0 {
		f, err = l.take()
	} else {
		f, err = l.await(timeout)
	}
	if f == nil {
		return nil, err
	}
	l.ended = f.End
	l.unreturnedCredit += cost(f)
	// Credit goes back half a window at a time, to save frames.
	if l.ended || l.unreturnedCredit < l.window/2 {
		return f, nil
	}
	l.ring.mu.Lock()
	l.credit += l.unreturnedCredit
	l.ring.mu.Unlock()
	// What keeps the credit from being sent also fails the stream's next wait.
	_, _ = l.send(&Frame{credit: uint32(l.unreturnedCredit)})
	l.unreturnedCredit = 0
	return f, nil
}

func (l *ringHostConn) Congested() bool {
	l.ring.mu.Lock()
	defer l.ring.mu.Unlock()
	return l.ring.backlog.congests(len(l.ring.streams))
}

func (l *ringHostConn) Close() {
	l.unregister()
	if l.begun && !l.ended {
		// The queue may be full, and a cancelled caller is not to wait for it.
		go func() {
			_, _ = l.ring.send(context.Background(), l.id, &Frame{cancel: true}) // a broken ring has no streams
			l.ring.wake(true)
		}()
	}
}

// accept starts a stream in the plugin, on a worker that is awake if there is one.
func (r *Ring) accept(id uint32) *ringStream {
	ctx, cancel := context.WithCancel(context.Background())
	s := r.newStream(ctx, id)
	s.cancel, s.credited = cancel, make(chan struct{}, 1)
	if r.idle {
		r.idle, r.next = false, s
	} else {
		go r.work(s)
	}
	return s
}

func (r *Ring) work(s *ringStream) {
	for s != nil {
		r.serve(ringPluginConn{s})
		s.unregister()
		s.cancel()
		s = r.awaitNextStream()
	}
}

// awaitNextStream returns a stream that opens within a moment, as the next small block does.
func (r *Ring) awaitNextStream() (s *ringStream) {
	waiting := false
	r.watch(true, func() bool {
		if !waiting && r.next == nil && !r.idle {
			waiting, r.idle = true, true
		}
		return waiting && r.next != nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if !waiting {
		r.enableBell()
		return nil
	}
	s, r.next, r.idle = r.next, nil, false
	return s
}

// applyControl applies the host's credit or cancellation, and reports whether the frame
// holds nothing else.
func (s *ringStream) applyControl(f *Frame) bool {
	if f.cancel {
		s.cancel()
	}
	if f.credit > 0 {
		s.credit += int(f.credit)
		notify(s.credited)
	}
	return f.Open == nil && (f.cancel || f.credit > 0)
}

// ringPluginConn is the plugin's end.
type ringPluginConn struct{ *ringStream }

func (c ringPluginConn) Context() context.Context { return c.ctx }
func (c ringPluginConn) Recv() (*Frame, error)    { return c.await(0) }

func (c ringPluginConn) Send(f *Frame) error {
	if err := c.awaitCredit(); err != nil {
		return err
	}
	cost, err := c.send(f)
	c.ring.mu.Lock()
	defer c.ring.mu.Unlock()
	c.credit -= cost
	return err
}

func (c ringPluginConn) awaitCredit() error {
	if ok, err := c.check(c.hasCredit); ok || err != nil {
		return err
	}
	return c.wait(c.hasCredit, c.credited, 0)
}
