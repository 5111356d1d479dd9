// Package machines works out the sizes of AWS, Google Cloud and Azure machine types from their names,
// and what a node of such a machine leaves for pods. What a name does not decide is unknown.
package machines

import (
	"regexp"
	"strconv"
	"sync"

	"k8s.io/utils/lru"
)

// Unknown is a count of GPUs that the name does not decide.
const Unknown = -1

// Machine is a machine type. CPUs and Memory are 0 where they are not known.
type Machine struct {
	// Name is empty for one that stands for any of several types.
	Name string
	// Category, Family and Size are the parts of an AWS name: m, m6i and large. One that is empty is not known.
	Category, Family, Size string
	CPUs                   int
	// Memory is in MiB.
	Memory int
	GPUs   int
	// TakesGPUs is set where GPUs may be attached to it.
	TakesGPUs bool
	// Shared is set for one that has only a part of each of its CPUs.
	Shared bool
}

// named has the types that were last asked for. Each pod is held against the same few hundred.
var named = lru.New(4096)

// Named returns what a type's name says of it.
func Named(name string) Machine {
	if known, isKnown := named.Get(name); isKnown {
		return known.(Machine)
	}
	m := Machine{Name: name, GPUs: Unknown}
	for _, read := range []func(*Machine){readAWS, readGoogle, readAzure} {
		read(&m)
	}
	named.Add(name, m)
	return m
}

// sized gives a machine its CPUs, and so many GiB of memory for each.
func (m *Machine) sized(cpus int, perCPU float64) {
	m.CPUs, m.Memory = cpus, int(float64(cpus)*perCPU*1024)
}

// Architecture returns that of a machine type, as Kubernetes spells it.
func Architecture(name string) string {
	if arm().MatchString(name) {
		return "arm64"
	}
	return "amd64"
}

var arm = pattern(`(?i)^(?:(?:a1|[a-z]+\d+g[a-z-]*|mac2[a-z0-9-]*)\.|(?:t2a|c4a|n4a|a4x)(?:-|$)|standard_[a-z]+[\d-]+[a-z]*p)`)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// number reads digits that a pattern has matched, and is 0 for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
