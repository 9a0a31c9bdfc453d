package transport

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/blockserde/blockserde/internal/mem/ipc"
)

// NewRing returns the host's end of a ring, and the memory and doorbell for the
// plugin to inherit, which the caller closes. Sending fails after the timeout.
func NewRing(timeout time.Duration) (r *Ring, memory, bell *os.File, err error) {
	memory, err = sealedMemory()
	if err != nil {
		return nil, nil, nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		memory.Close()
		return nil, nil, nil, os.NewSyscallError("socketpair", err)
	}
	bell = os.NewFile(uintptr(pair[1]), "doorbell")
	r, err = attach(int(memory.Fd()), pair[0], 0)
	if err != nil {
		memory.Close()
		bell.Close()
		return nil, nil, nil, err
	}
	r.timeout = timeout
	go r.listen()
	return r, memory, bell, nil
}

// sealedMemory cannot be shrunk, which would make the host's next access a SIGBUS.
func sealedMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("blockserde-ring", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	memory := os.NewFile(uintptr(fd), "ring")
	err = memory.Truncate(sharedSize)
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		memory.Close()
		return nil, fmt.Errorf("sealing shared memory: %w", err)
	}
	return memory, nil
}

// ServeRing takes over the descriptors that a plugin inherited, and calls serve
// for each stream, many at once. That must return as soon as it has sent the stream's
// end. The result tells whether the host has offered slots.
func ServeRing(memory, bell int, serve func(PluginConn)) (slots bool, err error) {
	defer unix.Close(memory)
	unix.CloseOnExec(bell)
	r, err := attach(memory, bell, 1)
	if err != nil {
		return false, err
	}
	var stat unix.Stat_t
	slots = unix.Fstat(memory, &stat) == nil && stat.Size >= sharedSize
	if slots {
		r.UseSlots()
	}
	r.serve = serve
	go r.listen()
	return slots, nil
}

func attach(memory, bell, side int) (*Ring, error) {
	err := unix.SetNonblock(bell, true)
	socket := os.NewFile(uintptr(bell), "doorbell")
	var doorbell *doorbell
	if err == nil {
		doorbell, err = newDoorbell(socket)
	}
	var shared []byte
	if err == nil {
		shared, err = mapShared(memory)
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("attaching shared memory: %w", err)
	}
	return newRing(shared, doorbell, side), nil
}

var (
	sleepOn     = ipc.Sleep
	wakeSleeper = ipc.Wake
)

// doorbell wakes the other process. Its bytes mean nothing.
type doorbell struct {
	socket  *os.File
	raw     syscall.RawConn
	discard [64]byte
}

func newDoorbell(socket *os.File) (*doorbell, error) {
	raw, err := socket.SyscallConn()
	return &doorbell{socket: socket, raw: raw}, err
}

var bellByte = []byte{1}

// ring never waits: a full socket rings already, and wait reports a closed one.
func (d *doorbell) ring() {
	_ = d.raw.Control(func(fd uintptr) { _ = unix.Sendto(int(fd), bellByte, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, nil) })
}

// wait returns at the next ring, or false if there will be none.
func (d *doorbell) wait() bool {
	_, err := d.socket.Read(d.discard[:])
	return err == nil
}

func (d *doorbell) interrupt() { _ = d.socket.SetReadDeadline(time.Unix(1, 0)) }
func (d *doorbell) close()     { d.socket.Close() }
