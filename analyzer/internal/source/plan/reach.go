package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/render"
)

// reach is how far the paths in the text of a render.Homebound source lead.
type reach struct {
	// homes are the directories that its paths may start from, besides that of the file in which one is written.
	homes []string
	// starts has the beginnings of the paths that it may read, and open those whose files have not been followed.
	starts map[string]bool
	open   []string
	// places are the files with such paths that can name further ones. The first of them have been followed.
	places   []int
	followed int
	has      map[int]bool
}

// filesWithinReach returns the places of the files that say what each source declares, with their trails read.
// It leaves out the sources whose paths may lead to a changed file.
func (w *narrower) filesWithinReach(nodes []*Node) (map[*Node][]int, error) {
	files, reaches := map[*Node][]int{}, map[*Node]*reach{}
	var unread []int
	for _, n := range nodes {
		places := slices.DeleteFunc(n.job.Places(w.Tree), func(place int) bool { return !n.mayNameOthers(w.Tree.Paths[place]) })
		files[n], unread = places, append(unread, places...)
		if format, isHomebound := n.Source.Format.(render.Homebound); isHomebound {
			reaches[n] = &reach{starts: map[string]bool{}, has: map[int]bool{}, places: places}
			reaches[n].settle(format.Homes(n.Source))
			reaches[n].follow(trailIn(n.settingsText()), ".")
		}
	}
	// All advance a step at a time, since each read may be a fetch.
	for len(unread) > 0 || len(reaches) > 0 {
		for n, r := range reaches {
			if slices.ContainsFunc(r.open, w.startsChangedFile) {
				delete(reaches, n)
				delete(files, n)
				continue
			}
			w.takeInOpen(n, r)
			unread = append(unread, r.places[r.followed:]...)
		}
		slices.Sort(unread)
		if err := w.Repo.readTrails(w.Tree, unread); err != nil {
			return nil, err
		}
		unread = nil
		for n, r := range reaches {
			if w.followPlaces(r); len(r.open) == 0 {
				files[n] = r.places
				delete(reaches, n)
			}
		}
	}
	return files, nil
}

// mayNameOthers reports whether a file of the source is of a type that holds objects, values or code.
func (n *Node) mayNameOthers(file string) bool {
	return mayBeData(file) || n.IsTemplate(file) || slices.Contains([]string{".tf", ".tofu", ".tfvars"}, path.Ext(file))
}

func (w *narrower) startsChangedFile(start string) bool {
	isChanged := func(name string) bool { _, is := slices.BinarySearch(w.changed, name); return is }
	isBelowChanged := slices.ContainsFunc(upwards(path.Clean(start)), isChanged) // as in a submodule
	next, _ := slices.BinarySearch(w.changed, start)
	return next < len(w.changed) && strings.HasPrefix(w.changed[next], start) || isBelowChanged
}

// takeInOpen adds the files with which the open paths may end.
func (w *narrower) takeInOpen(n *Node, r *reach) {
	for _, start := range r.open {
		from, _ := w.Tree.Index(start)
		for place := from; place < len(w.Tree.Paths) && strings.HasPrefix(w.Tree.Paths[place], start); place++ {
			if !r.has[place] && n.mayNameOthers(w.Tree.Paths[place]) {
				r.has[place], r.places = true, append(r.places, place)
			}
		}
	}
	r.open = nil
}

// followPlaces opens the paths that the new files name. A source that another includes brings its own homes.
func (w *narrower) followPlaces(r *reach) {
	for _, place := range r.places[r.followed:] {
		file := w.Tree.Paths[place]
		if included := w.homebound[file]; included != nil && r.settle(included.Source.Format.(render.Homebound).Homes(included.Source)) {
			r.followed = 0
		}
	}
	for _, place := range r.places[r.followed:] {
		r.follow(w.Repo.trails[w.Tree.IDAt(place)], path.Dir(w.Tree.Paths[place]))
	}
	r.followed = len(r.places)
}

// settle adds homes, and reports whether any is new.
func (r *reach) settle(homes []string) (added bool) {
	for _, home := range homes {
		if !slices.Contains(r.homes, home) {
			r.homes, added = append(r.homes, home), true
			r.add(home, "./")
		}
	}
	return added
}

// follow opens the paths that leave a file in dir.
func (r *reach) follow(t *trail, dir string) {
	for _, exit := range t.exits {
		if below, isRooted := strings.CutPrefix(exit, "/"); isRooted {
			r.add(".", "./"+below)
			continue
		}
		r.add(dir, exit)
		for _, home := range r.homes {
			r.add(home, exit)
		}
	}
}

// add opens the beginning of a path that is written in dir. One that leaves the repository leads nowhere.
func (r *reach) add(dir, written string) {
	start, inside := render.Join(dir, written)
	if start == "." {
		start = ""
	} else if strings.HasSuffix(written, "/") || path.Base(written) == ".." {
		start += "/"
	}
	if inside && !r.starts[start] {
		r.starts[start], r.open = true, append(r.open, start)
	}
}
