package jvm

// Externalizable is a struct that writes and reads itself, like Java's
// Externalizable and Kryo's KryoSerializable in one. The methods may have a
// pointer receiver.
type Externalizable interface {
	// WireShape declares what WriteExternal writes, in the language of
	// [value.ParseWire]: "long, utf, repeat(int, object)". Kryo's bytes cannot be
	// read without it. It is called on the zero value.
	WireShape() string
	WriteExternal(out ObjectOutput) error
	// ReadExternal must read all that WriteExternal wrote.
	ReadExternal(in ObjectInput) error
}

// ObjectOutput takes what an [Externalizable] writes, and holds it to its wire
// shape. After a failure it ignores further calls, and the value fails whatever
// WriteExternal returns. It is valid only during that call.
type ObjectOutput interface {
	// WriteBool also opens an optional group.
	WriteBool(bool)
	WriteInt8(int8)
	WriteChar(Char)
	WriteInt16(int16)
	// WriteInt32 also gives the count of a repeated group.
	WriteInt32(int32)
	WriteInt64(int64)
	WriteFloat32(float32)
	WriteFloat64(float64)
	// WriteUTF is Java's writeUTF and Kryo's writeString.
	WriteUTF(string)
	// WriteBytes writes an int length and the bytes.
	WriteBytes([]byte)
	// WriteObject is Java's writeObject and Kryo's writeClassAndObject.
	WriteObject(any)
	// Err returns the first failure.
	Err() error
}

// ObjectInput gives an [Externalizable] what it wrote. After a failure it
// returns zeros, and the value fails whatever ReadExternal returns. It is valid
// only during that call.
type ObjectInput interface {
	ReadBool() bool
	ReadInt8() int8
	ReadChar() Char
	ReadInt16() int16
	// ReadInt32 fails at the count of a repeated group that the data cannot
	// hold, so such a count is safe to allocate by.
	ReadInt32() int32
	ReadInt64() int64
	ReadFloat32() float32
	ReadFloat64() float64
	ReadUTF() string
	ReadBytes() []byte
	// ReadObject reads an object into what target points to.
	ReadObject(target any)
	// Err returns the first failure.
	Err() error
}
