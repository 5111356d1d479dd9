package kustomize

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tolerable/tolerable/analyzer/internal/extract/workloads"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// The schemas of custom kinds are often most of a build's text, and the library copies a value once for each level above it.
// So the first try at a build is given only what is read of them. If a patch then misses its place, the second has them whole.

// shortDefinitions has nil for a document that has to stay as it is.
var shortDefinitions = render.Recent[[]byte]{Room: 64 << 20}

// withShortSchemas shortens the definitions in a resource file. One with a variable stays whole if that is to be substituted, which may fail.
func withShortSchemas(text []byte, substituting bool) []byte {
	isDefinition := func(text []byte) bool { return bytes.Contains(text, []byte("openAPIV3Schema:")) }
	if !isDefinition(text) {
		return text
	}
	documents := bytes.Split(text, []byte("\n---\n"))
	for i, document := range documents {
		if !isDefinition(document) || substituting && bytes.Contains(document, []byte("${")) {
			continue
		}
		if short, _ := shortDefinitions.Get(document, func() ([]byte, error) { return shortDefinition(document), nil }); short != nil {
			documents[i] = short
		}
	}
	return bytes.Join(documents, []byte("\n---\n"))
}

// shortDefinition returns nil for anything but one definition that the library would accept.
func shortDefinition(document []byte) (short []byte) {
	roots, err := doc.ParseStrictly(document)
	if err != nil || len(roots) != 1 || !workloads.ShortenSchemas(doc.Object{Root: roots[0]}) {
		return nil
	}
	if slices.ContainsFunc(roots[0].Entries(), func(n *doc.Node) bool { return !slices.Contains(definitionKeys, n.Key) }) {
		return nil
	}
	for _, entry := range roots[0].Entries() {
		short = fmt.Appendf(short, "%s: %s\n", entry.Key, entry.JSON())
	}
	return short
}

var definitionKeys = []string{"apiVersion", "kind", "metadata", "spec", "status"}
