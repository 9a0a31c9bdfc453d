package adapter

import (
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/blockserde/blockserde/internal/mem/ipc"
)

// polledPipe is a pipe that waits in Go's poller, and whose system calls the scheduler does not see.
// Any call that it sees wakes the runtime's monitor thread, which then looks every 20 µs for threads
// that block. In a process that sleeps between small exchanges, that costs more than LZ4 does.
type polledPipe struct {
	name string
	raw  syscall.RawConn
}

func openPipe(fd int, name string) (io.ReadWriter, error) {
	// With room for several frames, their sender need not wait halfway through each.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 4*MaxPayload) // a narrow pipe is only slower
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	raw, err := os.NewFile(uintptr(fd), name).SyscallConn()
	return &polledPipe{name, raw}, err
}

func (p *polledPipe) Read(b []byte) (n int, err error) {
	var errno unix.Errno
	err = p.raw.Read(func(fd uintptr) bool {
		n, errno = ipc.ReadNow(fd, b)
		return errno != unix.EAGAIN
	})
	switch {
	case err != nil || errno != 0:
		return 0, p.failure("read", err, errno)
	case n == 0 && len(b) > 0:
		return 0, io.EOF
	}
	return n, nil
}

func (p *polledPipe) Write(b []byte) (written int, err error) {
	var errno unix.Errno
	err = p.raw.Write(func(fd uintptr) bool {
		for errno = 0; written < len(b) && errno == 0; {
			var n int
			n, errno = ipc.WriteNow(fd, b[written:])
			written += max(n, 0)
		}
		return errno != unix.EAGAIN
	})
	if err != nil || errno != 0 {
		return written, p.failure("write", err, errno)
	}
	return written, nil
}

func (p *polledPipe) failure(op string, err error, errno unix.Errno) error {
	if err == nil {
		err = errno
	}
	return &os.PathError{Op: op, Path: p.name, Err: err}
}
