package doc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// SyntaxError is text that is not YAML or JSON.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse returns the documents of a YAML or JSON file, without the empty ones. With a *SyntaxError it
// still returns the documents before the fault.
func Parse(data []byte) ([]*Node, error) {
	text := asYAML(Text(data))
	documents, err := parse(text, converter{})
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Line = exactLine(text, syntax)
	}
	return documents, err
}

// ParseStrictly is Parse for a tool that turns YAML into JSON as it stands. It refuses what such a tool may:
// a key that is repeated or is no string, and a number that is not finite.
func ParseStrictly(data []byte) ([]*Node, error) {
	return parse(asYAML(Text(data)), converter{isStrict: true})
}

// exactLine finds the line at which a block goes wrong. The library names the one where it begins.
func exactLine(text []byte, fault *SyntaxError) int {
	const largest = 1 << 20
	if len(text) > largest || !strings.Contains(fault.Cause, "expected key") && !strings.Contains(fault.Cause, "expected '-' indicator") && !strings.HasPrefix(fault.Cause, "unknown anchor") {
		return fault.Line
	}
	lines := slices.Collect(bytes.Lines(text))
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, err := parse(slices.Concat(lines[:last+1]...), converter{})
		syntax, failed := errors.AsType[*SyntaxError](err)
		return failed && syntax.Cause == fault.Cause
	})
}

func parse(text []byte, c converter) ([]*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var documents []*Node
	aliases := newAliasCount(text)
	for {
		var raw yaml.Node
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, AsSyntaxError(err)
		}
		if len(raw.Content) == 0 {
			continue
		}
		if err := aliases.add(&raw); err != nil {
			return documents, err
		}
		node := c.convert(raw.Content[0])
		if c.err != nil {
			return documents, c.err
		}
		if node.Kind != Null {
			documents = append(documents, node)
		}
	}
}

var errorLine = regexp.MustCompile(`(?s)\bline (\d+): (.*)`)

// AsSyntaxError takes the line and the cause out of a YAML library's error.
func AsSyntaxError(err error) *SyntaxError {
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		return &SyntaxError{Line: line, Cause: match[2]}
	}
	return &SyntaxError{Line: 1, Cause: strings.TrimPrefix(err.Error(), "yaml: ")}
}

// converter turns one parsed document, whose aliases have been counted, into Nodes.
type converter struct {
	// isStrict is set for ParseStrictly.
	isStrict bool
	err      error
}

func (c *converter) convert(raw *yaml.Node) *Node {
	if raw.Kind == yaml.AliasNode {
		raw = raw.Alias
	}
	node := &Node{Line: raw.Line}
	switch raw.Kind {
	case yaml.MappingNode:
		node.Kind, node.Children = Map, c.entries(raw)
	case yaml.SequenceNode:
		node.Kind, node.Children = List, make([]*Node, len(raw.Content))
		for i, item := range raw.Content {
			node.Children[i] = c.convert(item)
		}
	default:
		node.Kind, node.Text, node.Literal = scalarKind(raw), raw.Value, raw.Style&yaml.LiteralStyle != 0
		if raw.Tag == "!!float" && strings.ContainsAny(raw.Value, "nN") { // .inf and .nan
			c.refuseIfStrict(raw, "is not finite")
		}
	}
	return node
}

// entries converts a mapping. A repeated key keeps its last value, and a merged key yields to a written one.
func (c *converter) entries(raw *yaml.Node) []*Node {
	entries := make([]*Node, 0, len(raw.Content)/2)
	index := make(map[string]int, len(raw.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(raw.Content); i += 2 {
		key, value := raw.Content[i], c.convert(raw.Content[i+1])
		if key.Tag != "!!str" {
			c.refuseIfStrict(key, "is a key that is no string")
		}
		if key.Tag == "!!merge" {
			merged = append(merged, value.Entries()...)
			for _, item := range value.Items() {
				merged = append(merged, item.Entries()...)
			}
			continue
		}
		if (key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode) && c.err == nil {
			c.err = &SyntaxError{Line: key.Line, Cause: "a map or a list stands where a key should"}
		}
		value.Key, value.Line = key.Value, key.Line
		if key.Kind == yaml.AliasNode {
			value.Key = key.Alias.Value
		}
		if at, repeated := index[value.Key]; repeated {
			c.refuseIfStrict(key, "is a repeated key")
			entries[at] = value
			continue
		}
		index[value.Key] = len(entries)
		entries = append(entries, value)
	}
	for _, entry := range merged {
		if _, taken := index[entry.Key]; !taken {
			index[entry.Key] = len(entries)
			entries = append(entries, entry)
		}
	}
	return entries
}

func (c *converter) refuseIfStrict(raw *yaml.Node, why string) {
	if c.isStrict && c.err == nil {
		c.err = &SyntaxError{Line: raw.Line, Cause: raw.Value + " " + why}
	}
}

func scalarKind(raw *yaml.Node) Kind {
	switch raw.Tag {
	case "!!null":
		return Null
	case "!!int", "!!float":
		return Number
	}
	if _, ok := booleans[raw.Value]; ok && (raw.Style == 0 || raw.Tag == "!!bool") {
		return Bool
	}
	return String
}
