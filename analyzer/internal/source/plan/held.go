package plan

import (
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
)

// A directory that another source deploys is found by convention too, and would be rendered once for each. So a first try
// holds such roots back. If one of them is not dropped after all, the plan is made again with all.

// fewFiles is the most that a root reads which is rendered before the others, as an app that deploys an app of apps is.
const fewFiles = 24

// inTurns sorts the roots into those that are rendered first, those that wait for what the first declare, and those that are held back.
func (p *Plan) inTurns(roots []*Node) (first, later, held []*Node) {
	seemDeployed := p.seemDeployed()
	for _, root := range roots {
		switch {
		case root.Meta().PathIs != render.Package || root.isDeclared():
			first = append(first, root)
		case seemDeployed[root.Source.Path] && !root.HasTemplates():
			held = append(held, root)
		// Which object a reference finds depends on the order of the renders.
		case !p.findsObjects && p.mayHold(root) && len(root.job.Places(root.tree)) > fewFiles:
			later = append(later, root)
		default:
			first = append(first, root)
		}
	}
	return first, later, held
}

// mayHold is false of a chart in a whole plan: with its own values it may name, and so drop, an app that its deployer switches off.
func (p *Plan) mayHold(root *Node) bool {
	return !root.HasTemplates() || p.narrowing != nil && !p.narrowing.needed.Has(root.ID)
}

// splitByDeployers returns the roots that no controller's object among some sources deploys, and the others.
func splitByDeployers(roots, nodes []*Node) (alone, deployed []*Node) {
	entries := map[string]bool{}
	for _, n := range nodes {
		if n.Parent != nil && !n.isByCommand() && n.inputs.Entry != "" {
			entries[n.inputs.Entry] = true
		}
	}
	isDeployed := func(root *Node) bool { return entries[root.entry()] }
	return slices.DeleteFunc(slices.Clone(roots), isDeployed), slices.DeleteFunc(slices.Clone(roots), func(root *Node) bool { return !isDeployed(root) })
}

// seemDeployed returns the directories that an object outside them seems to deploy.
func (p *Plan) seemDeployed() map[string]bool {
	dirs := map[string]bool{}
	for place, file := range p.Tree.Paths {
		for dir := range strings.FieldsSeq(p.Repo.hints[p.Tree.IDAt(place)].deploys) {
			dirs[dir] = dirs[dir] || dir != "." && !strings.HasPrefix(file, dir+"/")
		}
	}
	return dirs
}
