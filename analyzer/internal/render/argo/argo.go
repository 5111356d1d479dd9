// Package argo reads Argo CD's Applications and ApplicationSets.
package argo

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/render/kustomize"
	"github.com/tolerable/tolerable/analyzer/internal/render/manifest"
	"github.com/tolerable/tolerable/analyzer/internal/render/values"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

const group = "argoproj.io"

// doubtAnnotation is how an ApplicationSet tells that an Application was generated from too little.
const doubtAnnotation = "tolerable.invalid/doubt"

// Follower reads Applications and ApplicationSets.
type Follower struct{}

// versionInSentence matches the API version as the description in a schema quotes it.
var versionInSentence = regexp.MustCompile(regexp.QuoteMeta(group) + `/v1\w*" (for|or|and|is) `)

// Mentioned reports whether a text may hold an Application or ApplicationSet.
func (Follower) Mentioned(text []byte) bool {
	versions := bytes.Count(text, []byte(group+"/v1"))
	return versions > 0 && bytes.Contains(text, []byte("Application")) && versions > len(versionInSentence.FindAllIndex(text, -1))
}

// Finds returns nothing, since an Application holds all its settings.
func (Follower) Finds() []string { return nil }

// NamesPaths is true of every Application.
func (f Follower) NamesPaths(text []byte) bool { return f.Mentioned(text) }

// Keep reports whether Expand reads the object.
func (Follower) Keep(o doc.Object) bool {
	return o.Is(group, "Application") || o.Is(group, "ApplicationSet")
}

// Expand returns what an Application or ApplicationSet deploys.
func (Follower) Expand(c render.Context, o doc.Object) render.Expansion {
	a := &application{Context: c, object: o, sources: sourcesOf(o.Root)}
	if o.Kind() == "ApplicationSet" {
		a.expandSet()
		return a.out
	}
	for _, source := range a.sources {
		a.expand(source)
	}
	letLastWin(a.out.Sources)
	return a.out
}

// letLastWin tells each source of those after it, since Argo CD applies the last of two objects that
// have the same name. A render sees one revision, so sources of another are left out.
func letLastWin(sources []render.Source) {
	for i, s := range sources {
		for _, later := range sources[i+1:] {
			if !later.Unread && later.Revision == s.Revision {
				sources[i].ReplacedBy = append(sources[i].ReplacedBy, later)
			}
		}
	}
}

type application struct {
	render.Context
	object  doc.Object
	sources []*doc.Node
	out     render.Expansion
}

func sourcesOf(app *doc.Node) []*doc.Node {
	if several := app.Get("spec", "sources").Items(); len(several) > 0 {
		return several
	}
	if one := cmp.Or(app.Get("spec", "sourceHydrator", "drySource"), app.Get("spec", "source")); one != nil {
		return []*doc.Node{one}
	}
	return nil
}

func (a *application) uncheckedf(format string, args ...any) {
	a.out.Unchecked = append(a.out.Unchecked,
		gitops.Uncheckedf(a.object.File, "%s %s: %s", a.object.Kind(), a.object.Name(), fmt.Sprintf(format, args...)))
}

func (a *application) expand(source *doc.Node) {
	destination := a.object.Root.Get("spec", "destination")
	s := render.Source{
		Name: gitops.Name(a.object.Name()), Namespace: gitops.Name(destination.Str("namespace")), Cluster: cluster(destination),
		DeclaredIn: a.object.File, Doubt: a.object.Root.Str("metadata", "annotations", doubtAnnotation),
		Doubts: slices.Concat(applicationDoubts(a.object.Root), sourceFields.Doubts(source)),
	}
	address, version := source.Str("repoURL"), source.Str("targetRevision")
	switch {
	case strings.HasPrefix(address, "oci://"): // Argo CD takes such a URL whole, and passes over chart
		a.addRelease(s, source, render.ParseChartRef("", address, version))
	case source.Str("chart") != "":
		if !strings.Contains(address, "://") {
			address = "oci://" + address
		}
		a.addRelease(s, source, render.ParseChartRef(address, source.Str("chart"), version))
	case source.Str("path") != "" || source.Str("ref") == "": // a source with a ref alone only lends its files
		a.expandGit(s, source)
	}
}

// cluster names a destination, and is empty for the cluster that Argo CD runs in.
func cluster(destination *doc.Node) string {
	name := destination.Str("name")
	if server, err := url.Parse(destination.Str("server")); name == "" && err == nil {
		name = server.Hostname()
	}
	if name == "in-cluster" || strings.HasPrefix(name, "kubernetes.default") || strings.Contains(name, "{") {
		return ""
	}
	return name
}

func (a *application) expandGit(s render.Source, source *doc.Node) {
	address := source.Str("repoURL")
	dir, inside := render.Join(".", source.Str("path"))
	if !inside || gitops.HasVariable(dir) {
		a.uncheckedf("its path %s cannot be resolved", source.Str("path"))
		return
	}
	tree, revision, err := gitops.Open(a.Context, source.Str("targetRevision"), false)
	if !a.isHere(address, gitops.IsDir(tree, dir)) {
		a.expandElsewhere(s, source, dir)
		return
	}
	if err != nil {
		a.uncheckedf("%v", err)
	} else if revision == "" {
		s.Doubts = append(s.Doubts, gitops.BranchDoubts(a.Context, source.Str("targetRevision"))...)
	}
	s.Path, s.Revision, s.Unread = dir, revision, err != nil
	a.expandDirectory(s, a.withOverrides(&s, tree, source), tree)
}

// expandElsewhere adds a directory of another repository.
func (a *application) expandElsewhere(s render.Source, source *doc.Node, dir string) {
	address, revision := source.Str("repoURL"), source.Str("targetRevision")
	chart := render.GitChart(address, dir, revision)
	if source.Get("helm") != nil { // its values can be judged even if it cannot be had
		a.addRelease(s, source, chart)
		return
	}
	found, err := gitops.Elsewhere(a.FS, address, revision, dir)
	if err == nil && !gitops.IsDir(a.FS, found) {
		err = fmt.Errorf("%s has no such directory", render.Redact(address))
	}
	if err != nil {
		a.uncheckedf("it deploys %s of another repository, and %v", dir, err)
		a.out.Sources = append(a.out.Sources, values.InDeclarer(s, source)...)
		return
	}
	first := len(a.out.Sources)
	s.Path = found
	a.expandDirectory(s, source, a.FS)
	for i := first; i < len(a.out.Sources); i++ {
		a.out.Sources[i].Path = ""
		if release, isChart := a.out.Sources[i].Format.(*helm.Release); isChart {
			release.Chart = chart
		} else {
			a.out.Sources[i].Elsewhere = found
		}
	}
}

// isHere goes by what exists here for a URL that is filled in at deploy time.
func (a *application) isHere(address string, exists bool) bool {
	return a.Remotes.Mean(address, exists) || exists && gitops.HasVariable(address)
}

// withOverrides merges in the files by which a directory overrides the source that deploys it.
func (a *application) withOverrides(s *render.Source, tree fs.FS, source *doc.Node) *doc.Node {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.object.Name() + ".yaml"} {
		file := path.Join(s.Path, name)
		data, err := fs.ReadFile(tree, file)
		if err != nil {
			continue
		}
		s.Inlined = append(s.Inlined, file)
		if err := render.CheckSettings(tree, file, data); err != nil {
			s.Doubt = err.Error()
		} else if documents, err := doc.Parse(data); err != nil {
			s.Doubt = file + " is not YAML"
		} else if len(documents) > 0 {
			source, s.Doubts = gitops.Merge(source, documents[0]), append(s.Doubts, sourceFields.Doubts(documents[0])...)
		}
	}
	return source
}

// expandDirectory tells the tool by the files, as Argo CD does, unless the source names one.
func (a *application) expandDirectory(s render.Source, source *doc.Node, tree fs.FS) {
	directory := source.Get("directory")
	filter := manifest.Directory{Recurse: directory.True("recurse"), Include: directory.Str("include"), Exclude: directory.Str("exclude")}
	filter.Jsonnet = a.jsonnetOf(s, source)
	plain := filter != manifest.Directory{}
	isChart := !plain && gitops.IsFile(tree, path.Join(s.Path, "Chart.yaml"))
	isKustomization := !plain && kustomize.FileIn(tree, s.Path) != ""
	if plugin := source.Get("plugin"); plugin != nil {
		a.uncheckedf("it is rendered by the %s, which is never run", strings.TrimSpace("plugin "+plugin.Str("name")))
		s.ByPlugin = !s.Unread
		if s.Unread = true; !isChart && !isKustomization {
			return // plain manifests are still worth reading as they are
		}
	}
	switch missing := !gitops.IsDir(tree, s.Path); {
	case isChart && !isKustomization, (isChart || missing) && source.Get("helm") != nil:
		a.addRelease(s, source, render.ChartRef{})
		return
	case isKustomization || missing && !plain:
		s.Format = overlay(tree, s.Path, source.Get("kustomize"))
	default:
		filter.SkipMark = "+argocd:skip-file-rendering"
		s.Format = &filter
	}
	a.out.Sources = append(a.out.Sources, s)
}

// expandSet leaves the templating to a render process, in the tree that the git generators read.
func (a *application) expandSet() {
	set := &ApplicationSet{Text: string(a.object.Root.JSON()), Remotes: a.Remotes}
	s := render.Source{Format: set, Path: a.object.File, DeclaredIn: a.object.File, Name: a.object.Name(), Doubts: setDoubts(a.object.Root)}
	var revisions []string
	a.object.Root.Get("spec", "generators").Walk(func(_ []string, n *doc.Node) bool {
		if n.Key == "git" && a.Remotes.Mean(n.Str("repoURL"), true) {
			_, revision, err := gitops.Open(a.Context, n.Str("revision"), false)
			if err != nil {
				a.uncheckedf("a git generator is not read: %v", err)
			}
			revisions = append(revisions, revision)
		}
		return n.Key != "git" && n.Key != "list"
	})
	if revisions = slices.Compact(revisions); len(revisions) > 1 {
		a.uncheckedf("its git generators read different revisions")
	} else if len(revisions) == 1 {
		s.Revision = revisions[0]
	}
	if len(a.out.Unchecked) == 0 {
		a.out.Sources = []render.Source{s}
	} else {
		a.out.Sources = values.InDeclarer(s, a.object.Root)
	}
}
