package value

// Head is what the tokens of like values have in common.
type Head struct {
	Kind Kind
	// Elem is the kind of an Array's elements.
	Elem Kind
	// Class is set for the kinds whose tokens have one.
	Class *Class
	// Parts is the number of an Object's or a Tuple's slots. It is 1 for a Seq or an option, and 2 for a Map.
	Parts int
}

// Head returns that of the column's values.
func (c *Column) Head() Head { return Head{c.Kind, c.Elem, c.Class, len(c.Children)} }
