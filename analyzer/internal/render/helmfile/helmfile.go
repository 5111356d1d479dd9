// Package helmfile works out the releases of a helmfile in each of its environments.
package helmfile

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/extract/blocks"
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

const defaultEnvironment = "default"

// State is the format of a helmfile's state file.
type State struct {
	// Environment is the only one to read. Without it, all are read.
	Environment string `json:"environment,omitempty"`
}

// Meta describes the format.
func (*State) Meta() render.Meta { return render.Meta{Name: "helmfile", Declares: true} }

// Inputs is the state file alone, since only its templates tell what else it reads.
func (*State) Inputs(_ *render.View, s render.Source) render.Inputs {
	return render.Inputs{Paths: []string{s.Path}, Entry: s.Path, ClaimsReads: true}
}

// Homes is the state file's directory.
func (*State) Homes(s render.Source) []string { return []string{path.Dir(s.Path)} }

// Render returns the releases of every environment of the state file s.Path. If some environments fail,
// those of the others come beside the first failure.
func (f *State) Render(env render.Env, s render.Source) (out render.Output, err error) {
	runs, err := f.runs(env, s.Path)
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		r := runs[name]
		r.nameClusters()
		out.Sources = append(out.Sources, r.out.Sources...)
		for _, note := range r.out.Unchecked {
			if !slices.Contains(out.Unchecked, note) {
				out.Unchecked = append(out.Unchecked, note)
			}
		}
		if r.failure != nil && err == nil {
			if err = r.failure; name != defaultEnvironment {
				r.failure.Message = "in the environment " + name + ": " + r.failure.Message
			}
		}
	}
	if isListed := f.Environment != "" || s.DeclaredIn != ""; isListed {
		for i := range out.Sources {
			out.Sources[i].Cluster = "" // the configuration that lists the state says where it goes
		}
	}
	return out, err
}

// evaluateAll reads a state in each of its environments.
func evaluateAll(env render.Env, file string) map[string]*run {
	// Environments are declared in the very files that are read in one, so each reading may tell of more.
	declared, runs := map[string]bool{}, map[string]*run{}
	for pending := []string{defaultEnvironment}; len(pending) > 0 && len(runs) < maxEnvironments; {
		for _, name := range pending {
			runs[name] = evaluate(env, file, name, declared)
		}
		pending = slices.DeleteFunc(slices.Sorted(maps.Keys(declared)), func(name string) bool { return runs[name] != nil })
	}
	if len(declared) > 0 && !declared[defaultEnvironment] {
		delete(runs, defaultEnvironment)
	}
	return runs
}

// runs reads a state in the environments that are asked for.
func (f *State) runs(env render.Env, file string) (map[string]*run, error) {
	if f.Environment == "" {
		return evaluateAll(env, file), nil
	}
	declared := map[string]bool{}
	only := evaluate(env, file, f.Environment, declared)
	if len(declared) > 0 && !declared[f.Environment] && f.Environment != defaultEnvironment {
		return nil, render.Failf(render.Broken, file, "it has no environment %s, but only %s", f.Environment, strings.Join(slices.Sorted(maps.Keys(declared)), ", "))
	}
	return map[string]*run{f.Environment: only}, nil
}

// evaluate reads a state in one environment. The process's variables count as unset. If any was asked
// for, a second reading with all of them set shows which releases they could place elsewhere.
func evaluate(env render.Env, file, environment string, declared map[string]bool) *run {
	plain := newRun(env, environment, declared, false)
	plain.start(file)
	if len(plain.variables) == 0 {
		return plain
	}
	marked := newRun(env, environment, map[string]bool{}, true)
	marked.start(file)
	for i, s := range plain.out.Sources {
		at := slices.IndexFunc(marked.out.Sources, func(other render.Source) bool { return other.Name == s.Name && other.DeclaredIn == s.DeclaredIn })
		if at < 0 && len(marked.out.Sources) == len(plain.out.Sources) {
			at = i // its name depends on a variable
		}
		if at < 0 || placementOf(marked.out.Sources[at]) != placementOf(s) {
			plain.out.Sources[i].Doubt = cmp.Or(s.Doubt, "its placement may depend on environment variables: "+strings.Join(plain.variables, ", "))
		}
	}
	if len(marked.out.Sources) > len(plain.out.Sources) {
		plain.uncheckedf(file, "some releases are there only with environment variables set: %s", strings.Join(plain.variables, ", "))
	}
	return plain
}

// placementOf sums up what in a release can place pods.
func placementOf(s render.Source) string {
	chart, isChart := s.Format.(*helm.Release)
	if !isChart {
		return s.Doubt + gitops.JSON(s.Format)
	}
	parts := append([]string{s.Doubt}, chart.Kustomizations...)
	for _, layer := range chart.Values {
		if name, _, _ := strings.Cut(layer.Set, "="); layer.File != "" || facts.PlacementWords.In(name) {
			parts = append(parts, layer.File+layer.Set)
		}
		documents, _ := doc.Parse([]byte(layer.Text))
		for _, root := range documents {
			root.Walk(func(keys []string, n *doc.Node) bool {
				placing := facts.PlacementWords.In(n.Key)
				if placing {
					parts = append(parts, strings.Join(keys, ".")+string(n.JSON()))
				}
				return !placing
			})
		}
	}
	return strings.Join(parts, "\n")
}

// MayRead reports whether a state file or a template near a file names it, as for readFile.
func (*State) MayRead(base *tree.Tree, file string, _ bool) bool {
	return render.NamedAbove(base, file, func(name string) bool { return strings.HasPrefix(name, "helmfile") || path.Ext(name) == ".gotmpl" })
}

// Blocks gives the pins in the state file itself, where it gave no release at all.
func (*State) Blocks(env render.Env, s render.Source, rendered render.Output) []facts.Workload {
	data, err := fs.ReadFile(env.FS, s.Path)
	if err != nil || len(rendered.Sources) > 0 {
		return nil
	}
	return blocks.InText(s.Path, s.Namespace, data)
}
