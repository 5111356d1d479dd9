package plan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/tolerable/tolerable/analyzer/internal/extract/blocks"
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/sieve"
	"github.com/tolerable/tolerable/analyzer/internal/source/assign"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// A home-made deployer may hide which values go with which chart. The keys of a values file then tell.

var (
	// valuesPlace matches the path of a file that may be a release's values, though it holds no pin.
	valuesPlace = sieve.MustCompile(`(?i)values|(^|/)(profiles?|envs?|environments?|clusters?|deploy\w*|releases?|overrides?)/`)
	notARelease = sieve.MustCompile(`(?i)example|sample|template|tmpl|secret[^/]*$`)
	sharedStem  = regexp.MustCompile(`^values$|(^|[-_.])(defaults?|base|common|shared|global)$`)
	topKey      = regexp.MustCompile(`^["']?(\w[\w-]*)["']?:`)
	keyInChart  = regexp.MustCompile(`\.Values\.(\w+)`)
	dependency  = regexp.MustCompile(`^[ -]+(?:name|alias): *["']?([\w-]+)`)
	// usualKeys are read by so many charts that they point to none.
	usualKeys = strings.Fields(`affinity annotations args autoscaling command config enabled env extraEnv fullnameOverride global image
		imagePullSecrets ingress labels livenessProbe metrics name nameOverride namespace nodeSelector persistence podAnnotations podLabels
		podSecurityContext priorityClassName rbac readinessProbe replicaCount replicas resources secrets securityContext service
		serviceAccount serviceMonitor tolerations topologySpreadConstraints version volumeMounts volumes`)
)

// keys are those at the top of some values.
type keys []string

// keysIn returns what a pattern finds in the lines of some files.
func keysIn(d *render.Discovery, pattern *regexp.Regexp, files []string) (all keys) {
	if err := d.Preload(d.Expand(files)); err != nil {
		return nil // the tree remembers the failure
	}
	for _, file := range files {
		all = append(all, render.Remember(d.Shared, pattern.String()+d.ID(file), func() (found keys) {
			data, _ := d.ReadFile(file) // one that is missing has no keys
			for line := range bytes.Lines(doc.Text(data)) {
				if pattern == topKey && line[0] == ' ' {
					continue
				}
				for _, match := range pattern.FindAllSubmatch(line, -1) {
					found = append(found, string(match[1]))
				}
			}
			return slices.Compact(slices.Sorted(slices.Values(found)))
		})...)
	}
	return all
}

// guessedReleases gives each chart that has no values files a release for each file that fits it alone.
func guessedReleases(d *render.Discovery, sources []render.Source) (guessed []render.Source) {
	var charts []render.Source
	var outlines []string
	// deployed are the directories of known deployers, which say themselves what the files below them are for.
	deployed := map[string]bool{}
	for _, s := range sources {
		if meta := s.Format.Meta(); meta.Declares && !meta.Commands && !meta.Infrastructure && meta.PathIs == render.File {
			deployed[path.Dir(s.Path)] = true
		}
		if _, isChart := s.Format.(*helm.Release); isChart && s.Path != "" && !slices.ContainsFunc(charts, func(c render.Source) bool { return c.Path == s.Path }) {
			charts, outlines = append(charts, s), append(outlines, path.Join(s.Path, "values.yaml"))
		}
	}
	if !slices.ContainsFunc(charts, isBare) || deployed["."] {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(d.Loose), func(file string) bool {
		return !mayBeValues(d, file) || slices.ContainsFunc(upwards(file), func(dir string) bool { return deployed[dir] })
	})
	if len(files) == 0 || d.Preload(d.Expand(slices.Concat(files, outlines))) != nil { // at once, since each may have to be fetched
		return nil
	}
	defaults := make([]keys, len(charts))
	for i, chart := range charts {
		defaults[i] = append(keysIn(d, topKey, []string{path.Join(chart.Path, "values.yaml")}), keysIn(d, dependency, []string{path.Join(chart.Path, "Chart.yaml")})...)
	}
	fitting := make([][]string, len(charts))
	for _, file := range files {
		given := keysIn(d, topKey, []string{file})
		var fits []int
		for i, chart := range charts {
			if given.fit(d, chart.Path, defaults[i]) {
				fits = append(fits, i)
			}
		}
		if len(fits) == 1 && isBare(charts[fits[0]]) && !isTemplate(d, file) {
			fitting[fits[0]] = append(fitting[fits[0]], file)
		}
	}
	for i, chart := range charts {
		guessed = append(guessed, releasesOf(chart, fitting[i])...)
	}
	return guessed
}

func isBare(s render.Source) bool {
	release, isChart := s.Format.(*helm.Release)
	return isChart && s.DeclaredIn == "" && len(release.Values) == 0
}

func mayBeValues(d *render.Discovery, file string) bool {
	if path.Ext(file) != ".yaml" && path.Ext(file) != ".yml" || d.MayHoldObjects(file) && !d.MayHoldValues(file) {
		return false
	}
	if d.IsUsed(file) {
		return false
	}
	named := render.Remember(d.Shared, file, func() valuesPath {
		return valuesPath{isLikely: valuesPlace.MatchString(file), isRuledOut: blocks.IsUndeployed(file) || notARelease.MatchString(file)}
	})
	return (named.isLikely || d.MayHoldValues(file)) && !named.isRuledOut
}

// valuesPath is what a file's path says of its being a release's values.
type valuesPath struct{ isLikely, isRuledOut bool }

// isTemplate reports whether something fills a file in before Helm can read it.
func isTemplate(d *render.Discovery, file string) bool {
	type filledIn bool
	return bool(render.Remember(d.Shared, d.ID(file), func() filledIn {
		data, _ := render.ReadSettings(d.Tree, file) // the render reports one that cannot be read
		var values map[string]any
		return doc.PlaceholderInFile(data) != "" && yaml.Unmarshal(doc.Text(data), &values) != nil
	}))
}

// fit reports whether a chart reads at least four in five of the keys, and has a default for one that is not usual.
func (given keys) fit(d *render.Discovery, dir string, defaults keys) bool {
	if !slices.ContainsFunc(given, func(key string) bool { return slices.Contains(defaults, key) && !slices.Contains(usualKeys, key) }) {
		return false
	}
	inTemplates := render.Remember(d.Own, dir, func() keys {
		from, end := d.Under(path.Join(dir, "templates"))
		return keysIn(d, keyInChart, d.Paths[from:end])
	})
	unread := 0
	for _, key := range given {
		if key != "global" && !slices.Contains(defaults, key) && !slices.Contains(inTemplates, key) {
			unread++
		}
	}
	return 5*unread <= len(given)
}

func stemOf(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if name := assign.EnvironmentOf(path.Base(file)); name != "" {
		return name
	}
	return stem
}

// releasesOf makes a release of each file, over the shared files in its directory and above it.
func releasesOf(chart render.Source, files []string) (releases []render.Source) {
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	liesUnder := func(shared, file string) bool {
		isAbove := path.Dir(shared) == "." || strings.HasPrefix(file, path.Dir(shared)+"/")
		return shared != file && isAbove && sharedStem.MatchString(stemOf(shared))
	}
	for _, file := range files {
		if slices.ContainsFunc(files, func(other string) bool { return liesUnder(file, other) }) {
			continue
		}
		layers := slices.DeleteFunc(slices.Clone(files), func(shared string) bool { return !liesUnder(shared, file) })
		s := chart
		s.Format, s.Doubts = helm.WithFiles(append(layers, file)), []facts.Unknown{{ID: facts.DoubtPairing, Detail: file}}
		s.Name = releaseName(file)
		if s.Cluster = assign.EnvironmentNamedBy(file); s.Cluster != "" {
			s.GuessedFrom = file
		}
		releases = append(releases, s)
	}
	return releases
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// releaseName names a release after its file, and the directory that tells that from others of its name.
func releaseName(file string) string {
	const longest = 53 // Helm takes no more
	name := notInName.ReplaceAllString(strings.ToLower(path.Base(path.Dir(file))+"-"+stemOf(file)), "-")
	return strings.Trim(name[:min(len(name), longest)], "-")
}

func (n *Node) isGuessed() bool {
	return n.Parent == nil && facts.Has(n.Source.Doubts, facts.DoubtPairing)
}

// settleGuesses drops the guessed releases whose values another source reads. The others take the place of their charts' bare defaults.
func (p *Plan) settleGuesses() {
	if !slices.ContainsFunc(p.Nodes, (*Node).isGuessed) {
		return
	}
	read := map[string]bool{}
	for _, n := range p.Nodes {
		for _, name := range n.pathsUsed() {
			read[name] = read[name] || !n.root().isGuessed()
		}
	}
	p.Nodes = slices.DeleteFunc(p.Nodes, func(n *Node) bool { return n.root().isGuessed() && read[n.root().inputs.Values[0]] })
	released := map[string]bool{}
	for _, n := range p.Nodes {
		released[n.Source.Path] = released[n.Source.Path] || n.isGuessed()
	}
	p.Nodes = slices.DeleteFunc(p.Nodes, func(n *Node) bool { return isBare(n.root().Source) && released[n.root().Source.Path] })
}
