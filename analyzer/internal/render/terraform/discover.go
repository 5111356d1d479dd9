package terraform

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tolerable/tolerable/analyzer/internal/extract/pools"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// directory is what a scan of its text tells of a module.
type directory struct {
	// relevant says that it may itself declare a pool, a release or a manifest.
	relevant bool
	// manages says that it may declare a workspace of HCP Terraform, or variables for one.
	manages bool
	// calls are the directories of the local modules that it calls.
	calls []string
	// deploys says that it has a resource or calls a module.
	deploys bool
	// hasOwnFile says that some of its files are not only there for other directories to link to.
	hasOwnFile bool
	// variables are the names of those that it declares.
	variables []string
}

// Root is the format of a root module.
type Root struct {
	// VarFiles are in the order in which they apply.
	VarFiles []string `json:"varFiles,omitempty"`
	// Variables are values by name, as JSON text. They win over the files.
	Variables map[string]string `json:"variables,omitempty"`
	// Workspace is the value of terraform.workspace. Without it, the root is read in each workspace that the repository shows.
	Workspace string `json:"workspace,omitempty"`
	// Managers are the roots that may declare workspaces of HCP Terraform for this one.
	Managers []string `json:"managers,omitempty"`
}

// Meta describes the format.
func (*Root) Meta() render.Meta {
	return render.Meta{Name: "terraform", PathIs: render.Folder, Declares: true, Infrastructure: true}
}

// Inputs are the root's own files. The modules that it calls are read on demand.
func (root *Root) Inputs(v *render.View, s render.Source) render.Inputs {
	own := terraformFiles(v, s.Path)
	in := render.Inputs{Paths: slices.Concat(root.VarFiles, own), Variables: root.VarFiles}
	// A reading in one workspace must not claim the files of the source that declares it.
	if at := slices.IndexFunc(own, isConfigFile); at >= 0 && root.Workspace == "" {
		in.Entry = own[at]
	}
	return in
}

// Homes are the root's directory, and those of the roots that may set its variables.
func (root *Root) Homes(s render.Source) []string { return append([]string{s.Path}, root.Managers...) }

// terraformFiles returns the configuration and variables files of a directory.
func terraformFiles(v *render.View, dir string) []string {
	var files []string
	entries, _ := v.ReadDir(dir) // the render reports a missing directory
	for _, entry := range entries {
		isTerraform := strings.Contains(entry.Name(), ".tf") || strings.Contains(entry.Name(), ".tofu")
		if isTerraform && !entry.IsDir() {
			files = append(files, path.Join(dir, entry.Name()))
		}
	}
	return files
}

// LooksInto reports whether a file is Terraform's.
func (*Root) LooksInto(file string) bool { return isConfigFile(file) || isVarFile(file) }

// Discover returns a source for each reading of each root module that may declare a pool, a release
// or a manifest. It scans text and parses nothing.
func (*Root) Discover(d *render.Discovery) []render.Source {
	directories := scanDirectories(d)
	varFiles := filesOf(d, isVarFile)
	roots := rootsOf(directories)
	owned := ownVarFiles(d, varFiles, roots, directories)
	var managers []string
	for _, root := range roots {
		if reaches(directories, root, func(d *directory) bool { return d.manages }, map[string]bool{}) {
			managers = append(managers, root)
		}
	}
	var sources []render.Source
	for _, root := range roots {
		if reaches(directories, root, isRelevant, map[string]bool{}) {
			sources = append(sources, readings(d, root, owned[root], managers)...)
		}
	}
	return sources
}

// filesOf returns the loose files of a kind, and the links by which a module with files of its own loads further ones.
func filesOf(d *render.Discovery, isWanted func(file string) bool) []string {
	var files []string
	modules := map[string]bool{}
	for _, file := range d.Loose {
		if isCached(file) {
			continue
		}
		if isConfigFile(file) || isVarFile(file) {
			modules[path.Dir(file)] = true
		}
		if isWanted(file) {
			files = append(files, file)
		}
	}
	for _, file := range d.Paths {
		if d.Real(file) == file || !modules[path.Dir(file)] || !isWanted(file) {
			continue
		}
		if isConfigFile(file) || isAutomatic(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

func isCached(file string) bool {
	return strings.Contains("/"+file, "/.terraform/") || strings.Contains("/"+file, "/.terragrunt-cache/")
}

// scanDirectories returns the directories that hold a module. One that only declares variables or providers holds none.
func scanDirectories(d *render.Discovery) map[string]*directory {
	directories := map[string]*directory{}
	files, linkedTo := filesOf(d, isConfigFile), map[string]bool{}
	_ = d.Preload(d.Expand(files)) // the tree remembers a failure
	for _, file := range files {
		if target := d.Real(file); path.Dir(target) != path.Dir(file) {
			linkedTo[target] = true
		}
	}
	for _, file := range files {
		dir := path.Dir(file)
		if directories[dir] == nil {
			directories[dir] = &directory{}
		}
		data, err := d.ReadFile(file)
		text, own := doc.Text(data), directories[dir]
		own.scan(dir, text)
		own.relevant = own.relevant || err != nil // Render says why
		own.deploys = own.deploys || err != nil || deployingBlock().Match(text)
		own.hasOwnFile = own.hasOwnFile || !linkedTo[file]
	}
	maps.DeleteFunc(directories, func(_ string, own *directory) bool { return !own.deploys || !own.hasOwnFile })
	return directories
}

func isConfigFile(file string) bool {
	extension := path.Ext(strings.TrimSuffix(file, ".json"))
	return (extension == ".tf" || extension == ".tofu") && !strings.HasPrefix(path.Base(file), ".")
}

var (
	moduleAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^source"?\s*[=:]\s*"([^"]*)"`)
	})
	deployingBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:resource|module)(?:"\s*:|[ \t]+["\w])`) })
	relevantWords  = sync.OnceValue(func() []string {
		return slices.Concat(pools.TerraformWords(), workloadWords(), placementArguments, []string{helmRelease, helmTemplate, "kubectl ", kubectlManifest, kubernetesManifest, addonModule, eksAddon, addonValues, "cluster_addons"})
	})
)

const maxVariableName = 256

var variableOpening = []byte(`variable "`)

func (d *directory) scan(dir string, text []byte) {
	for _, rest, found := bytes.Cut(text, variableOpening); found; _, rest, found = bytes.Cut(rest, variableOpening) {
		name, _, _ := bytes.Cut(rest[:min(len(rest), maxVariableName)], []byte(`"`))
		d.variables = append(d.variables, string(name))
	}
	d.relevant = d.relevant || doc.HasAny(text, relevantWords()...)
	d.manages = d.manages || bytes.Contains(text, []byte(`"tfe_variable`)) || bytes.Contains(text, []byte("workspace")) && bytes.Contains(text, []byte(workingDirectory))
	inComment := false
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if inComment || bytes.HasPrefix(line, []byte("/*")) {
			inComment = !bytes.Contains(line, []byte("*/"))
			continue
		}
		if bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		for at := bytes.Index(line, []byte("source")); at >= 0; at = bytes.Index(line, []byte("source")) {
			if match := moduleAddress().FindSubmatch(line[at:]); match != nil {
				d.addCall(dir, string(match[1]))
			}
			line = line[at+1:]
		}
	}
}

func (d *directory) addCall(dir, source string) {
	if isLocal(source) {
		d.calls = append(d.calls, path.Join(dir, source))
		return
	}
	isProvider := strings.Count(strings.TrimPrefix(source, publicRegistry+"/"), "/") < 2
	d.relevant = d.relevant || !isProvider && namesKubernetes(source)
}

// rootsOf returns the directories that no other one calls.
func rootsOf(directories map[string]*directory) []string {
	roots := maps.Clone(directories)
	for dir, d := range directories {
		for _, called := range d.calls {
			if called != dir {
				delete(roots, called)
			}
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

func isRelevant(d *directory) bool { return d.relevant }

// reaches reports whether a directory is wanted, or calls one that is.
func reaches(directories map[string]*directory, dir string, isWanted func(*directory) bool, seen map[string]bool) bool {
	d := directories[dir]
	if d == nil || seen[dir] {
		return false
	}
	seen[dir] = true
	return isWanted(d) || slices.ContainsFunc(d.calls, func(called string) bool { return reaches(directories, called, isWanted, seen) })
}

// MayRead reports whether a module near a file names it, as for templatefile.
func (*Root) MayRead(base *tree.Tree, file string, _ bool) bool {
	return render.NamedAbove(base, file, isConfigFile)
}
