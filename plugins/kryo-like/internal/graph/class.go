package graph

import (
	"strings"
	"sync/atomic"

	"github.com/blockserde/blockserde/sdk"
	"github.com/blockserde/blockserde/sdk/value"
)

// Class is a JVM class, ready for use. Many streams share it, so it must not be changed.
type Class struct {
	Form
	Name string
	// Exact and Semantic are the class of its tokens in the two kinds of stream.
	Exact, Semantic *value.Class
	Fields          []Field
	Element         *Class // of an array of objects

	// tag is nil if the class goes by its encodedName.
	tag, encodedName []byte
	// hasStandIn tells that another collection can be written in its place.
	hasStandIn bool
	// tracked tells that references can name its objects, which then begin with a marker.
	tracked bool
	// parameters is nil unless type arguments can bind variables of the class.
	parameters *typeParameters
}

// Unknown reports whether nothing but the class's name is known.
func (c *Class) Unknown() bool {
	_, ok := c.Serializer.(noLayout)
	return ok
}

const (
	// These bound what a Kryo remembers. What it drops is resolved again.
	maxDenseTables  = 16
	maxKeptClasses  = 1 << 11
	longestKeptName = 1 << 10
	// denseIDs is the number of low ids that are found without a map.
	denseIDs = 1024
	// maxDimensions is the JVM's limit on arrays.
	maxDimensions = 255
)

// denseClasses holds the classes with low ids that were resolved under one [sdk.Classes].
type denseClasses struct {
	byID [denseIDs]atomic.Pointer[Class]
}

// classesID identifies an [sdk.Classes], or the lack of one.
type classesID struct {
	id    uint64
	given bool
}

type classKey struct {
	classesID
	name string
}

// resolver turns names into classes for one stream, which sees one class for each name.
type resolver struct {
	kryo      *Kryo
	dense     *denseClasses
	classes   sdk.Classes
	classesID classesID
	local     map[string]*Class
}

func (k *Kryo) newResolver(classes sdk.Classes) resolver {
	r := resolver{kryo: k, classes: classes}
	if classes != nil {
		r.classesID = classesID{classes.ID(), true}
	}
	r.dense, _ = k.dense.Get(r.classesID)
	if r.dense == nil {
		r.dense = new(denseClasses)
		k.dense.Add(r.classesID, r.dense)
	}
	return r
}

// ClassOfKind returns the class of the tokens of a kind that names none.
func (r *resolver) ClassOfKind(k value.Kind) *Class { return r.kryo.byKind[k] }

// ArrayOf returns the class of the arrays of a primitive.
func (r *resolver) ArrayOf(k value.Kind) *Class { return r.kryo.arrays[k] }

// resolve returns a class for any name; using one that is unknown fails later.
func (r *resolver) resolve(name string) (c *Class, err error) {
	c = r.local[name]
	if c != nil {
		return c, nil
	}
	key := classKey{r.classesID, name}
	c, _ = r.kryo.classes.Get(key)
	if c == nil {
		c, err = r.compile(name, nil)
		if err != nil {
			return nil, err
		}
		if len(name) <= longestKeptName {
			r.kryo.classes.Add(key, c)
		}
	}
	if r.local == nil {
		r.local = map[string]*Class{}
	}
	r.local[name] = c
	return c, nil
}

// compile makes a class. Its layout is looked up unless it is given.
func (r *resolver) compile(name string, layout *value.Class) (c *Class, err error) {
	c = &Class{Name: name, tag: r.kryo.Registry.tag(name), encodedName: r.kryo.EncodeName(name), Exact: &value.Class{Name: name}}
	switch form, builtIn := r.kryo.Library.Form(name); {
	case builtIn:
		r.kryo.adoptForm(c, form)
	case strings.HasPrefix(name, "["):
		err = r.compileArray(c)
	case layout != nil:
		err = r.kryo.adoptLayout(c, layout)
	default:
		layout, err = r.lookup(name)
		if err == nil {
			err = r.kryo.adoptLayout(c, layout)
		}
	}
	own := r.kryo.Serializers[name]
	if own != nil && c.Primitive == value.Invalid && name != value.StringClass {
		c.Form = Form{Serializer: own, Final: c.Final}
	}
	if c.Serializer == (DefaultSerializer{}) {
		r.kryo.adoptDefault(c)
	}
	c.tracked = r.kryo.References && c.Primitive == value.Invalid && (!r.kryo.UntrackedEnums || !c.Exact.Is(value.IsEnum))
	c.hasStandIn = own == nil && r.kryo.Library.StandIn(name, value.Type{}) != ""
	c.Semantic = c.Exact
	if c.Family != "" {
		c.Semantic = &value.Class{Name: c.Family}
	}
	return c, err
}

func (r *resolver) lookup(name string) (*value.Class, error) {
	if layout := r.kryo.Layouts[name]; layout != nil || r.classes == nil {
		return layout, nil
	}
	return r.classes.Lookup(name)
}

func (r *resolver) compileArray(c *Class) (err error) {
	element, ok := value.ParseDescriptor(c.Name[1:])
	if !ok || strings.LastIndexByte(c.Name, '[') >= maxDimensions {
		c.Serializer = Unsupported("is no array that a JVM can have")
		return nil
	}
	// Every array class has the modifier final, whatever its elements are.
	c.Form = Form{Serializer: objectArray{}, Final: true, Null: NullAsZero}
	c.Element, err = r.resolve(element.Name)
	return err
}

// maxAncestors bounds the walk up a layout whose parents form a circle.
const maxAncestors = 1 << 10

// supertypes returns the names of a class's parents and interfaces, and its own.
func supertypes(layout *value.Class) (names []string, ok bool) {
	for range maxAncestors {
		names = append(append(names, layout.Name), layout.Interfaces...)
		layout = layout.Super
		if layout == nil {
			return names, true
		}
	}
	return nil, false
}

// adoptLayout gives a class the form that follows from its layout, or from the lack of one.
func (k *Kryo) adoptLayout(c *Class, layout *value.Class) error {
	if layout == nil {
		k.adoptForm(c, k.Library.Default(c.Name, nil, nil))
		return nil
	}
	parents, ok := supertypes(layout)
	if !ok {
		return sdk.ErrUnsupported.Errorf("the layout of class %q is among its own parents", c.Name)
	}
	switch {
	case layout.Super != nil && layout.Super.Is(value.IsEnum) && len(layout.Super.Constants) > 0:
		c.Form, c.Exact = enumForm, layout.Super // a constant with a body of its own
	case layout.Is(value.IsEnum):
		c.Form, c.Exact = enumForm, layout
	case layout.Is(value.KryoSerializable):
		c.Serializer, c.Exact = k.selfWriting(layout.Wire), layout
	default:
		if form := k.Library.Default(c.Name, layout, parents); form.OwnLayout {
			c.Form, c.Exact, c.Fields = form, layout, k.fieldsOf(layout)
		} else {
			k.adoptForm(c, form)
		}
	}
	c.Final = c.Final || layout.Is(value.IsFinal)
	return nil
}

// adoptForm gives a class a form, and the layout that the form describes.
func (k *Kryo) adoptForm(c *Class, form Form) {
	c.Form = form
	if c.Serializer == nil {
		c.Serializer = noLayout{}
	}
	forms := map[string]FieldForm{}
	for _, form := range c.FieldForms {
		f := value.Field{Name: form.Name, Type: form.Type}
		f.Final = k.isFinal(&f)
		c.Exact.Fields, forms[f.Name] = append(c.Exact.Fields, f), form
	}
	c.Fields = k.fieldsOf(c.Exact)
	for i := range c.Fields {
		f := &c.Fields[i]
		f.encoding = forms[f.Name].Encoding
		if forms[f.Name].BareString {
			f.Bare, f.isString = value.String, false
		}
	}
	// The flags come last, since a layout that is KryoSerializable has no fields among its slots.
	c.Exact.Flags = form.Flags
	if c.Final {
		c.Exact.Flags |= value.IsFinal
	}
}
