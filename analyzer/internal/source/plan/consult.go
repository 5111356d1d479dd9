package plan

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tolerable/tolerable/analyzer/internal/extract/pools"
	"github.com/tolerable/tolerable/analyzer/internal/extract/workloads"
)

var (
	poolSizes = &topic{pools.MaySize}
	// farReaching is what a source may bring to other clusters than its own.
	farReaching = &topic{func(text []byte) bool { return pools.MayHold(text) || workloads.MaySend(text) }}
	steering    = &topic{workloads.MaySteer}
)

// WithSizes returns a copy of the plan in which the sources that may give a pool with a size are rendered too.
func (p *Plan) WithSizes(ctx context.Context) (*Plan, error) {
	next := *p
	next.Nodes, next.declaring = make([]*Node, len(p.Nodes)), maps.Clone(p.declaring)
	for i, n := range p.Nodes {
		next.Nodes[i] = new(*n)
	}
	picked, err := p.Repo.speakingOf(poolSizes, slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return n.Result != nil || n.Meta().LastResort }))
	if err != nil {
		return nil, err
	}
	return &next, next.Render(ctx, func(n *Node) bool { return picked.Has(n.ID) })
}

// Bystanders returns the IDs of the sources whose text shows that they cannot bear on a workload with no pin.
// They give no pool and send no pods away, and if they are near it, they steer no other source's pods and take in nothing else that might.
func (p *Plan) Bystanders(isNear func(*Node) bool) (sets.Set[string], error) {
	isSearchable := func(n *Node) bool {
		readsMore := n.inputs.ReadsMore || n.Source.Elsewhere != ""
		return n.Result == nil && n.Meta().Legible && (!readsMore || !isNear(n))
	}
	searchable := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return !isSearchable(n) })
	reachesFar, farErr := p.Repo.speakingOf(farReaching, searchable)
	steers, steersErr := p.Repo.speakingOf(steering, slices.DeleteFunc(searchable, func(n *Node) bool { return !isNear(n) }))
	all, needed := sets.New[string](), reachesFar.Union(steers)
	for _, n := range p.Nodes { // two may have one ID
		if all.Insert(n.ID); !isSearchable(n) {
			needed.Insert(n.ID)
		}
	}
	return all.Difference(needed), cmp.Or(farErr, steersErr)
}

// Naming returns the IDs of the unrendered sources that may be given one of some words.
func (p *Plan) Naming(words []string) (sets.Set[string], error) {
	unrendered := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return n.Result != nil })
	ids, err := p.Repo.speakingOf(p.Repo.topicOfWords(words), unrendered)
	for _, n := range unrendered {
		if !n.Meta().Legible || n.Source.Elsewhere != "" {
			ids.Insert(n.ID)
		}
	}
	return ids, err
}

// unsearchable are the extensions of archives and programs, whose text does not show what they give.
var unsearchable = []string{".tgz", ".jsonnet"}

// speakingOf returns the IDs of those of the sources whose files or settings speak of a topic, or cannot be searched.
func (r *Repo) speakingOf(about *topic, nodes []*Node) (sets.Set[string], error) {
	// A chart's manual speaks of all that the chart can do, and its changelog of all its versions.
	found, err := r.mentioning(about, nodes, func(_ *Node, file string) bool { return path.Ext(file) != ".md" })
	ids := sets.New[string]()
	for _, n := range nodes {
		isUnsearchable := func(place int) bool {
			_, isOpaque := n.tree.OpaqueAt(place, nil)
			return isOpaque || slices.Contains(unsearchable, path.Ext(n.tree.Paths[place]))
		}
		if found[n] || slices.ContainsFunc(n.job.Places(n.tree), isUnsearchable) || about.isIn(n.settingsText()) {
			ids.Insert(n.ID)
		}
	}
	return ids, err
}
