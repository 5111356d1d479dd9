package review

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// nearby is a try at a change that alters placement in some clusters, with only those sources rendered that can bear on it.
// It can only pass the change.
type nearby struct {
	*review
	sides  [][]*plan.Plan
	edited []edit
	// now and before are the sources that differ, and touched their clusters.
	now, before []*plan.Node
	touched     []string
}

// judgeNearby returns nil wherever all sources have to be judged.
func (r *review) judgeNearby(ctx context.Context, sides [][]*plan.Plan, edited []edit) (*verdict, error) {
	t := &nearby{review: r, sides: sides, edited: edited, now: differing(r.head, r.base), before: differing(r.base, r.head)}
	changed := slices.Concat(t.now, t.before)
	switch {
	case !slices.Equal(r.head.Names(), r.base.Names()) || !sameClusters(r.head.Own().Config, r.base.Own().Config) || slices.ContainsFunc(changed, makesNodes):
		return t.giveUp("the clusters themselves change")
	case len(r.running) > 0:
		return t.giveUp("only that shows which cluster a running one is")
	}
	t.touched = slices.DeleteFunc(slices.Clone(r.head.Names()), func(cluster string) bool {
		return !slices.ContainsFunc(changed, func(n *plan.Node) bool { return n.In(cluster, r.head.Known) || r.head.sendsTo(n, cluster) })
	})
	if sameBy((*engine.Result).DigestWithoutVersions, r.head, r.base) {
		if v, err := t.judgeVersions(ctx); v != nil || err != nil {
			return v, err
		}
	}
	if sameBy((*engine.Result).DigestWithoutFreePods, r.head, r.base) {
		if v, err := t.judgeFreePods(ctx); v != nil || err != nil {
			return v, err
		}
	}
	return t.judgeTouchedClusters(ctx)
}

func (t *nearby) giveUp(why string) (*verdict, error) {
	t.Log.Debug("rendering more sources: " + why)
	return nil, nil
}

func (t *nearby) isNear(n *plan.Node) bool {
	// The clusters of a linked repository are not known yet.
	return n.Repo != t.Repo || slices.ContainsFunc(t.touched, func(cluster string) bool { return n.In(cluster, t.head.Known) })
}

// inAllRepositories returns the IDs of the sources that search gives for any repository.
func (t *nearby) inAllRepositories(search func(*plan.Plan) (sets.Set[string], error)) (sets.Set[string], error) {
	all := sets.New[string]()
	for _, p := range t.sides[0] { // the base differs only in sources that are rendered
		own, err := search(p)
		if err != nil {
			return nil, err
		}
		all = all.Union(own)
	}
	return all, nil
}

func (t *nearby) bystanders(isNear func(*plan.Node) bool) (sets.Set[string], error) {
	return t.inAllRepositories(func(p *plan.Plan) (sets.Set[string], error) { return p.Bystanders(isNear) })
}

// renderAllBut renders the sources but for the bystanders that isSpared picks.
func (t *nearby) renderAllBut(ctx context.Context, isNear, isSpared func(*plan.Node) bool) error {
	bystanders, err := t.bystanders(isNear)
	if err != nil {
		return err
	}
	return t.render(ctx, t.sides, func(n *plan.Node) bool { return !bystanders.Has(n.ID) || !isSpared(n) })
}

// judgeRendered returns nil unless the sources that are rendered settle the change.
func (t *nearby) judgeRendered(ctx context.Context) (*verdict, error) {
	v, err := t.judge(ctx, t.head, "")
	if err != nil {
		return nil, err
	}
	if len(v.findings) > 0 {
		return t.giveUp("the others may bear on a finding")
	}
	notes, err := t.account(ctx, t.edited, v)
	if err != nil {
		return nil, err
	}
	if len(notes) > 0 {
		return t.giveUp("the others may bear on an edit that has no verdict")
	}
	return v, nil
}

// judgeTouchedClusters leaves out the sources of the other clusters.
func (t *nearby) judgeTouchedClusters(ctx context.Context) (*verdict, error) {
	names := t.head.Names()
	// A values file that nothing reads is judged with the defaults of all charts.
	if len(t.touched) == len(names) || slices.ContainsFunc(t.now, func(n *plan.Node) bool { return n.Meta().LastResort }) {
		return t.giveUp("the change may touch any cluster")
	}
	// A hub keeps the pools of other clusters among its own sources.
	if slices.ContainsFunc(slices.Concat(t.now, t.before), func(n *plan.Node) bool { return n.Result.HasPools() }) {
		return t.giveUp("a changed pool may be of any cluster")
	}
	isFar := func(n *plan.Node) bool { return !t.isNear(n) }
	if err := t.renderAllBut(ctx, func(*plan.Node) bool { return false }, isFar); err != nil {
		return nil, err
	}
	if err := t.renderSomeOf(ctx, t.loosePools()); err != nil {
		return nil, err
	}
	if !slices.Equal(t.head.Names(), names) || len(t.loosePools()) > 0 {
		return t.giveUp("the pins of all clusters tell which of them a pool belongs to")
	}
	v, err := t.judgeRendered(ctx)
	if v != nil {
		t.Log.Debug("rendered no more: the change touches no other cluster")
	}
	return v, err
}

// loosePools returns the clusters to which a source gives pools, and that no rendered workload names too. "" stands for no named cluster.
func (t *nearby) loosePools() sets.Set[string] {
	loose := sets.New[string]()
	for _, w := range t.worlds() {
		deploying, withPools := sets.New[string](), sets.New[string]()
		for _, n := range w.Nodes() {
			found, clusters := t.found(n), n.Clusters(nil)
			if len(found.Pins) > 0 && !found.Infrastructure {
				deploying.Insert(clusters...)
			}
			if len(found.Pools) > 0 && clusters == nil {
				withPools.Insert("")
			} else if len(found.Pools) > 0 {
				withPools.Insert(clusters...)
			}
		}
		loose = loose.Union(withPools.Difference(deploying))
	}
	return loose
}

// renderSomeOf renders a few more sources of each of some clusters, which most likely shows that workloads are deployed there.
func (t *nearby) renderSomeOf(ctx context.Context, clusters sets.Set[string]) error {
	const few = 4
	picked, counts := sets.New[string](), map[string]int{}
	for _, n := range t.head.Nodes() {
		for _, cluster := range n.Clusters(nil) {
			if n.Result == nil && clusters.Has(cluster) && counts[cluster] < few {
				counts[cluster]++
				picked.Insert(n.ID)
			}
		}
	}
	return t.render(ctx, t.sides, func(n *plan.Node) bool { return picked.Has(n.ID) })
}
