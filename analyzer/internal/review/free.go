package review

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/judge/placement"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// judgeFreePods is for a change that only adds, removes, renames or relabels workloads that are free. Few sources can bear on those.
func (t *nearby) judgeFreePods(ctx context.Context) (*verdict, error) {
	if err := t.renderAllBut(ctx, t.isNear, everySource); err != nil {
		return nil, err
	}
	pods := slices.Concat(freePodsOnlyIn(t.now, t.before), freePodsOnlyIn(t.before, t.now))
	if t.head.placesAnyBy(pods) {
		return t.giveUp("a workload is placed by one that changes")
	}
	if slices.ContainsFunc(t.head.poolsThatMayServe(t.touched), func(pools []facts.Pool) bool { return !haveRoom(pools, pods) }) {
		return t.giveUp("a changed workload may lack a pool")
	}
	v, err := t.judgeRendered(ctx)
	if v == nil {
		return nil, err
	}
	for _, pairs := range v.clusters {
		for _, p := range pairs.Head.Pods {
			if was := pairs.Before(p); p.IsPinned() && (was == nil || was.Placement() != p.Placement()) {
				return t.giveUp("another object pins a changed workload")
			}
		}
	}
	t.Log.Debug("rendered no more: only workloads with no pin change, and nothing bears on them")
	return v, nil
}

// freePodsOnlyIn returns the free workloads of some sources that the same source among others lacks, or has otherwise.
func freePodsOnlyIn(sources, others []*plan.Node) (pods []*facts.Workload) {
	identify := func(n *plan.Node, w *facts.Workload) string {
		return fmt.Sprint(n.ID, n.Doubt(), w.IsFree(), w.Ref, w.Part, w.Labels, w.Requests, w.UnknownRequests, w.Hook, w.Idle)
	}
	theirs := map[string]bool{}
	for _, n := range others {
		for i := range n.Result.Workloads {
			theirs[identify(n, &n.Result.Workloads[i])] = true
		}
	}
	for _, n := range sources {
		for i := range n.Result.Workloads {
			if w := &n.Result.Workloads[i]; w.IsFree() && !theirs[identify(n, w)] {
				pods = append(pods, w)
			}
		}
	}
	return pods
}

// placesAnyBy reports whether a rendered workload is placed near some pods, or away from them.
func (w *World) placesAnyBy(pods []*facts.Workload) bool {
	selectsOne := func(written *metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(written)
		return err != nil || slices.ContainsFunc(pods, func(pod *facts.Workload) bool { return selector.Matches(labels.Set(pod.Labels)) })
	}
	return slices.ContainsFunc(w.Nodes(), func(n *plan.Node) bool {
		return n.Result != nil && slices.ContainsFunc(n.Result.Workloads, func(other facts.Workload) bool { return slices.ContainsFunc(other.PodSelectors(), selectsOne) })
	})
}

// poolsThatMayServe returns the other lists of pools that one of some clusters may turn out to have. The pins of
// sources that are not rendered can join it with another cluster, or tell which of its pools are its own.
func (w *World) poolsThatMayServe(clusters []string) (lists [][]facts.Pool) {
	for _, name := range w.Names() {
		all, isOwn := w.Pools(name).List, slices.Contains(clusters, name)
		mayJoin := slices.ContainsFunc(clusters, func(own string) bool { return own != name && !w.Known.AreSiblings(own, name) })
		if mayJoin && len(all) > 0 {
			lists = append(lists, all)
		}
		byHome := map[string][]facts.Pool{}
		for _, pool := range all {
			home := pool.Cluster
			if pool.Listed {
				home += pool.At.File
			}
			byHome[home] = append(byHome[home], pool)
		}
		for home, some := range byHome {
			if (isOwn || mayJoin) && home != "" && len(some) < len(all) {
				lists = append(lists, some)
			}
		}
	}
	return lists
}

// haveRoom reports whether each of the workloads is taken by one of the pools.
func haveRoom(pools []facts.Pool, pods []*facts.Workload) bool {
	spec := placement.Spec{Pools: slices.Clone(pools)}
	for _, w := range pods {
		spec.Workloads = append(spec.Workloads, facts.Sourced{Workload: alone(w)})
	}
	return !slices.ContainsFunc(placement.New(spec).Pods, func(p *placement.Pod) bool { return !slices.ContainsFunc(p.Verdicts, placement.Verdict.Takes) })
}
