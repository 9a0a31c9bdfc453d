package kryo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/blockserde/blockserde/sdk/value"
)

// Scala 2.13 keeps a vector of more than 32 elements as a tree of arrays, and
// chill has no serializer for those. So their fields are written, by name, which
// is not the order of the elements: see bigVector.
const (
	vectorBits  = 5
	vectorWidth = 1 << vectorBits
	maxLevels   = 6
)

// bigVector is the shape of one of Vector2 to Vector6. With three levels:
//
//	elements: prefix1, prefix2, data3, suffix2, suffix1
//	bytes:    data3, len1, len12, length0, prefix1, prefix2, suffix1, suffix2
//
// The digit in a slice's name is its number of dimensions.
type bigVector struct{ levels int }

func vectorName(levels int) string { return immutable + "Vector" + strconv.Itoa(levels) }

func pickVector(_ *Output, n int) string {
	if n == 0 {
		return immutable + "Vector0$"
	}
	if n <= vectorWidth {
		return immutable + "Vector1"
	}
	levels := 2
	for levels < maxLevels && n > 1<<(vectorBits*levels) {
		levels++
	}
	return vectorName(levels)
}

func nestedArray(dimensions int) string { return strings.Repeat("[", dimensions-1) + objectArray }

func (v bigVector) spec() spec {
	list := fmt.Sprintf("length0:int data%d:%s", v.levels, nestedArray(v.levels))
	for level := 1; level < v.levels; level++ {
		list += fmt.Sprintf(" prefix%[1]d:%[2]s suffix%[1]d:%[2]s len%[3]s:int", level, nestedArray(level), "12345"[:level])
	}
	return spec{codec: view{v.show, v.build}, traits: final, family: value.ScalaVector, parts: parts(list)}
}

// The slices are numbered in the order of their elements.
func (v bigVector) slices() int { return 2*v.levels - 1 }

func (v bigVector) dimensions(slice int) int { return min(slice+1, v.slices()-slice) }

// slice returns the number of the slice that comes i-th in the bytes.
func (v bigVector) slice(i int) int {
	switch {
	case i == 0:
		return v.levels - 1
	case i < v.levels:
		return i - 1
	default:
		return v.slices() - 1 - (i - v.levels)
	}
}

// show passes over the fields once, and then reads the slices in their order.
func (v bigVector) show(in *Input, c *class) {
	var starts [2*maxLevels - 1]bookmark
	var length int
	first := in.src.Offset()
	for i := range v.slices() {
		starts[v.slice(i)] = in.here()
		in.discard(in.Value)
		for j := 0; i == 0 && j < v.levels; j++ {
			length = in.count(in.Int(false))
		}
	}
	if in.w.Seq(c.semantic, length); in.muted > 0 {
		return
	}
	if in.replays > 0 {
		in.expand(int(in.src.Offset() - first))
	}
	var found int
	for slice, start := range starts[:v.slices()] {
		in.replay(start, func() { found += in.flatten(c, nil, v.dimensions(slice)) })
	}
	if found != length {
		in.corrupt("a Vector of length %d holds %d elements", length, found)
	}
}

// flatten reads the elements of nested arrays, and counts them.
func (in *Input) flatten(vector, declared *class, dimensions int) (count int) {
	in.within(vector, declared, func(array *class) {
		n := in.innerLength(array)
		if dimensions == 1 {
			in.elements(array, n)
			count = n
			return
		}
		if array.element == nil || !array.element.is(final) {
			in.corrupt("a %s stands where a Vector has an array of arrays", array.name)
		}
		for range n {
			count += in.flatten(vector, array.element, dimensions-1)
		}
	})
	return count
}

// sizes returns the number of elements in each slice, as VectorBuilder fills them.
func (v bigVector) sizes(n int) (sizes [2*maxLevels - 1]int) {
	rest := n
	for level := 1; level < v.levels; level++ {
		unit := 1 << (vectorBits * (level - 1))
		prefix, suffix := (vectorWidth-1)*unit, (n-1)/unit%vectorWidth*unit
		if level == 1 {
			prefix, suffix = prefix+1, suffix+1
		}
		sizes[level-1], sizes[v.slices()-level] = prefix, suffix
		rest -= prefix + suffix
	}
	sizes[v.levels-1] = rest
	return sizes
}

func (v bigVector) build(out *Output, c *class) {
	out.expect(value.Seq, c)
	if _, n := out.r.Seq(); pickVector(out, n) == c.name {
		v.buildSlices(out, n)
	} else {
		out.refuse("a %s cannot hold %d elements", c.name, n)
	}
}

func (v bigVector) buildSlices(out *Output, n int) {
	sizes := v.sizes(n)
	var starts [len(sizes)]value.Pos
	for slice, size := range sizes[:v.slices()] {
		starts[slice] = out.r.Pos()
		for range size {
			out.r.Skip()
		}
	}
	end := out.r.Pos()
	if out.jumps > 0 {
		out.expand(int(end - starts[0]))
	}
	out.jumps++
	for i := range v.slices() {
		slice := v.slice(i)
		out.r.Jump(starts[slice])
		out.nest(out.named(nestedArray(v.dimensions(slice))), nil, v.dimensions(slice), sizes[slice])
		for level := 1; i == 0 && level <= v.levels; level++ {
			out.Int(out.count(min(n, 1<<(vectorBits*level))), false)
		}
	}
	out.jumps--
	out.r.Jump(end)
}

// nest writes the next n values as nested arrays, all full but the innermost.
func (out *Output) nest(array, declared *class, dimensions, n int) {
	out.begin(array, declared, hidden)
	if dimensions == 1 || array.element == nil {
		out.elements(array, n)
		return
	}
	unit := 1 << (vectorBits * (dimensions - 1))
	out.length(n / unit)
	for range n / unit {
		out.nest(array.element, array.element, dimensions-1, unit)
	}
}
