package transport

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/blockserde/blockserde/internal/mem/ipc"
)

// The shared memory begins with a page of counters and then the bytes of two queues: the
// host's to the plugin, and the plugin's to the host.
const (
	counterPage = 4096
	queueSize   = 2 << 20
	queuesEnd   = counterPage + 2*queueSize
	// A counter has a cache line to itself, and its neighbour, which is fetched with it.
	counterSpacing = 128
	// A record is a frame's length, its stream's id, and the frame.
	recordHeader = 8
)

// queue is one direction of the ring, at one of its ends. The other process can
// change all of it at any moment, so each end keeps its own position to itself,
// checks the other's, and copies bytes out before it looks at them.
type queue struct {
	head, tail    *atomic.Uint32 // bytes written and read, modulo 2^32
	readerState   *atomic.Uint32 // how the reader is to be woken
	writerWaiting *atomic.Uint32 // 1 if the writer wants a bell when there is room
	bytes         []byte
	at            uint32
}

func newQueue(shared []byte, direction int) queue {
	counter := func(i int) *atomic.Uint32 { return ipc.Word(shared[(4*direction+i)*counterSpacing:]) }
	return queue{
		head: counter(0), tail: counter(1), readerState: counter(2), writerWaiting: counter(3),
		bytes: shared[counterPage+direction*queueSize:][:queueSize],
	}
}

// fits reports whether a frame of the given length can be pushed now.
func (q *queue) fits(length int) (bool, error) {
	used := q.at - q.tail.Load()
	if used > queueSize {
		return false, Violation("it claims to have read %d bytes that were never written", -used)
	}
	return int(used)+recordHeader+length <= queueSize, nil
}

// push writes a frame that fits, given in two parts.
func (q *queue) push(stream uint32, head, data []byte) {
	var header [recordHeader]byte
	binary.LittleEndian.PutUint32(header[:], uint32(len(head)+len(data)))
	binary.LittleEndian.PutUint32(header[4:], stream)
	for _, part := range [][]byte{header[:], head, data} {
		n := copy(q.bytes[q.at%queueSize:], part)
		copy(q.bytes, part[n:])
		q.at += uint32(len(part))
	}
	q.head.Store(q.at)
}

// pop reads the next of the frames that end at head.
func (q *queue) pop(head uint32) (stream uint32, f *Frame, err error) {
	ready := head - q.at
	if ready < recordHeader || ready > queueSize {
		return 0, nil, Violation("it claims %d bytes in a ring of %d", ready, queueSize)
	}
	var header [recordHeader]byte
	q.read(header[:])
	length := binary.LittleEndian.Uint32(header[:])
	if length > min(ready-recordHeader, MaxFrame) {
		return 0, nil, Violation("it claims a frame of %d bytes, and wrote %d", length, ready-recordHeader)
	}
	buffer := Buffers.Get(int(length))
	q.read(*buffer)
	q.tail.Store(q.at)
	f, err = parseFrame(buffer)
	return binary.LittleEndian.Uint32(header[4:]), f, err
}

func (q *queue) read(p []byte) {
	n := copy(p, q.bytes[q.at%queueSize:])
	copy(p[n:], q.bytes)
	q.at += uint32(len(p))
}
