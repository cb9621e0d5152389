package ssm

import (
	"errors"
	"fmt"
	"slices"
)

// An Ability is something that a model may offer beyond moving and weighing particles.
// Samplers find each by a type assertion, and do without it if a method is misspelt or has
// the wrong signature. [Abilities] and [Require] show what they will find.
type Ability string

// The abilities, each with the interface that gives it.
const (
	HasTransitionDensity Ability = "a transition density" // [TransitionDensity]
	HasPathDensity       Ability = "a density of paths"   // [PathDensity]
	HasParameters        Ability = "unknown parameters"   // [Bayesian] and [Parametric]
	HasConditionals      Ability = "parameter updates"    // [Interweaver]
	HasVariables         Ability = "named variables"      // [Measurer]
	HasLookAhead         Ability = "a look-ahead"         // [LookAheader]
	HasSteering          Ability = "steering"             // [Steerable]
	HasPredictions       Ability = "one-step predictions" // [Predictor]
	HasForecasts         Ability = "forecasts"            // [Forecaster]
	HasSimulation        Ability = "simulation"           // [Simulator]
	HasFeed              Ability = "a feed of rows"       // [Feeder]
	HasRowSums           Ability = "sums over rows"       // [RowAdder]
	HasExplanations      Ability = "explanations"         // [Explainer]
	HasValidation        Ability = "validation"           // [Validator]
	HasObservationCount  Ability = "an observation count" // [ObservationCounter]
	HasComputedStates    Ability = "computed states"      // [Deterministic]
)

// A finding says whether a model has an ability, and what that needs.
type finding struct {
	ability Ability
	found   bool
	needs   string
}

func is[I any](value any) bool {
	_, ok := value.(I)
	return ok
}

// isAnd also asks a value of the interface whether it is to be used.
func isAnd[I any](value any, used func(I) bool) bool {
	asserted, ok := value.(I)
	return ok && used(asserted)
}

func examine[S any](model Model[S]) ([]finding, error) {
	if validator, ok := model.(Validator); ok {
		if err := validator.Validate(); err != nil {
			return nil, err
		}
	}
	batch := model.Batch(1)
	named := func(m Measurer[S]) bool { return len(m.Names()) > 0 }
	observes := func(p Predictor[S]) bool { return len(p.Observed()) > 0 }
	unknown := func(b Bayesian[S]) bool { return b.Prior(1).Dimension() > 0 }
	return []finding{
		{HasTransitionDensity, is[TransitionDensity[S]](batch), "a Batch that is a TransitionDensity, or a OneByOne with LogTransition"},
		{HasPathDensity, is[PathDensity[S]](batch), "a Batch that is a PathDensity, or a OneByOne with LogFirst and LogTransition"},
		{HasParameters, isAnd(model, unknown) && is[Parametric](batch), "a Bayesian whose Batch is Parametric, such as an Unknown"},
		{HasConditionals, is[Interweaver[S]](batch), "a Batch that is an Interweaver"},
		{HasVariables, isAnd(batch, named), "a Batch that is a Measurer, or a OneByOne with Variables"},
		{HasLookAhead, isAnd(batch, LookAheader[S].LooksAhead), "a Batch that is a LookAheader, or a OneByOne with LogLookAhead"},
		{HasSteering, is[Steerable[S]](model), "a Model that is Steerable"},
		{HasPredictions, isAnd(batch, observes), "a Batch that is a Predictor, or a OneByOne with Observed"},
		{HasForecasts, is[Forecaster](model), "a Model that is a Forecaster"},
		{HasSimulation, is[Simulator[S]](batch), "a Batch that is a Simulator"},
		{HasFeed, is[Feeder](model), "a Model that is a Feeder"},
		{HasRowSums, is[RowAdder](batch), "a Batch that is a RowAdder"},
		{HasExplanations, is[Explainer[S]](batch), "a Batch that is an Explainer"},
		{HasValidation, is[Validator](model), "a Model that is a Validator"},
		{HasObservationCount, is[ObservationCounter](model), "a Model that is an ObservationCounter"},
		{HasComputedStates, isAnd(batch, Deterministic.Deterministic), "a Batch that is Deterministic"},
	}, nil
}

// Abilities lists what samplers will find in a model. One that is not valid has none.
func Abilities[S any](model Model[S]) (abilities []Ability) {
	findings, _ := examine(model)
	for _, f := range findings {
		if f.found {
			abilities = append(abilities, f.ability)
		}
	}
	return abilities
}

// Require returns an error unless the model is valid and has all those abilities.
// The error says what each missing one needs. Call it in a test of your model.
func Require[S any](model Model[S], abilities ...Ability) error {
	findings, err := examine(model)
	if err != nil {
		return err
	}
	var missing []error
	for _, ability := range abilities {
		k := slices.IndexFunc(findings, func(f finding) bool { return f.ability == ability })
		if k < 0 {
			missing = append(missing, fmt.Errorf("%q is not an ability", ability))
		} else if !findings[k].found {
			missing = append(missing, fmt.Errorf("the model lacks %s, which takes %s", ability, findings[k].needs))
		}
	}
	return errors.Join(missing...)
}
