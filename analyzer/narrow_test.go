package analyzer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tolerable/tolerable/analyzer"
)

// switchedChart pins its Job to the pool db if the values tier and zone both ask for it. Neither is a word of placement.
func switchedChart() files {
	return files{
		"charts/app/Chart.yaml":         "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"charts/app/values.yaml":        "tier: web\nzone: none\n",
		"charts/app/templates/job.yaml": job("{{ .Release.Name }}", "{{- if and (eq .Values.tier \"data\") (eq .Values.zone \"inner\") }}\n"+dbPin+"{{- end }}\n"),
	}
}

func fluxApp(name string, objects files) files {
	app := files{"flux/" + name + ".yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: team}\n" +
		"spec:\n  path: ./apps/" + name + "\n  targetNamespace: team\n  sourceRef: {kind: GitRepository, name: flux-system}\n"}
	var listed []string
	for file, text := range objects {
		app["apps/"+name+"/"+file], listed = text, append(listed, file)
	}
	slices.Sort(listed)
	return files{"apps/" + name + "/kustomization.yaml": "resources: [" + strings.Join(listed, ", ") + "]\n"}.with(app)
}

func helmRelease(name, chart, spec string) files {
	return files{"release.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: " + name + "\nspec:\n" +
		"  chart:\n    spec:\n      chart: " + chart + "\n      sourceRef:\n        kind: GitRepository\n        name: flux-system\n" + indented(spec, 2)}
}

func valuesMap(name, values string) files {
	return files{"values.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  values.yaml: '" + values + "'\n"}
}

func helmfileApp(name, values string) files {
	return files{
		"deploy/" + name + "/helmfile.yaml": "releases:\n  - name: " + name + "\n    chart: ../../charts/app\n    values: [" + values + "]\n",
		"deploy/" + name + "/values.yaml":   "image: one\n",
	}
}

func terraformApp(name, values string) files {
	return files{"stacks/" + name + "/main.tf": "resource \"helm_release\" \"app\" {\n  name = \"" + name + "\"\n  chart = \"../../charts/app\"\n  values = [" + values + "]\n}\n"}
}

func TestABumpRendersNoParentThatCannotLeadToIt(t *testing.T) {
	for name, c := range map[string]struct {
		app    func(name string) files
		change files
	}{
		"Flux": {
			func(name string) files {
				return fluxApp(name, helmRelease(name, "charts/app", "values: {image: one}\n"))
			},
			fluxApp("app0", helmRelease("app0", "charts/app", "values: {image: two}\n")),
		},
		"helmfile":  {func(name string) files { return helmfileApp(name, "values.yaml") }, files{"deploy/app0/values.yaml": "image: two\n"}},
		"Terraform": {func(name string) files { return terraformApp(name, `"image: one"`) }, terraformApp("app0", `"image: two"`)},
		"a script beside Flux": {
			func(name string) files { return fluxApp(name, helmRelease(name, "charts/app", "")) }, files{"tools/upgrade.sh": "echo two\n"},
		},
	} {
		const apps = 30
		base := twoPools(dbTaint).with(switchedChart()).with(files{"tools/upgrade.sh": "echo one\n"})
		for i := range apps {
			base = base.with(c.app(fmt.Sprint("app", i)))
		}
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(c.change))
			// Each of Flux's own Kustomizations is a file to itself here, and may name any directory.
			if most := map[string]int{"Flux": apps + 2, "a script beside Flux": 0, "helmfile": 2, "Terraform": 2}[name]; report.Stats.Rendered > most || len(report.Findings) > 0 {
				t.Errorf("%s: rendered %d sources, want at most %d, and found %v", name, report.Stats.Rendered, most, summary(report))
			}
		})
	}
}

func TestAChangeThatPinsThroughAParentElsewhereIsFound(t *testing.T) {
	const fromShared = "valuesFrom:\n  - kind: ConfigMap\n    name: shared\n"
	release := func(spec string) files { return fluxApp("shop", helmRelease("shop", "charts/app", spec)) }
	generated := func(tier string) files {
		return fluxApp("settings", nil).with(files{
			"apps/settings/kustomization.yaml": "namePrefix: sha\nconfigMapGenerator:\n- name: red\n  files: [values.yaml=given.conf]\n  options: {disableNameSuffixHash: true}\n",
			"apps/settings/given.conf":         "tier: " + tier + "\n",
		})
	}
	throughSource := func(kind, source string) files {
		return fluxApp("sources", files{"source.yaml": source}).with(fluxApp("shop", files{
			"release.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: shop\n" +
				"spec:\n  chartRef: {kind: " + kind + ", name: standard}\n  values: {zone: inner}\n",
		}))
	}
	const helmChart = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmChart\nmetadata:\n  name: standard\n" +
		"spec:\n  chart: charts/webshop\n  sourceRef: {kind: GitRepository, name: flux-system}\n"
	// The name of this chart stands nowhere else, as "app" does in every path.
	webshop := files{"charts/webshop/Chart.yaml": "apiVersion: v2\nname: webshop\nversion: 1.0.0\n"}
	for _, file := range []string{"values.yaml", "templates/job.yaml"} {
		webshop["charts/webshop/"+file] = switchedChart()["charts/app/"+file]
	}
	newDefaults := files{"charts/webshop/values.yaml": "tier: data\nzone: none\n"}
	for name, c := range map[string]struct{ base, change files }{
		"a chart that a HelmChart names for a release": {webshop.with(throughSource("HelmChart", helmChart)), newDefaults},
		"a values file that a HelmChart names": {
			webshop.with(throughSource("HelmChart", helmChart+"  valuesFiles: [shared/tier.yaml]\n")).with(files{"shared/tier.yaml": "tier: web\n"}),
			files{"shared/tier.yaml": "tier: data\n"},
		},
		"a chart that is copied into an artifact": {
			webshop.with(throughSource("ExternalArtifact", "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\nmetadata:\n  name: all\n"+
				"spec:\n  sources: [{alias: repo, kind: GitRepository, name: flux-system}]\n"+
				"  artifacts: [{name: standard, copy: [{from: '@repo/charts/webshop/**', to: '@artifact/'}]}]\n")),
			newDefaults,
		},
		"a chart that is published to a registry": {
			webshop.with(throughSource("OCIRepository", "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata:\n  name: standard\n"+
				"spec:\n  url: oci://registry.example/charts/webshop\n  ref: {tag: 1.0.0}\n")),
			newDefaults,
		},
		"a values file of any type": {
			files{
				"shared/values.prod": "tier: web\n",
				"argo/shop.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}\nspec:\n  destination: {name: in-cluster}\n" +
					"  source: {path: charts/app, helm: {valuesObject: {zone: inner}, valueFiles: [/shared/values.prod]}}\n",
			},
			files{"shared/values.prod": "tier: data\n"},
		},
		"a path that Terraform formats": {
			terraformApp("shop", `"zone: inner", file(format("%s/../tier.txt", path.module))`).with(files{"stacks/tier.txt": "tier: web\n"}), files{"stacks/tier.txt": "tier: data\n"},
		},
		"a path that Terraform joins": {
			terraformApp("shop", `"zone: inner", file(join("/", [path.module, "..", "..", "tier.txt"]))`).with(files{"tier.txt": "tier: web\n"}), files{"tier.txt": "tier: data\n"},
		},
		"a ConfigMap that a release in another directory takes": {
			release(fromShared + "values: {zone: inner}\n").with(fluxApp("settings", valuesMap("shared", "tier: web"))), fluxApp("settings", valuesMap("shared", "tier: data")),
		},
		"a release that takes a ConfigMap in another directory": {
			release(fromShared + "values: {zone: outer}\n").with(fluxApp("settings", valuesMap("shared", "tier: data"))), release(fromShared + "values: {zone: inner}\n"),
		},
		"a release that takes a generated one with a prefix": {
			release(fromShared + "values: {zone: outer}\n").with(generated("data")), release(fromShared + "values: {zone: inner}\n"),
		},
		"a generator's file of any type":               {release(fromShared + "values: {zone: inner}\n").with(generated("web")), generated("data")},
		"a chart's defaults, under a release's values": {release("values: {zone: inner}\n"), files{"charts/app/values.yaml": "tier: data\nzone: none\n"}},
		"a file that a helmfile names from above": {
			helmfileApp("shop", "{zone: inner}, ../../shared/tier.yaml").with(files{"shared/tier.yaml": "tier: web\n"}), files{"shared/tier.yaml": "tier: data\n"},
		},
		"a file that a helmfile's base names": {
			files{
				"deploy/shop/helmfile.yaml": "bases: [../common.yaml]\n", "shared/tier.yaml": "tier: web\n",
				"deploy/common.yaml": "releases:\n  - {name: shop, chart: ../../charts/app, values: [{zone: inner}, ../../shared/tier.yaml]}\n",
			},
			files{"shared/tier.yaml": "tier: data\n"},
		},
		"a file that Terraform reads": {
			terraformApp("shop", `"zone: inner", file("${path.module}/../../shared/tier.txt")`).with(files{"shared/tier.txt": "tier: web\n"}), files{"shared/tier.txt": "tier: data\n"},
		},
	} {
		base := twoPools(dbTaint).with(switchedChart()).with(c.base).
			with(fluxApp("other", helmRelease("other", "elsewhere", ""))).with(files{"unrelated/helmfile.yaml": "releases: [{name: x, chart: repo/x}]\n"})
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(c.change))
			if !slices.ContainsFunc(report.Findings, func(f analyzer.Finding) bool {
				return f.Rule == "untolerated-taint" && strings.HasSuffix(workloadOf(f), "shop")
			}) {
				t.Errorf("%s: found %v", name, summary(report))
			}
		})
	}
}

// twoClusters declares clusters that each have an open pool, general, and a tainted one, db.
func twoClusters(one, other string) files {
	const pools = "    pools: [{name: general, labels: {pool: general}}, {name: db, labels: {pool: db}, taints: [" + dbTaint + "]}]\n"
	return files{".tolerable.yaml": "clusters:\n  - name: " + one + "\n" + pools + "  - name: " + other + "\n" + pools}
}

func TestAChangeOfPlacementThatPassesRendersNoOtherCluster(t *testing.T) {
	base := twoClusters("east", "west")
	for i := range 4 {
		for _, cluster := range []string{"east", "west"} {
			base[fmt.Sprint("clusters/", cluster, "/job", i, ".yaml")] = job(fmt.Sprint("job", i), "")
		}
	}
	for _, c := range []struct {
		name, spec string
		rendered   int
		found      []string
	}{
		{"a sound pin", dbPin + dbToleration, 4, nil},
		{"a faulty one", dbPin, 8, []string{"error untolerated-taint Job/job0"}},
	} {
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(files{"clusters/east/job0.yaml": job("job0", c.spec)}))
			if report.Stats.Rendered != c.rendered || !slices.Equal(summary(report), c.found) {
				t.Errorf("%s: rendered %d sources, and found %v", c.name, report.Stats.Rendered, summary(report))
			}
		})
	}
}

func eksctlCluster(name, taints string) string {
	return "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: " + name + ", region: us-east-1}\nmanagedNodeGroups:\n" +
		"- {name: general, labels: {pool: general}}\n- {name: db, labels: {pool: db}, taints: [" + taints + "]}\n---\n"
}

func TestAPoolThatOneClusterKeepsForAnotherIsJudgedInThatOne(t *testing.T) {
	base := files{
		"clusters/hub/fleet.yaml": eksctlCluster("prod", "") + eksctlCluster("dev", ""), "clusters/hub/tool.yaml": job("tool", ""),
		"clusters/prod/db.yaml": job("db", dbPin), "clusters/dev/web.yaml": job("web", ""), "common/agent.yaml": job("agent", ""),
	}
	head := base.with(files{"clusters/hub/fleet.yaml": eksctlCluster("prod", "{key: dedicated, value: db, effect: NoSchedule}") + eksctlCluster("dev", "")})
	cached("", func(a *analyzer.Analyzer) {
		if found := summary(review(t, a, base, head)); !slices.Equal(found, []string{"error taint-strands-workload Job/db"}) {
			t.Errorf("found %v", found)
		}
	})
}

func TestAnAppThatAHubsValuesDescribeIsJudgedInItsCluster(t *testing.T) {
	const (
		spec  = "{destination: {name: prod}, source: {repoURL: '', path: charts/app, helm: {valuesObject: {zone: inner}, valueFiles: [/shared/shop.yaml]}}}"
		whole = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: " + spec + "}"
	)
	hub := func(values string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: hub}\n" +
			"spec:\n  destination: {name: hub}\n  source: {path: charts/hub, helm: {valuesObject: " + values + "}}\n"
	}
	for name, given := range map[string]files{
		"in its values file":   {"argo/hub.yaml": hub("{}"), "charts/hub/values.yaml": "objects: [" + whole + "]\n"},
		"in its inline values": {"argo/hub.yaml": hub("{objects: [" + whole + "]}")},
	} {
		base := twoClusters("prod", "hub").with(switchedChart()).with(given).with(files{
			"charts/hub/Chart.yaml":             "apiVersion: v2\nname: hub\nversion: 1.0.0\n",
			"charts/hub/templates/objects.yaml": "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n",
			"shared/shop.yaml":                  "tier: web\n",
		})
		cached("", func(a *analyzer.Analyzer) {
			report := review(t, a, base, base.with(files{"shared/shop.yaml": "tier: data\n"}))
			if !slices.Equal(summary(report), []string{"error untolerated-taint Job/shop"}) || report.Findings[0].Cluster != "prod" {
				t.Errorf("%s: found %v", name, summary(report))
			}
		})
	}
}

func TestASourceThatStopsRenderingIsInAClusterThatOnlyPoolsName(t *testing.T) {
	base := chartOf("a", "").with(files{"eksctl/blue.yaml": eksctlCluster("blue", ""), "eksctl/green.yaml": eksctlCluster("green", "")})
	cached("", func(a *analyzer.Analyzer) {
		report := review(t, a, base, base.with(files{"charts/a/templates/more.yaml": "{{ if }}\n"}))
		if !slices.Equal(summary(report), []string{"error render-failed"}) || report.Findings[0].Cluster != "blue" {
			t.Errorf("found %+v", report.Findings)
		}
	})
}
