package review

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// judgeVersions is for a change that only gives pods new version labels, as the bump of a chart does.
// Nothing bears on that but a selector or a policy that names the old version or the new one.
func (t *nearby) judgeVersions(ctx context.Context) (*verdict, error) {
	versions := changedVersions(t.now, t.before)
	naming, err := t.inAllRepositories(func(p *plan.Plan) (sets.Set[string], error) { return p.Naming(versions) })
	if err != nil {
		return nil, err
	}
	if len(naming) > 0 {
		bystanders, err := t.bystanders(t.isNear)
		if err != nil {
			return nil, err
		}
		naming = naming.Difference(bystanders)
	}
	if err := t.render(ctx, t.sides, func(n *plan.Node) bool { return naming.Has(n.ID) }); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.head.Nodes(), func(n *plan.Node) bool { return n.Result != nil && n.Result.MaySelectBy(versions) }) {
		return t.giveUp("pods may be selected by a version that changes")
	}
	v, err := t.judgeRendered(ctx)
	if v != nil {
		t.Log.Debug("rendered no more: only version labels change, and nothing selects by them")
	}
	return v, err
}

// changedVersions returns the values of the version labels that a workload has on only one side.
func changedVersions(now, before []*plan.Node) []string {
	type label struct {
		source string
		engine.Version
	}
	labelsOf := func(nodes []*plan.Node) sets.Set[label] {
		all := sets.New[label]()
		for _, n := range nodes {
			for _, version := range n.Result.Versions() {
				all.Insert(label{n.ID, version})
			}
		}
		return all
	}
	values := sets.New[string]()
	for changed := range labelsOf(now).SymmetricDifference(labelsOf(before)) {
		values.Insert(changed.Value)
	}
	return sets.List(values)
}
