package review

import (
	"context"
	"path"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/commands"
	"github.com/tolerable/tolerable/analyzer/internal/render/formats"
	"github.com/tolerable/tolerable/analyzer/internal/source/assign"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// mayMatter reports whether any of the changed files could be one that a source or a pool reads.
func mayMatter(base, head *tree.Tree, changed []string) bool {
	readers := formats.With[render.AnyFileReader]()
	return slices.ContainsFunc(changed, func(file string) bool {
		// A generator of directories notices one that comes or goes, whatever it holds.
		if dir := path.Dir(file); !base.IsDir(dir) || !head.IsDir(dir) {
			return true
		}
		isInert := render.IsInert(file) || isIdleWorkflow(base, file) && isIdleWorkflow(head, file)
		return !isInert || slices.ContainsFunc(readers, func(format render.AnyFileReader) bool { return format.MayRead(base, file, !head.IsFile(file)) })
	})
}

func isIdleWorkflow(t *tree.Tree, file string) bool {
	return commands.IsIdleWorkflow(file, func() []byte {
		data, _ := t.ReadFile(file) // one that is missing deploys nothing, and the tree remembers a failure
		return doc.Text(data)
	})
}

// differing returns the sources that are new or changed on this side.
func differing(own, other *World) []*plan.Node {
	type identity struct{ id, key, doubt, clusters string }
	identify := func(n *plan.Node) identity {
		return identity{n.ID, n.Key, n.Doubt(), strings.Join(n.Clusters(own.Known), ",")}
	}
	others := map[identity]*plan.Node{}
	for _, n := range other.Own().Nodes {
		if own.focus.hasSource(n.ID) {
			others[identify(n)] = n
		}
	}
	return slices.DeleteFunc(slices.Clone(own.Own().Nodes), func(n *plan.Node) bool {
		if !own.focus.hasSource(n.ID) {
			return true
		}
		same := others[identify(n)]
		if same == nil {
			return false
		}
		if n.Result == nil || same.Result == nil {
			return true
		}
		// A source that reads more than was expected shows a change only in its result.
		return n.Result == same.Result && slices.Equal(n.Unchecked(), same.Unchecked())
	})
}

// placementChanged renders only the sources that read a changed file, and reports whether they place anything differently.
func (r *review) placementChanged(ctx context.Context, sides [][]*plan.Plan) (bool, error) {
	if err := r.renderChanged(ctx, sides); err != nil {
		return false, err
	}
	if !samePlacement(r.head, r.base) {
		return true, nil
	}
	return r.outgrowsPool(ctx)
}

// renderChanged renders the sources in which the sides differ, and makes the worlds of them.
func (r *review) renderChanged(ctx context.Context, sides [][]*plan.Plan) error {
	worlds, err := r.join(nil, sides...)
	if err != nil {
		return err
	}
	head, base, err := renderDiffering(ctx, worlds[0], worlds[1])
	if err == nil {
		r.setWorlds(head, base)
	}
	return err
}

// samePlacement reports whether two sides, whose differing sources are rendered, place everything alike.
func samePlacement(a, b *World) bool {
	return sameBy(func(r *engine.Result) string { return r.Digest }, a, b)
}

// sameBy reports whether two sides have the same clusters, and in each the same digests.
func sameBy(digest func(*engine.Result) string, a, b *World) bool {
	return slices.Equal(a.Names(), b.Names()) && sameClusters(a.Own().Config, b.Own().Config) &&
		slices.Equal(placementDigests(digest, differing(a, b), a.Known), placementDigests(digest, differing(b, a), a.Known))
}

// renderDiffering returns two worlds with the sources rendered in which they differ.
func renderDiffering(ctx context.Context, head, base *World) (*World, *World, error) {
	// A render may declare further sources, which may differ too.
	for {
		var group errgroup.Group
		waiting := false
		picks := [][]*plan.Node{differing(head, base), differing(base, head)}
		for i, w := range []*World{head, base} {
			waiting = waiting || slices.ContainsFunc(picks[i], func(n *plan.Node) bool { return n.Result == nil })
			group.Go(func() error { return w.Own().Warm(ctx, picks[i]) })
		}
		if err := group.Wait(); err != nil || !waiting {
			return newWorld(head.Plans, head.naming), newWorld(base.Plans, base.naming), err
		}
		for i, w := range []*World{head, base} {
			picked := map[string]bool{}
			for _, n := range picks[i] {
				picked[n.ID] = true
			}
			if err := w.Own().Render(ctx, func(n *plan.Node) bool { return picked[n.ID] }); err != nil {
				return nil, nil, err
			}
		}
	}
}

// placementDigests sums up what sources mean for placement, wherever their files are.
func placementDigests(digest func(*engine.Result) string, nodes []*plan.Node, known assign.Known) []string {
	var all []string
	for _, n := range nodes {
		if own := digest(n.Result); own != "" {
			all = append(all, own+n.Doubt()+strings.Join(n.Clusters(known), ","))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// sameClusters reports whether two configurations declare the same clusters, on whatever lines.
func sameClusters(a, b *config.Config) bool {
	samePool := func(x, y facts.Pool) bool { return reflect.DeepEqual(x.WithoutLines(), y.WithoutLines()) }
	return sameAssignment(a, b) && slices.EqualFunc(a.Clusters, b.Clusters, func(x, y config.Cluster) bool {
		return x.Complete == y.Complete && x.Incomplete == y.Incomplete && x.Inherited == y.Inherited && slices.EqualFunc(x.Pools, y.Pools, samePool)
	})
}
