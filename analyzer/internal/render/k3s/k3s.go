// Package k3s reads the HelmCharts and HelmChartConfigs of the Helm controller that k3s and RKE2 bring.
package k3s

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/fields"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

const (
	group      = "helm.cattle.io"
	chartKind  = "HelmChart"
	configKind = "HelmChartConfig"
)

var specFields = fields.Known{
	Applied: `chart repo version chartContent targetNamespace set values valuesContent valuesSecrets`,
	Harmless: `createNamespace repoCA repoCAConfigMap helmVersion bootstrap takeOwnership serverSide forceConflicts jobImage
		backOffLimit timeout failurePolicy authSecret authPassCredentials insecureSkipTLSVerify plainHTTP dockerRegistrySecret
		podSecurityContext securityContext driver`,
}

// Follower reads HelmCharts and HelmChartConfigs.
type Follower struct{}

// Mentioned reports whether a text may hold one of the controller's objects.
func (Follower) Mentioned(text []byte) bool { return bytes.Contains(text, []byte(group+"/v")) }

// Finds returns the kinds that give a release its chart and its values.
func (Follower) Finds() []string { return []string{chartKind, configKind, "Secret"} }

// NamesPaths is false, since the controller reads no repository.
func (Follower) NamesPaths([]byte) bool { return false }

// Keep reports whether Expand reads the object.
func (Follower) Keep(o doc.Object) bool { return o.Is(group, chartKind) || o.Is(group, configKind) }

// Expand returns the release of a HelmChart. A HelmChartConfig gives one only if its HelmChart is not in the repository.
func (Follower) Expand(c render.Context, o doc.Object) render.Expansion {
	r := &release{Context: c, namespace: o.Namespace()}
	spec := o.Root.Get("spec")
	r.source = render.Source{
		Format: &r.chart, DeclaredIn: o.File,
		Name: gitops.Name(o.Name()), Namespace: gitops.Name(cmp.Or(spec.Str("targetNamespace"), o.Namespace())),
	}
	r.chart.Chart = chartOf(o)
	r.addValues(spec)
	if o.Kind() == configKind {
		_, found := r.find(chartKind, o.Name())
		if found {
			return render.Expansion{}
		}
		r.doubt("its HelmChart is not in the repository, and may give further values")
	} else {
		config, _ := r.find(configKind, o.Name())
		r.addValues(config.Root.Get("spec"))
		r.addSet(spec.Get("set"))
	}
	return render.Expansion{Sources: []render.Source{r.source}, Waiting: r.waiting}
}

// chartOf gives only a name to a chart that is packed into the object, or that the cluster itself serves.
func chartOf(o doc.Object) render.ChartRef {
	spec := o.Root.Get("spec")
	chart := spec.Str("chart")
	if chart == "" || spec.Str("chartContent") != "" || strings.Contains(chart, "%{KUBERNETES_API}%") {
		return render.ChartRef{Name: o.Name()}
	}
	return render.ParseChartRef(spec.Str("repo"), chart, spec.Str("version"))
}

// release gathers the values of one HelmChart.
type release struct {
	render.Context
	namespace string
	source    render.Source
	chart     helm.Release
	waiting   bool
}

func (r *release) doubt(why string) { r.source.Doubt = cmp.Or(r.source.Doubt, why) }

func (r *release) find(kind, name string) (doc.Object, bool) {
	o, found := r.Find(kind, r.namespace, name)
	r.waiting = r.waiting || !found
	if o.File != "" && !slices.Contains(r.source.Inlined, o.File) {
		r.source.Inlined = append(r.source.Inlined, o.File)
	}
	return o, found
}

// addValues adds the values of a HelmChart or a HelmChartConfig, in the controller's order.
func (r *release) addValues(spec *doc.Node) {
	r.source.Doubts = append(r.source.Doubts, specFields.Doubts(spec)...)
	r.addText(spec.Str("valuesContent"), "valuesContent")
	if values := spec.Get("values"); len(values.Entries()) > 0 {
		r.addText(string(values.JSON()), "values")
	}
	for _, ref := range spec.Get("valuesSecrets").Items() {
		secret, _ := r.find("Secret", ref.Str("name"))
		for _, key := range ref.Strs("keys") {
			text, found := gitops.Data(secret)[key]
			if !found {
				r.doubt("values come from " + key + " of Secret " + ref.Str("name") + ", which is not in the repository")
			}
			r.addText(text, "Secret "+ref.Str("name"))
		}
	}
}

func (r *release) addText(text, from string) {
	if gitops.IsEncrypted([]byte(text)) {
		readable, mayPlace := gitops.Readable([]byte(text))
		if mayPlace {
			r.doubt("values come from " + from + ", which is encrypted")
		}
		text = readable
	}
	if text != "" {
		r.chart.Add(helm.Layer{Text: text})
	}
}

// comma matches a comma with the backslash that may escape it already.
var comma = regexp.MustCompile(`\\?,`)

// addSet passes numbers, booleans and null as --set, and all else as --set-string.
func (r *release) addSet(set *doc.Node) {
	for _, name := range slices.Sorted(maps.Keys(set.StrMap())) {
		value := set.Get(name)
		isTyped := value.Kind != doc.String || slices.Contains([]string{"true", "false", "null"}, strings.ToLower(value.Text))
		r.chart.Add(helm.Layer{Set: name + "=" + comma.ReplaceAllLiteralString(value.Text, `\,`), AsString: !isTyped})
	}
}
