package scan

import (
	"cmp"
	"slices"
	"sync"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// sampleKeys is how many rows a finding names.
const sampleKeys = 5

// findings groups refusals by column and cause. It is safe for concurrent use.
type findings struct {
	mutex  sync.Mutex
	groups map[[3]string]*spec.Finding
}

func (f *findings) add(refusal *drivers.Refusal) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	name := [3]string{refusal.Table, refusal.Column, refusal.Cause}
	finding := f.groups[name]
	if finding == nil {
		finding = &spec.Finding{Table: refusal.Table, Column: refusal.Column, Cause: refusal.Cause, Remedy: refusal.Remedy}
		if f.groups == nil {
			f.groups = map[[3]string]*spec.Finding{}
		}
		f.groups[name] = finding
	}
	finding.Count++
	// Keeping the least keys makes the sample the same in every run, whichever chunk ends first.
	if at, known := slices.BinarySearchFunc(finding.Keys, refusal.Key, shortestFirst); refusal.Key != "" && !known && at < sampleKeys {
		finding.Keys = slices.Insert(finding.Keys[:min(len(finding.Keys), sampleKeys-1)], at, refusal.Key)
	}
}

func shortestFirst(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (f *findings) sorted() []spec.Finding {
	all := []spec.Finding{}
	for _, finding := range f.groups {
		all = append(all, *finding)
	}
	slices.SortFunc(all, func(a, b spec.Finding) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Cause, b.Cause))
	})
	return all
}
