package plan

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tolerable/tolerable/analyzer/internal/extract/blocks"
	"github.com/tolerable/tolerable/analyzer/internal/extract/pools"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/formats"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// hints are what a search for a few words says that a file may hold. They spare most files a render.
type hints struct {
	objects bool
	// pins is set for the words of a pin, and manifest where apiVersion and kind are then seen to stand at the top.
	pins, manifest bool
	// containers is surer than pods, which a custom resource or a pool with an image has too.
	pods, containers bool
	// declares is set for an object of a render.Follower, and findsObjects if that one refers to other objects.
	declares, findsObjects bool
	// describesApps is set for values from which a chart may make such objects.
	describesApps bool
	// deploys has, a line for each, the directories that such objects seem to deploy.
	deploys string
	// recognizedBy is the format that knows the file by its content, as listed in formats.All.
	recognizedBy render.Recognizer
}

// pathInSpec finds the directory of a Flux Kustomization, as it is usually written.
var pathInSpec = regexp.MustCompile(`\n  path: ["']?([\w./-]+)`)

var recognizers = formats.With[render.Recognizer]()

func hintsIn(data []byte) (h hints) {
	if data == nil || tree.IsLFSPointer(data) {
		return hints{objects: true} // its render says that it could not be read
	}
	data = doc.Text(data)
	has := func(word string) bool { return bytes.Contains(data, []byte(word)) }
	isManifest := has("apiVersion") && has("kind")
	if h.objects = isManifest || pools.Mentioned(data); h.objects {
		h.pods = has("image:") || has(`"image"`)
		h.containers = h.pods && has("containers")
	}
	h.pins = blocks.Mentioned(data)
	h.manifest = h.pins && isManifest && formats.IsManifest(doc.Text(data))
	if i := slices.IndexFunc(recognizers, func(format render.Recognizer) bool { return format.Recognizes(data) }); i >= 0 {
		h.recognizedBy = recognizers[i]
	}
	for _, follower := range formats.Followers {
		if follower.Mentioned(data) {
			h.declares, h.findsObjects = true, h.findsObjects || len(follower.Finds()) > 0
		}
	}
	h.describesApps = describesApps(data)
	if h.findsObjects {
		var dirs []string
		for _, match := range pathInSpec.FindAllSubmatch(data, -1) {
			dirs = append(dirs, path.Clean(string(match[1])))
		}
		h.deploys = strings.Join(dirs, "\n")
	}
	return h
}

// hintsOf returns the hints of a file. One that has not been scanned has none.
func (p *Plan) hintsOf(file string) hints { return p.Repo.hints[p.Tree.ID(file)] }

// scan reads the files at these places that have no hints yet. Those also tell whether a file mentions declarers.
func (r *Repo) scan(t *tree.Tree, places []int) error {
	err := searchNew(r.hints, t, places, hintsIn)
	for _, place := range places {
		h := r.hints[t.IDAt(place)]
		r.mentions[declarers][t.IDAt(place)] = h.declares || h.describesApps
	}
	return err
}

// topic is something that any input of a source may speak of, templates included.
type topic struct{ isIn func(text []byte) bool }

var declarers = &topic{func(text []byte) bool {
	return describesApps(text) || slices.ContainsFunc(formats.Followers, func(f render.Follower) bool { return f.Mentioned(text) })
}}

// appWords are the pairs of keys by which values describe an Argo CD Application or a Flux Kustomization.
var appWords = [][2]string{{"repoURL", "destination"}, {"sourceRef", "kubeConfig"}, {"gitRepository", "kustomization"}}

// describesApps reports whether a text may be values from which a chart, whose templates may be remote, makes objects that deploy paths.
func describesApps(text []byte) bool {
	return slices.ContainsFunc(appWords, func(pair [2]string) bool {
		return bytes.Contains(text, []byte(pair[0])) && bytes.Contains(text, []byte(pair[1]))
	})
}

// mayDeclare reports for each of some sources whether its files or its settings speak of objects that declare other sources.
func (r *Repo) mayDeclare(nodes []*Node) (map[*Node]bool, error) {
	found, err := r.mentioning(declarers, nodes, (*Node).mayWriteObjects)
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		found[n] = found[n] || n.isDeclared() && declarers.isIn(n.settingsText())
	}
	return found, nil
}

// mayWriteObjects counts a chart's values too, which may hold whole objects, but not the definitions that it installs as they are.
func (n *Node) mayWriteObjects(file string) bool {
	if n.HasTemplates() {
		return n.IsTemplate(file) || doc.IsFile(file) && !strings.Contains("/"+file, "/crds/") && path.Base(file) != "values.schema.json"
	}
	return doc.IsFile(file)
}

// topicOfWords returns the topic of the texts that have one of some words. It is the same for the same words, and so are its mentions.
func (r *Repo) topicOfWords(words []string) *topic {
	return render.Remember(r.memo, strings.Join(words, "\n"), func() *topic {
		return &topic{func(text []byte) bool { return doc.HasAny(text, words...) }}
	})
}

// mentioning reports for each of some sources whether one of the inputs that counts picks speaks of a topic.
func (r *Repo) mentioning(about *topic, nodes []*Node, counts func(n *Node, file string) bool) (map[*Node]bool, error) {
	files := map[*Node][]int{}
	for _, n := range nodes {
		files[n] = slices.DeleteFunc(n.job.Places(n.tree), func(place int) bool { return !counts(n, n.tree.Paths[place]) })
	}
	return r.mentioningIn(about, files)
}

// mentioningIn reports for each source whether one of the files at its places speaks of a topic.
func (r *Repo) mentioningIn(about *topic, files map[*Node][]int) (map[*Node]bool, error) {
	if r.mentions[about] == nil {
		r.mentions[about] = map[string]bool{}
	}
	known, byTree := r.mentions[about], map[*tree.Tree][]int{}
	for n, places := range files {
		byTree[n.tree] = append(byTree[n.tree], places...)
	}
	for t, places := range byTree {
		slices.Sort(places)
		if err := searchNew(known, t, places, func(data []byte) bool { return about.isIn(doc.Text(data)) }); err != nil {
			return nil, err
		}
	}
	found := map[*Node]bool{}
	for n, places := range files {
		found[n] = slices.ContainsFunc(places, func(place int) bool { return known[n.tree.IDAt(place)] })
	}
	return found, nil
}

// maxSearching is how many files are searched at once, and so are in memory.
const maxSearching = 4

// searchNew gives an entry to each content at these places that has none yet.
func searchNew[Entry any](byContent map[string]Entry, t *tree.Tree, places []int, find func(data []byte) Entry) error {
	var unread []int
	for _, place := range places {
		if _, known := byContent[t.IDAt(place)]; !known {
			var empty Entry
			byContent[t.IDAt(place)], unread = empty, append(unread, place)
		}
	}
	var mu sync.Mutex
	var searching errgroup.Group
	searching.SetLimit(maxSearching)
	err := t.Search(unread, func(place int, data []byte) {
		searching.Go(func() error {
			entry := find(data)
			mu.Lock()
			defer mu.Unlock()
			byContent[t.IDAt(place)] = entry
			return nil
		})
	})
	return cmp.Or(searching.Wait(), err)
}
