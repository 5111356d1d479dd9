package workloads

import (
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// steeringWords are in each object that adds to the placement of a Deployment's, a Job's or another plain
// kind's pods, that decides whether it is added, or that places its own pods by theirs.
var steeringWords = []string{
	"kind: Namespace", `"Namespace"`, "'Namespace'", "project.openshift.io/v", "defaultNodeSelector",
	"kyverno.io/v", "mutations.gatekeeper.sh/v", "kueue.x-k8s.io/v", "topologyKey",
}

// MaySteer reports whether a text may hold such an object, without parsing it.
func MaySteer(text []byte) bool {
	return doc.HasAny(text, steeringWords...)
}

// MaySend reports whether a text may make a spawner send pods to another cluster, without parsing it. It has a word of each clusterFrom.
func MaySend(text []byte) bool {
	return doc.HasAny(text, "serverUrl", "kubernetesURL", "runners.kubernetes", "presubmits", "postsubmits", "periodics")
}

// Note adds to s what an object means for the pods of other objects.
func Note(s *facts.Surroundings, o doc.Object) {
	kind, _ := lookUp(o, nil)
	switch {
	case o.Is("", "PersistentVolumeClaim"):
		noteClaim(s, o)
	case o.Is("", "PersistentVolume"):
		noteVolume(s, o)
	case o.Is("storage.k8s.io", "StorageClass"):
		noteStorageClass(s, o)
	case o.Is("node.k8s.io", "RuntimeClass"):
		if scheduling := o.Root.Get("scheduling"); !isLiteral(scheduling) {
			return // its pods are in doubt, as those of a class that is not declared
		}
		s.RuntimeClasses = append(s.RuntimeClasses, facts.RuntimeClass{Name: o.Name(), Added: facts.Added{
			NodeSelector: o.Root.StrMap("scheduling", "nodeSelector"), Tolerations: Tolerations(o.Root.Get("scheduling", "tolerations")),
		}, Overhead: facts.ParseAmounts(o.Root.StrMap("overhead", "podFixed"))})
	case o.Is("", "Namespace"), o.Is("project.openshift.io", "Project"):
		noteNamespace(s, o)
	case defaultSelector(o) != nil:
		s.DefaultSelectors = append(s.DefaultSelectors, facts.DefaultSelector{Name: o.Name(), File: o.File, NodeSelector: defaultSelector(o)})
	case o.Is("argoproj.io", "Rollout") && o.Root.Get("spec", "workloadRef") != nil:
		ref := o.Root.Get("spec", "workloadRef")
		s.Adopted = append(s.Adopted, facts.Ref{Kind: ref.Str("kind"), Namespace: o.Namespace(), Name: ref.Str("name")})
	case o.Is("autoscaling.k8s.io", "VerticalPodAutoscaler"):
		if ref := o.Root.Get("spec", "targetRef"); o.Root.Str("spec", "updatePolicy", "updateMode") != "Off" {
			s.Resized = append(s.Resized, facts.Ref{Kind: ref.Str("kind"), Namespace: o.Namespace(), Name: ref.Str("name")})
		}
	case o.Group() == "kueue.x-k8s.io":
		noteKueue(s, o)
	case o.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		noteSchema(s, o)
	case kind.memberOf != nil:
		s.Members = append(s.Members, kind.memberOf.read(o))
	case o.Group() == "kyverno.io":
		noteKyverno(s, o)
	case o.Group() == "mutations.gatekeeper.sh":
		noteGatekeeper(s, o)
	case o.Is("", "ConfigMap") && noteWorkflowDefaults(s, o):
	case noteRoleDefaults(s, o, kind):
	default:
		noteTemplateUsers(s, o)
		noteUnapplied(s, o)
	}
}

func (m *membership) read(o doc.Object) facts.Member {
	member := facts.Member{
		Of:       facts.Ref{Kind: m.kind, Namespace: o.Namespace(), Name: o.Root.Str(steps(m.nameFrom)...)},
		SpecPath: steps(m.shared), Replaces: facts.No,
	}
	switch {
	case o.Root.Get(steps(m.replacedBy)...) != nil:
		member.Replaces = facts.Yes
	case o.Root.Get(steps(m.maybeReplacedBy)...) != nil:
		member.Replaces = facts.Maybe
	}
	return member
}

// defaultSelector returns the selector that an object gives all of an OpenShift cluster, or nil.
func defaultSelector(o doc.Object) map[string]string {
	text := o.Root.Str("spec", "defaultNodeSelector")
	if text == "" || !o.Is("config.openshift.io", "Scheduler") {
		return nil
	}
	if selector, err := k8slabels.ConvertSelectorToLabelsMap(text); err == nil {
		return selector
	}
	return nil // it is judged as a values block
}

func noteNamespace(s *facts.Surroundings, o doc.Object) {
	ns := facts.Namespace{Name: o.Name(), Labels: o.Root.StrMap("metadata", "labels")}
	annotations := o.Root.Get("metadata", "annotations")
	for _, key := range []string{"scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector"} {
		if selector, err := k8slabels.ConvertSelectorToLabelsMap(annotations.Str(key)); err == nil && len(selector) > 0 {
			ns.NodeSelector = selector
		}
	}
	ns.OwnSelector = annotations.Get("openshift.io/node-selector") != nil
	list := annotations.Str(defaultTolerations)
	ns.Tolerations = Tolerations(embedded(list))
	s.Namespaces = append(s.Namespaces, ns)
	unread := len(ns.Tolerations) == 0 && list != "[]"
	unsure := unread || doc.Placeholder(list+" "+ns.Name) != ""
	if list != "" && unsure {
		s.Mutations = append(s.Mutations, facts.Mutation{
			By: refTo(o), Doubt: facts.DoubtDefaults, Match: facts.Selection{All: []facts.Scope{{Namespaces: patterns(ns.Name)}}},
		})
	}
}
