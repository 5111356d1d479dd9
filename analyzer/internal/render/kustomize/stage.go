package kustomize

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

// PartialAnnotation marks a generated ConfigMap or Secret that gets more data when it is deployed.
const PartialAnnotation = "tolerable.invalid/partial"

// stage is the state of one build.
type stage struct {
	env      render.Env
	source   render.Source
	settings *Build
	files    *files
	// open are the directories that are being prepared, outermost first.
	open []string
	// gaps are the parts that were left out because they are out of reach.
	gaps []*render.Failure
	// staged are the objects that came from no resource file. Each carries its index through the build.
	staged []doc.Object
	// bypassed are staged objects that the library would refuse, which join its output as they are.
	bypassed []doc.Object
	// objectsMayDiffer is set once a chart is among the resources that may give other objects where it is deployed.
	objectsMayDiffer bool
	// secretsLeftOut is set once a plugin that makes only Secrets was passed over.
	secretsLeftOut bool
	// dataLeftOut is set once a generator's file was, whose keys a replacement or a patch may then miss.
	dataLeftOut bool
	ownSchema   bool
	out         render.Output
	// content is room for that of one resource.
	content []byte
}

func newStage(env render.Env, s render.Source, settings *Build) *stage {
	f := &files{repository: env.FS, written: map[string][]byte{}, roles: map[string]role{}, substituting: settings.Substitute}
	return &stage{env: env, source: s, settings: settings, files: f}
}

// prepare vets a kustomization and all that it includes, and writes them for the library to read.
func (st *stage) prepare(k *kustomization) error {
	st.open = append(st.open, k.dir)
	defer func() { st.open = st.open[:len(st.open)-1] }()
	k.chartNamespace = cmp.Or(k.Namespace, k.chartNamespace)
	st.ownSchema = st.ownSchema || len(k.OpenAPI) > 0
	k.Validators = nil // they change nothing

	if err := st.prepareGenerators(k); err != nil {
		return err
	}
	st.mountRemotes(k)
	var failure error
	filterPaths(&k.Kustomization, func(r role, entry string, generator *types.GeneratorArgs) (keep bool) {
		if failure == nil {
			keep, failure = st.admit(k, r, entry, generator)
		}
		return keep
	})
	if failure != nil {
		return failure
	}
	if err := st.prepareTransformers(k); err != nil {
		return err
	}
	if len(st.gaps) > 0 || st.secretsLeftOut {
		st.aimPatches(k)
	}
	st.markGenerators(k)
	st.write(k)
	return nil
}

// write gives a kustomization to the library. That refuses a file with nothing left in it, so each has some metadata.
func (st *stage) write(k *kustomization) {
	k.MetaData = &types.ObjectMeta{Name: "prepared"}
	st.files.written[path.Join(k.dir, fileNames[0])] = []byte(gitops.JSON(k.Kustomization))
}

// admit decides whether an entry stays in the kustomization, and prepares the directory that it names.
func (st *stage) admit(k *kustomization, r role, entry string, generator *types.GeneratorArgs) (bool, error) {
	if isRemote(r, entry) {
		return false, st.leaveOut(k, r, entry, generator, cmp.Or(st.whyNotRead(entry), notFetched))
	}
	name, inside := render.Join(k.dir, entry)
	if !inside || path.IsAbs(entry) {
		return false, st.leaveOut(k, r, entry, generator, "lies outside the repository")
	}
	if _, written := st.files.written[name]; written {
		return true, nil
	}
	st.files.roles[name] = max(r, st.files.roles[name])
	info, err := fs.Stat(st.env.FS, name)
	switch {
	case err != nil && gitops.IsBelowAny(name, st.settings.Included):
		return false, st.leaveOut(k, r, entry, generator, "is included from another repository")
	case err != nil && st.suppliedLater(r, name):
		return false, st.leaveOut(k, r, entry, generator, "is supplied at deploy time")
	case err != nil:
		return false, st.failAt(render.Broken, k, entry, "%s does not exist", name)
	case info.IsDir() && r <= component:
		return true, st.include(k, entry, name)
	case generator != nil:
		if len(generator.FileSources)+len(generator.EnvSources) == 1 {
			annotate(generator, stagedAnnotation, st.stage(doc.Object{File: name}))
		}
	}
	return true, nil
}

// include prepares the kustomization in dir, which is an entry of k.
func (st *stage) include(k *kustomization, entry, dir string) error {
	if slices.Contains(st.open, dir) {
		return st.failAt(render.Malformed, k, entry, "kustomizations include each other in a cycle: %s, %s", strings.Join(st.open, ", "), dir)
	}
	file := FileIn(st.env.FS, dir)
	if file == "" {
		return st.failAt(render.Broken, k, entry, "the directory %s has no kustomization.yaml", dir)
	}
	if gitops.IsBelowAny(k.dir, []string{dir}) {
		return st.failAt(render.Malformed, k, entry, "it includes %s, a directory above it, which Kustomize refuses as a cycle", dir)
	}
	if _, done := st.files.written[path.Join(dir, fileNames[0])]; done {
		return nil
	}
	included, err := st.load(file)
	if err != nil {
		return err
	}
	included.chartNamespace = k.chartNamespace
	return st.prepare(included)
}

// suppliedLater reports whether a missing file is of the kind that is kept out of git on purpose.
func (st *stage) suppliedLater(r role, name string) bool {
	isEnvFile := r == configData && path.Ext(name) == ".env"
	return r == secretData || isEnvFile || doc.HasBracedPlaceholder(name) || newIgnorer(st.env.FS, ".gitignore").matches(name)
}

// leaveOut notes an entry that is out of reach. If it could have changed other objects, no build
// without it can be trusted, and it is returned as the failure.
func (st *stage) leaveOut(k *kustomization, r role, entry string, generator *types.GeneratorArgs, why string) error {
	if generator != nil {
		annotate(generator, PartialAnnotation, "true")
		st.dataLeftOut = true
		return nil
	}
	gap := st.failAt(render.Unavailable, k, entry, "%s %s", render.Redact(entry), why)
	if r != resource {
		return gap
	}
	st.gaps = append(st.gaps, gap)
	return nil
}

func annotate(generator *types.GeneratorArgs, key, value string) {
	if generator.Options == nil {
		generator.Options = &types.GeneratorOptions{}
	}
	if generator.Options.Annotations == nil {
		generator.Options.Annotations = map[string]string{}
	}
	generator.Options.Annotations[key] = value
}

// aimPatches gives each patch a target, with which it is no fault that its object was left out.
//
//nolint:staticcheck // the deprecated kinds of patch are still in use
func (st *stage) aimPatches(k *kustomization) {
	var patches []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		if isInline(string(patch)) {
			patches = append(patches, types.Patch{Patch: string(patch)})
		} else {
			patches = append(patches, types.Patch{Path: string(patch)})
		}
	}
	patches = append(patches, k.Patches...)
	k.PatchesStrategicMerge, k.Patches = nil, nil
	for _, patch := range patches {
		text := []byte(patch.Patch)
		if patch.Path != "" {
			text, _ = fs.ReadFile(st.env.FS, path.Join(k.dir, patch.Path))
		}
		objects, err := doc.Objects("", text)
		if patch.Target != nil || err != nil || len(objects) == 0 {
			k.Patches = append(k.Patches, patch)
			continue
		}
		for _, object := range objects {
			target := &types.Selector{}
			target.Kind, target.Name = object.Kind(), regexp.QuoteMeta(object.Name())
			target.Namespace = object.Root.Str("metadata", "namespace")
			k.Patches = append(k.Patches, types.Patch{Patch: string(object.Root.JSON()), Target: target, Options: patch.Options})
		}
	}
}
