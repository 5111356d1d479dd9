package plan

import (
	"slices"
	"testing"
)

// missedReaders returns the sources that a file shapes, and that a plan which is narrowed to a change of it lacks or has otherwise.
func missedReaders(t *testing.T, whole *Plan, file string) (missed []string, isNarrow bool) {
	t.Helper()
	withLinks := slices.DeleteFunc(slices.Clone(whole.Tree.Paths), func(name string) bool { return whole.Tree.Real(name) != file })
	narrow, err := whole.Repo.Plan(t.Context(), whole.Tree, whole.Config, Toward(whole.Tree, whole.Tree, withLinks))
	if err != nil {
		t.Fatal(err)
	}
	// The change is taken to alter every object in the file.
	var readers []*Node
	for _, n := range narrow.Nodes {
		if n.Result != nil && slices.Contains(n.DirectFiles(), file) {
			readers = append(readers, n)
		}
	}
	if _, err := Recall(t.Context(), []*Plan{narrow}, readers, nil); err != nil {
		t.Fatal(err)
	}
	keys := map[string]bool{}
	for _, n := range narrow.Nodes {
		keys[n.ID+n.Key] = true
	}
	for _, n := range whole.Nodes {
		if !keys[n.ID+n.Key] && slices.Contains(n.DirectFiles(), file) {
			missed = append(missed, n.Meta().Name+" "+n.Label()+" "+n.Source.Name)
		}
	}
	return missed, narrow.IsNarrow()
}

// What is set aside goes by the paths and names in the text, which a new format or a new way to name a file could outgrow.
func TestANarrowPlanOfAnyCaseHasEverySourceThatAFileShapes(t *testing.T) {
	r, narrowed := newRepo(t), 0
	for name, archive := range basesOfCases(t) {
		whole := planOf(t, r, archive)
		for _, file := range whole.Tree.Paths {
			missed, isNarrow := missedReaders(t, whole, file)
			if len(missed) > 0 {
				t.Errorf("%s: a change of %s would miss %v", name, file, missed)
			}
			if isNarrow {
				narrowed++
			}
		}
	}
	if narrowed < 100 {
		t.Errorf("only %d plans were narrow", narrowed)
	}
}
