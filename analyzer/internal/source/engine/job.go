// Package engine turns sources into placement facts: in child processes with limits, and once for each content.
package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerable/tolerable/analyzer/internal/extract/addons"
	"github.com/tolerable/tolerable/analyzer/internal/extract/blocks"
	"github.com/tolerable/tolerable/analyzer/internal/extract/pools"
	"github.com/tolerable/tolerable/analyzer/internal/extract/workloads"
	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/formats"
	"github.com/tolerable/tolerable/analyzer/internal/render/unfollowed"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// maxData is the largest ConfigMap or Secret that is kept for other objects to refer to.
const maxData = 256 << 10

// Job is one render. With the content of the files that it reads, it decides the Result.
type Job struct {
	Source render.Source `json:"source"`
	// Inputs are the files and directories that the render is expected to read. It may read others.
	Inputs []string `json:"inputs,omitempty"`
	// Foreign are those of render.Inputs.
	Foreign []string         `json:"-"`
	Kinds   []workloads.Kind `json:"kinds,omitempty"`
	// ChartSources stand in for the remote charts that cannot be fetched.
	ChartSources []render.ChartSource `json:"chartSources,omitempty"`
	// Remotes are the repository's URLs, from which those of its submodules may start. A render is not told them.
	Remotes render.Remotes `json:"-"`
	// KeepData keeps ConfigMaps and Secrets in the Result.
	KeepData bool `json:"keepData,omitempty"`
	// Probe asks a render.Templater for Result.Probe in place of the facts.
	Probe bool `json:"probe,omitempty"`
	// Earlier are values, as JSON, that fill in for those that the source of a render.Templater leaves missing or empty.
	Earlier string `json:"earlier,omitempty"`
}

// Hides reports whether a file is kept from the render, though it may lie below the inputs.
func (j Job) Hides(file string) bool {
	_, isForeign := slices.BinarySearch(j.Foreign, file)
	return isForeign && !slices.Contains(j.Inputs, file)
}

// Places returns the places in a tree of the files that the render is given.
func (j Job) Places(t *tree.Tree) []int {
	return slices.DeleteFunc(t.Expand(j.Inputs), func(place int) bool { return j.Hides(t.Paths[place]) })
}

// Result is the facts of one render. It is shared, and never changed.
type Result struct {
	Workloads    []facts.Workload   `json:"workloads,omitempty"`
	Surroundings facts.Surroundings `json:"surroundings,omitzero"`
	// Tolerating are the values with tolerations and no pin, of a chart that could not be rendered.
	Tolerating []facts.Workload `json:"tolerating,omitempty"`
	// PoolObjects are read into pools with those of the cluster's other sources.
	PoolObjects []doc.Object `json:"poolObjects,omitempty"`
	Pools       []facts.Pool `json:"pools,omitempty"`
	// Declarers are the objects that a render.Follower keeps, and Data the ConfigMaps and Secrets that they may refer to.
	Declarers   []doc.Object                   `json:"declarers,omitempty"`
	Data        []doc.Object                   `json:"data,omitempty"`
	Sources     []render.Source                `json:"sources,omitempty"`
	Tolerations map[string][]corev1.Toleration `json:"tolerations,omitempty"`
	PinOnly     bool                           `json:"pinOnly,omitempty"`
	Probe       *facts.Probe                   `json:"probe,omitempty"`
	Unchecked   []facts.Unchecked              `json:"unchecked,omitempty"`
	Doubts      []facts.Unknown                `json:"doubts,omitempty"`
	Failure     *render.Failure                `json:"failure,omitempty"`
	// SwitchedOff and Claims are those of render.Output.
	SwitchedOff []facts.Pool `json:"switchedOff,omitempty"`
	Claims      []string     `json:"claims,omitempty"`
	// Opaque are the submodules, LFS pointers and unresolved links that the render needed.
	Opaque []string `json:"opaque,omitempty"`
	// Digest is the same for two results that place pods the same, wherever their lines are. It is
	// empty for one that holds nothing that affects placement. It leaves out the pods' requests, which
	// change often and seldom matter: those are in RequestsDigest.
	Digest         string `json:"digest,omitempty"`
	RequestsDigest string `json:"requestsDigest,omitempty"`
	// Reads are what the render asked for beyond its Inputs.
	Reads []Read `json:"-"`

	// size is that of its encoding.
	size int
}

// run does a job in this process.
func (j Job) run(env render.Env) (result *Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = &Result{Failure: render.Failf(render.Unavailable, "", "its renderer crashed: %v", cause)}
		}
	}()
	result = &Result{}
	if j.Source.Elsewhere != "" {
		j.Source.Path = j.Source.Elsewhere
	}
	var output render.Output
	var err error
	switch templater, templated := j.Source.Format.(render.Templater); {
	case j.Source.Unread:
	case templated && j.Probe:
		result.Probe, err = templater.Probe(env, j.Source)
	case templated && j.Earlier != "":
		output, err = templater.RenderWith(env, j.Source, j.Earlier)
	default:
		output, err = j.Source.Format.Render(env, j.Source)
	}
	if err != nil {
		result.Failure = render.AsFailure(err, "")
	}
	if len(output.Objects) > 0 {
		output.Objects = withoutReplaced(env, j.Source, output.Objects)
	}
	disown(&output)
	j.extract(output, result)
	incomplete := result.Failed() || j.Source.ByPlugin
	if reader, reads := j.Source.Format.(render.BlockReader); reads && incomplete && !j.Probe && j.Source.Elsewhere == "" {
		unread := slices.DeleteFunc(reader.Blocks(env, j.Source, output), result.declares)
		result.Workloads = append(result.Workloads, blocks.Unrendered(unread, result.Workloads)...)
	}
	if templater, templated := j.Source.Format.(render.Templater); templated && incomplete && !j.Probe {
		for _, w := range templater.Tolerating(env, j.Source) {
			if w.Daemon {
				result.Workloads = append(result.Workloads, w)
			} else {
				result.Tolerating = append(result.Tolerating, w)
			}
		}
	}
	workloads.NoteValues(&result.Surroundings, cmp.Or(j.Source.Name, j.Source.Path, "*"), result.placingValues())
	result.Digest, result.RequestsDigest = result.digest(), result.requestsDigest()
	return result
}

func (j Job) extract(output render.Output, r *Result) {
	r.Pools, r.Sources, r.Unchecked, r.Tolerations = output.Pools, output.Sources, output.Unchecked, output.Tolerations
	r.PinOnly, r.Doubts, r.Claims = output.PinOnly, output.Doubts, output.Claims
	r.SwitchedOff = output.SwitchedOff
	var inObjects []facts.Workload
	objects := slices.Clone(output.Objects)
	for i, o := range objects {
		objects[i].DefaultNamespace = cmp.Or(o.DefaultNamespace, j.Source.Namespace)
	}
	for _, o := range workloads.Scaled(objects) {
		if kept, isPool := pools.Keep(o); isPool {
			r.PoolObjects, r.Workloads = append(r.PoolObjects, kept), append(r.Workloads, addons.InEksctl(o)...)
			continue
		}
		switch {
		case o.Root.Get("apiVersion") == nil || o.Kind() == "":
		case formats.FollowerOf(o) != nil:
			r.Declarers = append(r.Declarers, o)
			workloads.Note(&r.Surroundings, o)
		case unfollowed.IsEncrypted(o):
			r.Unchecked = append(r.Unchecked, facts.Unchecked{Path: o.File, Reason: "it is encrypted with SOPS, so its placement cannot be read"})
		default:
			if why := unfollowed.Deployer(o); why != "" {
				r.Unchecked = append(r.Unchecked, facts.Unchecked{Path: o.File, Reason: why})
			}
			pods := workloads.Find(o, j.Kinds)
			r.Workloads, inObjects = append(r.Workloads, pods...), append(inObjects, blocks.InObject(o, pods, j.Kinds)...)
			workloads.Note(&r.Surroundings, o)
			isData := o.Is("", "ConfigMap") || o.Is("", "Secret")
			if isData && j.KeepData && len(o.Root.JSON()) <= maxData {
				r.Data = append(r.Data, o)
			}
		}
	}
	// Templates write many ConfigMaps and Secrets, which only the objects beside them can refer to.
	if _, templated := j.Source.Format.(render.Templater); templated && len(r.Declarers) == 0 {
		r.Data = nil
	}
	// A pin that a chart copies from its values into an object is known by its place in the values.
	r.Workloads = slices.Concat(r.Workloads, output.Addons, output.Blocks, blocks.Without(inObjects, output.Blocks))
}

// placingValues returns the dotted paths of the values that hold placement.
func (r *Result) placingValues() []string {
	paths := slices.Collect(maps.Keys(r.Tolerations))
	for _, w := range slices.Concat(r.Workloads, r.Tolerating) {
		if w.Kind == facts.KindValues {
			paths = append(paths, w.Name)
		}
	}
	return paths
}

// declares reports whether a block is part of an object that deploys a further source, and so is judged with that one.
func (r *Result) declares(block facts.Workload) bool {
	return slices.ContainsFunc(r.Declarers, func(o doc.Object) bool { return o.Kind() == block.Kind })
}

// Failed reports whether a render lacks some or all of its output.
func (r *Result) Failed() bool { return r.Failure != nil && !r.Failure.Supplied }

// HasPools reports whether a result has a pool, though it may be switched off, or an object that is part of one.
func (r *Result) HasPools() bool { return len(r.Pools)+len(r.PoolObjects)+len(r.SwitchedOff) > 0 }

// HasOnlyWorkloads reports whether a result is whole, and has no pool and no object that bears on other sources' pods.
func (r *Result) HasOnlyWorkloads() bool {
	return !r.HasPools() && len(r.Unchecked) == 0 && !r.Failed() && r.Surroundings.IsEmpty()
}

// DiffersOnlyInTolerations reports whether two results have the same workloads, pins and pools.
func (r *Result) DiffersOnlyInTolerations(other *Result) bool {
	return len(r.Unchecked) == len(other.Unchecked) && r.RequestsDigest == other.RequestsDigest && r.withoutTolerations().digest() == other.withoutTolerations().digest()
}

// DigestWithoutFreePods is the Digest, with the requests, of all but the workloads that are free.
func (r *Result) DigestWithoutFreePods() string {
	rest := *r
	rest.Workloads = slices.DeleteFunc(slices.Clone(r.Workloads), func(w facts.Workload) bool { return w.IsFree() })
	return rest.digest() + rest.requestsDigest()
}

func (r *Result) withoutTolerations() *Result {
	return r.withEachWorkload(func(w *facts.Workload) { w.Tolerations, w.Invalid, w.Stray = nil, nil, nil })
}

// withEachWorkload returns a copy of the result with its workloads edited. They share their maps and lists with the result's.
func (r *Result) withEachWorkload(edit func(*facts.Workload)) *Result {
	copied := *r
	copied.Workloads = slices.Clone(r.Workloads)
	for i := range copied.Workloads {
		edit(&copied.Workloads[i])
	}
	return &copied
}

func (r *Result) digest() string {
	if text := r.placementText(); text != "" {
		return hashOf(text)
	}
	return ""
}

// placementText writes out all that the Digest stands for.
func (r *Result) placementText() string {
	var all strings.Builder
	encoder := json.NewEncoder(&all)
	for _, w := range slices.Concat(r.Workloads, r.Tolerating) {
		w.Where, w.Requests, w.UnknownRequests = facts.Where{}, nil, false
		_ = encoder.Encode(w) // plain data always encodes
	}
	for _, o := range r.PoolObjects {
		all.WriteString(o.File)
		all.Write(o.Root.JSON())
	}
	for _, pool := range r.Pools {
		_ = encoder.Encode(pool.WithoutLines())
	}
	for _, pool := range r.SwitchedOff {
		all.WriteString("switched off")
		_ = encoder.Encode(pool.WithoutLines())
	}
	if surroundings, _ := json.Marshal(r.Surroundings); string(surroundings) != "{}" {
		all.Write(surroundings)
	}
	return all.String()
}

func (r *Result) requestsDigest() string {
	var all []string
	for i, w := range r.Workloads {
		for _, request := range w.Requests {
			all = append(all, fmt.Sprint(i, " ", request.Name, " ", request.Amount))
		}
	}
	if len(all) == 0 {
		return ""
	}
	return hashOf(all...)
}

func hashOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}
