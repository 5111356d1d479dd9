package review

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/judge/placement"
	"github.com/tolerable/tolerable/analyzer/internal/judge/rules"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// judgeSources adds to found what is wrong with the changed sources themselves.
func (r *review) judgeSources(ctx context.Context, head *World, pairs *rules.Pairs, changed []*plan.Node, found []*rules.Finding) ([]*rules.Finding, error) {
	for _, n := range changed {
		r.unmaskSyntaxError(n)
		was, err := r.was(ctx, n, head)
		failure := n.Result.Failure
		if err == nil && failure != nil {
			var b rules.Breakage
			b, err = r.breakage(ctx, n, was, head)
			found = rules.Scene{Pairs: pairs, Source: n.ID, Breakage: &b}.Ask(rules.OnBreakage, found)
		}
		if err == nil && canBeProbed(n) {
			found, err = r.judgeChart(ctx, head, pairs, n, was, found)
		}
		if err == nil && n.HasTemplates() && r.hasNewChart(n, was, head) {
			found, err = judgeNewChart(ctx, pairs, n, was, found)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// canBeProbed is true of a chart even without a dependency, and without a value that its templates demand.
func canBeProbed(n *plan.Node) bool {
	failure := n.Result.Failure
	return n.HasTemplates() && (!n.Result.Failed() || failure.Cause == render.Unavailable || failure.Cause == render.Demand)
}

// probeAhead does side by side the probes that judgeChart asks for one by one.
func (r *review) probeAhead(ctx context.Context, head *World, clusters []*rules.Pairs, changed []*plan.Node) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, n := range changed {
		if n.Result == nil || !canBeProbed(n) {
			continue
		}
		var was *plan.Node
		if r.base != nil {
			if was = r.base.Node(n.ID); was == nil || was.Result == nil {
				continue // which of its tolerations are new is not known yet
			}
		}
		isJudged := func(pairs *rules.Pairs) bool { return n.In(pairs.Head.Name, head.Known) }
		if (len(r.newTolerations(n, was)) > 0 || r.newTemplates(n, head)) && slices.ContainsFunc(clusters, isJudged) {
			group.Go(func() error {
				_, err := n.Probe(ctx)
				return err
			})
		}
	}
	return group.Wait()
}

// was returns a source as it was at the base, rendered, even if it has been moved or renamed; or nil.
func (r *review) was(ctx context.Context, n *plan.Node, head *World) (*plan.Node, error) {
	if r.base == nil {
		return nil, nil
	}
	was := r.base.Node(n.ID)
	if was == nil {
		was = r.base.Own().Former(n, head.Own())
	}
	if was != nil && was.Result == nil {
		return was, r.base.Own().Render(ctx, func(other *plan.Node) bool { return other == was })
	}
	return was, nil
}

func (r *review) breakage(ctx context.Context, n, was *plan.Node, head *World) (rules.Breakage, error) {
	failure := n.Result.Failure
	b := rules.Breakage{
		Label: n.Label(), Failure: failure, Doubt: n.Doubt(), Doubts: n.Doubts(),
		// An audit does not know what was meant to be supplied, and a kustomization may take values from its environment.
		Declared:         r.base != nil && n.HasTemplates() && n.Parent != nil && (failure.Line > 0 || n.IsTemplate(failure.File)),
		MayGetMoreValues: n.MayGetMoreValues(),
		New:              was == nil, RenderedBefore: was != nil && was.Result != nil && was.Result.Failure == nil,
		TextIsNew: r.base == nil || failure.File == "" || r.Base.ID(failure.File) != head.Own().Tree.ID(failure.File),
	}
	if was != nil && was.Result != nil && was.Result.Failure != nil {
		b.ParsedBefore = was.Result.Failure.Cause != render.Malformed && !was.Result.Failure.MayBeTemplate
	}
	// A source that is now deployed another way was not rendered like this before.
	if b.RenderedBefore && was.Source.DeclaredIn != "" && n.Source.DeclaredIn == "" && n.Parent == nil {
		b.RenderedBefore = false
	}
	lacksValue := failure.Cause == render.Demand || failure.Cause == render.MissingValue
	if !lacksValue || !b.RenderedBefore {
		return b, nil
	}
	earlier, err := was.Probe(ctx)
	if err != nil || earlier.Probe == nil {
		return b, err
	}
	refilled, err := n.RenderWith(ctx, earlier.Probe.Values)
	b.ValueRemoved = err == nil && (refilled.Failure == nil || *refilled.Failure != *failure)
	return b, err
}

// judgeChart probes a chart whose templates or tolerations the change touches.
func (r *review) judgeChart(ctx context.Context, head *World, pairs *rules.Pairs, n, was *plan.Node, found []*rules.Finding) ([]*rules.Finding, error) {
	newLists, newTemplates := r.newTolerations(n, was), r.newTemplates(n, head)
	if len(newLists) == 0 && !newTemplates {
		return found, nil
	}
	probed, err := n.Probe(ctx)
	if err != nil || probed.Probe == nil {
		return found, err
	}
	pods := probed.Probe.Pods
	for _, stray := range probed.Probe.Unread {
		if !slices.Contains(newLists, stray.Path) || takenByValues(n, stray) || usedByAlias(n, stray, probed.Probe.Unread) {
			continue
		}
		taken, err := r.takenByOtherRelease(ctx, head, n, stray)
		if err != nil {
			return nil, err
		}
		if taken {
			continue
		}
		scene := rules.Scene{Pairs: pairs, Source: n.ID, Stray: &stray}
		if meant := rules.MeantFor(stray, pods); meant != nil {
			scene.Pod = pairs.Head.Find(meant.Ref, n.ID)
		}
		found = scene.Ask(rules.OnStray, found)
	}
	isSuspect := func(pod facts.ProbedPod) bool { return rules.Drops(pod, pods) || rules.MissedShared(pod, pods) != "" }
	if !newTemplates || !slices.ContainsFunc(pods, isSuspect) {
		return found, nil
	}
	before, known, err := r.podsBefore(ctx, n, was)
	if !known {
		return found, err
	}
	for _, pod := range pods {
		template := &rules.Template{ProbedPod: pod, Now: pods, Before: before}
		found = rules.Scene{Pairs: pairs, Source: n.ID, Pod: pairs.Head.Find(pod.Ref, n.ID), Template: template}.Ask(rules.OnTemplate, found)
	}
	return found, nil
}

// podsBefore probes the chart at the base, under another release of it if this one is new.
func (r *review) podsBefore(ctx context.Context, n, was *plan.Node) (pods []facts.ProbedPod, known bool, err error) {
	if was == nil && r.base != nil {
		if i := slices.IndexFunc(r.base.Own().Nodes, func(old *plan.Node) bool { return old.HasTemplates() && old.Source.Path == n.Source.Path }); i >= 0 {
			was = r.base.Own().Nodes[i]
		}
	}
	if was == nil {
		return nil, true, nil
	}
	probed, err := was.Probe(ctx)
	if err != nil || probed.Probe == nil || probed.Probe.Failed {
		return nil, false, err
	}
	return probed.Probe.Pods, true, nil
}

// newTolerations returns the paths of the values at which the change adds tolerations.
func (r *review) newTolerations(n, was *plan.Node) []string {
	var paths []string
	if isPartlyRendered(n) {
		return nil
	}
	for at, list := range n.Result.Tolerations {
		var before []corev1.Toleration
		if was != nil && was.Result != nil {
			before = was.Result.Tolerations[at]
		}
		old := placement.SpellTolerations(before)
		if slices.ContainsFunc(placement.SpellTolerations(list), func(t string) bool { return !slices.Contains(old, t) }) && (r.base != nil || !carried(n, list)) {
			paths = append(paths, at)
		}
	}
	return paths
}

// carried reports whether some pod of a source has all of these tolerations, which spares an audit the probe.
func carried(n *plan.Node, list []corev1.Toleration) bool {
	return slices.ContainsFunc(n.Result.Workloads, func(w facts.Workload) bool { return hasAll(w.Tolerations, list) })
}

func hasAll(have, wanted []corev1.Toleration) bool {
	spelt := placement.SpellTolerations(have)
	return !slices.ContainsFunc(placement.SpellTolerations(wanted), func(t string) bool { return !slices.Contains(spelt, t) })
}

func takenByValues(n *plan.Node, stray facts.StrayTolerations) bool {
	return slices.ContainsFunc(n.Result.Workloads, func(w facts.Workload) bool {
		return w.IsBlock() && hasAll(w.Tolerations, stray.Tolerations)
	})
}

// newTemplates reports whether the change edits a chart's templates. An audit, to which all are new,
// goes by whether one of them names a pin and no tolerations.
func (r *review) newTemplates(n *plan.Node, head *World) bool {
	if r.base == nil {
		return n.Result.PinOnly
	}
	return slices.ContainsFunc(n.OwnFiles(), func(file string) bool {
		return n.IsTemplate(file) && r.Base.ID(file) != head.Own().Tree.ID(file)
	})
}
