package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
)

// basesOfCases returns the base of each case, without its configuration, by the case's name.
func basesOfCases(t *testing.T) map[string]string {
	t.Helper()
	cases, err := filepath.Glob("../../../../testdata/cases/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	bases := map[string]string{}
	for _, file := range cases {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var base txtar.Archive
		for _, f := range archive.Files {
			if name, ofBase := strings.CutPrefix(f.Name, "base/"); ofBase && !strings.HasPrefix(name, ".tolerable") {
				base.Files = append(base.Files, txtar.File{Name: name, Data: f.Data})
			}
		}
		bases[filepath.Base(filepath.Dir(file))+"/"+filepath.Base(file)] = string(txtar.Format(&base))
	}
	return bases
}

// The searches go by lists of words, which a new format or kind of object could outgrow.
func TestNoBystanderOfAnyCaseBearsOnOtherPods(t *testing.T) {
	r, checked := newRepo(t), 0
	for name, archive := range basesOfCases(t) {
		p := planOf(t, r, archive)
		bystanders, err := p.Bystanders(func(*Node) bool { return true })
		if err == nil {
			err = p.Render(t.Context(), func(n *Node) bool { return bystanders.Has(n.ID) })
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range p.Nodes {
			if !bystanders.Has(n.ID) {
				continue
			}
			checked++
			s := n.Result.Surroundings
			hasPools := len(n.Result.Pools)+len(n.Result.PoolObjects) > 0
			// Only these are known to add nothing to a plain pod with no pin. A new field is not, until it is named here.
			s.Claims, s.Volumes, s.StorageClasses, s.RuntimeClasses, s.Defaults, s.Members, s.Schemas, s.Adopted, s.Resized = nil, nil, nil, nil, nil, nil, nil, nil, nil
			if !slices.ContainsFunc(s.Mutations, func(m facts.Mutation) bool { return len(m.Writes) > 0 }) {
				s.Mutations = nil
			}
			pins := !s.IsEmpty()
			follows := slices.ContainsFunc(n.Result.Workloads, func(w facts.Workload) bool { return len(w.PodSelectors()) > 0 })
			if slices.ContainsFunc(n.Result.Workloads, func(w facts.Workload) bool { return w.SentTo != "" }) {
				t.Errorf("%s: %s sends pods to another cluster", name, n.Label())
			}
			if hasPools || pins || follows {
				t.Errorf("%s: %s has pools %v, pins other pods %v, or is placed by them %v", name, n.Label(), hasPools, pins, follows)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d sources were bystanders", checked)
	}
}

func TestADirectoryThatFluxDeploysIsRenderedOnce(t *testing.T) {
	const app = "-- apps/web/kustomization.yaml --\nresources: [pod.yaml]\n-- apps/web/pod.yaml --\n" + pod
	deploys := func(kind string) string {
		return "-- flux/web.yaml --\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: " + kind + "\nmetadata: {name: web}\n" +
			"spec:\n  path: ./apps/web\n  targetNamespace: web\n  sourceRef: {kind: GitRepository, name: flux-system}\n"
	}
	for kind, declaredIn := range map[string]string{"Kustomization": "flux/web.yaml", "SomethingElse": ""} {
		r, renders := newRepo(t), 0
		r.Progress = &Progress{Report: func(done, _ int) { renders = done }}
		nodes := slices.DeleteFunc(planOf(t, r, app+deploys(kind)).Nodes, func(n *Node) bool { return n.Source.Path != "apps/web" })
		if len(nodes) != 1 || nodes[0].Source.DeclaredIn != declaredIn || declaredIn != "" && renders != 2 {
			t.Errorf("beside a %s, the directory is %d sources, and there are %d renders", kind, len(nodes), renders)
		}
	}
}

func TestALargeDirectoryThatAnApplicationDeploysIsRenderedOnce(t *testing.T) {
	listed, apps := "", ""
	for i := range fewFiles {
		listed += fmt.Sprint("- app", i, ".yaml\n")
		apps += fmt.Sprint("-- apps/app", i, ".yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app", i, "}\n")
	}
	r, renders := newRepo(t), 0
	r.Progress = &Progress{Report: func(done, _ int) { renders = done }}
	p := planOf(t, r, application("path: apps")+apps+"-- apps/kustomization.yaml --\nresources:\n"+listed)
	if len(p.Nodes) != 2 || p.Nodes[1].Source.DeclaredIn != "app.yaml" || renders != 2 {
		t.Errorf("there are %d sources and %d renders", len(p.Nodes), renders)
	}
}
