package helmfile

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/extract/blocks"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/assign"
)

// stateKeys are the keys at the top of a state. helmfile rejects any other.
var stateKeys = strings.Fields(`apiVersions bases chart commonLabels defaultInherit environments filepath helmBinary helmDefaults
	helmfiles hooks kubeContext kubeVersion kustomizeBinary llm lockFilePath missingFileHandler missingFileHandlerConfig namespace
	releases repositories templates values`)

var (
	topKey = regexp.MustCompile(`^([A-Za-z][\w-]*):`)
	// listAtTop matches the key of a state's list, and its first item. Comments and actions may come between them.
	listAtTop  = regexp.MustCompile(`(?m)^(releases|helmfiles|bases):\s*(?:(?:#|\{\{).*\s*)*[-\[]\s*(.*)`)
	namesChart = regexp.MustCompile(`\bchart:[ \t]+([^\s{#]|\{\{)|\binherit:|<<:`)
)

// Recognizes reports whether a text has only a state's keys, and lists releases of charts or further states.
// It does not parse the text, which may be a template or have a fault.
func (*State) Recognizes(text []byte) bool {
	mentions := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	if !slices.ContainsFunc([]string{"releases:", "helmfiles:", "bases:"}, mentions) {
		return false
	}
	for line := range bytes.Lines(text) {
		if line[0] == ' ' {
			continue
		}
		if match := topKey.FindSubmatch(line); match != nil && !slices.Contains(stateKeys, string(match[1])) && !bytes.HasPrefix(line, []byte("x-")) {
			return false
		}
	}
	return slices.ContainsFunc(listAtTop.FindAllSubmatch(text, -1), func(match [][]byte) bool {
		switch string(match[1]) {
		case "releases":
			return namesChart.Match(text) || mentions("bases:")
		case "bases": // Kustomize's bases are directories
			return bytes.Contains(match[2], []byte(".yaml")) || bytes.Contains(match[2], []byte(".yml"))
		}
		return true
	})
}

// Discover takes each file that helmfile reads without being told to, and each other whose content is
// a state's. The plan drops those that another state turns out to include.
func (f *State) Discover(d *render.Discovery) (sources []render.Source) {
	var byContent []string
	for _, file := range d.Loose {
		name := strings.TrimSuffix(path.Base(file), ".gotmpl")
		extension := path.Ext(name)
		switch {
		case extension != ".yaml" && extension != ".yml":
		case name == "helmfile"+extension || path.Base(path.Dir(file)) == "helmfile.d":
			sources = append(sources, render.Source{Format: &State{}, Path: file})
			d.Use(file, file)
		case !d.Recognized(f, file) || d.IsUsed(file) || strings.HasPrefix(name, "helmwave"):
		case blocks.IsUndeployed(file):
			d.Skipped = append(d.Skipped, assign.Skipped{File: file, Reason: "it is a helmfile state among tests or examples"})
		default:
			byContent = append(byContent, file)
		}
	}
	ofClusters := clusterDirectories(d, byContent)
	for _, file := range byContent {
		s := render.Source{Format: &State{}, Path: file}
		if name := ownName(file); ofClusters[path.Dir(file)] && name != "" {
			s.Cluster, s.GuessedFrom = name, file
		}
		sources = append(sources, s)
		d.Use(file, file)
	}
	return sources
}

// clusterDirectories returns the directories in which each state is one cluster. Either the directory's
// name says so, or two of its states install the same release, which one cluster cannot have twice.
func clusterDirectories(d *render.Discovery, states []string) map[string]bool {
	type installation struct{ dir, namespace, name string }
	dirs, installers := map[string]bool{}, map[installation]string{}
	for _, file := range states {
		dir := path.Dir(file)
		if dirs[dir] = dirs[dir] || slices.Contains([]string{"clusters", "envs", "environments"}, path.Base(dir)); dirs[dir] {
			continue
		}
		data, _ := render.ReadSettings(d.Tree, file) // the render reports a file that cannot be read
		for _, root := range blocks.Parse(data) {
			for _, release := range root.Get("releases").Items() {
				key := installation{dir, release.Str("namespace"), release.Str("name")}
				if other := installers[key]; other != "" && other != file && releaseName.MatchString(key.name) {
					dirs[dir] = true
				}
				installers[key] = file
			}
		}
	}
	return dirs
}

var (
	releaseName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	// generic matches the parts of a state's file name that tell it from no other.
	generic = regexp.MustCompile(`^helmfile[-_.]|([-_.]helmfile)?\.ya?ml(\.gotmpl)?$`)
)

// ownName returns what a state's file name calls it, or "" for a name of what all clusters share.
func ownName(file string) string {
	name := generic.ReplaceAllString(path.Base(file), "")
	if slices.Contains([]string{"all", "base", "common", "default", "defaults", "global", "shared"}, name) {
		return ""
	}
	return name
}
