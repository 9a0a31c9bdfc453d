package library

import (
	"strconv"
	"strings"
	"sync"

	"github.com/blockserde/blockserde/plugins/kryo-like/internal/graph"
	"github.com/blockserde/blockserde/sdk/value"
)

// url is the serializer of java.net.URL: its external form. An exact stream has that as
// the one field, and a semantic stream has the parts that Java serialization stores.
type url struct{}

var urlParts = sync.OnceValue(func() *value.Class {
	text, number := value.Type{Name: value.StringClass}, value.Primitive(value.Int)
	return &value.Class{Name: "java.net.URL", Flags: value.IsFinal, Fields: []value.Field{
		{Name: "authority", Type: text}, {Name: "file", Type: text}, {Name: "hashCode", Type: number}, {Name: "host", Type: text},
		{Name: "port", Type: number}, {Name: "protocol", Type: text}, {Name: "ref", Type: text},
	}}
})

func (url) Read(in *graph.Input, c *graph.Class) {
	if in.Exact {
		graph.FieldSerializer{}.Read(in, c)
		return
	}
	text := readString(in, c)
	protocol, rest, ok := strings.Cut(text, ":")
	if !ok {
		in.Corrupt("%.80q is not a URL", text)
	}
	file, ref, hasRef := strings.Cut(rest, "#")
	var authority string
	file, hasAuthority := strings.CutPrefix(file, "//")
	if hasAuthority {
		end := strings.IndexAny(file+"/", "/?")
		authority, file = file[:end], file[end:]
	}
	host, port := hostAndPort(authority)
	optional := func(s string, isThere bool) {
		if isThere {
			in.Tokens.String(s)
		} else {
			in.Tokens.Null()
		}
	}
	in.Tokens.Object(urlParts(), len(urlParts().Fields))
	optional(authority, hasAuthority)
	in.Tokens.String(file)
	in.Tokens.Int(noHashCode)
	in.Tokens.String(host)
	in.Tokens.Int(port)
	in.Tokens.String(protocol)
	optional(ref, hasRef)
}

// hostAndPort returns -1 for no port.
func hostAndPort(authority string) (host string, port int32) {
	host = authority[strings.LastIndexByte(authority, '@')+1:]
	colon := strings.LastIndexByte(host, ':')
	if colon <= strings.LastIndexByte(host, ']') {
		return host, -1
	}
	n, err := strconv.ParseInt(host[colon+1:], 10, 32)
	if err != nil {
		n = -1
	}
	return host[:colon], int32(n)
}

func (url) Write(out *graph.Output, c *graph.Class) {
	out.Expect(value.Object, c)
	if len(out.Tokens.PeekClass().Fields) == len(c.Fields) {
		graph.FieldSerializer{}.Write(out, c)
		return
	}
	parts := map[string]string{}
	for _, slot := range out.OpenObject(c) {
		if k := out.Tokens.Peek(); slot.Field != nil && (k == value.String || k == value.Ref) {
			parts[slot.Field.Name] = nextString(out, c)
		} else {
			out.Tokens.Skip()
		}
	}
	if parts["protocol"] == "" {
		out.Unsupported("a %s needs the field url, or else its protocol and its other parts", c.Name)
	}
	text := parts["protocol"] + ":"
	if parts["authority"] != "" {
		text += "//" + parts["authority"]
	}
	text += parts["file"]
	if ref, ok := parts["ref"]; ok {
		text += "#" + ref
	}
	out.String(text)
}
