package plan

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Plan is the sources of one tree. Only those that may declare others are rendered to make it.
type Plan struct {
	Repo   *Repo
	Tree   *tree.Tree
	Config *config.Config
	Nodes  []*Node

	view      *render.View
	discovery *render.Discovery
	// findsObjects is set where the tree has objects that refer to others, which any source may then hold.
	findsObjects bool
	// declaring are the IDs of the sources that turned out to declare others, though no hint said so.
	declaring map[string]bool
	removed   removed
	// narrowing is nil for a plan that is to be whole, and aside are the sources that it has left unrendered.
	narrowing *Narrowing
	aside     []*Node
	isNarrow  bool
	// found are the sources that discovery has given.
	found []render.Source
}

// Plan finds the sources of a tree, whose own configuration is c. Without a narrowing it finds them all.
func (r *Repo) Plan(ctx context.Context, t *tree.Tree, c *config.Config, narrowing *Narrowing) (*Plan, error) {
	if r.hints == nil {
		r.hints, r.memo, r.revisions = map[string]hints{}, render.Memo{}, map[string]revision{}
		r.trails, r.mentions = map[string]*trail{}, map[*topic]map[string]bool{declarers: {}}
	}
	p := &Plan{Repo: r, Tree: t, Config: c, view: r.view(t), declaring: map[string]bool{}, narrowing: narrowing}
	err := p.build(ctx)
	if err == nil {
		p.log(ctx)
	}
	return p, err
}

// On plans another tree of the same repository.
func (p *Plan) On(ctx context.Context, t *tree.Tree, c *config.Config) (*Plan, error) {
	next := p.empty(t, c)
	return next, next.build(ctx)
}

func (p *Plan) empty(t *tree.Tree, c *config.Config) *Plan {
	return &Plan{Repo: p.Repo, Tree: t, Config: c, view: p.Repo.view(t), discovery: p.discovery, declaring: maps.Clone(p.declaring)}
}

// build discovers the sources and follows what they declare. It drops those that another turns out to
// deploy, and starts again without them if other objects may have referred to theirs. So that they are
// not rendered twice, it first tries without those that another seems to deploy.
func (p *Plan) build(ctx context.Context) error {
	p.removed = removed{}
	var err error
	if p.found == nil {
		p.found, err = p.discover()
	}
	sources, mayHold := p.found, true
	p.isNarrow = false
	for err == nil {
		roots := make([]*Node, len(sources))
		for i, s := range sources {
			roots[i] = p.newNode(s, nil)
		}
		var held []*Node
		if p.Nodes, held, err = p.expand(ctx, roots, mayHold); err != nil {
			return err
		}
		dropped := deployedByOthers(roots, p.Nodes)
		p.dropUnreached(roots, dropped)
		if slices.ContainsFunc(held, func(root *Node) bool { return !dropped[root] }) {
			mayHold = false
			continue
		}
		if !slices.ContainsFunc(p.Nodes, func(n *Node) bool {
			return dropped[n] && n.Result != nil && len(n.Result.Declarers)+len(n.Result.Data) > 0
		}) {
			p.Nodes = slices.DeleteFunc(p.Nodes, func(n *Node) bool { return n.redeclared || dropped[n.root()] })
			p.settleGuesses()
			p.dropNeedlessCommands()
			p.dropReadByOthers()
			p.assignByNeighbours()
			return p.Tree.Err()
		}
		sources = nil
		for _, root := range roots {
			if !dropped[root] {
				sources = append(sources, root.Source)
			}
		}
	}
	return err
}

func (n *Node) root() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// deployedByOthers returns the roots that are read through another. Of roots that use each other, the last stays.
func deployedByOthers(roots, all []*Node) map[*Node]bool {
	users := map[string][]*Node{}
	for _, n := range all {
		for _, used := range n.claims() {
			users[used] = append(users[used], n)
		}
	}
	dropped := map[*Node]bool{}
	for _, root := range roots {
		for _, at := range upwards(root.entry()) {
			for _, user := range users[at] {
				switch top := user.root(); {
				case top == root:
					root.redeclared = root.redeclared || user != root
				case user.isByCommand() && root.outlastsCommand(user, users):
				case !dropped[top]:
					dropped[root] = true
				}
			}
		}
	}
	return dropped
}

// Render renders the sources that want picks. If one turns out to declare others, the plan is made again with them.
func (p *Plan) Render(ctx context.Context, want func(*Node) bool) error {
	for {
		picked := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return n.Result != nil || !want(n) })
		if err := p.render(ctx, picked); err != nil {
			return err
		}
		foundMore := false
		for _, n := range picked {
			if len(n.Result.Declarers)+len(n.Result.Sources) > 0 && !p.declaring[n.ID] {
				p.declaring[n.ID], foundMore = true, true
			}
		}
		if !foundMore {
			return nil
		}
		if err := p.build(ctx); err != nil {
			return err
		}
	}
}

func (p *Plan) render(ctx context.Context, nodes []*Node) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	p.Repo.Progress.add(0, len(nodes))
	for _, n := range nodes {
		group.Go(func() (err error) {
			defer p.Repo.Progress.add(1, 0)
			n.Result, err = p.Repo.Session.Run(ctx, n.tree, n.job, n.jobKey)
			return err
		})
	}
	return group.Wait()
}

// Probe renders a source that HasTemplates with marked values.
func (n *Node) Probe(ctx context.Context) (*engine.Result, error) {
	job := n.job
	job.Probe = true
	return n.Repo.Session.Run(ctx, n.tree, job, engine.Key(n.tree, job))
}

// RenderWith renders a source that HasTemplates with earlier values, as JSON, in place of those that are missing or empty.
func (n *Node) RenderWith(ctx context.Context, earlier string) (*engine.Result, error) {
	job := n.job
	job.Earlier = earlier
	return n.Repo.Session.Run(ctx, n.tree, job, engine.Key(n.tree, job))
}

// Warm does the renders of these sources and changes nothing, so it may run beside another plan's.
func (p *Plan) Warm(ctx context.Context, nodes []*Node) error {
	var copies []*Node
	for _, n := range nodes {
		if copied := *n; n.Result == nil {
			copies = append(copies, &copied)
		}
	}
	return p.render(ctx, copies)
}
