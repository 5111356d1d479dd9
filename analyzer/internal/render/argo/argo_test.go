package argo

import (
	"strings"
	"testing"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops/gitopstest"
)

const files = `
-- chart/Chart.yaml --
-- chart/values-prod.yaml --
a: prod
-- chart/values-dev.yaml --
-- chart/values-common.yaml --
-- chart/secrets.yaml --
password: ENC[AES256_GCM,data:a,type:str]
sops: {}
-- overridden/Chart.yaml --
-- overridden/.argocd-source-app.yaml --
helm: {parameters: [{name: a, value: b}]}
-- apps/one/kustomization.yaml --
-- apps/two/pod.yaml --
-- apps/.hidden/pod.yaml --
-- teams/maps/team.json --
{"team": "maps", "nodes": {"pool": "big", "count": 1000000}}
-- teams/deep/er/team.json --
[{"team": "deep", "nodes": {"pool": "small", "count": 1}}]
`

func withRemote(text string) string {
	return strings.ReplaceAll(text, "HERE", `repoURL: "`+gitopstest.Remote+`"`)
}

func TestExpand(t *testing.T) {
	for _, test := range []struct{ name, spec, want string }{
		{"values lie in Argo CD's order", `source: {HERE, path: ./chart, helm: {releaseName: r, ignoreMissingValueFiles: true, valueFiles: [values-prod.yaml, /gone.yaml], values: "lost: 1", valuesObject: {b: 1},
  parameters: [{name: s, value: "1", forceString: true}, {name: p, value: "a,$ARGOCD_APP_NAME"}, {name: l, value: "{a,b}"}]}}`,
			`chart r path=chart file=chart/values-prod.yaml optional=gone.yaml text={"b":1} set=p=a\,app set=l={a,b} string=s=1`},
		{"a glob passes over named files and those of an earlier glob", `source: {HERE, path: chart, helm: {valueFiles: [values-prod.yaml, values-d*.yaml, values-*.yaml]}}`,
			"chart app path=chart file=chart/values-prod.yaml file=chart/values-dev.yaml file=chart/values-common.yaml"},
		{"the server names the cluster", `destination: {server: "https://prod.example.com:6443", namespace: shop}, source: {HERE, path: apps/two}`, "directory app path=apps/two namespace=shop cluster=prod.example.com"},
		{"in-cluster names none", `destination: {name: in-cluster}, source: {HERE, path: apps/one, targetRevision: release-1.2}`, "kustomization app path=apps/one"},
		{"kustomize settings are an overlay", `source: {HERE, path: apps/one, kustomize: {nameSuffix: -x, images: [a=b], replicas: [{name: w, count: "0"}], patches: [{patch: p}]}}`,
			`kustomization app path=apps/one overlay={"nameSuffix":"-x","replicas":[{"name":"w","count":0}],"patches":[{"patch":"p"}]}`},
		{"a registry without a scheme is OCI", `source: {repoURL: registry.example.com/charts, chart: db, targetRevision: 1.x}`, "chart app chart=oci://registry.example.com/charts|db|1.x"},
		{"an oci:// URL is taken whole", `source: {repoURL: "oci://registry.example.com/charts/db", chart: db, targetRevision: 1.x}`, "chart app chart=oci://registry.example.com/charts|db|1.x"},
		{"a tag is read at that revision, with values of today copied in", `sources: [{HERE, path: chart, targetRevision: v1, helm: {valueFiles: [values-prod.yaml, $v/chart/values-prod.yaml]}}, {HERE, ref: v}]`,
			"chart app path=chart revision=v1 file=chart/values-prod.yaml text=a: prod inlined=chart/values-prod.yaml"},
		{"a tag that is not at hand is unchecked", `source: {HERE, path: chart, targetRevision: v2.0.1}`, "chart app path=chart unread\nunchecked app.yaml: Application app: it is fixed to v2.0.1, and no such tag or commit is at hand"},
		{"another repository is unchecked, without its login", `source: {repoURL: "https://u:p@git.example.com/other", path: chart}`,
			"unchecked app.yaml: Application app: it deploys chart of another repository, and https://git.example.com/other is offline"},
		{"a URL that is a variable goes by the path", `source: {repoURL: "${REPO}", path: chart}`, "chart app path=chart"},
		{"values for a chart of another repository are still judged", `source: {repoURL: "https://git.example.com/other", path: charts/db, helm: {values: "a: 1"}}`, "chart app chart=git+https://git.example.com/other//charts/db|db text=a: 1"},
		{"values of another repository are a doubt", `sources: [{HERE, path: chart, helm: {valueFiles: [$v/x.yaml]}}, {repoURL: "https://git.example.com/other", ref: v}]`,
			"chart app path=chart doubt=the value file $v/x.yaml is in another repository, and https://git.example.com/other is offline"},
		{"an encrypted password is no doubt", `source: {HERE, path: chart, helm: {valueFiles: ["secrets+age-import:///key.txt?secrets.yaml"]}}`, `chart app path=chart text={"password":"${…}"} inlined=chart/secrets.yaml`},
		{"a directory overrides its source", `source: {HERE, path: overridden}`, "chart app path=overridden set=a=b inlined=overridden/.argocd-source-app.yaml"},
		{"a plugin is unchecked", `source: {HERE, path: apps/two, plugin: {name: cue}}`, "unchecked app.yaml: Application app: it is rendered by the plugin cue, which is never run"},
		{"a chart under a plugin is not judged alone", `source: {HERE, path: chart, plugin: {}}`, "chart app path=chart unread\nunchecked app.yaml: Application app: it is rendered by the plugin, which is never run"},
	} {
		app := gitopstest.Objects(t, "app.yaml", withRemote("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app}, spec: {"+test.spec+"}}"))[0]
		if got := gitopstest.Describe(new(Follower).Expand(gitopstest.Context(gitopstest.Tree(files), gitopstest.Tree(files)), app)); got != test.want || !new(Follower).Keep(app) {
			t.Errorf("%s:\ngot  %s\nwant %s", test.name, got, test.want)
		}
	}
}

// generate takes an ApplicationSet through Expand, Render and Expand again, as discovery does.
func generate(t *testing.T, spec string) string {
	tree := gitopstest.Tree(files)
	c := gitopstest.Context(tree, nil)
	set := new(Follower).Expand(c, gitopstest.Objects(t, "set.yaml", withRemote("apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec: {"+spec+"}"))[0])
	if len(set.Sources) != 1 {
		return gitopstest.Describe(set)
	}
	out, err := set.Sources[0].Format.Render(gitopstest.Env(tree), set.Sources[0])
	if err != nil {
		return err.Error()
	}
	all := render.Expansion{Unchecked: out.Unchecked}
	for _, app := range out.Objects {
		e := new(Follower).Expand(c, app)
		all.Sources, all.Unchecked = append(all.Sources, e.Sources...), append(all.Unchecked, e.Unchecked...)
	}
	return gitopstest.Describe(all)
}

func TestApplicationSet(t *testing.T) {
	named := func(name string) string {
		return `, template: {metadata: {name: '` + name + `'}, spec: {source: {HERE, path: chart}}}`
	}
	const partly = "\nunchecked set.yaml: ApplicationSet set: its clusters generator needs a cluster or an API, so its Applications are known only in part"
	for _, test := range []struct{ name, spec, want string }{
		{"a list under a selector", `generators: [{list: {elements: [{e: a, values: {v: x}}, {e: b}]}, selector: {matchExpressions: [{key: e, operator: NotIn, values: [b]}]}}]` + named("{{e}}-{{ values.v }}"), "chart a-x path=chart"},
		{"directories but for excluded and hidden ones", `generators: [{git: {HERE, directories: [{path: apps/*}, {path: apps/two, exclude: true}], values: {v: "{{path[0]}}"}}}]` + named("{{path.basename}}-{{values.v}}"), "chart one-apps path=chart"},
		{"a star in a file pattern crosses directories", `goTemplate: true, generators: [{git: {HERE, files: [{path: teams/*/team.json}]}}]` + named(`{{ .team }}-{{ .nodes.count }}-{{ index .path.segments 1 | upper | normalize }}`),
			"chart deep-1-deep path=chart\nchart maps-1000000-maps path=chart"},
		{"a matrix's second generator sees the first", `generators: [{matrix: {generators: [{list: {elements: [{t: maps}]}}, {git: {HERE, pathParamPrefix: p, files: [{path: "teams/{{t}}/team.json"}]}}]}}]` + named("{{nodes.pool}}-{{p.path.basename}}"), "chart big-maps path=chart"},
		{"elementsYaml", `goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{all: [{e: a}, {e: b}]}]}}, {list: {elementsYaml: "{{ .all | toJson }}"}}]}}]` + named("{{ .e }}"), "chart a path=chart\nchart b path=chart"},
		{"a merge overrides by key", `generators: [{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, v: old}, {k: b, v: old}]}}, {list: {elements: [{k: b, v: new}, {k: c, v: new}]}}]}}]` + named("{{k}}-{{v}}"), "chart a-old path=chart\nchart b-new path=chart"},
		{"a dotted name overrides a map's entry", `generators: [{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, values: {d: old}}, {k: b, values.d: old}]}}, {list: {elements: [{k: a, values.d: new}, {k: b, values: {d: new}}]}}]}}]` + named("{{k}}-{{values.d}}"), "chart a-new path=chart\nchart b-new path=chart"},
		{"a generator's template and templatePatch lie on top", `goTemplate: true, templatePatch: "spec: {source: {helm: {valuesObject: {{ toJson .v }} }}}",
  generators: [{list: {elements: [{v: {a: 1}}], template: {metadata: {}, spec: {destination: {name: prod}, source: {repoURL: ""}}}}}]` + named("x"), `chart x path=chart cluster=prod text={"a":1}`},
		{"a missing key is a failure", `goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{}]}}]` + named("{{ .e }}"),
			`set.yaml: ApplicationSet set: template: template:1:3: executing "template" at <.e>: map has no entry for key "e"`},
		{"the environment is out of reach", `goTemplate: true, generators: [{list: {elements: [{}]}}]` + named(`{{ env "HOME" }}`), `set.yaml: ApplicationSet set: template: template:1: function "env" not defined`},
		{"value files tell which clusters there are", `generators: [{clusters: {}}], template: {metadata: {name: "{{name}}-app"}, spec: {destination: {server: "{{server}}"}, source: {HERE, path: chart, helm: {valueFiles: ["values-{{name}}.yaml"]}}}}`,
			"chart dev-app path=chart cluster=dev file=chart/values-dev.yaml\nchart prod-app path=chart cluster=prod file=chart/values-prod.yaml" + partly},
		{"what only a cluster knows stays a variable", `goTemplate: true, generators: [{clusters: {selector: {matchLabels: {env: prod}}}}], template: {metadata: {name: "{{ .name }}"}, spec: {destination: {name: "{{ .name }}"},
  source: {HERE, path: chart, helm: {values: 'a: {{ .metadata.labels.env }} {{ index .metadata.labels "pool" }}'}}}}`, "chart unknown path=chart text=a: prod ${pool}" + partly},
		{"a branch on an unknown is a doubt", `goTemplate: true, generators: [{clusters: {}}]` + named(`{{ if eq .name "a" }}a{{ else }}b{{ end }}`),
			"chart b path=chart doubt=its settings depend on parameters that only a cluster or an API has" + partly},
		{"a generator at a tag that is not at hand", `generators: [{git: {HERE, revision: v3.0.0}}]`, "unchecked set.yaml: ApplicationSet set: a git generator is not read: it is fixed to v3.0.0, and no such tag or commit is at hand"},
	} {
		if got := generate(t, test.spec); got != test.want {
			t.Errorf("%s:\ngot  %s\nwant %s", test.name, got, test.want)
		}
	}
}

func FuzzApplicationSet(f *testing.F) {
	f.Add(withRemote(`spec: {generators: [{clusters: {}}, {git: {HERE, files: [{path: "**/[a"}]}}], template: {spec: {source: {HERE, path: "apps/{{name}}", helm: {valueFiles: [$]}}}}}`))
	f.Fuzz(func(t *testing.T, text string) {
		tree := gitopstest.Tree(files)
		out, _ := (&ApplicationSet{Text: text, Remotes: render.Remotes{gitopstest.Remote}}).Render(gitopstest.Env(tree), render.Source{Path: "set.yaml"})
		for _, app := range out.Objects {
			for _, s := range new(Follower).Expand(gitopstest.Context(tree, nil), app).Sources {
				if strings.HasPrefix(s.Path, "../") || s.DeclaredIn != "set.yaml" {
					t.Errorf("got %+v", s)
				}
			}
		}
	})
}

func TestASentenceAboutApplicationsIsNoMentionOfOne(t *testing.T) {
	const sentence = `description: the version, such as "argoproj.io/v1alpha1" for an Application` + "\n"
	if (Follower{}).Mentioned([]byte(sentence)) || !(Follower{}).Mentioned([]byte(sentence+"---\napiVersion: \"argoproj.io/v1alpha1\"\nkind: Application\n")) {
		t.Error("only the object is a mention")
	}
}
