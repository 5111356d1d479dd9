package plan

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/render/formats"
	"github.com/tolerable/tolerable/analyzer/internal/source/doc"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// trail is what a file's text says of other files and objects. Where in doubt, it says too much.
type trail struct {
	// namesPaths is set where an object in it may name any path of the repository.
	namesPaths bool
	// exits are the paths in it that leave its directory, as far as they are written out: ../shared/values- or /charts.
	exits []string
	// holds are the objects in it that a follower may look for, and seeks those that its own objects may make one look for.
	holds, seeks []objectName
}

// objectName stands for the objects of a kind whose names have a part. With no kind it stands for all.
type objectName struct{ kind, part string }

func (o objectName) matches(kind, name string) bool {
	return o.kind == "" || o.kind == kind && strings.Contains(name, o.part)
}

// anything is the trail of what cannot be searched.
var anything = &trail{namesPaths: true, exits: []string{"/"}, holds: []objectName{{}}, seeks: []objectName{{}}}

// soughtKinds are those that any follower looks for.
var soughtKinds = func() (kinds []string) {
	for _, follower := range formats.Followers {
		kinds = append(kinds, follower.Finds()...)
	}
	return distinct(kinds)
}()

func namesPaths(text []byte) bool {
	return describesApps(text) || slices.ContainsFunc(formats.Followers, func(f render.Follower) bool { return f.NamesPaths(text) })
}

func trailIn(data []byte) *trail {
	if data == nil || tree.IsLFSPointer(data) {
		return anything
	}
	data = doc.Text(data)
	t := &trail{exits: exitsIn(data), namesPaths: namesPaths(data)}
	for document := range bytes.SplitSeq(data, []byte("\n---")) {
		t.addObjects(document)
	}
	return t
}

var (
	// generators are the keys under which a kustomization makes objects, and references those under which an object names another.
	generators = map[string]string{"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
	references = []string{"sourceRef", "chartRef", "valuesFrom", "substituteFrom", "inputsFrom", "valuesSecrets"}
	// renames match the paths by which a patch or a replacement gives an object any name.
	renames = []*regexp.Regexp{regexp.MustCompile(`/metadata/name\b`), regexp.MustCompile(`- ["']?metadata\.name\b`), regexp.MustCompile(`\[["']?metadata\.name\b`)}
)

// addObjects notes what one document holds and seeks.
func (t *trail) addObjects(document []byte) {
	has := func(word string) bool { return bytes.Contains(document, []byte(word)) }
	if (has("/metadata/name") || has("fieldPaths")) && slices.ContainsFunc(renames, func(rename *regexp.Regexp) bool { return rename.Match(document) }) {
		t.holds = append(t.holds, objectName{})
	}
	for key, kind := range generators {
		t.holds = append(t.holds, namesUnder(key, document, []string{kind})...)
	}
	for _, key := range references {
		switch {
		case !has(key):
		case has("/"+key) || has("."+key): // a patch or a replacement
			t.seeks = append(t.seeks, objectName{})
		default:
			t.seeks = append(t.seeks, namesUnder(key, document, soughtKinds)...)
		}
	}
	// The kind of a list's item, or of an object in JSON, may stand anywhere.
	kind := kindOf(document)
	isOpen := kind == "" && has("apiVersion") || strings.HasSuffix(kind, "List")
	held := slices.DeleteFunc(slices.Clone(soughtKinds), func(sought string) bool {
		return sought != strings.TrimSuffix(kind, "Generator") && (!isOpen || !has(sought))
	})
	if len(held) == 0 {
		return
	}
	t.holds = append(t.holds, namesUnder("metadata", document, held)...)
	if has("helm.cattle.io") { // a HelmChart and its HelmChartConfig find each other by their name
		t.seeks = append(t.seeks, namesUnder("metadata", document, soughtKinds)...)
	}
}

// kindOf returns the kind of a document in plain YAML, or "".
func kindOf(document []byte) string {
	for line := range bytes.Lines(document) {
		if value, found := bytes.CutPrefix(line, []byte("kind:")); found {
			return firstWord(value)
		}
	}
	return ""
}

// namesUnder returns, for each of some kinds, the names below a key. Each is cut where the rest is filled in later.
func namesUnder(key string, document []byte, kinds []string) (names []objectName) {
	var parts []string
	anchors := map[string]bool{}
	for _, block := range blocksOf(key, document) {
		_, value, isNamed := cutKey("name", block)
		if !isNamed && bytes.Contains(block, []byte("*")) { // an alias may stand for any
			parts = append(parts, "")
		}
		for ; isNamed; _, value, isNamed = cutKey("name", value) {
			if value = bytes.TrimLeft(value, " \t\r\n"); len(value) > 0 && (value[0] == '*' || value[0] == '&') {
				anchors[firstWord(value[1:])] = true
			} else {
				parts = append(parts, firstWord(value))
			}
		}
	}
	for _, part := range distinct(append(parts, anchored(anchors, document)...)) {
		for _, kind := range kinds {
			names = append(names, objectName{kind, part})
		}
	}
	return names
}

// anchored returns the first word of each value that has one of some anchors, and "" if one of them is not found.
func anchored(anchors map[string]bool, document []byte) (words []string) {
	if len(anchors) == 0 {
		return nil
	}
	missing := maps.Clone(anchors)
	for _, text := range bytes.Split(document, []byte("&"))[1:] {
		if anchor := firstWord(text); anchors[anchor] {
			delete(missing, anchor)
			words = append(words, firstWord(text[len(anchor):]))
		}
	}
	if len(missing) > 0 {
		words = append(words, "")
	}
	return words
}

// cutKey cuts a text in YAML or JSON around the first place where a key stands, with its colon.
func cutKey(key string, text []byte) (before, after []byte, found bool) {
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(key))
		if at < 0 {
			return text, nil, false
		}
		start := from + at
		from = start + len(key)
		after, isKey := bytes.CutPrefix(bytes.TrimLeft(text[from:], `"' `), []byte(":"))
		if isKey && (start == 0 || span(text[start-1:start], "._-/") == 0) {
			return text[:start], after, true
		}
	}
}

// blocksOf returns the text of the values of a key: the rest of its line, and the lines that are indented below it.
// One that stands within another is a part of that one.
func blocksOf(key string, text []byte) (blocks [][]byte) {
	for {
		before, rest, found := cutKey(key, text)
		if !found {
			return blocks
		}
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		depth, end := len(line)-len(bytes.TrimLeft(line, " -")), 0
		for line := range bytes.Lines(rest) {
			body := bytes.TrimLeft(line, " -")
			if hasEnded := len(line)-len(body) <= depth && span(body, `"'`) > 0; end > 0 && hasEnded {
				break
			}
			end += len(line)
		}
		blocks, text = append(blocks, rest[:end]), rest[end:]
	}
}

// firstWord returns the letters, digits, dots and dashes with which a value starts.
func firstWord(value []byte) string {
	value = bytes.TrimLeft(value, `"' `)
	return string(value[:span(value, ".-")])
}

// span counts the letters, digits and further characters with which a text starts.
func span(text []byte, further string) int {
	for i, c := range text {
		if isPlain := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c >= 0x80; !isPlain && strings.IndexByte(further, c) < 0 {
			return i
		}
	}
	return len(text)
}

// exitsIn finds the paths that go up, and the first directory of those that start at the root or after a placeholder.
func exitsIn(text []byte) (exits []string) {
	const inPath = "._-/"
	for at := 0; at < len(text); at++ {
		if text[at] != '.' && text[at] != '/' {
			continue
		}
		start := at
		for start > 0 && span(text[start-1:start], inPath) == 1 {
			start--
		}
		at += span(text[at:], inPath)
		before, written := text[:start], text[start:at]
		if bytes.HasSuffix(before, []byte("path.module}")) || bytes.HasSuffix(before, []byte("path.root}")) {
			written = bytes.TrimPrefix(written, []byte("/"))
		}
		if bytes.HasSuffix(before, []byte("%")) { // the letter of a verb such as %s is no directory
			written = written[1:]
		}
		isRooted := bytes.HasPrefix(written, []byte("/"))
		goesUp := bytes.Contains(written, []byte("../")) && !bytes.Contains(written, []byte(".../")) || bytes.HasSuffix(written, []byte("/..")) || string(written) == ".."
		switch first, _, _ := bytes.Cut(bytes.TrimPrefix(written, []byte("/")), []byte("/")); {
		case goesUp && (written[0] != '.' || string(written) == ".."):
			exits = append(exits, "/") // from a place, or by further steps, that only the render knows
		case goesUp:
			exits = append(exits, string(written))
		case isRooted && len(first) > 0:
			exits = append(exits, "/"+string(first))
		}
	}
	if bytes.Contains(text, []byte("dirname(path.")) || bytes.Contains(text, []byte("dirname(abspath(")) {
		exits = append(exits, "/")
	}
	return distinct(exits)
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Clip(slices.Compact(texts))
}
