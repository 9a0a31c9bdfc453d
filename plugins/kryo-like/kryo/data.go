package kryo

import "github.com/blockserde/blockserde/sdk/value"

// selfWriting is the codec of a KryoSerializable class: an object whose one slot
// is Data. Bare numbers have a fixed width, as Spark's ObjectOutput bridge gives them.
type selfWriting struct {
	steps []value.Step
	// unreadable says why there are no steps. Writing needs none.
	unreadable lacking
}

func newSelfWriting(wire string) selfWriting {
	if wire == "" {
		return selfWriting{unreadable: "writes itself (KryoSerializable) without tags or lengths; declare its wire shape " +
			"on a Go type or through " + registratorKey + ", or compile a serializer in with kryo.WithSerializer"}
	}
	steps, err := value.ParseWire(wire)
	if err != nil {
		return selfWriting{unreadable: lacking("has a bad " + err.Error())}
	}
	return selfWriting{steps: steps}
}

// data reads an object whose Data holds the number of values that read returns.
func (in *Input) data(c *class, read func() int) {
	in.w.Object(c.literal, 1)
	start := in.w.Pos()
	in.w.Data(0)
	in.w.SetCount(start, read())
}

func (s selfWriting) read(in *Input, c *class) {
	if s.steps == nil {
		s.unreadable.read(in, c)
	}
	in.data(c, func() int { return in.steps(s.steps) })
}

func (in *Input) steps(steps []value.Step) (values int) {
	for _, step := range steps {
		values++
		switch {
		case step.Kind == value.Object:
			in.Value()
		case step.Kind == value.String:
			in.w.Raw()
			in.string()
		case step.Kind == value.Array:
			in.rawBytes(in.rawCount(in.Fixed32()))
			values++
		case step.Group != nil:
			values += in.group(step)
		default:
			in.w.Raw()
			in.primitive(step.Kind, fixed)
		}
	}
	return values
}

func (in *Input) group(step value.Step) (values int) {
	var times int
	if step.Kind == value.Int {
		times = in.rawCount(in.Fixed32())
	} else {
		present := in.Bool()
		in.w.Raw()
		if in.w.Bool(present); present {
			times = 1
		}
	}
	in.enter()
	for range times {
		values += in.steps(step.Group)
	}
	in.depth--
	return values
}

func (in *Input) rawCount(n int32) int {
	in.w.Raw()
	in.w.Int(n)
	return in.count(n)
}

func (in *Input) rawBytes(n int) {
	in.w.Raw()
	in.w.Array(value.Byte, in.Bytes(n))
}

func (out *Output) openData(c *class) int {
	if slots := out.openObject(c); len(slots) != 1 || out.r.Peek() != value.Data {
		out.refuse("class %s writes itself (KryoSerializable), but the value has fields instead", c.name)
	}
	return out.r.Data()
}

func (selfWriting) write(out *Output, c *class) {
	for range out.openData(c) {
		if out.r.Peek() != value.Raw {
			out.Value()
			continue
		}
		out.r.Take(value.Raw)
		out.raw(c)
	}
}

func (out *Output) raw(c *class) {
	switch k := out.r.Peek(); {
	case k.IsPrimitive():
		out.primitive(k, fixed)
	case k == value.String:
		out.text(out.r.StringBytes())
	case k == value.Null:
		out.r.Take(k)
		out.Byte(nullString)
	default:
		out.expect(value.Array, c)
		element, bytes := out.r.Array()
		if element != value.Byte {
			out.refuse("class %s writes a bare array of %v, which only bytes can be", c.name, element)
		}
		out.Bytes(bytes)
	}
}

// sizedBytes is the codec of Spark SQL's UnsafeRow and its kin: a size, perhaps
// a number of fields or elements, and the bytes.
type sizedBytes struct {
	selfWriting
	counted bool
}

func (s sizedBytes) read(in *Input, c *class) {
	in.data(c, func() int {
		size, values := in.rawCount(in.Fixed32()), 2
		if s.counted {
			in.rawCount(in.Fixed32())
			values++
		}
		in.rawBytes(size)
		return values
	})
}

// manifest is the codec of Scala's Manifest, which the ClassTag of a primitive
// is: the number of a standard one, or else 0, a class and type arguments.
type manifest struct{}

func (manifest) read(in *Input, c *class) {
	in.data(c, func() (values int) {
		for pending := 1; pending > 0; pending-- {
			if values++; in.rawCount(in.Int(true)) == 0 {
				in.declared(in.table.byKind[value.ClassName])
				pending += in.rawCount(in.Int(true))
				values += 2
			}
		}
		return values
	})
}

func (manifest) write(out *Output, c *class) {
	for range out.openData(c) {
		if out.r.Peek() != value.Raw {
			out.place(out.table.byKind[value.ClassName])
			continue
		}
		out.r.Take(value.Raw)
		out.expect(value.Int, c)
		out.primitive(value.Int, positive)
	}
}
