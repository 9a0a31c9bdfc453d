package value

// Room is memory that the consumer of a stream reads in place, such as a slot that two processes share.
type Room interface {
	Bytes() []byte
	// Release ends the use of the bytes.
	Release()
}

const cacheLine = 64

// isWide reports whether a column is worth a part of a room. Another core has read that memory last,
// and a store of a few bytes would wait for it: short values are better copied there all at once.
func (c *Column) isWide() bool {
	const minData = 4 << 10
	return len(c.Data) >= minData && len(c.Data)/cacheLine >= c.Len-len(c.Nulls)
}

// rooms are those that a [ColumnWriter] holds for its batch and for the next. It releases
// one only when no column points into it.
//
// The wide columns share a room as they shared the last batch. A column that outgrows
// its part moves to the heap, as any slice does, and is then copied like a narrow one.
type rooms struct {
	current, next Room
	// wanted tells that the columns are a ColumnWriter's.
	wanted bool
}

// part is where a column's Data was placed in a room.
type part struct {
	offset int    // or 0, if it was not
	heap   []byte // the column's own memory meanwhile
}

// Offer lets the producer of these columns build its next batch in a room, where
// [Columns.InRoom] finds it. It calls reserve only if that pays; reserve may return nil.
func (c *Columns) Offer(reserve func() Room) {
	// A batch of another size tells little of the next.
	size := c.Size()
	if !c.wanted || c.next != nil || size < ColumnBatchSize/2 || size > 2*ColumnBatchSize {
		return
	}
	wide := 0
	walk(c.Roots, func(c *Column) {
		if c.isWide() {
			wide += len(c.Data)
		}
	})
	if wide >= size/2 {
		c.next = reserve()
	}
}

// InRoom is [Columns.Append] for columns that were built in a room: it adds the rest of the batch
// there. It returns nil if they were not, or if the rest does not fit. The room stays the producer's.
func (c *Columns) InRoom() ([]byte, Room) {
	if c.current == nil {
		return nil, nil
	}
	room := c.current.Bytes()
	end, rest := headSize, c.Size()-headSize
	walk(c.Roots, func(c *Column) {
		if c.liesIn(room) {
			end, rest = c.offset+len(c.Data), rest-len(c.Data)
		}
	})
	if end+rest > len(room) {
		return nil, nil
	}
	return c.appendRest(room[:end], 0, room), c.current
}

func (c *Column) liesIn(room []byte) bool {
	return c.offset > 0 && room != nil && len(c.Data) > 0 && &c.Data[0] == &room[c.offset]
}

// changeRoom drops the Data of the wide columns, and gives each its part of the next room.
func (c *Columns) changeRoom() {
	if c.next == nil {
		c.leaveRoom()
		return
	}
	room, size, offset := c.next.Bytes(), c.Size(), cacheLine
	walk(c.Roots, func(c *Column) {
		length, isWide := len(c.Data), c.isWide()
		c.leavePart()
		if isWide {
			share := int(int64(length)*int64(len(room)-cacheLine)/int64(size)) &^ (cacheLine - 1)
			c.part, c.Data = part{offset, c.Data}, room[offset:offset:offset+share]
			offset += share
		}
	})
	if c.current != nil {
		c.current.Release()
	}
	c.current, c.next = c.next, nil
}

// leaveRoom drops the Data that was placed in a room, and releases that.
func (c *Columns) leaveRoom() {
	if c.current != nil {
		walk(c.Roots, (*Column).leavePart)
		c.current.Release()
		c.current = nil
	}
}

func (c *Column) leavePart() {
	if c.offset > 0 {
		c.Data, c.part = c.heap[:0], part{}
	}
}
