package kustomize

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Build is the format of a directory that Kustomize builds. Its fields are what Argo CD, Flux or
// helmfile lays over the directory.
type Build struct {
	// Kustomizations are applied in turn. Each is a kustomization.yaml, as YAML or JSON, without the
	// resources that it applies to. Paths in it are relative to the source's Path.
	Kustomizations []string `json:"kustomizations,omitempty"`
	// Lenient drops the unknown fields of the top kustomization, as Flux does.
	Lenient bool `json:"lenient,omitempty"`
	// Included are the directories into which Flux copies other repositories.
	Included []string `json:"included,omitempty"`
	// Substitute turns on Flux's ${VAR} substitution, with Variables.
	Substitute bool              `json:"substitute,omitempty"`
	Variables  map[string]string `json:"variables,omitempty"`
	// MoreVariables says that there are others, which cannot be read: an unset one is then left as written.
	MoreVariables bool `json:"moreVariables,omitempty"`
}

// Meta describes the format.
func (*Build) Meta() render.Meta {
	return render.Meta{Name: "kustomization", PathIs: render.Package, Legible: true}
}

// Discover takes each kustomization that is no Component, and that no other includes or that is part of a cycle.
func (*Build) Discover(d *render.Discovery) (sources []render.Source) {
	files := slices.DeleteFunc(slices.Clone(d.Loose), func(file string) bool { return !IsFile(path.Base(file)) || isFluxObject(d, file) })
	for _, file := range files {
		for _, input := range listingOf(d.View, path.Dir(file)).paths {
			if input != file && input != "." && !strings.HasPrefix(file, input+"/") {
				d.Use(file, input)
			}
		}
	}
	for _, file := range files {
		l := listingOf(d.View, path.Dir(file))
		if d.IsUsed(file) && !l.inCycle {
			continue
		}
		if !l.component {
			sources = append(sources, render.Source{Format: &Build{}, Path: path.Dir(file)})
		}
		d.Use(file, file)
	}
	return sources
}

// isFluxObject reports whether a file with a kustomization's name holds Flux's kind of that name instead.
func isFluxObject(d *render.Discovery, file string) bool {
	data, _ := d.ReadFile(file) // the tree remembers a failure
	return strings.Contains("\n"+string(data), "\napiVersion: kustomize.toolkit.fluxcd.io/")
}

// listing is what a directory's build can read.
type listing struct {
	// file is the directory's kustomization file, if it has one.
	file      string
	paths     []string
	component bool
	// fetches is set where it names something remote.
	fetches bool
	// inCycle is set where the kustomization includes itself, directly or through others.
	inCycle      bool
	remoteCharts []render.ChartRef
	localCharts  []string
}

func listingOf(v *render.View, dir string) listing {
	return render.Remember(v.Own, dir, func() listing { return list(v.Tree, dir, v.Shared) })
}

// Inputs are all that the kustomization includes, with the components that its deployer adds.
func (b *Build) Inputs(v *render.View, s render.Source) render.Inputs {
	l := listingOf(v, s.Path)
	in := render.Inputs{Paths: l.paths, ReadsMore: l.fetches}
	for _, overlay := range b.Kustomizations {
		if !strings.Contains(overlay, "components") {
			continue
		}
		for _, entry := range render.Remember(v.Shared, overlay, func() types.Kustomization { return decodeLeniently([]byte(overlay)) }).Components {
			dir, inside := render.Join(s.Path, entry)
			if !inside || isRemote(component, entry) || FileIn(v.Tree, dir) == "" {
				in.ReadsMore = true
				continue
			}
			added := listingOf(v, dir)
			in.Paths = slices.Concat(in.Paths, added.paths)
			in.ReadsMore = in.ReadsMore || added.fetches || len(added.remoteCharts)+len(added.localCharts) > 0
		}
	}
	if !l.inCycle { // otherwise the one of the cycle that is deployed might be dropped for another
		in.Claims = l.paths
	}
	helm.AddChartSources(v, &in, l.remoteCharts, l.localCharts)
	if l.file != "" {
		in.Entry = l.file
		in.Anonymous = len(b.Kustomizations)+len(l.remoteCharts)+len(l.localCharts) == 0
	}
	return in
}

// LooksInto reports whether a file is a kustomization.
func (*Build) LooksInto(file string) bool { return IsFile(path.Base(file)) }

// MayRead reports whether a removed file lay below a kustomization, which may still list it.
func (*Build) MayRead(base *tree.Tree, file string, removed bool) bool {
	for dir := file; removed && dir != "."; {
		if dir = path.Dir(dir); FileIn(base, dir) != "" {
			return true
		}
	}
	return false
}

// IsPart reports whether a path is a part of a local chart, which is all that a kustomization loads whole.
func (*Build) IsPart(name string) bool { return new(helm.Release).IsPart(name) }
