package resolve_test

import (
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/testutil/modeltest"
)

func loadWithArray(t *testing.T, text, name, array string) (*ir.Model, error) {
	t.Helper()
	parsed, err := syntax.Parse(&source.File{Name: "model.mote", Text: text})
	modeltest.OK(t, err)
	value, err := resolve.ParseArray(array)
	modeltest.OK(t, err)
	return resolve.Model(parsed, resolve.Options{SetArrays: map[string]resolve.Array{name: value}})
}

const settable = `group site
	w = [1, 2, 3]
	param b[site, 2] ~ normal(0, 1)
	param P ~ dirichlet([[1, 1], [1, 1]])
	param R[2, 2] ~ lkj_corr(1)
	param W ~ wishart(3, [[1, 0], [0, 1]])
	param c[2] ~ ordered(normal(0, 1))
	x[t] ~ normal(w, 1)`

func TestAnArraySetsItsElements(t *testing.T) {
	type set = map[string]float64
	for _, c := range []struct {
		name, array string
		same        set
	}{
		{"w", "[1/2, -2, 1e3]", set{"w[1]": 0.5, "w[2]": -2, "w[3]": 1000}},
		{"P[2]", "[.25, .75]", set{"P[2,1]": 0.25, "P[2,2]": 0.75}},
		{"R", "[[1, 0.3], [0.3, 1]]", set{"R[2,1]": 0.3}},
		{"W", "[[2, 0.3], [0.3, 1]]", set{"W[1,1]": 2, "W[1,2]": 0.3, "W[2,2]": 1}},
		{"c", "[1, 2]", set{"c[1]": 1, "c[2]": 2}},
		{"b[north]", "[1, 2]", set{"b[north,1]": 1, "b[north,2]": 2}},
	} {
		m, err := loadWithArray(t, settable, c.name, c.array)
		modeltest.OK(t, err)
		got := printModel(m.Of("north"))
		if got != printModel(mustLoad(t, settable, c.same).Of("north")) || got == printModel(mustLoad(t, settable, nil)) {
			t.Errorf("%s=%s gave\n%s", c.name, c.array, got)
		}
	}
}

func TestBadArrays(t *testing.T) {
	for _, c := range [][3]string{
		{"w", "[1, 2]", "cannot set w to a vector of size 2: w is a vector of size 3"},
		{"w", "[1, 2, 3, 4]", "cannot set w to a vector of size 4"},
		{"w", "[[1, 2, 3]]", "to a matrix of size 1 by 3"},
		{"P", "[0.5, 0.5]", "cannot set P: P is a matrix of size 2 by 2"},
		{"w", "[1, 2, 1/0]", "cannot set w[3] to +Inf"},
		{"v", "[1]", "cannot set v: the model has no such"},
		{"x", "[1, 2, 3]", "changes with time"},
		{"R", "[[1, 0.3], [0.2, 1]]", "R[1,2] and R[2,1] must be set to the same value"},
		{"R", "[[2, 0], [0, 1]]", "ones on its diagonal"},
		{"R", "[[1, 2], [2, 1]]", "positive definite"},
		{"W[1]", "[1, 0]", "W[2,2] must be set too"},
		{"c", "[2, 1]", "cannot set c[2] to 1: under its prior it must be at least 2"},
	} {
		_, err := loadWithArray(t, settable, c[0], c[1])
		wantError(t, err, c[2])
	}
	for text, want := range map[string]string{"[1, 2": "never closed", "[1, a]": "unknown name a", "[[1], 2]": "is needed", "[1]\nb = 1": "more after"} {
		_, err := resolve.ParseArray(text)
		wantError(t, err, want)
	}
}

// FuzzParseArray holds that any text gives an error or an array of a true shape.
func FuzzParseArray(f *testing.F) {
	for _, text := range []string{"[1, 2]", "[[1/3], [2]]'", "[t]", "[dt, month[t]]", "[accumulate(1)]", "[normal_lpdf(1 | 0, 1)]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := resolve.ParseArray(text)
		count := 1
		for _, size := range a.Shape {
			count *= size
		}
		if err == nil && count != len(a.Values) {
			t.Errorf("%q gave %v", text, a)
		}
	})
}

func TestNamedColumns(t *testing.T) {
	m := mustLoad(t, "data u[2]\ncolumns u = rain, heat\nobserve y[t] ~ normal(y[t-1] + u[t], 1)\ncolumns y = gdp, prices", nil)
	for k, want := range []string{"rain", "heat", "gdp", "prices"} {
		if column := m.Columns[k]; column.Name != want || column.Spellings != nil || column.Observed != (k >= 2) {
			t.Errorf("column %d is %+v, want %s", k, column, want)
		}
	}
}
