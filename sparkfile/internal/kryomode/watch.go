package kryomode

import (
	"io"
	"slices"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sparkfile/internal/fault"
)

// windowSize is how much a [Watch] checks at a time.
const windowSize = 256 << 10

// Watch holds back a file's first numbers, where its sample had none to show how they are encoded, until they
// have shown that the mode in use is right. Where plain Kryo reads the sample alike, it so holds back each new kind of value.
type Watch struct {
	judge Judge
	// unsafeIsOpen tells that the encoding of numbers is yet to be learned.
	unsafeIsOpen bool
	// twins are the modes of plain Kryo that have so far given the same records, and kinds what those have held.
	twins []Mode
	kinds kindSet
}

// Watch returns a watch over the streams that are read by a verdict, or nil if they need none.
func (j *Judge) Watch(v *Verdict, twins []Mode) *Watch {
	w := &Watch{judge: *j, unsafeIsOpen: v.UnsafeIsOpen, kinds: v.best.kinds}
	w.judge.Choices = Choices{Configured: v.Mode, AnyUnsafe: true}
	if !v.sample.IsWhole() {
		w.twins = twins
	}
	if w.IsSettled() {
		return nil
	}
	return w
}

// IsSettled reports whether the streams to come need no watching.
func (w *Watch) IsSettled() bool { return !w.unsafeIsOpen && len(w.twins) == 0 }

// Reader returns the whole stream of a sample, which ends with an error before any
// values that the mode may misread. The first checked bytes are known to be right.
// The stream brings its own [Judge.Open], since the one before may have ended with its context.
func (w *Watch) Reader(open func(Mode) Opener, s *Sample, checked int64) io.Reader {
	w.judge.Open = open
	return &watchedReader{w, s, checked}
}

type watchedReader struct {
	*Watch
	sample  *Sample
	checked int64 // of the bytes that the sample keeps
}

func (r *watchedReader) Read(p []byte) (int, error) {
	for r.checked == 0 && !r.IsSettled() {
		r.sample.grow(windowSize)
		if r.sample.size == 0 {
			break
		}
		if err := r.check(); err != nil {
			return 0, err
		}
	}
	if r.checked == 0 {
		return r.sample.Read(p)
	}
	n := r.sample.take(p[:min(int64(len(p)), r.checked)])
	r.checked -= int64(n)
	return n, nil
}

// check passes the whole values that the sample has, or extends it to one.
func (r *watchedReader) check() error {
	j, s := &r.judge, r.sample
	skim := *j
	skim.skims = true
	own, err := skim.readIn(j.Configured, s, s.size)
	if err == nil && own.covered == 0 && own.isCut() && s.err == nil {
		j.extend(s, own)
		own, err = skim.readIn(j.Configured, s, s.size)
	}
	if err != nil {
		return err
	}
	if r.unsafeIsOpen && own.hasNumbers {
		v, err := j.decide(s, false)
		if err != nil {
			return err
		}
		if v.Mode != j.Configured || len(v.Rivals) > 0 {
			return Tie(j.Configured, slices.Concat([]Mode{v.Mode}, v.Rivals))
		}
		r.unsafeIsOpen = v.UnsafeIsOpen
	}
	if len(r.twins) > 0 && own.kinds&^r.kinds != 0 {
		if err := r.checkNotPlain(); err != nil {
			return err
		}
		r.kinds |= own.kinds
	}
	r.checked = own.covered
	if r.checked == 0 {
		r.checked = s.size // for the serializer to fail on
		if s.err == nil && own.isCut() {
			r.unsafeIsOpen, r.twins = false, nil
		}
	}
	return nil
}

// checkNotPlain refuses values that plain Kryo may have written, if it would give others.
func (r *watchedReader) checkNotPlain() error {
	j := r.judge
	j.settled = r.kinds
	own, err := j.readIn(j.Configured, r.sample, r.sample.size)
	if err != nil {
		return err
	}
	c, err := j.contenderAmong(j.verdictFor(r.sample, own), r.twins)
	if err != nil {
		return err
	}
	if c.IsClose() {
		return c.Refusal(j.Configured)
	}
	r.twins = c.Twins
	return nil
}

// Tie returns the refusal of bytes that read as other records in one of the rivals.
func Tie(mode Mode, rivals []Mode) error {
	rival := rivals[slices.IndexFunc(rivals, func(m Mode) bool { return m != mode })]
	return fault.At(sdk.ErrUnsupported, "serializer", fault.NoOffset,
		"Kryo's bytes do not show how the job was set up, and give other records with %s than with %s; "+
			"say which it was, or give the job's --properties-file", mode.Flags(rival), rival.Flags(mode))
}
