package blocks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/sieve"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// This file has the signs by which a selector is seen to be for something other than pods.

var (
	// describingGroup matches the API groups whose objects describe, check or change other objects, or set up nodes.
	describingGroup = regexp.MustCompile(`(^|\.)(kyverno\.io|gatekeeper\.sh|kro\.run|karpenter\.sh|apiextensions\.crossplane\.io|(apiextensions|admissionregistration|config|node|storage|networking|resource)\.k8s\.io|kueue\.x-k8s\.io)$`)
	// otherKind matches the kinds, and otherKey the keys of values, that are named for something which is put on nodes and is no pod.
	otherKind = regexp.MustCompile(`(?i)(policy|advertisement|peer|rule|class|profile|volume|healthcheck|(ip|address|config|node)pool|(node|network|kubelet|machine)config(uration)?)$|^(bgp|egress)`)
	otherKey  = regexp.MustCompile(`((network|node|announcement|peering|gateway)polic(y|ies)|advertisements?|bgppeers?|(runtime|storage)class(es)?|persistentvolumes?|(ip|address)pools?|flavors?)$`)
	// otherSettings stand beside a selector that sets up nodes or their network.
	otherSettings = []string{
		"taints", "nodetaints", "cidr", "cidrs", "addresses", "ipaddresspools", "peeraddress", "peerasn", "peerip",
		"interfaces", "nicselector", "desiredstate", "endpointselector", "machineconfigselector",
	}
	// otherSections hold no settings of pods: they are schemas, or what the API server writes.
	otherSections = []string{"openAPIV3Schema", "schema", "status", "managedFields", "annotations", "labels", "matchLabels"}
)

func isObject(n *doc.Node) bool { return n.Str("apiVersion") != "" && n.Str("kind") != "" }

// describesOthers reports whether a map is a schema, or an object whose pins are not its own.
func describesOthers(n *doc.Node) bool {
	if n.Get("properties") != nil && n.Str("type") == "object" {
		return true
	}
	return isObject(n) && describingGroup.MatchString(doc.Object{Root: n}.Group())
}

// placesNoPods reports whether a map's entry is no place for a block.
func placesNoPods(holder *doc.Node, key string) bool {
	// The variables of an Ansible play are read by its own templates, which may put anything beside them.
	isVariables := key == "vars" && holder.Get("hosts") != nil
	return isVariables || slices.Contains(otherSections, key)
}

// selectsForOthers reports whether the names above a selector, or the keys beside it, show that it is for no pod.
func selectsForOthers(path []string, trail []*doc.Node) bool {
	holder := trail[len(trail)-1]
	if holder.Get("containers") != nil {
		return false
	}
	if slices.ContainsFunc(holder.Entries(), func(n *doc.Node) bool { return slices.Contains(otherSettings, plain(n.Key)) }) {
		return true
	}
	for depth, n := range slices.Backward(trail) {
		if isObject(n) {
			return otherKind.MatchString(n.Str("kind"))
		}
		if depth > 0 && otherKey.MatchString(plain(path[depth-1])) {
			return true
		}
	}
	return false
}

// holdsOnlyAnchors reports whether a key at the top is one that, by convention, only holds YAML anchors.
func holdsOnlyAnchors(key string) bool {
	return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "_")
}

func isSwitchedOff(n *doc.Node) bool {
	enabled := n.Get("enabled")
	return enabled != nil && enabled.Kind == doc.Bool && !enabled.True()
}

var undeployed = sieve.MustCompile(`(?i)(^|/)[._]*(tests?|unittests?|testdata|test-data|e2e|fixtures?|snapshots?|golden|examples?|samples?|docs?|crds?|schemas?|vendor)_*/|(^|[/._-])(schema|examples?|samples?|swagger|openapi)([._-][^/]*)?$|_test\.[^/]*$`)

// IsUndeployed reports whether a file's path shows it to be test data, an example or a schema.
func IsUndeployed(file string) bool { return undeployed.MatchString(file) }
