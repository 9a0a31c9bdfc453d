package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/blockserde/blockserde/host/config"
	"github.com/blockserde/blockserde/host/jvm"
	"github.com/blockserde/blockserde/internal/bind"
	"github.com/blockserde/blockserde/internal/record"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// ClosureSerializer returns the serializer of closures, which as in Spark is
// Java's whatever the configuration says.
func (*Env) ClosureSerializer() Serializer { return Serializer{Class: config.JavaSerializer} }

// closureOptions set up the stream of a closure, which is one value: a tuple of
// the function's name and the state.
func (e *Env) closureOptions() []StreamOption {
	return single([]StreamOption{WithSerializer(e.ClosureSerializer()), OfTypes(value.Type{})})
}

// MarshalClosure returns a closure as bytes. Go cannot ship code, so a closure is
// the name of a function that [jvm.RegisterFunc] has entered in the manager's
// registry, and the state that it captures.
//
// The error is a [*jvm.TaskNotSerializableError] if the state holds something
// like a channel, a func or a file, and else a [*jvm.TaskSerializationError].
func MarshalClosure[S any](ctx context.Context, env *Env, name string, state S) ([]byte, error) {
	var buffer bytes.Buffer
	err := writeClosure(ctx, env, &buffer, name, state)
	if captured, ok := errors.AsType[*jvm.NotSerializableError](err); ok {
		return nil, &jvm.TaskNotSerializableError{Func: name, NotSerializableError: captured}
	}
	if err != nil {
		return nil, &jvm.TaskSerializationError{Func: name, Err: err}
	}
	return buffer.Bytes(), nil
}

func writeClosure[S any](ctx context.Context, env *Env, buffer *bytes.Buffer, name string, state S) error {
	m := env.manager
	f, err := m.closureFunc(name)
	if err != nil {
		return err
	}
	if given := reflect.TypeFor[S](); !given.AssignableTo(stateType(f)) {
		return fmt.Errorf("the function captures a %v, not a %v", stateType(f), given)
	}
	p := m.plan(BlockID{}, env.closureOptions())
	p.goTypes = recordsOf[S]()
	block, encoding, err := m.newEncoding(ctx, p, buffer)
	if err != nil {
		return err
	}
	defer block.Abort()
	states, err := bind.EncoderOf[S](encoding, value.Type{})
	if err != nil {
		return err
	}
	block.tokens.Tuple(2)
	block.tokens.String(name)
	if err := states.Encode(state); err != nil {
		return err
	}
	if err := block.endRecord(); err != nil {
		return err
	}
	return block.Close()
}

func (m *Manager) closureFunc(name string) (reflect.Value, error) {
	f, ok := m.types.Func(name)
	if !ok {
		return reflect.Value{}, fmt.Errorf("no function is registered as %.200q: call jvm.RegisterFunc in every process", name)
	}
	return reflect.ValueOf(f), nil
}

// stateType returns the S of a func(context.Context, S, A) (R, error).
func stateType(f reflect.Value) reflect.Type { return f.Type().In(1) }

// UnmarshalClosure returns the function that [MarshalClosure] named, bound to its
// state. It must be registered here too, with the argument A and the result R.
// All calls share the one state.
func UnmarshalClosure[A, R any](ctx context.Context, env *Env, data []byte) (func(context.Context, A) (R, error), error) {
	f, state, err := readClosure(ctx, env, data)
	if err != nil {
		return nil, err
	}
	if t := f.Type(); t.In(2) != reflect.TypeFor[A]() || t.Out(0) != reflect.TypeFor[R]() {
		return nil, fmt.Errorf("the closure goes from %v to %v, not from %v to %v", t.In(2), t.Out(0), reflect.TypeFor[A](), reflect.TypeFor[R]())
	}
	return func(ctx context.Context, arg A) (R, error) {
		results := f.Call([]reflect.Value{reflect.ValueOf(&ctx).Elem(), state, reflect.ValueOf(&arg).Elem()})
		result, _ := reflect.TypeAssert[R](results[0]) // a nil interface is the zero R
		err, _ := reflect.TypeAssert[error](results[1])
		return result, err
	}, nil
}

func readClosure(ctx context.Context, env *Env, data []byte) (f, state reflect.Value, err error) {
	block, err := env.manager.openFor(ctx, BlockID{}, bytes.NewReader(data), env.closureOptions(), record.GoTypes{})
	if err != nil {
		return f, state, err
	}
	defer block.Close()
	c, noClosure := &record.Cursor{Batches: block}, sdk.ErrCorrupt.Errorf("the data is not one closure")
	if !c.More() || c.Tokens.Peek() != value.Tuple || c.Tokens.Tuple() != 2 || c.Tokens.Peek() != value.String {
		return f, state, cmp.Or(c.Err, noClosure)
	}
	name := string(c.Tokens.StringBytes())
	f, err = env.manager.closureFunc(name)
	if err != nil {
		return f, state, err
	}
	state, err = block.decodingAs(c, record.GoTypes{stateType(f)}).Decode(stateType(f))
	if err != nil {
		return f, state, fmt.Errorf("the state of %s: %w", name, err)
	}
	if c.More() {
		return f, state, noClosure
	}
	return f, state, c.Err
}
