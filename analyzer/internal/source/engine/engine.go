package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/tolerable/tolerable/analyzer/internal/render"
	"github.com/tolerable/tolerable/analyzer/internal/source/charts"
	"github.com/tolerable/tolerable/analyzer/internal/source/tree"
	"github.com/tolerable/tolerable/internal/gitfs"
)

// Engine holds what runs share: the render processes, the cache and the chart store.
type Engine struct {
	slots   *slots
	workers *workerPool
	disk    *diskCache
	charts  *charts.Store
}

// New returns an engine that caches under cacheDir, unless that is empty.
func New(cacheDir string, store *charts.Store) *Engine {
	slots := newSlots(runtime.GOMAXPROCS(0))
	return &Engine{slots: slots, workers: newWorkerPool(slots.size), disk: newDiskCache(cacheDir), charts: store}
}

// Close ends the render processes.
func (e *Engine) Close() { e.workers.close() }

// Session is one review's use of the engine. It remembers its results in memory.
type Session struct {
	engine *Engine
	scope  string
	// repository tells those under review apart, which may share a scope.
	repository string
	flight     singleflight.Group
	others     repositories
	// logins serve the repository under review, and target is its target branch.
	logins     []charts.Credential
	target     *tree.Tree
	namedHosts func() map[string]bool

	mu      sync.Mutex
	results map[string][]*Result
	fresh   map[*Result]bool
	// records are by the content of the templates, which the sources of several environments share.
	records map[string]record
}

// record is how the renders of some templates have ended. If two were stopped at a limit and none
// has finished, those of further environments are not tried.
type record struct {
	finished bool
	stopped  []*Result
}

// NewSession starts a session that shares the cache with those of the same scope.
func (e *Engine) NewSession(scope string) *Session {
	s := &Session{
		engine: e, scope: scope, repository: scope, others: repositories{opened: map[mount]func() *repository{}},
		results: map[string][]*Result{}, fresh: map[*Result]bool{}, records: map[string]record{},
	}
	s.namedHosts = sync.OnceValue(s.findNamedHosts)
	return s
}

// Prepare starts a render process ahead of the first render, which then does not wait for it.
func (s *Session) Prepare() { s.engine.workers.prepare() }

// Fresh reports whether the session had to render a result, rather than find it in the cache.
func (s *Session) Fresh(r *Result) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fresh[r]
}

// listedSize is what a path counts for, each time that it is listed.
const listedSize = 64

// Key names a job on a tree, by the job and the content of its inputs.
func Key(t *tree.Tree, j Job) string {
	// Many jobs have the same inputs.
	type listing struct {
		key   string
		files int
	}
	named := inputsName(hashOf(hashOf(j.Inputs...), hashOf(j.Foreign...)))
	inputs := tree.Derive(t, named, func() listing {
		places := j.Places(t)
		return listing{hashOf(hashOf(j.Inputs...), keyOf(t, places)), len(places)}
	})
	j.Inputs = nil
	encoded, _ := json.Marshal(j) // plain data always encodes
	if t.Spend(tree.Searched, cmp.Or(j.Source.Path, j.Source.DeclaredIn), len(encoded)+listedSize*inputs.files) != nil {
		return "" // the tree remembers the failure
	}
	return hashOf(string(encoded), inputs.key)
}

type inputsName string

// contentKey names the content of files and directories.
func contentKey(t *tree.Tree, paths ...string) string { return keyOf(t, t.Expand(paths)) }

func keyOf(t *tree.Tree, places []int) string {
	hash := sha256.New()
	for _, place := range places {
		_, _ = io.WriteString(hash, t.Paths[place]+"\x00"+t.IDAt(place)+"\x00")
	}
	return string(hash.Sum(nil))
}

// Run returns the result of a job whose Key is key. A failure to render is part of the result; an
// error is a failure of the machine or of git.
func (s *Session) Run(ctx context.Context, t *tree.Tree, j Job, key string) (*Result, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	for {
		s.mu.Lock()
		known := slices.Clone(s.results[key])
		s.mu.Unlock()
		for _, result := range known {
			if _, same := s.askAgain(ctx, site{t, j.Remotes}, result.Reads); same {
				return result, nil
			}
		}
		// Another caller may be doing this job on a tree that answers differently, hence the loop.
		var own *Result
		_, err, _ := s.flight.Do(key, func() (any, error) {
			var err error
			if own, err = s.loadOrRender(ctx, t, j, key); err == nil {
				err = t.Spend(tree.Facts, cmp.Or(j.Source.Path, j.Source.DeclaredIn), own.size)
			}
			if err == nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.results[key] = append(s.results[key], own)
			}
			return nil, err
		})
		if own != nil || err != nil {
			return own, err
		}
	}
}

// loadOrRender looks in the cache, and else renders. The first result of a key is stored under it, and
// each later one under a name made of the answers that differ.
func (s *Session) loadOrRender(ctx context.Context, t *tree.Tree, j Job, key string) (*Result, error) {
	name := key
	for range 2 {
		cached := s.engine.disk.load(s.scope, name)
		if cached == nil {
			break
		}
		answers, same := s.askAgain(ctx, site{t, j.Remotes}, cached.Reads)
		if same {
			return cached, nil
		}
		if name == key {
			name = hashOf(key, answers)
		}
	}
	templates := key
	if _, templated := j.Source.Format.(render.Templater); templated && j.Source.Path != "" {
		chart := Job{Inputs: []string{j.Source.Path}, Foreign: j.Foreign}
		templates = hashOf(keyOf(t, chart.Places(t)), strconv.FormatBool(j.Probe))
	}
	s.mu.Lock()
	past := s.records[templates]
	s.mu.Unlock()
	if !past.finished && len(past.stopped) > 1 {
		return past.stopped[0], nil
	}
	result, encoded, err := s.render(ctx, t, j)
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", j.Source.Path+j.Source.DeclaredIn, err)
	}
	// A file that this clone lacks may be there tomorrow, under the same id.
	if encoded != nil && !bytes.Contains(encoded, []byte(gitfs.ErrUnreadable.Error())) {
		s.engine.disk.store(s.scope, name, result.Reads, encoded)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if past = s.records[templates]; encoded == nil {
		past.stopped = append(past.stopped, result)
	}
	past.finished = past.finished || encoded != nil
	s.records[templates], s.fresh[result] = past, true
	return result, nil
}

// render has a child do the job. The encoded result is nil where the child was stopped, which is not cached.
func (s *Session) render(ctx context.Context, t *tree.Tree, j Job) (*Result, []byte, error) {
	release, err := s.engine.slots.take(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	v := &visit{Session: s, at: site{t, j.Remotes}, job: j, deferred: map[string]*tree.Tree{}}
	order, err := v.order(ctx)
	if errors.Is(err, errInputsTooLarge) {
		return &Result{Failure: errInputsTooLarge}, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	encoded, failure, err := s.engine.workers.run(ctx, order, func(q Read) answer { return v.answer(ctx, q) })
	for _, other := range v.visited {
		if other.files != nil {
			err = cmp.Or(err, other.files.Err())
		}
	}
	if err == nil {
		err = t.Err()
	}
	if err == nil {
		err = ctx.Err()
	}
	result := &Result{Failure: failure, Reads: v.reads}
	if err == nil && failure == nil {
		err = json.Unmarshal(encoded, result)
	}
	if err == nil && failure == nil && len(v.met)+len(v.visited) > 0 {
		result = withRepositories(j.withOpaque(result, v.met), v.visited)
		encoded, err = json.Marshal(result)
	}
	result.size = len(encoded)
	return result, encoded, err
}
