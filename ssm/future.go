package ssm

import "github.com/mote/mote/random"

// A Forecaster is a Model that can simulate the times after its data, from draws
// of what summaries show. Models from package lang are.
type Forecaster interface {
	FutureNeeds() (Needs, error)
	// Future prepares the rows ahead, for that many copies of each draw.
	Future(past Past, copies int, ahead Ahead) (Future, error)
}

// Ahead is what is known of the rows after the data.
type Ahead struct {
	Rows int
	// Times, if the model reads them, and each of the Covariates that it needs
	// have a value for each row.
	Times      []float64
	Covariates map[string][]float64
	// CovariateTimes, if set, are the times of the Covariates' values, in place of the rows'.
	CovariateTimes []float64
	// Actual, if set, holds what some observed columns turned out to be in each row, for a
	// ScoredFuture. NaN is a missing value. No draw depends on them.
	Actual map[string][]float64
}

// Needs lists what a model's future depends on.
type Needs struct {
	// A draw holds these Parameters, and these States at these Times.
	Parameters, States []string
	Times              []int
	// Covariates are the columns of data that later times read.
	Covariates []string
	// Values is about the number that a Future holds for each draw.
	Values int
}

// A Past is draws of what the Needs list.
type Past struct {
	Draws     int
	Parameter func(name string, draw int) float64
	State     func(state, t, draw int) float64
}

// A Future draws one time after another, for many draws at once.
type Future interface {
	Names() (states, observations []string)
	// Next returns a column for each state, and then for each observation. They
	// last until the next call.
	Next(rng *random.Stream) ([][]float64, error)
}

// A ScoredFuture is a Future that knows the density of its observations.
type ScoredFuture interface {
	// Score describes an observation's Actual value in the row that Next drew last: the value as a
	// draw would have it, such as the bound of a censored one, and its log density given each draw.
	Score(observation int) (actual float64, logDensities []float64)
}

// A ReportingFuture is a Future that has functions of its whole path.
type ReportingFuture interface {
	// Reports returns a column of draws for each name, over the rows that Next has drawn.
	Reports() (names []string, draws [][]float64)
}
