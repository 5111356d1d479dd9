package engine

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tolerable/tolerable/analyzer/internal/facts"
)

// isVersionKey reports whether a label tells the version of a chart or an app, as helm.sh/chart and app.kubernetes.io/version do.
func isVersionKey(key string) bool { return path.Base(key) == "chart" || path.Base(key) == "version" }

// Version is a version label of a workload's pods.
type Version struct {
	// Workload is the place among the result's.
	Workload   int
	Key, Value string
}

// Versions returns the version labels of all pods.
func (r *Result) Versions() (versions []Version) {
	for i, w := range r.Workloads {
		for key, value := range w.Labels {
			if isVersionKey(key) {
				versions = append(versions, Version{i, key, value})
			}
		}
	}
	return versions
}

// DigestWithoutVersions is the Digest, with the requests, of all but the values of the pods' version labels.
func (r *Result) DigestWithoutVersions() string {
	return r.withoutVersions().digest() + r.RequestsDigest
}

// MaySelectBy reports whether a selector or a policy in the result may tell pods with one of some versions from others.
func (r *Result) MaySelectBy(versions []string) bool {
	text, own := r.withoutVersions().placementText(), r.Versions()
	comparesOwnLabels := strings.Contains(text, `"matchLabelKeys"`) || strings.Contains(text, `"mismatchLabelKeys"`)
	return slices.ContainsFunc(versions, func(version string) bool {
		isOwn := slices.ContainsFunc(own, func(label Version) bool { return label.Value == version })
		return strings.Contains(text, strconv.Quote(version)) || comparesOwnLabels && isOwn
	})
}

func (r *Result) withoutVersions() *Result {
	return r.withEachWorkload(func(w *facts.Workload) {
		w.Labels = maps.Clone(w.Labels)
		for key := range w.Labels {
			if isVersionKey(key) {
				w.Labels[key] = ""
			}
		}
	})
}
