package stage

import (
	"context"
	"io"
	"time"

	"github.com/blockserde/blockserde/sdk"
)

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
	peeked      int   // bytes of the source that the class has seen and not yet taken

	err    error
	closed bool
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
		l.err = l.instance.attribute(-1, err)
	case err == io.EOF: //nolint:errorlint // only the bare value is a clean end
		l.err = io.EOF
	default:
		l.err = l.instance.attribute(l.usage.In, err)
	}
	return l.err
}

// open runs the code with which an instance opens the stream, where no end is clean.
func (l *layer) open(provider *Local, of Instance, role sdk.Role, work func() error) error {
	own, err := provider.own(of, role)
	if err != nil {
		return err
	}
	l.instance, l.usage = own, Usage{Role: role, Class: own.info.Name}
	if l.call(work) == io.EOF { //nolint:errorlint // call returns it bare
		l.err = l.instance.attribute(l.usage.In, io.ErrUnexpectedEOF)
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
