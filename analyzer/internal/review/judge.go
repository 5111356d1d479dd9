package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/judge/placement"
	"github.com/tolerable/tolerable/analyzer/internal/judge/rules"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// verdict is one head against the base.
type verdict struct {
	world    *World
	findings []*rules.Finding
	// old are the findings that held at the base too.
	old []*rules.Finding
	// clusters are as the head has them, and asIfOn those of them that were also judged with switched-off pools on.
	clusters, asIfOn []*rules.Pairs
	// nodes are the sources that were looked at.
	nodes []*plan.Node

	// told has a name for each finding, by which one that says the same is known.
	told map[string]bool
	// faults and circles are worked out when first asked for.
	faults  map[fault]bool
	circles map[*placement.Cluster]placement.Circles
}

// scenario is one way to pair a cluster of the head with the base.
type scenario struct {
	pairs *rules.Pairs
	kind  scenarioKind
	// counts says which of its findings are the change's doing. The others are for another scenario to find.
	counts func(*rules.Finding) bool
	// unknowns, if set, returns what the scenario itself leaves open for a pod.
	unknowns func(*placement.Pod) []facts.Unknown
}

type scenarioKind int

const (
	asWritten scenarioKind = iota
	poolsSwitchedOn
	assignedByBase
)

// judge applies the rules to a head, in one cluster or, if that is "", in all.
func (r *review) judge(ctx context.Context, head *World, only string) (*verdict, error) {
	v := &verdict{world: head, nodes: head.Nodes(), told: map[string]bool{}}
	changed := head.Own().Nodes
	if r.base != nil {
		changed = differing(head, r.base)
	}
	if !r.whole {
		v.nodes = changed
	}
	var scenarios []scenario
	for _, name := range head.Names() {
		isWanted := (only == "" || name == only) && head.focus.hasCluster(name)
		if isWanted && (r.whole || len(r.changedIn(head, name, changed)) > 0) {
			v.clusters = append(v.clusters, r.pair(head, name))
		}
	}
	if r.whole {
		var err error
		if scenarios, err = r.scenarios(ctx, v, only); err != nil {
			return nil, err
		}
	}

	allPools := sync.OnceValue(func() []facts.Pool { return slices.Concat(head.allPools(), cmp.Or(r.base, head).allPools()) })
	for _, s := range scenarios {
		r.judgeScenario(v, s, allPools)
	}
	if err := r.probeAhead(ctx, head, v.clusters, changed); err != nil {
		return nil, err
	}
	for _, pairs := range v.clusters {
		sources := r.changedIn(head, pairs.Head.Name, changed)
		v.add(r.judgeTolerating(head, pairs.Head.Name, sources, allPools)...)
		// A fault of a source may only explain a finding that is there already, and is then attached to that.
		found, err := r.judgeSources(ctx, head, pairs, sources, slices.Clip(v.findings))
		if err != nil {
			return nil, err
		}
		v.add(found[len(v.findings):]...)
	}
	return v, nil
}

// changedIn returns those of the changed sources that are rendered, and deployed to a cluster.
func (r *review) changedIn(head *World, cluster string, changed []*plan.Node) []*plan.Node {
	var sources []*plan.Node
	for _, n := range changed {
		if n.Result != nil && n.In(cluster, head.Known) && (r.base == nil || !head.isLeftOver(n, r.base)) {
			sources = append(sources, n)
		}
	}
	return sources
}

// pair places a cluster of the head, and pairs it with the base's.
func (r *review) pair(head *World, name string) *rules.Pairs {
	cluster := placement.New(head.Spec(name, cmp.Or(r.base, head)))
	if head.focus != nil {
		return head.focus.clusters[name].With(cluster)
	}
	return rules.Pair(r.comparable.cluster(name), cluster)
}

// scenarios lists the ways in which the verdict's clusters are judged, the plainest first.
func (r *review) scenarios(ctx context.Context, v *verdict, only string) ([]scenario, error) {
	var written, switchedOn []scenario
	if r.base == nil {
		for _, pairs := range v.clusters {
			written = append(written, scenario{pairs: pairs, counts: func(*rules.Finding) bool { return true }})
		}
		return written, nil
	}
	head := v.world
	reassigns := !sameAssignment(r.base.Own().Config, head.Own().Config)
	switchedOff := editedSwitchedOff(head, r.base)
	for _, pairs := range v.clusters {
		renamed, judgedThere := r.underFormerNames(head, pairs.Head)
		written = append(written, scenario{pairs: pairs, counts: func(f *rules.Finding) bool {
			return !judgedThere[f.Pod] && (!reassigns || !r.comesOfAssignment(head, f))
		}})
		written = append(written, renamed...)
		if s := r.switchedOn(head, pairs.Head.Name, switchedOff); s != nil {
			switchedOn, v.asIfOn = append(switchedOn, *s), append(v.asIfOn, s.pairs)
		}
	}
	if !reassigns {
		return slices.Concat(written, switchedOn), nil
	}
	asBefore, reassigned, err := r.asAssignedBefore(ctx, head, only, v.clusters)
	v.world = head.beside(asBefore)
	return slices.Concat(written, switchedOn, reassigned), err
}

// judgeScenario adds to a verdict what a scenario finds, and no plainer one has.
func (r *review) judgeScenario(v *verdict, s scenario, allPools rules.AllPools) {
	found, old := rules.Judge(s.pairs, allPools)
	plainer := v.findings
	for _, f := range found {
		if s.unknowns != nil {
			f.Unless = facts.Union(f.Unless, s.unknowns(f.Pod))
		}
		f.Reassigned = s.kind == assignedByBase
		if s.counts(f) && (s.kind == asWritten || !saysAsMuch(plainer, f)) {
			v.add(f)
		}
	}
	if s.kind != asWritten {
		return
	}
	v.old = append(v.old, old...)
	for _, f := range old {
		r.logDropped(f, "it held before the change too")
	}
}

// saysAsMuch reports whether one of some findings is about the same workload as another, and no less certain.
func saysAsMuch(findings []*rules.Finding, f *rules.Finding) bool {
	for _, other := range findings {
		inItsCluster := f.Reassigned || other.Cluster == f.Cluster
		if inItsCluster && other.IsLoud() && isSameWorkload(other.Pod, f.Pod) && (other.IsCertain() || !f.IsCertain()) {
			return true
		}
	}
	return false
}

// add takes in each finding that no earlier one repeats.
func (v *verdict) add(findings ...*rules.Finding) {
	for _, f := range findings {
		name := fmt.Sprint(f.Identity(), f.IsCertain())
		if _, broken := f.Detail.(rules.Breakage); broken {
			name = "" // the same failure in every cluster is one
		}
		name += f.Instance()
		if !f.OfPod() {
			name += v.world.Node(f.Source).Label()
		}
		if !v.told[name] {
			v.told[name], v.findings = true, append(v.findings, f)
		}
	}
}
