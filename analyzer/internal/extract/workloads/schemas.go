package workloads

import (
	"slices"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// noteSchema notes where the objects of a custom kind place their pods, by its definition.
// A place that lies within another is left out with that one, since the operator may merge the two.
func noteSchema(s *facts.Surroundings, o doc.Object) {
	var places [][]string
	for _, version := range o.Root.Get("spec", "versions").Items() {
		places = append(places, placesInSchema(version.Get("schema", "openAPIV3Schema", "properties", "spec"), []string{"spec"})...)
	}
	slices.SortFunc(places, slices.Compare)
	places = slices.CompactFunc(places, slices.Equal)
	for _, path := range places {
		if !slices.ContainsFunc(places, func(other []string) bool { return areNested(path, other) }) {
			s.Schemas = append(s.Schemas, facts.PodSchema{Group: o.Root.Str("spec", "group"), Kind: o.Root.Str("spec", "names", "kind"), Path: path})
		}
	}
}

// ShortenSchemas takes out of a custom kind's definition the parts of its schemas that noteSchema does not read.
// It reports false for any other object.
func ShortenSchemas(o doc.Object) bool {
	if !o.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		return false
	}
	for _, version := range o.Root.Get("spec", "versions").Items() {
		if schema := version.Get("schema", "openAPIV3Schema"); schema != nil {
			keepsTolerations(schema)
		}
	}
	return true
}

// keepsTolerations leaves in a map only what leads to a key of that name, and reports whether anything does.
func keepsTolerations(n *doc.Node) bool {
	if n.Kind != doc.Map {
		return false
	}
	n.Children = slices.DeleteFunc(n.Children, func(entry *doc.Node) bool { return entry.Key != "tolerations" && !keepsTolerations(entry) })
	return len(n.Children) > 0
}

func areNested(a, b []string) bool {
	shorter := min(len(a), len(b))
	return len(a) != len(b) && slices.Equal(a[:shorter], b[:shorter])
}

// placesInSchema returns the paths of the maps that take tolerations as a pod does.
func placesInSchema(schema *doc.Node, path []string) [][]string {
	if schema == nil {
		return nil
	}
	var places [][]string
	tolerations := schema.Get("properties", "tolerations")
	if tolerations.Get("items", "properties", "effect") != nil && tolerations.Get("default") == nil {
		places = append(places, path)
	}
	for _, property := range schema.Get("properties").Entries() {
		places = append(places, placesInSchema(property, slices.Concat(path, []string{property.Key}))...)
	}
	for _, each := range []string{"items", "additionalProperties"} {
		places = append(places, placesInSchema(schema.Get(each), slices.Concat(path, []string{"*"}))...)
	}
	return places
}
