package stage

import (
	"context"
	"io"
	"time"

	"github.com/blockserde/blockserde/sdk"
)

// maxEmptyCalls is how often a class may yield nothing before it counts as stuck.
const maxEmptyCalls = 1000

// layer guards one class's stream. It stands between the class and its source or
// destination, so that it knows whose fault an error is, however the class wraps
// or swallows it.
type layer struct {
	ctx      context.Context
	instance *instance
	report   func(Usage)
	usage    Usage

	source      io.Reader
	destination io.Writer
	outerErr    error // of the source or destination
	drained     bool  // the source has ended

	err    error
	closed bool
}

func (l *layer) init(ctx context.Context, provider *Local, of Instance, role sdk.Role, report func(Usage)) (err error) {
	if l.instance, err = provider.own(of, role); err != nil {
		return err
	}
	l.ctx, l.report = ctx, report
	l.usage = Usage{Role: role, Class: l.instance.info.Name}
	return nil
}

// call runs the class's code, and makes its error final.
func (l *layer) call(work func() error) error {
	if l.closed {
		return ErrClosed
	}
	if l.err == nil {
		l.err = l.ctx.Err()
	}
	if l.err != nil {
		return l.err
	}
	start := l.now()
	err := protect(work)
	l.usage.Time += l.now().Sub(start)
	switch {
	case l.outerErr != nil && (err != nil || l.source == nil):
		l.err = l.outerErr
	case err == nil:
	case l.source == nil:
		l.err = l.instance.blame(-1, err)
	case err == io.EOF: //nolint:errorlint // only the bare value is a clean end
		l.err = io.EOF
	default:
		l.err = l.instance.blame(l.usage.In, err)
	}
	return l.err
}

// open runs the class's code that opens the stream, where no end is clean.
func (l *layer) open(work func() error) error {
	if l.call(work) == io.EOF { //nolint:errorlint // call returns it bare
		l.err = l.instance.blame(l.usage.In, io.ErrUnexpectedEOF)
	}
	return l.err
}

// release closes a class's stream whose result no longer matters.
func (l *layer) release(stream io.Closer) {
	if l.closed {
		return
	}
	l.outerErr = ErrClosed
	if stream != nil {
		_ = protect(stream.Close)
	}
	l.closed = true
	if l.report != nil {
		l.report(l.usage)
	}
}

// finish closes a class's writing stream, exactly once.
func (l *layer) finish(stream io.Closer) error {
	if l.closed {
		return nil
	}
	open := stream
	err := l.call(func() error {
		open = nil
		return stream.Close()
	})
	l.release(open)
	return err
}

// now reads the clock only if somebody wants the time.
func (l *layer) now() time.Time {
	if l.report == nil {
		return time.Time{}
	}
	return time.Now()
}

// tap is the layer as its class sees it: the source or the destination.
type tap layer

func (t *tap) Read(p []byte) (int, error) {
	if t.outerErr == nil {
		t.outerErr = t.ctx.Err()
	}
	if t.outerErr != nil {
		return 0, t.outerErr
	}
	start := (*layer)(t).now()
	n, err := t.source.Read(p)
	t.usage.Time -= (*layer)(t).now().Sub(start)
	t.usage.In += int64(n)
	if t.drained = err == io.EOF; !t.drained { // only the bare value is a clean end
		t.outerErr = err
	}
	return n, err
}

func (t *tap) Write(p []byte) (int, error) {
	if t.outerErr == nil {
		t.outerErr = t.ctx.Err()
	}
	if t.outerErr != nil {
		return 0, t.outerErr
	}
	start := (*layer)(t).now()
	n, err := t.destination.Write(p)
	t.usage.Time -= (*layer)(t).now().Sub(start)
	t.usage.Out += int64(n)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	t.outerErr = err
	return n, err
}
