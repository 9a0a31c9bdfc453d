package transport

const (
	// crowd is the number of open streams beyond which memory matters more than speed. Their
	// frames are small, and as loans would only touch all slots in both processes.
	crowd = 512
	// A crowd is congested past either of these.
	maxBacklogBytes  = 8 << 20
	maxBacklogFrames = 128
)

// backlog is what waits on all streams of a plane. It is kept under the plane's lock.
type backlog struct {
	bytes      int // the cost of the frames in inboxes
	loans      int // among those
	unanswered int // the host's frames whose ack has not arrived
}

// queue counts a frame that enters an inbox, or with a sign of -1 one that leaves it.
func (b *backlog) queue(f *Frame, sign int) {
	b.bytes += sign * cost(f)
	if f.slot != nil {
		b.loans += sign
	}
}

// expect counts n more of a stream's frames as unanswered, or fewer if n is negative.
// It keeps the stream's own part in unanswered.
func (b *backlog) expect(unanswered *int, n int) {
	n = max(n, -*unanswered)
	*unanswered += n
	b.unanswered += n
}

// congests reports whether the backlog is too much for that many open streams.
func (b *backlog) congests(streams int) bool {
	return streams > crowd && (b.bytes > maxBacklogBytes || b.unanswered > maxBacklogFrames)
}
