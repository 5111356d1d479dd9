package analyzer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tolerable/tolerable/analyzer"
)

func labelled(name, label, spec string) string {
	return strings.Replace(job(name, spec), "  template:\n", "  template:\n    metadata: {labels: {"+label+"}}\n", 1)
}

func bystanders() files {
	all := files{}
	for i := range 8 {
		all = all.with(chartOf(fmt.Sprint("other", i), dbPin+dbToleration))
	}
	return all
}

func TestAChangeOfWorkloadsWithNoPinRendersNoBystander(t *testing.T) {
	base := twoPools(dbTaint).with(bystanders()).with(files{"app.yaml": labelled("app", "version: v1", "")})
	for name, change := range map[string]files{
		"a new label":    {"app.yaml": labelled("app", "version: v2", "")},
		"a new name":     {"app.yaml": labelled("app-2", "version: v1", "")},
		"a new workload": {"new.yaml": job("new", "")},
		"a new chart that passes on pins which it is not given": chartOf("new", ""),
	} {
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(change))
			if report.Stats.Rendered != 1 || !report.Rejudged || len(report.Findings) > 0 {
				t.Errorf("%s: rendered %d sources, rejudged %v, and found %v", name, report.Stats.Rendered, report.Rejudged, summary(report))
			}
		})
	}
}

func TestWhatBearsOnAWorkloadWithNoPinIsFoundInAnySource(t *testing.T) {
	inChart := func(object string) files {
		return files{"charts/setup/Chart.yaml": "apiVersion: v2\nname: setup\nversion: 1.0.0\n", "charts/setup/templates/object.yaml": object}
	}
	const follows = "affinity:\n  podAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n" +
		"      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {role: cache}}}\n"
	newJob := files{"new.yaml": strings.Replace(job("new", ""), "name: new\n", "name: new\n  namespace: team\n", 1)}
	for name, c := range map[string]struct {
		base, change files
		stranded     string
	}{
		"a namespace that pins its pods": {
			twoPools(dbTaint).with(inChart("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: team\n  annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=db}\n")),
			newJob, "Job/new",
		},
		"a policy that does": {
			twoPools(dbTaint).with(inChart("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: pin}\nspec:\n  rules:\n    - name: pin\n" +
				"      match: {any: [{resources: {kinds: [Pod], namespaces: [team]}}]}\n      mutate: {patchStrategicMerge: {spec: {nodeSelector: {pool: db}}}}\n")),
			newJob, "Job/new",
		},
		"the only pool, with a taint": {
			inChart("apiVersion: v1\nkind: NodeList\nitems:\n  - {metadata: {name: only, labels: {pool: db}}, spec: {taints: [{key: dedicated, value: db, effect: NoSchedule}]}}\n"),
			newJob, "Job/new",
		},
		"a follower that is left with an owner on a tainted pool": {
			twoPools(dbTaint).with(inChart(job("follower", follows))).with(files{
				"free.yaml": labelled("free", "role: cache", ""), "pinned.yaml": labelled("pinned", "role: cache", dbPin+dbToleration),
			}),
			files{"free.yaml": labelled("free", "role: web", "")}, "Job/follower",
		},
	} {
		cached("", func(a *analyzer.Analyzer) {
			base := c.base.with(bystanders())
			report := review(t, a, base, base.with(c.change))
			isFound := slices.ContainsFunc(report.Findings, func(f analyzer.Finding) bool { return workloadOf(f) == c.stranded })
			if !isFound || report.Stats.Rendered != report.Stats.Sources {
				t.Errorf("%s: rendered %d of %d sources, and found %v", name, report.Stats.Rendered, report.Stats.Sources, summary(report))
			}
		})
	}
}

func TestAChartsNewVersionRendersOnlyWhatMaySelectByIt(t *testing.T) {
	versioned := func(version string) files {
		return files{
			"charts/cache/Chart.yaml":         "apiVersion: v2\nname: cache\nversion: " + version + "\n",
			"charts/cache/templates/job.yaml": labelled("cache", "helm.sh/chart: 'cache-{{ .Chart.Version }}'", dbPin+dbToleration),
		}
	}
	follows := func(version string) files {
		return files{"follower.yaml": job("follower", "affinity:\n  podAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n"+
			"      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {helm.sh/chart: cache-"+version+"}}}\n")}
	}
	for _, c := range []struct {
		name     string
		others   files
		rendered int
		found    []string
	}{
		{"a selector of another version", follows("0.9.0"), 1, nil},
		{"a selector of the new one", follows("1.0.1"), 10, []string{"Job/follower"}},
	} {
		base := twoPools(dbTaint).with(bystanders()).with(versioned("1.0.0")).with(c.others)
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(versioned("1.0.1")))
			var found []string
			for _, f := range report.Findings {
				found = append(found, workloadOf(f))
			}
			if report.Stats.Rendered != c.rendered || !slices.Equal(found, c.found) {
				t.Errorf("%s: rendered %d sources, and found %v", c.name, report.Stats.Rendered, summary(report))
			}
		})
	}
}
