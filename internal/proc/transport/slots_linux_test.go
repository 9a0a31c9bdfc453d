package transport

import (
	"bytes"
	"errors"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/blockserde/blockserde/sdk/value"
)

// connect returns the host's end of a ring of the given size, whose other end runs serve.
func connect(t *testing.T, size int64, serve func(PluginConn)) (r *Ring, slots bool) {
	t.Helper()
	memory := must(unix.MemfdCreate("test", unix.MFD_CLOEXEC))
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	if err := unix.Ftruncate(memory, size); err != nil {
		t.Fatal(err)
	}
	r = must(attach(memory, pair[0], 0))
	go r.listen()
	t.Cleanup(r.Close)
	slots = must(ServeRing(memory, pair[1], serve))
	if slots {
		r.UseSlots()
	}
	return r, slots
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// echo sends each frame's data back, with Partial if it came as a loan.
func echo(conn PluginConn) {
	for {
		f, err := conn.Recv()
		if err != nil {
			return
		}
		err = conn.Send(&Frame{Data: f.Data, Partial: f.slot != nil})
		f.Release()
		if err != nil {
			return
		}
	}
}

// exchange sends data to echo, and returns the answer.
func exchange(t *testing.T, conn HostConn, data []byte) *Frame {
	t.Helper()
	if err := conn.Send(&Frame{Open: []byte{}, Data: data}); err != nil {
		t.Fatal(err)
	}
	f, err := conn.Recv(time.Hour)
	if err != nil || !bytes.Equal(f.Data, data) {
		t.Fatalf("%d bytes did not come back: %v", len(data), err)
	}
	return f
}

func open(t *testing.T, r *Ring) HostConn {
	conn := r.Open(t.Context(), 1<<30)
	t.Cleanup(conn.Close)
	return conn
}

func chunk(seed int) []byte { return bytes.Repeat([]byte{byte(seed), 1, 2}, minLoan) }

func TestSlotsAreUsedAgain(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	conn := open(t, r)
	for i := range 3 * slotCount {
		f := exchange(t, conn, chunk(i))
		if !f.Partial || f.loan.slot == 0 || f.loan.slot > 2 {
			t.Fatalf("frame %d went as a loan: %v, and came back in slot %d", i, f.Partial, f.loan.slot)
		}
		f.Release()
	}
}

func TestWithoutAFreeSlotFramesCarryTheData(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	conn := open(t, r)
	var kept []*Frame
	for i := range slotCount + 2 {
		kept = append(kept, exchange(t, conn, chunk(i)))
	}
	for i, f := range kept {
		if loaned := f.slot != nil; loaned != (i < slotCount) || !bytes.Equal(f.Data, chunk(i)) {
			t.Errorf("frame %d has changed, or is wrongly a loan: %v", i, loaned)
		}
		f.Release()
	}
}

func TestAHostWithoutSlotsGetsNoLoans(t *testing.T) {
	r, slots := connect(t, queuesEnd, echo)
	if f := exchange(t, open(t, r), chunk(1)); slots || f.Partial || f.slot != nil {
		t.Errorf("slots are offered: %v, and the loan is %+v", slots, f.loan)
	}
}

func TestAnIdleStreamLeavesSlotsToOthers(t *testing.T) {
	sent := make(chan struct{})
	r, _ := connect(t, sharedSize, func(conn PluginConn) {
		for i := range slotCount {
			_ = conn.Send(&Frame{Data: chunk(i)}) // the host misses it
		}
		sent <- struct{}{}
	})
	idle, other := open(t, r), open(t, r)
	for _, conn := range []HostConn{idle, other} {
		if err := conn.Send(&Frame{Open: []byte{}}); err != nil {
			t.Fatal(err)
		}
		<-sent
		must(other.Recv(0)).Release() // which fills the inboxes
	}
	if f := must(other.Recv(0)); f.loan.slot == 0 {
		t.Error("the second stream found no slot")
	}
	for i := range slotCount {
		if f := must(idle.Recv(0)); !bytes.Equal(f.Data, chunk(i)) {
			t.Fatalf("frame %d of the idle stream has changed", i)
		}
	}
}

func TestTheSlotsOfForgottenStreamsComeBack(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	conn := open(t, r)
	reserved := make([]*Slot, maxReserved)
	for i := range reserved {
		reserved[i] = conn.Reserve()
	}
	if f := exchange(t, conn, chunk(1)); conn.Reserve() != nil || !f.Partial {
		t.Error("idle streams could reserve the slots that others need for sending")
	}
	clear(reserved)
	for conn.Reserve() == nil {
		runtime.GC()
	}
}

func TestALoanOutlivesTheRing(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	f := exchange(t, open(t, r), chunk(1))
	kept := f.Data
	r.Close()
	next, _ := connect(t, sharedSize, echo)
	exchange(t, open(t, next), chunk(2)).Release()
	if !bytes.Equal(kept, chunk(1)) {
		t.Error("the data changed during its loan")
	}
	f.Release()
	if bytes.Equal(kept, chunk(1)) { // and reading it is no fault
		t.Error("the memory was not freed with the last loan")
	}
}

// sink is a stream's other end that keeps what it is sent.
type sink struct {
	HostConn
	data []byte
}

func (s *sink) Send(f *Frame) error {
	s.data = append(s.data, f.Data...)
	if f.slot != nil && len(f.Data) > 0 && &f.slot.bytes[f.slot.describe(f.Data).offset] != &f.Data[0] {
		return errors.New("the loan is not where the data is")
	}
	return nil
}

func TestTheRoomOfAnOutboxOutlastsASubmit(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	to := &sink{HostConn: open(t, r)}
	out := Outbox{To: to}
	err := out.Write([]byte("one "), MaxChunk/2)
	room := append(out.AvailableBuffer(), "two"...)
	err = errors.Join(err, out.Submit(), out.Write(room, MaxChunk/2))
	if out.slot == nil || &out.Data[0] != &room[0] {
		t.Error("the bytes were copied")
	}
	if err := errors.Join(err, out.Submit()); err != nil || string(to.data) != "one two" || r.slots.reserved != 0 {
		t.Errorf("sent %q and kept %d slots: %v", to.data, r.slots.reserved, err)
	}
}

func TestACrowdOfStreamsTouchesNoSlots(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	for range crowd {
		open(t, r)
	}
	if f := exchange(t, open(t, r), chunk(1)); f.Partial {
		t.Error("the host made a loan")
	}
}

func TestWideColumnsAreLentWhereTheyWereBuilt(t *testing.T) {
	r, _ := connect(t, sharedSize, echo)
	conn := open(t, r)
	out := Outbox{To: conn}
	columns := value.NewColumnWriter(value.NewWriter(value.AsDeclared), []value.Column{{Kind: value.Array, Elem: value.Byte}})
	for batch := range 2 * slotCount {
		array := bytes.Repeat([]byte{byte(batch)}, value.ColumnBatchSize)
		columns.Roots()[0].AppendBytes(array)
		columns.EndRecord()
		if _, room := columns.Batch().Columns.InRoom(); batch > 0 && room == nil {
			t.Fatalf("batch %d was built on the heap", batch)
		}
		out.Open = []byte{}
		if err := out.WriteBatch(columns.Batch()); err != nil {
			t.Fatal(err)
		}
		columns.Reset()
		f := must(conn.Recv(time.Hour))
		if got := must(new(value.ColumnParser).Parse(value.Batch{Data: f.Data}, 1)); !bytes.Equal(got.Columns.Roots[0].Data, array) {
			t.Fatalf("batch %d came back changed", batch)
		}
		f.Release()
	}
	columns.Release()
	if r.slots.reserved != 0 {
		t.Errorf("%d slots are still reserved", r.slots.reserved)
	}
}
