package render

import (
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Format is one way to write down what is deployed. It is a pointer to a struct, whose exported
// fields are the settings of one Source. Package formats lists them all.
type Format interface {
	Meta() Meta
	// Discover returns the sources that are found by convention. It uses no settings.
	Discover(d *Discovery) []Source
	// Inputs names a source's files without rendering it.
	Inputs(v *View, s Source) Inputs
	// Render runs in a render process. Its Output may declare further sources.
	Render(env Env, s Source) (Output, error)
}

// Meta is what holds for every source of a format.
type Meta struct {
	// Name is shown to users.
	Name   string
	PathIs PathKind
	// Plain is set where Path holds the objects just as they are deployed.
	Plain bool
	// Legible is set where the words of what it renders stand in its inputs, so that a search of those can spare the render.
	Legible bool
	// Declares is set where a render usually declares further sources, so that a plan needs it.
	Declares bool
	// Commands is set where a person or a pipeline deploys the sources that it declares, and may do so in other ways too.
	Commands bool
	// Infrastructure is set where a source may create a cluster and its pools.
	Infrastructure bool
	// PicksManifests is set where the manifests below Path that a source leaves out are not deployed.
	PicksManifests bool
	// LastResort is set for the format of what no other source reads. Nothing says that such a
	// source is deployed, so it is never unchecked and names no cluster.
	LastResort bool
}

// PathKind says what a source's Path is.
type PathKind int

// The kinds of path.
const (
	// File is a single file.
	File PathKind = iota
	// Package is a directory that is built as a whole. Reports name the directory.
	Package
	// Folder is a directory of files that each declare objects. Reports name the file where they can.
	Folder
)

// Inputs are a source's files. A directory stands for all that is below it.
type Inputs struct {
	// Paths are what the render is expected to read. It may read more.
	Paths []string
	// Foreign are files, sorted, that lie below Paths and are for other sources. Unless Paths name one, the render is not shown it.
	Foreign []string
	// Entry is the file that the source is found by. If another source claims it, this one is not deployed on its own.
	Entry string
	// Claims are the paths that are deployed only through this source. With ClaimsReads, so is every
	// file that the render reads beyond Paths.
	Claims      []string
	ClaimsReads bool
	// Values are its values files, the one that wins first. Defaults is the file that lies under them all.
	Values   []string
	Defaults string
	// Variables are its variables files, the one that wins last.
	Variables []string
	// Remote is the name of what it fetches in place of a Path.
	Remote string
	// ReadsMore is set where some of what it renders is known to lie outside Paths, as a remote chart does.
	ReadsMore bool
	// ChartSources stand in for the remote charts that cannot be fetched. Their directories are among Paths.
	ChartSources []ChartSource
	// Anonymous is set where the source's Name and DeclaredIn cannot change what it renders to. Sources that
	// differ only in those then share a render.
	Anonymous bool
}

// Templater is a Format whose templates write objects from values.
type Templater interface {
	// IsTemplate reports whether one of a source's files can write an object.
	IsTemplate(s Source, file string) bool
	// Probe renders with marked values, to learn which of them reach which pod.
	Probe(env Env, s Source) (*facts.Probe, error)
	// RenderWith is Render with the values that are missing or empty taken from earlier, which is JSON.
	RenderWith(env Env, s Source, earlier string) (Output, error)
	// Tolerating gives the values with no pin that have tolerations or ask for a DaemonSet, without rendering.
	Tolerating(env Env, s Source) []facts.Workload
}

// BlockReader is a Format that can still give the values blocks of a source that fails or is not to be rendered.
type BlockReader interface {
	// Blocks reads the source's files as text. rendered is what the render did give.
	Blocks(env Env, s Source, rendered Output) []facts.Workload
}

// Reserver is a Format with files that no other format may take for its own.
type Reserver interface {
	// Reserve is called before any format's Discover.
	Reserve(d *Discovery)
}

// ContentReader is a Format whose Discover or Inputs looks into files.
type ContentReader interface {
	// LooksInto reports whether an edit of a file may change what they return.
	LooksInto(file string) bool
}

// Recognizer is a Format whose YAML or JSON files may have any name. Discovery.Recognized gives its answers.
type Recognizer interface {
	// Recognizes reports whether a text is one of the format's files. It is asked once for each content, and must be quick.
	Recognizes(text []byte) bool
}

// AnyFileReader is a Format that may read files of any type, such as prose or programs.
type AnyFileReader interface {
	// MayRead reports whether a source may notice that a file of base was edited, added or removed.
	MayRead(base *tree.Tree, file string, removed bool) bool
}

// Homebound is a Format that names files only by paths from its own directories, and charts by their names.
type Homebound interface {
	// Homes returns those directories.
	Homes(s Source) []string
}

// Bundler is a Format whose Inputs name directories that it loads whole.
type Bundler interface {
	// IsPart reports whether a path in such a directory, which may be a directory itself, can write objects.
	IsPart(name string) bool
}

// Follower reads the objects by which a controller in a cluster deploys further sources. Any
// format's render may give such objects.
type Follower interface {
	// Mentioned reports whether a text may hold one of its objects, without parsing it.
	Mentioned(text []byte) bool
	// Keep reports whether Expand reads the object, or looks for it.
	Keep(o doc.Object) bool
	// Expand returns what an object deploys.
	Expand(c Context, o doc.Object) Expansion
	// Finds returns the kinds that Expand may ask Context.Find for.
	Finds() []string
	// NamesPaths reports whether a text may make one of its objects name a path of the repository, other than a chart's.
	NamesPaths(text []byte) bool
}
