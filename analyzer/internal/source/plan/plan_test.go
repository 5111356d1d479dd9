package plan

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/tolerable/tolerable/analyzer/internal/render/gitops/gitopstest"
	"github.com/tolerable/tolerable/analyzer/internal/source/charts"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

const (
	pod   = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n"
	chart = "-- web/Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n-- web/templates/pod.yaml --\n" + pod
)

func application(source string) string {
	return "-- app.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\nspec: {destination: {name: east}, source: {repoURL: x, " + source + "}}\n"
}

func newRepo(t *testing.T) *Repo {
	e := engine.New("", charts.New(charts.Options{Offline: true}))
	t.Cleanup(e.Close)
	return &Repo{Session: e.NewSession("")}
}

func planOf(t *testing.T, r *Repo, archive string) *Plan {
	t.Helper()
	files, err := tree.New(gitopstest.Tree(archive))
	if err != nil {
		t.Fatal(err)
	}
	if r.Policy, err = config.Load(files, nil); err != nil {
		t.Fatal(err)
	}
	p, err := r.Plan(t.Context(), files, r.Policy, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSources(t *testing.T) {
	r := newRepo(t)
	for name, test := range map[string]struct{ files, want string }{
		"a chart's templates are no manifests": {chart + "-- pod.yaml --\n" + pod + "-- notes.yaml --\na: 1\n", "chart web; manifest pod.yaml"},
		"each environment is a release, and test values are skipped": {
			chart + "-- web/values-dev.yaml --\n-- web/values-ci.yaml --\n", "chart web in [dev] guessed; skipped web/values-ci.yaml",
		},
		"a base is read through its overlay": {
			"-- base/kustomization.yaml --\nresources: [pod.yaml]\n-- base/pod.yaml --\n" + pod + "-- overlays/dev/kustomization.yaml --\nresources: [../../base]\n",
			"kustomization overlays/dev in [dev] guessed",
		},
		"each kustomization of a cycle is a source": {
			"-- app/kustomization.yaml --\nresources: [../base]\n-- base/kustomization.yaml --\nresources: [../app]\n", "kustomization app; kustomization base",
		},
		"an Application takes over its chart, and the values that it lists are not skipped": {
			chart + "-- web/values-ci.yaml --\n" + application("path: web, helm: {valueFiles: [values-ci.yaml]}"), "manifest app.yaml; chart web in [east] stated",
		},
		"a workload that an Application excludes is not deployed": {
			"-- d/a.yaml --\n" + pod + "-- d/b.yaml --\n" + pod + application("path: d, directory: {exclude: b.yaml}"), "manifest app.yaml; directory app.yaml in [east] stated",
		},
		"a release is in the cluster of its root's variables": {
			chart + "-- main.tf --\nresource \"helm_release\" \"web\" { chart = \"./web\" }\n-- dev.tfvars --\n-- example.tfvars --\n",
			"terraform . in [dev] guessed; chart web in [dev] guessed; skipped example.tfvars",
		},
		"the configuration lists a release and excludes a file": {
			chart + "-- pod.yaml --\n" + pod + "-- .tolerable.yaml --\nexclude: [pod.yaml]\nclusters: [{name: main, releases: [{name: a, chart: web}]}]\n",
			"chart web in [main] declared",
		},
		"what a tool downloaded is left out": {"-- node_modules/pod.yaml --\n" + pod, ""},
	} {
		p := planOf(t, r, test.files)
		var got []string
		for _, n := range p.Nodes {
			line := n.Meta().Name + " " + n.Label()
			if result := n.Decide(nil); result.Clusters != nil {
				line += fmt.Sprintf(" in %v %s", result.Clusters, result.Basis)
			}
			got = append(got, line)
		}
		for _, s := range p.Skipped() {
			got = append(got, "skipped "+s.File)
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
}

func TestAnEditRedoesOnlyTheSourcesThatReadIt(t *testing.T) {
	p := planOf(t, newRepo(t), "-- a.yaml --\n"+pod+"-- b.yaml --\n"+pod)
	if err := p.Render(t.Context(), func(*Node) bool { return true }); err != nil {
		t.Fatal(err)
	}
	next, err := p.Edited(t.Context(), p.Tree.With(map[string][]byte{"b.yaml": []byte(pod + "# edited\n")}), p.Config)
	if err != nil || next.Nodes[0].Result != p.Nodes[0].Result || next.Nodes[1].Result != nil || next.Nodes[1].Key == p.Nodes[1].Key {
		t.Errorf("got %+v, %v", next.Nodes, err)
	}
}

func TestAMovedFileIsMatchedOnlyWithOneThatIsGone(t *testing.T) {
	r := newRepo(t)
	base := planOf(t, r, "-- a.yaml --\n"+pod+"-- b.yaml --\n"+pod)
	head := planOf(t, r, "-- a.yaml --\n"+pod+"-- c.yaml --\n"+pod)
	if former := base.Former(head.Nodes[1], head); former != base.Nodes[1] {
		t.Errorf("got %+v, want b.yaml", former)
	}
}

func TestTheLogSaysWhyOnceAndKeepsSecrets(t *testing.T) {
	var log strings.Builder
	r := newRepo(t)
	r.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	const files = chart + "-- web/values-dev.yaml --\n-- web/values-ci.yaml --\n-- notes.yaml --\n-- old.yaml --\n-- .tolerable.yaml --\nexclude: [old.yaml]\n"
	p := planOf(t, r, files)
	if _, err := p.Edited(t.Context(), p.Tree.With(map[string][]byte{"new.yaml": []byte(pod)}), p.Config); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`msg="reading a source" source=web format=chart`,
		`clusters=[dev] basis=guessed why="the path of web/values-dev.yaml names an environment"`,
		`msg="reading a file through a source" file=web/templates/pod.yaml source=web`,
		`file=web/values-ci.yaml why="its name says that it is an example`,
		`file=notes.yaml why="it is not a manifest`,
		`file=old.yaml why="the configuration excludes it"`,
	} {
		if strings.Count(log.String(), want) != 1 {
			t.Errorf("want once: %s\n%s", want, &log)
		}
	}
	log.Reset()
	r.Confidential = true
	if planOf(t, r, files); strings.Contains(log.String(), "web") {
		t.Errorf("a private repository's files are named:\n%s", &log)
	}
}
