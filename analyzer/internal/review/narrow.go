package review

import (
	"context"
	"log/slog"
	"slices"

	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// narrowing returns nil unless the change may well be an ordinary one, which alters no placement.
// A log that tells what became of every file needs the whole plan too.
func (r *review) narrowing(ctx context.Context, edited []edit) *plan.Narrowing {
	if r.Base == nil || len(edited) > 0 || slices.ContainsFunc(config.Names, r.diff.Has) || r.Log.Enabled(ctx, slog.LevelDebug) {
		return nil
	}
	return plan.Toward(r.Base, r.Head, r.diff.Changed())
}

// judgeNarrowly judges a change on plans that lack the sources which it cannot reach. It can only pass a change after
// which every source places its pods as before: it returns nil wherever the whole plans are needed.
func (r *review) judgeNarrowly(ctx context.Context, sides [][]*plan.Plan) (*verdict, error) {
	var now, before []*plan.Node
	for isRendered := false; ; isRendered = true {
		hasGrown, err := plan.Recall(ctx, slices.Concat(sides...), now, before)
		if err != nil {
			return nil, err
		}
		if isRendered && !hasGrown {
			break
		}
		if err := r.renderChanged(ctx, sides); err != nil {
			return nil, err
		}
		now, before = differing(r.head, r.base), differing(r.base, r.head)
		if !samePlacement(r.head, r.base) || !slices.Equal(digestsByID(now), digestsByID(before)) || len(grown(r.head, r.base)) > 0 {
			return nil, nil
		}
	}
	v, err := r.judge(ctx, r.head, "")
	if err != nil || len(v.findings) > 0 {
		return nil, err
	}
	return v, nil
}

// digestsByID tells what each source places. Which of them share a cluster, a narrow plan may not know.
func digestsByID(nodes []*plan.Node) (all []string) {
	for _, n := range nodes {
		if n.Result.Digest != "" {
			all = append(all, n.ID+n.Result.Digest)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
