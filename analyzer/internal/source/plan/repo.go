// Package plan finds a repository's sources: what is deployed, through what, and to which cluster.
package plan

import (
	"errors"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/tolerable/tolerable/analyzer/internal/extract/workloads"
	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/engine"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
)

// Repo is what holds for every tree of one repository in one run. It plans one tree at a time.
type Repo struct {
	Session *engine.Session
	// Name is set for a linked repository.
	Name         string
	Confidential bool
	Remotes      render.Remotes
	// Branch is that of render.Context.
	Branch string
	// OpenRevision may be nil.
	OpenRevision func(name string) (fs.FS, error)
	// Policy says what is excluded.
	Policy *config.Config
	Kinds  []workloads.Kind
	// Extended are the repositories that its configuration extends, by name. None of them is planned.
	Extended map[string]*Repo
	Progress *Progress
	// Log is told at the debug level why each file was read or skipped. It may be nil.
	Log *slog.Logger

	revisions map[string]revision
	// hints, trails and the mentions of each topic are by content id.
	hints    map[string]hints
	trails   map[string]*trail
	mentions map[*topic]map[string]bool
	memo     render.Memo
}

type revision struct {
	view *render.View
	err  error
}

func (r *Repo) view(t *tree.Tree) *render.View {
	return &render.View{Tree: t, Own: render.Memo{}, Shared: r.memo, Remotes: r.Remotes}
}

// revision opens the repository at a tag or commit, once.
func (r *Repo) revision(name string) (*render.View, error) {
	opened, known := r.revisions[name]
	if !known {
		opened.view, opened.err = r.open(name)
		r.revisions[name] = opened
	}
	return opened.view, opened.err
}

func (r *Repo) open(revision string) (*render.View, error) {
	if r.OpenRevision == nil {
		return nil, errors.New("no other revision can be read here")
	}
	fsys, err := r.OpenRevision(revision)
	if err != nil {
		return nil, err
	}
	t, err := tree.New(fsys)
	return r.view(t), err
}

// Progress counts renders across the repositories of a run. A nil one counts nothing.
type Progress struct {
	Report func(done, total int)

	mu          sync.Mutex
	done, total int
}

func (p *Progress) add(done, total int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = p.done+done, p.total+total
	p.Report(p.done, p.total)
}
