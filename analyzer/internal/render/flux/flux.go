// Package flux reads Flux's Kustomizations, HelmReleases and ArtifactGenerators, and the Flux Operator's ResourceSets.
package flux

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/gitops"
	"github.com/tolerable/tolerable/analyzer/internal/render/helm"
	"github.com/tolerable/tolerable/analyzer/internal/render/values"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
)

func isKustomization(o doc.Object) bool { return o.Is("kustomize.toolkit.fluxcd.io", "Kustomization") }
func isRelease(o doc.Object) bool       { return o.Is("helm.toolkit.fluxcd.io", "HelmRelease") }
func isResourceSet(o doc.Object) bool   { return o.Is(operatorGroup, "ResourceSet") }
func isGenerator(o doc.Object) bool     { return o.Is("source.extensions.fluxcd.io", "ArtifactGenerator") }

// Follower reads the objects of Flux and of the Flux Operator.
type Follower struct{}

// Mentioned reports whether a text may hold a Flux object.
func (Follower) Mentioned(text []byte) bool {
	return bytes.Contains(text, []byte(".fluxcd.io/v")) || bytes.Contains(text, []byte(operatorGroup+"/v"))
}

// Finds returns the kinds that Flux objects refer to.
func (Follower) Finds() []string {
	return []string{"ConfigMap", "Secret", "GitRepository", "OCIRepository", "HelmRepository", "Bucket", "HelmChart", "ExternalArtifact", providerKind}
}

// NamesPaths reports whether a text may hold an object that deploys a directory, or give a release values files.
func (Follower) NamesPaths(text []byte) bool {
	return doc.HasAny(text, "kustomize.toolkit.fluxcd.io/v", "source.extensions.fluxcd.io/v", operatorGroup+"/v", "valuesFile")
}

// Keep reports whether Expand reads the object, or looks for it.
func (Follower) Keep(o doc.Object) bool {
	return isKustomization(o) || isRelease(o) || isResourceSet(o) || isGenerator(o) ||
		o.Group() == "source.toolkit.fluxcd.io" || o.Is(operatorGroup, providerKind)
}

// Expand returns what an object deploys or generates.
func (Follower) Expand(c render.Context, o doc.Object) render.Expansion {
	e := &expansion{Context: c, object: o, spec: o.Root.Get("spec")}
	e.s = render.Source{Name: gitops.Name(o.Name()), DeclaredIn: o.File, Cluster: remoteCluster(e.spec)}
	e.doubtUnknownFields(o)
	var err error
	switch {
	case isKustomization(o):
		err = e.kustomization()
	case isRelease(o):
		err = e.release()
	case isResourceSet(o):
		e.resourceSet()
	case isGenerator(o):
		e.s.Format, e.s.Path, e.s.Namespace = &ArtifactGenerator{Text: string(e.spec.JSON())}, o.File, o.Namespace()
	default:
		return e.out
	}
	if err != nil {
		e.unchecked(err)
		e.out.Sources = append(e.out.Sources, values.InDeclarer(e.s, o.Root)...)
	} else {
		e.out.Sources = append(e.out.Sources, e.s)
	}
	return e.out
}

// expansion is the state of reading one object, which gives one source.
type expansion struct {
	render.Context
	object doc.Object
	spec   *doc.Node
	s      render.Source
	// chart is the format of s, for a HelmRelease.
	chart helm.Release
	// included are the directories that the source fills from other repositories.
	included []string
	out      render.Expansion
}

func (e *expansion) unchecked(why error) {
	e.out.Unchecked = append(e.out.Unchecked, gitops.Uncheckedf(e.object.File, "%s %s: %v", e.object.Kind(), e.object.Name(), why))
}

// remoteCluster names, after its kubeconfig, the other cluster that an object deploys to.
func remoteCluster(spec *doc.Node) string {
	name := cmp.Or(spec.Str("kubeConfig", "secretRef", "name"), spec.Str("kubeConfig", "configMapRef", "name"))
	return gitops.Name(strings.TrimPrefix(strings.TrimSuffix(name, "-kubeconfig"), "kubeconfig-"))
}

// find follows a reference, which is to the given namespace unless it names one.
func (e *expansion) find(ref *doc.Node, namespace string) (found doc.Object, ok bool) {
	if e.Find != nil {
		found, ok = e.Find(ref.Str("kind"), cmp.Or(ref.Str("namespace"), namespace), ref.Str("name"))
	}
	e.out.Waiting = e.out.Waiting || !ok
	e.doubtUnknownFields(found)
	return found, ok
}

func (e *expansion) doubt(why string) { e.s.Doubt = cmp.Or(e.s.Doubt, why) }

// elsewhere is the error for a source that is not this repository.
type elsewhere struct {
	what string
	// address and revision are set for a GitRepository.
	address, revision string
}

func (e elsewhere) Error() string { return "it deploys from " + e.what }

// locate sets the source's directory and revision from a reference to a GitRepository or the like.
func (e *expansion) locate(ref *doc.Node, namespace, written string) (fs.FS, error) {
	dir, inside := render.Join(".", written)
	if !inside || gitops.HasVariable(dir) {
		return nil, fmt.Errorf("its path %s cannot be resolved", written)
	}
	source, found := e.find(ref, namespace)
	address := source.Root.Str("spec", "url")
	if !found || source.Kind() != "GitRepository" || gitops.HasVariable(address) {
		// Bootstrapping makes the first source outside git, and an artifact is often a copy of the
		// repository. All that tells is the path.
		e.s.Path = e.artifactPath(dir, ref.Str("kind") != "GitRepository")
		if e.s.Path == "" || dir == "." && ref.Str("name") != "flux-system" {
			e.s.Path = ""
			return nil, elsewhere{what: fmt.Sprintf("%s %s, whose path %s is not known to be in this repository", ref.Str("kind"), ref.Str("name"), dir)}
		}
		return e.FS, nil
	}
	e.included = included(source.Root.Get("spec"))
	tree, revision, err := e.open(source.Root.Get("spec", "ref"))
	if !e.Remotes.Mean(address, gitops.IsDir(tree, dir)) {
		for _, field := range []string{"include", "ignore", "sparseCheckout"} {
			if source.Root.Get("spec", field) != nil {
				e.doubtField(field)
			}
		}
		return nil, elsewhere{what: "another repository", address: address, revision: revisionOf(source.Root.Get("spec", "ref"))}
	}
	switch {
	case err != nil:
		e.unchecked(err)
	case gitops.IsBelowAny(dir, e.included) && !gitops.IsDir(tree, dir):
		return nil, fmt.Errorf("its path %s is included from another repository", dir)
	default:
		e.doubtArtifact(source.Root.Get("spec"), tree, dir)
	}
	if err == nil && revision == "" {
		e.s.Doubts = append(e.s.Doubts, gitops.BranchDoubts(e.Context, revisionOf(source.Root.Get("spec", "ref")))...)
	}
	e.s.Path, e.s.Revision, e.s.Unread = dir, revision, err != nil
	return tree, nil
}

// artifactPath finds a source's directory here, or returns "". An artifact may have been packed from any
// directory above the object's file.
func (e *expansion) artifactPath(dir string, packed bool) string {
	root := "."
	for step := range strings.SplitSeq(e.object.File, "/") {
		if found := path.Join(root, dir); gitops.IsDir(e.FS, found) {
			return found
		}
		if root = path.Join(root, step); !packed {
			break
		}
	}
	return ""
}

// revisionOf returns what a GitRepository's ref follows. With none it is the branch master, as in Flux.
func revisionOf(ref *doc.Node) string {
	return cmp.Or(ref.Str("commit"), ref.Str("name"), ref.Str("semver"), ref.Str("tag"), ref.Str("branch"), "master")
}

// locateElsewhere sets the source's directory in another repository, and returns it.
func (e *expansion) locateElsewhere(other elsewhere, written string) (string, error) {
	dir, err := gitops.Elsewhere(e.FS, other.address, other.revision, written)
	if err == nil && !gitops.IsDir(e.FS, dir) {
		err = fmt.Errorf("%s has no directory %s", render.Redact(other.address), written)
	}
	if err != nil {
		return "", fmt.Errorf("%w, and %w", other, err)
	}
	e.s.Elsewhere = dir
	return dir, nil
}

// open follows a GitRepository's ref, whose fields rank in this order.
func (e *expansion) open(ref *doc.Node) (tree fs.FS, revision string, err error) {
	revision = cmp.Or(ref.Str("commit"), ref.Str("name"), ref.Str("semver"), ref.Str("tag"))
	if revision == "" || strings.HasPrefix(revision, "refs/") && !strings.HasPrefix(revision, "refs/tags/") {
		return e.FS, "", nil
	}
	return gitops.Open(e.Context, revision, true)
}
