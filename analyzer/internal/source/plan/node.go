package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/extract/workloads"
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/assign"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Node is a source in its place: under the one that declares it.
type Node struct {
	Source render.Source
	Repo   *Repo
	Parent *Node
	// ID is the same for the same source on both sides of a change.
	ID string
	// Key differs where the source or a file that it is expected to read does.
	Key string
	// Result is nil until the source is rendered.
	Result *engine.Result
	// Assignment says which clusters it is in.
	*assign.Assignment

	tree   *tree.Tree
	inputs render.Inputs
	job    engine.Job
	jobKey string
	// mayDeclare is set for a source that may declare others, and so has to be rendered to finish the plan.
	mayDeclare bool
	// trail is set for a source that a narrow plan has set aside.
	trail trails
	// redeclared is set for a source that is deployed through one that it declares itself.
	redeclared bool
	// unexpanded are its objects that declare sources and could not be followed.
	unexpanded []facts.Unchecked
	// lent are its objects that the declaration of another source refers to.
	lent []facts.Ref
}

func (p *Plan) newNode(s render.Source, parent *Node) *Node {
	view := p.view
	if s.Revision != "" {
		// An object is expanded to a revision only once that has been opened.
		if fixed, err := p.Repo.revision(s.Revision); err == nil {
			view = fixed
		}
	}
	n := &Node{Source: s, Repo: p.Repo, Parent: parent, tree: view.Tree}
	if s.Elsewhere == "" && view.Err() == nil {
		n.inputs = s.Format.Inputs(view, s)
	}
	n.Assignment = p.assignment(n)
	n.ID = strings.Join(slices.Concat([]string{p.Repo.Name, n.Meta().Name, s.Path, s.DeclaredIn, s.Name, s.Namespace}, n.Clusters(nil)), "\x00")
	// What cannot change the output stays out of the key, so that more renders are shared.
	s.Cluster, s.GuessedFrom, s.Doubts, s.Inlined = "", "", nil, nil
	if !n.HasTemplates() { // a chart whose values cannot all be read is rendered with stand-ins for its secrets
		s.Doubt = ""
	}
	n.job = engine.Job{Source: s, Inputs: n.inputs.Paths, Foreign: n.inputs.Foreign, ChartSources: n.inputs.ChartSources, Remotes: p.Repo.Remotes, Kinds: p.Repo.Kinds, KeepData: p.findsObjects}
	if _, hidden := n.tree.Hiding(s.Path); hidden {
		n.job.Inputs = append(slices.Clip(n.job.Inputs), s.Path)
	}
	if n.Meta().PicksManifests && s.Elsewhere == "" {
		n.job.Inputs = append(slices.Clip(n.job.Inputs), submodulesUnder(n.tree, s.Path)...)
	}
	if n.inputs.Anonymous {
		n.job.Source.Name, n.job.Source.DeclaredIn = "", ""
	}
	n.setKeys(n.tree)
	return n
}

func (n *Node) setKeys(t *tree.Tree) {
	n.jobKey = engine.Key(t, n.job)
	n.Key = strings.Join([]string{n.jobKey, n.Source.Name, n.Source.DeclaredIn}, "\x00")
}

// Meta describes the source's format.
func (n *Node) Meta() render.Meta { return n.Source.Format.Meta() }

// HasTemplates reports whether templates write the source's objects from values, so that it can be probed.
func (n *Node) HasTemplates() bool {
	_, has := n.Source.Format.(render.Templater)
	return has
}

// IsTemplate reports whether a file is one of the source's templates.
func (n *Node) IsTemplate(file string) bool {
	templater, has := n.Source.Format.(render.Templater)
	return has && templater.IsTemplate(n.Source, file)
}

// isDeclared reports whether something says how the source is deployed. If not, it was found by convention.
func (n *Node) isDeclared() bool { return n.Source.DeclaredIn != "" || n.Parent != nil }

// MayGetMoreValues reports whether the source, or one that declares it, is a chart that a person or
// a pipeline installs, which may give it values that the repository does not hold.
func (n *Node) MayGetMoreValues() bool {
	for at := n; at != nil; at = at.Parent {
		if at.HasTemplates() && (at.Parent == nil || at.isByCommand()) {
			return true
		}
	}
	return false
}

// entry returns the file that, if another source claims it, means that this one is not deployed on its own.
func (n *Node) entry() string {
	if n.isDeclared() {
		return ""
	}
	return n.inputs.Entry
}

// claims returns the paths that are deployed only through this source.
func (n *Node) claims() []string {
	claims := slices.Clip(n.inputs.Claims)
	if n.Result != nil {
		claims = append(claims, n.Result.Claims...)
	}
	if n.inputs.ClaimsReads {
		claims = append(claims, n.filesRead()...)
	}
	if n.isDeclared() && n.inputs.Entry != "" {
		claims = append(claims, n.inputs.Entry)
	}
	return claims
}

// filesRead returns the files that the render read beyond its inputs.
func (n *Node) filesRead() []string {
	var files []string
	if n.Result != nil {
		for _, read := range n.Result.Reads {
			if read.Op == engine.ReadFile {
				files = append(files, read.Path)
			}
		}
	}
	return files
}

// OwnFiles returns the files of the tree under review that the source's render reads.
func (n *Node) OwnFiles() []string {
	if n.Source.Revision != "" {
		return nil
	}
	var files []string
	for _, place := range n.tree.Expand(slices.Concat(n.job.Inputs, n.filesRead())) {
		if file := n.tree.Paths[place]; !n.job.Hides(file) {
			files = append(files, n.tree.Real(file))
		}
	}
	return files
}

// Files returns all files that shape the source's output, its declarers' last. One may be named twice.
func (n *Node) Files() []string {
	if n.Parent == nil {
		return n.DirectFiles()
	}
	return append(n.DirectFiles(), n.Parent.Files()...)
}

// DirectFiles returns the files that the source reads or is declared in, without those of its declarers.
func (n *Node) DirectFiles() []string {
	files := slices.Concat(n.OwnFiles(), n.Source.Inlined)
	if n.Source.DeclaredIn != "" {
		files = append(files, n.Source.DeclaredIn)
	}
	return files
}

// Reads reports whether a path shapes the source's output. A submodule or an unresolved link does
// so only where the render Needs it, and not for lying in a chart's directory.
func (n *Node) Reads(name string) bool {
	if n.Needs(name) {
		return true
	}
	_, hidden := n.tree.Hiding(name)
	return !hidden && slices.Contains(n.Files(), name)
}

// Needs reports whether the source's render needed a path that is a tree.Opaque.
func (n *Node) Needs(name string) bool {
	if n.Result == nil || n.Source.Revision != "" {
		return false
	}
	return slices.ContainsFunc(n.Result.Opaque, func(needed string) bool { return needed == name || n.tree.Real(needed) == name })
}

func submodulesUnder(t *tree.Tree, dir string) []string {
	var paths []string
	for i, end := t.Under(dir); i < end; i++ {
		if o, is := t.OpaqueAt(i, nil); is && o.Kind == tree.Submodule {
			paths = append(paths, o.Path)
		}
	}
	return paths
}

// ValuesFiles returns the files that hold a release's values, the one that wins first.
func (n *Node) ValuesFiles() []string {
	files := slices.Clone(n.inputs.Values)
	if n.inputs.Defaults != "" && n.Source.Revision == "" {
		files = append(files, n.inputs.Defaults)
	}
	return files
}

// DefaultsFile returns the file that lies under the values of every release of the source's chart, or "".
func (n *Node) DefaultsFile() string { return n.inputs.Defaults }

// GivenFiles returns the values and variables files that the source is rendered with, in the order in which they apply.
func (n *Node) GivenFiles() []string {
	if n.Meta().LastResort {
		return nil // its one values file is the source itself
	}
	values := slices.Clone(n.inputs.Values)
	slices.Reverse(values)
	return slices.Concat(n.inputs.Variables, values)
}

// Label is the path that stands for the source: a local package's directory, or else the file that declares it.
func (n *Node) Label() string {
	s := n.Source
	label := cmp.Or(s.DeclaredIn, s.Path)
	if n.Meta().PathIs == render.Package || slices.Contains(config.Names, s.DeclaredIn) {
		label = cmp.Or(s.Path, s.DeclaredIn)
	}
	if label == "" && n.Parent != nil {
		return n.Parent.Label()
	}
	return label
}

// Doubt names an input of the source, or of one that declares it, that could change placement and cannot be read.
func (n *Node) Doubt() string {
	if n.Source.Doubt == "" && n.Parent != nil && n.Parent.HasTemplates() {
		return n.Parent.Doubt()
	}
	return n.Source.Doubt
}

// Doubts returns the reasons why the source, or one that declares it, may be deployed otherwise than it renders.
func (n *Node) Doubts() (doubts []facts.Unknown) {
	for ; n != nil; n = n.Parent {
		if doubts = append(doubts, n.Source.Doubts...); n.Result != nil {
			doubts = append(doubts, n.Result.Doubts...)
		}
	}
	return doubts
}

// Unchecked returns what could not be checked of a rendered source.
func (n *Node) Unchecked() []facts.Unchecked {
	if n.Result == nil || n.Meta().LastResort {
		return nil
	}
	all := slices.Concat(n.unexpanded, n.Result.Unchecked)
	switch failure := n.Result.Failure; {
	case failure != nil && failure.Supplied:
		all = append(all, facts.Unchecked{Reason: "it was judged with stand-ins for the values that it lacks: " + failure.Error()})
	case failure != nil:
		all = append(all, facts.Unchecked{Reason: failure.Error()})
	case n.Source.Doubt != "":
		all = append(all, facts.Unchecked{Reason: n.Source.Doubt})
	}
	for _, w := range n.Result.Workloads {
		inFailedFile := w.IsBlock() && w.Where.File != "" && n.Result.Failed()
		if text := workloads.Unresolved(w); text != "" && !inFailedFile && w.Addon == nil {
			declaring := ""
			if n.Meta().PathIs == render.Folder {
				declaring = w.Where.File
			}
			all = append(all, facts.Unchecked{Path: declaring, Reason: "the placement of " + w.Kind + " " + w.Name + " holds " + text + ", which is filled in at deploy time"})
		}
	}
	for i := range all {
		all[i].Path = cmp.Or(all[i].Path, n.Label())
	}
	return all
}

// Tree returns the tree that the source is read from.
func (n *Node) Tree() *tree.Tree { return n.tree }
