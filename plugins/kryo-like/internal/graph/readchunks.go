package graph

import (
	"bytes"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/wire"
	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/format"
	"github.com/blockserde/blockserde/sdk/value"
)

// readChunks is what a decoder keeps to read the chunks of one top-level value.
//
// A field's chunks are joined in a copy of the input, at the place where they begin.
// So each byte of content has an offset of its own, near the true one, and keeps it.
type readChunks struct {
	// mirror is that copy, from the start of the top-level value.
	mirror   []byte
	inChunks bool
	// skipped bounds the objects and names that lie in fields which were passed over. From
	// the first of those on, the stream's numbers for objects are unknown.
	skipped, objectsBeforeSkip int
}

// shallowDepth is the nesting down to which work that is repeated at each level costs too little to count.
// No value of a column lies deeper.
const shallowDepth = tableDepth

// readFrom has the Input read a part of the mirror, and returns the function that ends this.
func (in *Input) readFrom(mirror []byte) (restore func()) {
	source, inChunks := in.Src, in.inChunks
	in.Src, in.inChunks = format.BufferOf(mirror, in.Start, wire.ErrEndOfChunks), true
	return func() { in.Src, in.inChunks = source, inChunks }
}

// nextChunk returns no bytes after the last.
func (in *Input) nextChunk() []byte { return in.Bytes(int(int32(in.VarInt()))) }

// chunked calls read on the content of the chunks that come next, all of which it must take.
func (in *Input) chunked(f string, read func()) {
	if in.Replaying() {
		in.Fail(sdk.ErrUnsupported.Errorf("a reference names an object with fields inside a comparator or a collection's internals; " +
			"only an exact stream (--typed) can show it"))
	}
	start := in.Src.Offset()
	for len(in.nextChunk()) > 0 {
		in.CheckSize(0)
	}
	if !in.inChunks {
		missing := int(in.Src.Offset()-in.Start) - len(in.mirror)
		in.mirror = append(value.Grow(in.mirror, missing), in.Src.Data[in.Src.Pos-missing:in.Src.Pos]...)
	}
	defer in.readFrom(in.mirror)()
	in.Src.Rewind(start)
	first := in.Src.Pos
	end := first
	for chunk := in.nextChunk(); len(chunk) > 0; chunk = in.nextChunk() {
		end += copy(in.mirror[end:], chunk)
	}
	if in.depth > shallowDepth {
		in.Expand(end - first)
	}
	in.Src.Data, in.Src.Pos = in.mirror[:end], first
	read()
	if left := in.Src.Buffered(); left > 0 {
		in.Corrupt("the field %q has %d bytes more than its value takes, so it had another type", f, left)
	}
}

// skipContent passes over the content of a field whose type is not known.
func (in *Input) skipContent() {
	if in.spellsClass() {
		in.Class()
	}
	// Each new object and each name follows a byte of 1.
	content := in.Bytes(in.Src.Buffered())
	if in.skipped == 0 {
		in.objectsBeforeSkip = len(in.objects)
	}
	in.skipped += bytes.Count(content, []byte{markNew})
}

func errSkipped(what string) error {
	return sdk.ErrUnsupported.Errorf("%s depends on a field that its class has since lost, which Kryo 4 cannot read either; "+
		"put the writer's version of the class on the class path", what)
}
