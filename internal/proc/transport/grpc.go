package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/blockserde/blockserde/internal/proc/protocol"
)

const (
	streamWindow = 1 << 20
	connWindow   = 16 << 20
	ioBuffer     = 256 << 10
	// These bound the calls other than Run. A response can take a hundred times its
	// length once it is parsed.
	maxRequest  = 64 << 20
	maxResponse = 4 << 20
	maxHeaders  = 64 << 10
)

// DialOptions tune the host's connection.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connWindow),
		grpc.WithReadBufferSize(ioBuffer), grpc.WithWriteBufferSize(ioBuffer), experimental.WithBufferPool(Buffers),
		grpc.WithMaxHeaderListSize(maxHeaders), grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponse)),
	}
}

// ServerOptions tune the plugin's server.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(ioBuffer), grpc.WriteBufferSize(ioBuffer), experimental.BufferPool(Buffers),
		grpc.MaxRecvMsgSize(maxRequest), grpc.ForceServerCodecV2(newCodec()),
	}
}

// wire is a frame in its wire form, which codec passes through.
type wire struct{ buffer *[]byte }

type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(proto.Name)} }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if w, ok := v.(wire); ok {
		return mem.BufferSlice{mem.NewBuffer(w.buffer, Buffers)}, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	w, ok := v.(*wire)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	w.buffer = Buffers.Get(data.Len())
	data.CopyTo(*w.buffer)
	return nil
}

func receive(stream interface{ RecvMsg(m any) error }) (*Frame, error) {
	var w wire
	if err := stream.RecvMsg(&w); err != nil {
		return nil, err
	}
	f, err := parseFrame(w.buffer)
	if err == nil && f.loan != (loan{}) {
		return nil, errNoSlots
	}
	return f, err
}

// Accept returns the plugin's end of a Run call.
func Accept(stream grpc.ServerStream) PluginConn { return grpcPluginConn{stream} }

type grpcPluginConn struct{ grpc.ServerStream }

func (c grpcPluginConn) Recv() (*Frame, error) { return receive(c) }
func (grpcPluginConn) Reserve() *Slot          { return nil }

func (c grpcPluginConn) Send(f *Frame) error {
	buffer, err := f.marshal()
	if err != nil {
		return err
	}
	return c.SendMsg(wire{buffer})
}

// Uncaught is an exception that a plugin's gRPC server caught in one call, which
// says nothing against the process.
type Uncaught string

func (u Uncaught) Error() string { return string(u) }

// CallError sorts the error of a gRPC call into this package's kinds.
func CallError(err error) error {
	s, isStatus := status.FromError(err)
	switch {
	case errors.Is(err, io.EOF):
		return Violation("a stream stopped without its end")
	case !isStatus:
		return err
	case s.Code() == codes.Unknown:
		return Uncaught(s.Message())
	case s.Code() == codes.Unavailable || s.Code() == codes.Canceled:
		return ErrLost
	}
	return fmt.Errorf("%w: %w", ErrProtocol, err)
}

// Detach returns the context for a call. It ends with ctx, but hands the plugin
// neither the caller's gRPC metadata nor its deadline, which could pass there first.
func Detach(ctx context.Context) (context.Context, context.CancelFunc) {
	call, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, cancel)
	return call, func() {
		stop()
		cancel()
	}
}

// GRPC returns the plane that every plugin offers. Sending fails after the timeout.
func GRPC(conn *grpc.ClientConn, timeout time.Duration) Plane {
	return &grpcPlane{conn: conn, timeout: timeout, options: []grpc.CallOption{grpc.ForceCodecV2(newCodec()), grpc.MaxCallRecvMsgSize(MaxFrame)}}
}

type grpcPlane struct {
	conn    *grpc.ClientConn
	timeout time.Duration
	options []grpc.CallOption

	mu      sync.Mutex
	streams int
	backlog backlog
}

// Open leaves the window to HTTP/2.
func (p *grpcPlane) Open(ctx context.Context, _ int) HostConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams++
	return &grpcHostConn{plane: p, ctx: ctx}
}

// grpcHostConn has a goroutine for each direction: with the small windows of other
// gRPC implementations, a caller that sent by itself could wait for a plugin that
// waits for the caller to receive.
type grpcHostConn struct {
	plane  *grpcPlane
	ctx    context.Context
	cancel context.CancelFunc // nil before the first frame
	out    chan wire
	in     chan *Frame
	err    error // why in is closed
	ended  atomic.Bool

	// Under plane.mu, the stream's parts of the backlog:
	queued, unanswered int
	closed             bool
}

func (*grpcHostConn) Reserve() *Slot { return nil }

func (l *grpcHostConn) Congested() bool {
	l.plane.mu.Lock()
	defer l.plane.mu.Unlock()
	return l.plane.backlog.congests(l.plane.streams)
}

// count adds to the stream's parts of the backlog, of which a closed one has none.
func (l *grpcHostConn) count(queued, unanswered int) {
	l.plane.mu.Lock()
	defer l.plane.mu.Unlock()
	if !l.closed {
		l.queued += queued
		l.plane.backlog.bytes += queued
		l.plane.backlog.expect(&l.unanswered, unanswered)
	}
}

func (l *grpcHostConn) unregister() {
	l.plane.mu.Lock()
	defer l.plane.mu.Unlock()
	l.closed = true
	l.plane.streams--
	l.plane.backlog.bytes -= l.queued
	l.plane.backlog.unanswered -= l.unanswered
}

func (l *grpcHostConn) Send(f *Frame) error {
	buffer, err := f.marshal()
	if err != nil {
		return err
	}
	if f.Layout == nil {
		l.count(0, 1)
	}
	if l.cancel == nil {
		var call context.Context
		call, l.cancel = Detach(l.ctx)
		l.out, l.in = make(chan wire, 2*MaxUnacked), make(chan *Frame, 1)
		go l.run(call)
	}
	if len(l.out) < cap(l.out) {
		l.out <- wire{buffer}
		return nil
	}
	select {
	case l.out <- wire{buffer}:
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	case <-after(l.plane.timeout):
		return ErrStalled
	}
}

func (l *grpcHostConn) run(call context.Context) {
	defer close(l.in)
	defer l.cancel()
	stream, err := l.plane.conn.NewStream(call, &protocol.Plugin_ServiceDesc.Streams[0], protocol.Plugin_Run_FullMethodName, l.plane.options...)
	if err == nil {
		go l.sendAll(call, stream)
		err = l.receiveAll(call, stream)
	}
	l.err = CallError(err)
}

func (l *grpcHostConn) sendAll(call context.Context, stream grpc.ClientStream) {
	for {
		select {
		case w := <-l.out:
			_ = stream.SendMsg(w) // the receiving side learns why
		case <-call.Done():
			return
		}
	}
}

func (l *grpcHostConn) receiveAll(call context.Context, stream grpc.ClientStream) error {
	for !l.ended.Load() {
		f, err := receive(stream)
		if err != nil {
			return err
		}
		l.ended.Store(f.End)
		l.count(cost(f), -int(min(f.Ack, MaxUnacked)))
		select {
		case l.in <- f:
		case <-call.Done():
			return ErrLost
		}
	}
	// Servers take many reset streams for an attack, so the call gets time to return.
	defer time.AfterFunc(time.Second, l.cancel).Stop()
	_, _ = receive(stream)
	return ErrLost
}

func (l *grpcHostConn) Recv(timeout time.Duration) (*Frame, error) {
	var f *Frame
	select {
	case f = <-l.in:
	default:
		if timeout == 0 {
			return nil, nil
		}
		select {
		case f = <-l.in:
		case <-l.ctx.Done():
			return nil, l.ctx.Err()
		case <-after(timeout):
			return nil, nil
		}
	}
	if f == nil {
		return nil, l.err
	}
	l.count(-cost(f), 0)
	return f, nil
}

func (l *grpcHostConn) Close() {
	l.unregister()
	if l.cancel == nil {
		return
	}
	if !l.ended.Load() {
		l.cancel()
		return
	}
	select {
	case f := <-l.in: // makes room for the last frame, if it is still on its way
		f.Release()
	default:
	}
}
