package runfolder

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/table"
)

// Times label the rows of a table with t and, if the data have one, their time
// column. In a panel the group comes first, and t starts again in each.
type Times struct {
	Name   string
	Labels []string
	// Days is nil, or holds the labels' dates by their own clock, in days since 1970.
	Days []float64
	// First is the number of times before the table's, as in a forecast.
	First     int
	GroupName string
	// Firsts, if set, is First for each of the Groups.
	Firsts []int
	Groups []ir.Group
	// timeLast is for reading a folder of format 1, whose columns of paths are x[k,t].
	timeLast bool
}

// An Extent is a group of a panel, as summary.json lists it.
type Extent struct {
	Name  string `json:"name"`
	Steps int    `json:"steps"`
}

// Extents returns a panel's groups, or nil.
func (times Times) Extents() (extents []Extent) {
	for _, g := range times.Groups {
		extents = append(extents, Extent{g.Name, g.To - g.From})
	}
	return extents
}

// Header returns the names of the time columns and then the others. A time
// column whose name is taken is called "time", and such a group column "group".
func (times Times) Header(others ...string) (names []string) {
	free := func(name, otherwise string) string {
		if name == "t" || name == "" || slices.Contains(others, name) {
			return otherwise
		}
		return name
	}
	if times.Groups != nil {
		names = append(names, free(times.GroupName, "group"))
	}
	names = append(names, "t")
	if times.Labels != nil {
		names = append(names, free(times.Name, "time"))
	}
	return append(names, others...)
}

// groupAt returns the group that holds a step. A single series has no name, and began First steps ago.
func (times Times) groupAt(t int) ir.Group {
	if times.Groups == nil {
		return ir.Group{From: -times.First}
	}
	g := sort.Search(len(times.Groups)-1, func(g int) bool { return t < times.Groups[g].To })
	group := times.Groups[g]
	if times.Firsts != nil {
		group.From -= times.Firsts[g]
	}
	return group
}

// Cells returns what goes under Header at step t, counted from 0.
func (times Times) Cells(t int) (cells []string) {
	g := times.groupAt(t)
	if times.Groups != nil {
		cells = append(cells, g.Name)
	}
	cells = append(cells, strconv.Itoa(t-g.From+1))
	if times.Labels != nil {
		cells = append(cells, times.Labels[t])
	}
	return cells
}

// Write starts a row with the Cells of step t.
func (times Times) Write(w *table.Writer, t int) {
	g := times.groupAt(t)
	if times.Groups != nil {
		w.Text(g.Name)
	}
	w.Int(t - g.From + 1)
	if times.Labels != nil {
		w.Text(times.Labels[t])
	}
}

// Describe names a step in the data's terms, as in "site north, year 1990".
func (times Times) Describe(t int) string {
	g := times.groupAt(t)
	when := fmt.Sprintf("t = %d", t-g.From+1)
	if times.Labels != nil {
		when = times.Name + " " + times.Labels[t]
	}
	if times.Groups == nil {
		return when
	}
	return fmt.Sprintf("%s %s, %s", times.GroupName, g.Name, when)
}

// PathColumn names a state at step t, from 0, as the model does and as R's posterior
// package reads it: x[17], or x[17,2] for x[2]. A panel's group is the first index.
func (times Times) PathColumn(state string, t int) string {
	g := times.groupAt(t)
	indices := []string{strconv.Itoa(t - g.From + 1)}
	name, element, indexed := strings.Cut(strings.TrimSuffix(state, "]"), "[")
	if indexed {
		indices = append(indices, element)
	}
	if times.timeLast {
		slices.Reverse(indices)
	}
	if times.Groups != nil {
		indices = slices.Insert(indices, 0, g.Name)
	}
	return name + "[" + strings.Join(indices, ",") + "]"
}
