// Package review takes two trees from their sources to findings with lines and fixes.
package review

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/tolerable/tolerable/analyzer/internal/extract/live"
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/judge/placement"
	"github.com/tolerable/tolerable/analyzer/internal/judge/rules"
	"github.com/tolerable/tolerable/analyzer/internal/review/fix"
	"github.com/tolerable/tolerable/analyzer/internal/review/locate"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Input is what to review.
type Input struct {
	Repo *plan.Repo
	// Base is nil for an audit, and Target is then Head.
	Base, Head, Target *tree.Tree
	Linked             []Linked
	Now                time.Time
	Log                *slog.Logger
	// Extended opens the repositories that a configuration extends.
	Extended config.Opener
	// Live, if set, returns the running clusters. It is called only where the clusters have to be judged.
	Live func() ([]*live.Cluster, error)
}

// Linked is another repository's tree.
type Linked struct {
	Repo *plan.Repo
	Tree *tree.Tree
}

// Result is a finished review.
type Result struct {
	// Head is nil where the change touches nothing that can be read.
	Head     *World
	Findings []Finding
	// Rejudged is set when a change alters a placement fact.
	Rejudged bool
	// Consulted are copies of the sources, among which those are rendered that told the sizes of pools.
	Consulted []*plan.Node
	// Clusters are those that were judged, with their sides paired.
	Clusters  []*rules.Pairs
	Unchecked []Unchecked
	Ignored   int
	// Stale are the ignore entries that silenced nothing.
	Stale []config.Ignore
	// Coverage is set by an audit.
	Coverage *Coverage

	// NeedsOtherRepositories is set where a linked repository or an extended file could change the findings.
	NeedsOtherRepositories bool
	// Linked are the policy's entries of linked, of which the first OwnLinks are not inherited.
	Linked   []string
	OwnLinks int
	// Extended names the repositories whose files were inherited.
	Extended   []string
	Unreadable []Unreadable
}

// Finding is a fault with its line, and its fix if one was seen to work.
type Finding struct {
	rules.Graded
	Spot  locate.Spot
	Edits []fix.Edit
}

type review struct {
	Input
	diff       *locate.Diff
	policy     *config.Config
	base, head *World
	// layers are the extended files that lie under both sides.
	layers []config.Layer
	// comparable is the base that the head and every experiment are held against.
	comparable  *comparableBase
	sourcePools sourcePools
	// running are the live clusters, once they have been asked for.
	running []*live.Cluster
	// whole is set when placement has changed, so that the clusters have to be judged.
	whole bool
	// requestsGrow is set when a workload requests more than it did.
	requestsGrow bool
	// ownLinks counts the policy's entries of linked that are not inherited.
	ownLinks int
	// unreadable are the files that the review goes without. extendsUnreadable is set where the change itself names one.
	unreadable        []Unreadable
	extendsUnreadable bool
	// consulted are the sources as they were planned to learn the sizes of pools.
	consulted []*plan.Node
	// trials counts the experiments so far, and latest has the last of them.
	trials int
	latest []*trial
	// triedWorkloads is what counts against maxTriedWorkloads.
	triedWorkloads int
	notes          []Unchecked
	// used are the ignore entries that have silenced a finding.
	used map[config.Ignore]bool
}

func newReview(in Input) *review {
	return &review{Input: in, diff: locate.NewDiff(in.Base, in.Head), sourcePools: sourcePools{}, used: map[config.Ignore]bool{}}
}

// Run reviews a change, or audits a tree.
func Run(ctx context.Context, in Input) (*Result, error) {
	r := newReview(in)
	before, after, err := r.configs()
	if err != nil {
		return nil, err
	}
	var edited []edit
	if in.Base != nil {
		if edited, err = r.findEdits(ctx); err != nil {
			return nil, err
		}
	}
	result := &Result{}
	var v *verdict
	if in.Base == nil || mayMatter(in.Base, in.Head, r.diff.Changed()) {
		if v, err = r.findFaults(ctx, before, after, edited, result); err != nil {
			return nil, err
		}
	} else {
		r.Log.Debug("rendered nothing: no source can read any of the changed files")
	}
	result.Linked, result.OwnLinks, result.Unreadable = r.policy.Linked, r.ownLinks, r.unreadable
	for _, layer := range r.layers {
		result.Extended = append(result.Extended, layer.Name)
	}
	result.NeedsOtherRepositories = r.needsOtherRepositories(edited, result)
	if in.Base == nil {
		var clusters []*placement.Cluster
		for _, pairs := range v.clusters {
			clusters = append(clusters, pairs.Head)
		}
		result.Coverage, err = Cover(r.head, clusters)
		return result, err
	}
	notes, err := r.account(ctx, edited, v)
	for _, note := range notes {
		graded, kept := r.underPolicy(note.Finding, note.Spot.File, false, result)
		if kept && !note.isAnswered(graded.Severity, result.Findings) {
			result.Findings = append(result.Findings, Finding{Graded: graded, Spot: note.Spot})
		}
	}
	return result, err
}

// findFaults renders and judges the head, and adds to the result each fault with its line and its fix.
func (r *review) findFaults(ctx context.Context, before, after *config.Config, edited []edit, result *Result) (*verdict, error) {
	r.Repo.Session.Prepare()
	v, err := r.judgeHead(ctx, before, after, edited)
	if err != nil {
		return nil, err
	}
	r.head = v.world
	*result = Result{Head: r.head, Rejudged: r.whole && r.base != nil, Consulted: r.consulted, Clusters: v.clusters, Unchecked: r.unchecked(v)}
	kept, err := r.silence(ctx, v.findings, result)
	if err != nil {
		return nil, err
	}
	for i, f := range kept {
		found := Finding{Graded: f}
		if found.Spot, err = r.locate(ctx, f.Finding); err != nil {
			return nil, err
		}
		if r.Base != nil && f.Blames[0].Required && found.Spot.File == "" {
			r.Log.Debug("dropped a finding: no changed line brings it in", "rule", f.Rule.ID, "cluster", f.Cluster)
			continue
		}
		if r.Base != nil && i < maxFixed && r.triedWorkloads < maxTriedWorkloads {
			if found.Edits, err = r.fix(ctx, found, v); err != nil {
				return nil, err
			}
		}
		result.Findings = append(result.Findings, found)
	}
	return v, nil
}

// judgeHead judges the head with as few sources rendered as the change allows. Each try that takes fewer can only pass it.
func (r *review) judgeHead(ctx context.Context, before, after *config.Config, edited []edit) (*verdict, error) {
	sides, err := r.planSides(ctx, before, after, r.narrowing(ctx, edited))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(sides...), (*plan.Plan).IsNarrow) {
		if v, err := r.judgeNarrowly(ctx, sides); v != nil || err != nil {
			return v, err
		}
	}
	if sides, err = r.open(ctx, sides); err != nil {
		return nil, err
	}
	if r.whole && r.base != nil {
		if v, err := r.judgeNearby(ctx, sides, edited); v != nil || err != nil {
			return v, err
		}
	}
	return r.judgeAll(ctx, sides)
}

// unchecked returns what could not be checked, and marks what the change touches.
func (r *review) unchecked(v *verdict) []Unchecked {
	all, touched := r.head.Unchecked(v.nodes), map[facts.Unchecked]bool{}
	if r.base != nil {
		for _, n := range differing(r.head, r.base) {
			for _, u := range n.Unchecked() {
				touched[u] = true
			}
		}
		for i, u := range all {
			changed := touched[u.Unchecked] || r.diff.Has(u.Path)
			all[i].Touched = changed && u.Repo == r.Repo
		}
	}
	return append(r.notes, all...)
}

// Load renders all of a tree, to answer questions about it.
func Load(ctx context.Context, in Input) (*World, error) {
	r := newReview(in)
	_, after, err := r.configs()
	if err != nil {
		return nil, err
	}
	sides, err := r.planSides(ctx, nil, after, nil)
	if err == nil {
		sides, err = r.open(ctx, sides)
	}
	if err == nil {
		err = r.render(ctx, sides, everySource)
	}
	return r.head, err
}

// planSides plans the head and, unless this is an audit, the base.
func (r *review) planSides(ctx context.Context, before, after *config.Config, narrowing *plan.Narrowing) ([][]*plan.Plan, error) {
	own, err := r.Repo.Plan(ctx, r.Head, after, narrowing)
	if err != nil || r.Base == nil {
		return [][]*plan.Plan{{own}}, err
	}
	was, err := r.Repo.Plan(ctx, r.Base, before, narrowing)
	return [][]*plan.Plan{{own}, {was}}, err
}

// open makes the plans whole, and renders the sources in which the sides differ. Where the clusters have
// to be judged, it returns the plans of each side, with those of the linked repositories.
func (r *review) open(ctx context.Context, sides [][]*plan.Plan) ([][]*plan.Plan, error) {
	var err error
	for _, side := range sides {
		if err = side[0].Widen(ctx); err != nil {
			return nil, err
		}
	}
	r.whole = true
	if r.Base != nil {
		if r.whole, err = r.placementChanged(ctx, sides); err != nil || !r.whole {
			return nil, err
		}
	}
	linked, err := r.planAllLinked(ctx)
	if err != nil {
		return nil, err
	}
	for i := range sides {
		sides[i] = append(sides[i], linked...)
	}
	if r.Live != nil {
		r.running, err = r.Live()
	}
	return sides, err
}

// judgeAll judges the head, with every source rendered if the clusters have to be judged.
func (r *review) judgeAll(ctx context.Context, sides [][]*plan.Plan) (*verdict, error) {
	if r.whole {
		if err := r.render(ctx, sides, everySource); err != nil {
			return nil, err
		}
	}
	return r.judge(ctx, r.head, "")
}

func everySource(*plan.Node) bool { return true }

// render renders the sources that want picks, and makes the worlds of them.
func (r *review) render(ctx context.Context, sides [][]*plan.Plan, want func(*plan.Node) bool) error {
	if err := renderAll(ctx, slices.Concat(sides...), want); err != nil {
		return err
	}
	worlds, err := r.join(r.running, sides...)
	r.setWorlds(worlds...)
	return err
}

func renderAll(ctx context.Context, plans []*plan.Plan, want func(*plan.Node) bool) error {
	for _, p := range plans {
		if err := p.Render(ctx, want); err != nil {
			return err
		}
	}
	return nil
}

// setWorlds takes the head and, unless this is an audit, the base.
func (r *review) setWorlds(worlds ...*World) {
	r.head = worlds[0]
	if len(worlds) > 1 {
		r.base = worlds[1]
		r.comparable = newComparableBase(r.base, r.head)
	}
}

func (r *review) worlds() []*World {
	if r.base == nil {
		return []*World{r.head}
	}
	return []*World{r.head, r.base}
}
