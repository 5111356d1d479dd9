package plan

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/formats"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

const (
	// maxDepth bounds a chain of sources that declare each other, and maxNodes all of a tree's sources.
	maxDepth = 12
	maxNodes = 50_000
)

// sourced is an object with the source that it comes from.
type sourced struct {
	doc.Object
	from *Node
}

// expansion follows what sources declare.
type expansion struct {
	*Plan
	// nodes are the sources that others declare.
	nodes []*Node
	// fresh are the nodes that have not been checked for declarations, and waiting the objects that have not been followed.
	fresh   []*Node
	waiting []sourced
	// referable are the objects that other objects may name, by kind, namespace and name.
	referable map[[3]string][]sourced
	// narrower is nil for a whole plan.
	narrower *narrower
}

// expand returns the roots and all that they declare. With mayHold it leaves out some that others seem to deploy, and returns those apart.
func (p *Plan) expand(ctx context.Context, roots []*Node, mayHold bool) (nodes, held []*Node, err error) {
	e := &expansion{Plan: p, referable: map[[3]string][]sourced{}}
	if e.narrower, err = p.newNarrower(roots); err != nil {
		return nil, nil, err
	}
	p.aside, e.fresh = nil, roots
	var later []*Node
	if mayHold {
		e.fresh, later, held = p.inTurns(roots)
	}
	if err := e.followAll(ctx); err != nil {
		return nil, nil, err
	}
	e.fresh, later = splitByDeployers(later, e.nodes)
	if err := e.followAll(ctx); err != nil {
		return nil, nil, err
	}
	p.aside = slices.DeleteFunc(p.aside, func(n *Node) bool { return n.mayDeclare })
	p.isNarrow = p.isNarrow || len(p.aside) > 0 || slices.ContainsFunc(later, (*Node).HasTemplates)
	held = append(held, later...)
	isHeld := sets.New(held...).Has
	return append(slices.DeleteFunc(slices.Clone(roots), isHeld), e.nodes...), held, nil
}

// followAll follows what the fresh sources declare, and what that does.
func (e *expansion) followAll(ctx context.Context) error {
	for len(e.fresh) > 0 {
		if err := e.renderFresh(ctx); err != nil {
			return err
		}
		// An object that waits for another is followed without it only when nothing else is left that
		// could bring it. Those that may bring objects themselves go first.
		for _, stopWaiting := range []func(render.Expansion) bool{
			func(render.Expansion) bool { return false },
			func(x render.Expansion) bool { return x.MayBringObjects },
			func(render.Expansion) bool { return true },
		} {
			e.follow(ctx, stopWaiting)
			if len(e.fresh) > 0 {
				break
			}
		}
	}
	return ctx.Err()
}

// renderFresh renders the fresh sources that may declare others, and takes in what they give.
func (e *expansion) renderFresh(ctx context.Context) error {
	if err := e.markDeclaring(e.fresh); err != nil {
		return err
	}
	declaring := slices.DeleteFunc(slices.Clone(e.fresh), func(n *Node) bool { return !n.mayDeclare })
	e.fresh = nil
	if err := e.render(ctx, declaring); err != nil {
		return err
	}
	for _, n := range declaring {
		sources := slices.Clone(n.Result.Sources)
		for i := range sources {
			if sources[i].Cluster == "" || slices.Contains(config.Names, n.Source.DeclaredIn) { // a render is not told its source's cluster
				sources[i].Cluster, sources[i].GuessedFrom = n.Source.Cluster, n.Source.GuessedFrom
			}
		}
		e.adopt(n, sources)
		for _, o := range n.Result.Declarers {
			e.waiting = append(e.waiting, sourced{o, n})
		}
		for _, o := range slices.Concat(n.Result.Declarers, n.Result.Data) {
			key := [3]string{o.Kind(), o.Namespace(), o.Name()}
			e.referable[key] = append(e.referable[key], sourced{o, n})
		}
	}
	return nil
}

// markDeclaring finds out which of the sources may declare others, or hold what an object refers to.
func (e *expansion) markDeclaring(nodes []*Node) error {
	for _, n := range nodes {
		mayBeReferredTo := e.findsObjects && !n.HasTemplates() && !n.Meta().LastResort
		n.mayDeclare = e.declaring[n.ID] || n.Meta().Declares || mayBeReferredTo
	}
	open := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return n.mayDeclare || n.Meta().LastResort })
	found, err := e.Repo.mayDeclare(open)
	for _, n := range open {
		n.mayDeclare = found[n]
	}
	if err != nil || e.narrower == nil {
		return err
	}
	return e.narrower.setAside(nodes)
}

// follow expands the waiting objects. One that misses another keeps waiting, unless stopWaiting says otherwise.
func (e *expansion) follow(ctx context.Context, stopWaiting func(render.Expansion) bool) {
	e.waiting = slices.DeleteFunc(e.waiting, func(object sourced) bool {
		if ctx.Err() != nil {
			return false
		}
		comesTooEarly := false
		result := formats.FollowerOf(object.Object).Expand(render.Context{
			FS: e.Repo.Session.Files(ctx, e.Tree, e.Repo.Remotes), Remotes: e.Repo.Remotes, Branch: e.Repo.Branch,
			Revision: func(name string) (fs.FS, error) { return e.Repo.revision(name) },
			Find: func(kind, namespace, name string) (doc.Object, bool) {
				if e.narrower != nil {
					holders, areUnrendered := e.narrower.takeBack(kind, name)
					e.fresh, comesTooEarly = append(e.fresh, holders...), comesTooEarly || areUnrendered
				}
				found := e.referable[[3]string{kind, namespace, name}]
				for _, o := range found {
					if ref := (facts.Ref{Kind: kind, Namespace: namespace, Name: name}); !slices.Contains(o.from.lent, ref) {
						o.from.lent = append(o.from.lent, ref)
					}
				}
				return nearest(object, found)
			},
		}, object.Object)
		if comesTooEarly || result.Waiting && !stopWaiting(result) {
			return false
		}
		object.from.unexpanded = append(object.from.unexpanded, result.Unchecked...)
		e.adopt(object.from, result.Sources)
		return true
	})
}

// nearest picks one of several objects of the same name: the one in the asker's cluster that is closest to it in the repository.
func nearest(asker sourced, found []sourced) (doc.Object, bool) {
	own := asker.from.Clusters(nil)
	best, bestScore := doc.Object{}, -1
	for _, object := range found {
		theirs := object.from.Clusters(nil)
		shared := slices.ContainsFunc(own, func(name string) bool { return slices.Contains(theirs, name) })
		if own != nil && theirs != nil && !shared {
			continue
		}
		score := len(slices.DeleteFunc(upwards(object.File), func(dir string) bool { return !strings.HasPrefix(asker.File, dir) }))
		for _, closer := range []bool{shared, object.from.root() == asker.from.root(), object.from.Parent != nil} {
			if closer {
				score += 100
			}
		}
		if score > bestScore {
			best, bestScore = object.Object, score
		}
	}
	return best, bestScore >= 0
}

// adopt adds the sources that parent declares.
func (e *expansion) adopt(parent *Node, sources []render.Source) {
	excluded := func(name string) bool { return name != "" && e.Repo.Policy.Excludes(name) }
	for _, s := range sources {
		if excluded(s.Path) || excluded(s.DeclaredIn) {
			continue
		}
		child := e.newNode(s, parent)
		depth, again := 0, false
		for at := parent; at != nil; at = at.Parent {
			depth, again = depth+1, again || at.Key == child.Key
		}
		switch {
		case again: // it deploys itself, as the bootstrap of a GitOps controller does
		case depth > maxDepth || len(e.nodes) >= maxNodes:
			parent.unexpanded = append(parent.unexpanded, facts.Unchecked{Reason: "it declares too many sources, or too long a chain of them, to follow"})
			return
		default:
			e.nodes, e.fresh = append(e.nodes, child), append(e.fresh, child)
		}
	}
}
