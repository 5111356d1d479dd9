package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
	"github.com/tolerable/tolerable/analyzer/internal/judge/rules"
	"github.com/tolerable/tolerable/analyzer/internal/source/config"
	"github.com/tolerable/tolerable/analyzer/internal/source/plan"
)

// configs reads the policy and each side's clusters. A file that is broken on the target branch does
// not block the change that mends it.
func (r *review) configs() (before, after *config.Config, err error) {
	if after, err = config.Load(r.Head, rules.IDs()); err != nil {
		return nil, nil, err
	}
	r.layers, err = after.Layers("", r.Extended, rules.IDs())
	// A review goes on without them, since its change may not need them.
	layersAreMissing := r.Base != nil && r.noteUnreadable(nil, err)
	if err != nil && !layersAreMissing {
		return nil, nil, err
	}
	if r.Base == nil {
		r.ownLinks = len(after.Linked)
		after = after.Over(r.layers)
		r.policy, before = after, after
	} else {
		var baseErr error
		if before, baseErr = config.Load(r.Base, rules.IDs()); errors.Is(baseErr, config.ErrInvalid) {
			before = after
		} else if baseErr != nil {
			return nil, nil, baseErr
		}
		if err := r.readPolicy(baseErr != nil); err != nil {
			return nil, nil, err
		}
		r.extendsUnreadable = layersAreMissing && after.Extends != before.Extends
		before, after = before.Over(r.layers), after.Over(r.layers)
	}
	r.Repo.Policy, r.Repo.Kinds = r.policy, slices.Clone(r.policy.CustomResources)
	if r.policy != after {
		r.Repo.Kinds = append(r.Repo.Kinds, after.CustomResources...)
	}
	r.Repo.Extended = map[string]*plan.Repo{}
	for _, layer := range r.layers {
		r.Repo.Extended[layer.Name] = &plan.Repo{Name: layer.Name, Confidential: layer.Confidential}
	}
	return before, after, nil
}

// readPolicy reads the target branch's file. What that extends lies under both sides, above what only
// the head extends, so that a change cannot take a pool away by editing extends.
func (r *review) readPolicy(baseIsInvalid bool) error {
	own, err := config.Load(r.Target, rules.IDs())
	if invalid, ok := errors.AsType[*config.Error](err); ok && baseIsInvalid {
		own = &config.Config{}
		reason := "it is invalid on the target branch, so its rules, ignore and exclude were not applied: " + invalid.Error()
		r.notes = append(r.notes, Unchecked{Repo: r.Repo, Unchecked: facts.Unchecked{Path: invalid.At.File, Reason: reason}, Touched: true})
	} else if err != nil {
		return fmt.Errorf("on the target branch, %w", err)
	}
	layers, err := own.Layers("", r.Extended, rules.IDs())
	if err != nil && !r.noteUnreadable(nil, err) {
		return err
	}
	r.policy, r.ownLinks = own.Over(layers), len(own.Linked)
	onlyAtHead := slices.DeleteFunc(r.layers, func(layer config.Layer) bool { return hasLayer(layers, layer.Name) })
	r.layers = slices.Concat(layers, onlyAtHead)
	return nil
}

// noteUnreadable records an error that is a fault in a configuration, and reports whether it is one.
func (r *review) noteUnreadable(linked *plan.Repo, err error) bool {
	fault, isFault := errors.AsType[*config.Error](err)
	if isFault {
		r.unreadable = append(r.unreadable, Unreadable{Linked: linked, Fault: fault})
	}
	return isFault
}

func hasLayer(layers []config.Layer, name string) bool {
	return slices.ContainsFunc(layers, func(layer config.Layer) bool { return layer.Name == name })
}

// planAllLinked plans the linked repositories. One whose configuration is invalid is noted as unreadable, and left out.
func (r *review) planAllLinked(ctx context.Context) ([]*plan.Plan, error) {
	var plans []*plan.Plan
	for _, linked := range r.Linked {
		p, err := r.planLinked(ctx, linked)
		if errors.Is(err, config.ErrInvalid) {
			continue
		}
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	return plans, nil
}

// planLinked plans a linked repository. What it extends gives it names and kinds, but no pools: those
// that the reviewed repository shares with it are there already, as the change leaves them.
func (r *review) planLinked(ctx context.Context, linked Linked) (*plan.Plan, error) {
	c, err := config.Load(linked.Tree, rules.IDs())
	if err != nil {
		r.noteUnreadable(linked.Repo, err)
		return nil, err
	}
	if hasLayer(r.layers, linked.Repo.Name) {
		c = c.WithoutPools() // they are inherited
	}
	layers, err := c.Layers(linked.Repo.Name, r.Extended, rules.IDs())
	if err != nil && !r.noteUnreadable(linked.Repo, err) {
		return nil, err
	}
	for i, layer := range layers {
		layers[i].Config = layer.WithoutPools()
		if layer.Name == "" { // the reviewed repository's clusters are those of each side
			layers[i].Clusters = nil
		}
	}
	c = c.Over(layers)
	linked.Repo.Policy, linked.Repo.Kinds = c, c.CustomResources
	return linked.Repo.Plan(ctx, linked.Tree, c, nil)
}
