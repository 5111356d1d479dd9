package plan

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Narrowing makes plans that have only what a change can reach. They set aside, unrendered, each source whose text shows
// that nothing which it declares reads a changed file. Both sides of the change are planned with the same one.
type Narrowing struct {
	changed []string
	// touched has the changed files and the directories above them.
	touched sets.Set[string]
	// forObjects is set where Argo CD or Flux could deploy one of them.
	forObjects bool
	// chartNames are those of the charts that may read one, or declare what does.
	chartNames []string
	// needed are the IDs of the sources that either side has had to render for what they declare.
	needed sets.Set[string]
}

// toolExtensions are those of the files that a shell, Terraform or another tool reads in a language of its own.
var toolExtensions = strings.Fields(".sh .bash .ps1 .mk .tf .tofu .tfvars .hcl .json5 .lock")

// mayBeData reports whether a file may hold objects or values, which Argo CD, Helm and Kustomize take under any name.
func mayBeData(file string) bool {
	return !render.IsInert(file) && !strings.HasPrefix(file, ".github/workflows/") && !slices.Contains(toolExtensions, strings.ToLower(path.Ext(file)))
}

// Toward returns the narrowing for a change of these files, which are sorted.
func Toward(base, head *tree.Tree, changed []string) *Narrowing {
	w := &Narrowing{changed: changed, touched: sets.New("."), needed: sets.New[string]()}
	for _, file := range changed {
		w.touched.Insert(upwards(file)...)
		// A generator of directories notices one that comes or goes, whatever it holds.
		w.forObjects = w.forObjects || mayBeData(file) || !base.IsDir(path.Dir(file)) || !head.IsDir(path.Dir(file))
		for _, name := range upwards(file) {
			if chart := path.Join(name, "Chart.yaml"); base.IsFile(chart) || head.IsFile(chart) || path.Ext(name) == ".tgz" {
				w.chartNames = append(w.chartNames, path.Base(name))
			}
		}
	}
	return w
}

// isReadBy reports whether a changed file is among a source's inputs.
func (w *Narrowing) isReadBy(n *Node) bool {
	return n.Source.Revision == "" && w.touched.HasAny(n.job.Inputs...)
}

// IsNarrow reports whether the plan has set a source aside, and so lacks what that one declares.
func (p *Plan) IsNarrow() bool { return p.isNarrow }

// Widen makes the plan whole.
func (p *Plan) Widen(ctx context.Context) error {
	if p.narrowing = nil; !p.IsNarrow() {
		return nil
	}
	clear(p.declaring)
	return p.build(ctx)
}

// Recall takes back into the plans of a change the sources that were set aside and may refer to an object which it alters or
// which leads to it, and those that another side has needed. now and before are the rendered sources that differ.
// It reports whether a plan has grown.
func Recall(ctx context.Context, sides []*Plan, now, before []*Node) (hasGrown bool, err error) {
	needed, altered := sides[0].narrowing.needed, alteredObjects(now, before)
	for _, p := range sides {
		objects := slices.Concat(altered, p.objectsLeadingToChange())
		for _, n := range p.aside {
			if slices.ContainsFunc(objects, n.trail.maySeek) {
				needed.Insert(n.ID)
			}
		}
	}
	lacksNeeded := func(p *Plan) bool {
		return slices.ContainsFunc(p.aside, func(n *Node) bool { return needed.Has(n.ID) })
	}
	for i := slices.IndexFunc(sides, lacksNeeded); i >= 0 && err == nil; i = slices.IndexFunc(sides, lacksNeeded) {
		hasGrown, err = true, sides[i].build(ctx)
	}
	return hasGrown, err
}

// objectsLeadingToChange returns the objects through which another may come to a changed file, as a release does through a HelmChart.
func (p *Plan) objectsLeadingToChange() (leading []doc.Object) {
	w := p.narrowing
	charts := p.Repo.topicOfWords(slices.Clone(w.chartNames))
	for _, n := range p.Nodes {
		if n.Result == nil {
			continue
		}
		for _, o := range n.Result.Declarers {
			if !slices.Contains(soughtKinds, o.Kind()) {
				continue
			}
			if text := o.Root.JSON(); charts.isIn(text) || w.forObjects && namesPaths(text) {
				leading = append(leading, o)
			}
		}
	}
	return leading
}

// alteredObjects returns the objects that a follower may look for, and that only one side has.
func alteredObjects(now, before []*Node) (altered []doc.Object) {
	sides := [2]map[string]doc.Object{{}, {}}
	for i, nodes := range [][]*Node{now, before} {
		for _, n := range nodes {
			for _, o := range slices.Concat(n.Result.Declarers, n.Result.Data) {
				if slices.Contains(soughtKinds, o.Kind()) {
					sides[i][n.ID+o.File+o.Namespace()+string(o.Root.JSON())] = o
				}
			}
		}
	}
	for i, side := range sides {
		for text, o := range side {
			if _, inBoth := sides[1-i][text]; !inBoth {
				altered = append(altered, o)
			}
		}
	}
	return altered
}

// trails are those of all of a source's files.
type trails []*trail

func (all trails) mayHold(kind, name string) bool {
	return slices.ContainsFunc(all, func(t *trail) bool {
		return slices.ContainsFunc(t.holds, func(held objectName) bool { return held.matches(kind, name) })
	})
}

func (all trails) maySeek(o doc.Object) bool {
	return slices.ContainsFunc(all, func(t *trail) bool {
		return slices.ContainsFunc(t.seeks, func(sought objectName) bool { return sought.matches(o.Kind(), o.Name()) })
	})
}

// narrower decides what one expansion sets aside.
type narrower struct {
	*Plan
	*Narrowing
	// charts finds the chartNames. It is nil where there is none.
	charts *topic
	// homebound are the roots that are render.Homebound, by their paths.
	homebound map[string]*Node
	// searched has, for each kind and name, how many of the sources that are set aside have been searched for it.
	searched map[[2]string]int
}

// newNarrower returns nil for a plan that is to be whole.
func (p *Plan) newNarrower(roots []*Node) (*narrower, error) {
	if p.narrowing == nil {
		return nil, nil
	}
	w := &narrower{Plan: p, Narrowing: p.narrowing, homebound: map[string]*Node{}, searched: map[[2]string]int{}}
	charts := slices.DeleteFunc(slices.Clone(roots), func(n *Node) bool { return !n.HasTemplates() })
	declaring, err := p.Repo.mayDeclare(charts)
	for _, n := range roots {
		w.forObjects = w.forObjects || n.Meta().PathIs == render.Package && w.isReadBy(n)
		if _, is := n.Source.Format.(render.Homebound); is {
			w.homebound[n.Source.Path] = n
		}
	}
	for _, n := range charts {
		if w.isReadBy(n) || declaring[n] && w.forObjects {
			w.chartNames = append(w.chartNames, path.Base(n.Source.Path), n.Source.Name)
		}
	}
	if w.chartNames = distinct(w.chartNames); len(w.chartNames) > 0 {
		w.charts = p.Repo.topicOfWords(slices.Clone(w.chartNames))
	}
	return w, err
}

// setAside takes out of some sources, which are to be rendered for what they declare, those that cannot lead to the change.
func (w *narrower) setAside(nodes []*Node) error {
	candidates := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		_, isHomebound := n.Source.Format.(render.Homebound)
		isSearchable := (n.Meta().Legible || isHomebound) && n.tree == w.Tree && n.Source.Elsewhere == ""
		return !n.mayDeclare || !isSearchable || w.declaring[n.ID] || w.needed.Has(n.ID) || w.isReadBy(n)
	})
	files, err := w.filesWithinReach(candidates)
	if err != nil {
		return err
	}
	var namesChart map[*Node]bool
	if w.charts != nil {
		if namesChart, err = w.Repo.mentioningIn(w.charts, files); err != nil {
			return err
		}
	}
	for _, n := range candidates {
		places, isBounded := files[n]
		if !isBounded || namesChart[n] {
			continue
		}
		settings := n.settingsText()
		all := trails{trailIn(settings)}
		for _, place := range places {
			all = append(all, w.Repo.trails[w.Tree.IDAt(place)])
		}
		if n.inputs.ReadsMore {
			all = append(all, anything)
		}
		namesAnyPath := slices.ContainsFunc(all, func(t *trail) bool { return t.namesPaths })
		if namesAnyPath && w.forObjects || w.charts != nil && w.charts.isIn(settings) {
			continue
		}
		if namesAnyPath || n.HasTemplates() || !n.Meta().Legible { // the names of its objects do not all stand in its text
			all = trails{anything}
		}
		n.mayDeclare, n.trail = false, slices.DeleteFunc(all, func(t *trail) bool { return len(t.holds)+len(t.seeks) == 0 })
		w.aside = append(w.aside, n)
	}
	for _, n := range nodes {
		if n.mayDeclare {
			w.needed.Insert(n.ID)
		}
	}
	return nil
}

// takeBack returns the sources that are still set aside and may hold an object. They are needed from now on.
// It also reports whether any that may hold it has yet to be rendered.
func (w *narrower) takeBack(kind, name string) (needed []*Node, areUnrendered bool) {
	key := [2]string{kind, name}
	for _, n := range w.aside[w.searched[key]:] {
		if n.Result != nil || !n.trail.mayHold(kind, name) {
			continue
		}
		if areUnrendered = true; !n.mayDeclare {
			w.needed.Insert(n.ID)
			n.mayDeclare, needed = true, append(needed, n)
		}
	}
	if !areUnrendered {
		w.searched[key] = len(w.aside)
	}
	return needed, areUnrendered
}

// unescaped gives the texts within JSON much as they were written. Inline values are JSON within JSON.
var unescaped = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")

// settingsText returns the source's settings, for a search of their words.
func (n *Node) settingsText() []byte {
	settings, _ := json.Marshal(n.job.Source) // plain data always encodes
	return []byte(unescaped.Replace(unescaped.Replace(string(settings))))
}

// readTrails reads the files at these places that have no trail yet.
func (r *Repo) readTrails(t *tree.Tree, places []int) error {
	return searchNew(r.trails, t, places, trailIn)
}
