package chains

import (
	"slices"

	"github.com/mote/mote/ssm"
)

// withReports returns the method with the reports as further parameters, which the runner then
// records, judges and saves like the rest. Its samplers know only of their own: see unit.shown.
func (m Method) withReports(reports ssm.Reports) Method {
	m.Parameters = slices.Concat(m.Parameters, reports.Names)
	return m
}

// shown returns the sampler's parameters, and then the reports of its path.
func (u *unit) shown(path [][]float64) []float64 {
	reports := u.run.options.Reports
	own := (len(u.run.method.Parameters) - len(reports.Names)) * u.lanes
	u.values = u.values[:0]
	if own > 0 {
		u.values = append(u.values, u.sampler.Parameters()[:own]...)
	}
	if len(reports.Names) > 0 {
		u.values = append(u.values, make([]float64, len(reports.Names)*u.lanes)...)
		reports.Compute(u.values[own:], u.values[:own], path, u.lanes)
	}
	return u.values
}
