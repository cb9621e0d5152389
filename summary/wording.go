package summary

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Wording puts warnings, problems and verdicts in the reader's terms. The zero
// value is that of their String methods.
type Wording struct {
	// Option says how the reader sets the field of that name, such as MaxDraws, of a run's options.
	Option func(field string) string
	// Time names a time, counted from 1: by its date, say. By default it is "t = 17".
	Time func(t int) string
}

func (words Wording) option(field string) string {
	if words.Option == nil {
		return field
	}
	return words.Option(field)
}

func (words Wording) time(t int) string {
	if words.Time == nil || t < 1 {
		return fmt.Sprintf("t = %d", t)
	}
	return words.Time(t)
}

var timeStep = regexp.MustCompile(`time step \d+`)

// Message rewords the text of an error or a reason, in which mote names a time as "time step 17".
// It takes text because that is how checkpoints keep the failures that a warning later tells of.
func (words Wording) Message(text string) string {
	if words.Time == nil {
		return text
	}
	return timeStep.ReplaceAllStringFunc(text, func(step string) string {
		t, _ := strconv.Atoi(strings.TrimPrefix(step, "time step "))
		return words.time(t)
	})
}

// Warning words a warning in whole sentences.
func (words Wording) Warning(w Warning) string {
	const (
		outlier = "for an outlier or a very precise observation"
		mend    = "If that is not meant, mend the model; if it is, say so in the priors."
	)
	option, particles, when := words.option, words.option("Particles"), words.time(w.Time)
	if (w.Kind == Collapse || w.Kind == LowESS) && w.Count > 1 {
		when += fmt.Sprintf(" (the worst of %d such times)", w.Count)
	}
	cause := words.Message(fmt.Sprint(w.Cause))
	switch w.Kind {
	case InvalidProposals:
		return fmt.Sprintf("%d of %d proposals were rejected because the model is not valid there, "+
			"so the posterior leaves such values out. %s The first failed %v", w.Count, w.Total, mend, cause)
	case InvalidLikelihoods:
		return fmt.Sprintf("The model was not valid at %d of %d values of the parameters, whose likelihood was taken as zero. "+
			"%s One failed %v", w.Count, w.Total, mend, cause)
	case InvalidPriorDraws:
		return fmt.Sprintf("%d of %d draws from the prior were not valid, or too extreme for floating point, "+
			"and their likelihood was taken as zero.", w.Count, w.Total)
	case SeveralModes:
		return fmt.Sprintf("The posterior has %d separate modes, so a mean may lie where there is no mass: %s. "+
			"If they mirror each other, rule all but one out with a prior.", w.Count, w.Name)
	case NoisyLikelihood:
		return fmt.Sprintf("With %d particles the likelihood's estimate is so noisy that the parameters seldom move, "+
			"and the standard errors may be too small. Use more %s, and look %s.", w.Particles, particles, outlier)
	case Collapse:
		return fmt.Sprintf("The particles collapsed at %s: the weight lay on about %.0f of the %d, so the states there "+
			"cannot be trusted. Look there %s, or use more %s.", when, w.Value, w.Particles, outlier, particles)
	case LowESS:
		return fmt.Sprintf("At %s the %d particles were worth only %.0f independent draws, so the states there are rough. "+
			"Look there %s, or use more %s.", when, w.Particles, math.Floor(w.Value), outlier, particles)
	case RoughState:
		return fmt.Sprintf("At %s a few of the %d particles stand for a far mode or tail of %s, so its mean and sd there cannot be trusted: "+
			"their standard error is %.2f sd or more. Use more %s.", when, w.Particles, w.Name, w.Value, particles)
	case ImpreciseLikelihood:
		return fmt.Sprintf("The log-likelihood cannot be trusted: by a rough estimate, it may be off by %.1f. Use more %s.", w.Value, particles)
	case MissedPaths:
		return fmt.Sprintf("A search found paths that no particle took, and that make the log-likelihood about %.1f higher or more. "+
			"Neither it nor the states can be trusted. Smooth the states to see those paths.", w.Value)
	case LostData:
		return fmt.Sprintf("The particles lost the data by %s: row after row of %s lay far from all their predictions. "+
			"The states may have moved where no particle went, so neither they nor the log-likelihood can be trusted. "+
			"If the model is to follow such a change, give its states more noise.", when, w.Name)
	case DeadReplicates:
		return fmt.Sprintf("In %d of the %d replicates every particle died. They count as a likelihood of zero; use more %s.",
			w.Count, w.Total, particles)
	case NoisyReplicates:
		return fmt.Sprintf("The replicates' log-likelihoods have an sd of %.1f, so a few of them decide the estimate "+
			"and its standard error is too small. Use more %s.", w.Value, particles)
	case FailedReplicates:
		return fmt.Sprintf("with %d particles, %d of %d replicates failed, and the figures describe only the others. In one of them, %v",
			w.Particles, w.Count, w.Total, cause)
	case OneAncestor:
		return fmt.Sprintf("All the paths share one ancestor at %s, so up to there they are one path and show no uncertainty. "+
			"Smooth the states for paths that do.", when)
	case FewAncestors:
		return fmt.Sprintf("The paths have fewer than %d distinct ancestors up to %s, so they show too little uncertainty there. "+
			"Smooth the states for paths that do not.", w.Count, when)
	case MergedPaths:
		return fmt.Sprintf("All the paths of a replicate share one ancestor at %s, so there they count as a single draw.", when)
	case FixedDraws:
		return fmt.Sprintf("Leave out %s, and the run goes on until it has converged.", option("Draws"))
	case DivergentTrajectories:
		return "The posterior narrows too sharply somewhere for one step size, most often where a scale nears 0. " +
			"Give such a scale a prior that keeps it from 0, or choose another method with " + option("Method") + "."
	case ManyOutliers:
		return "Each outlier or jump that the model could explain in another way gives the path a mode. " +
			"Leave out any values that are plainly errors, or keep the heavy tails to either the states or the observations."
	case FixedPopulation:
		return fmt.Sprintf("Leave out %s and %s, and the population is as large as %s needs.", option("Draws"), particles, option("ESS"))
	case DrawLimit:
		return fmt.Sprintf("The run stopped at %d draws in all. Raise %s to go further.", w.Count, option("MaxDraws"))
	case SeparateModes:
		return fmt.Sprintf("The chains disagree about %s, so the posterior may have separate modes that they did not cross. "+
			"Compare the chains' draws. If the modes mirror each other, rule one out with a prior; "+
			"otherwise try %s temper (no states, or an exact filter) or smc2.", w.Name, option("Method"))
	case SlowParameter:
		return fmt.Sprintf("%s mixes worst. If the data say little about it, give it a firmer prior or fix it with %s.",
			w.Name, option("Set"))
	case SlowState:
		return fmt.Sprintf("%s moves least at %s. Look there %s, or raise %s.", w.Name, when, outlier, particles)
	case SlowExactState:
		return fmt.Sprintf("%s mixes worst, at %s. Its draws are exact given the parameters, so look at how those mix.", w.Name, when)
	case SlowPopulation:
		return "The particles moved too little. If the posterior has modes that mirror each other, rule some out with a prior; " +
			"if a scale and what it scales form a funnel, write those as the scale times a standard variable."
	case StalledTempering:
		return "These draws are not from the posterior. Look for a likelihood without a bound, " +
			"as when a scale can shrink to zero around a repeated value, and rule that out in the prior."
	case ImpossibleData:
		return fmt.Sprintf("The data are impossible under nearly all of the prior. "+
			"Narrow the prior to where they are possible, or raise %s.", option("ESS"))
	case UnconfirmedEvidence:
		return fmt.Sprintf("One of the estimates has missed a part of the posterior, such as a narrow mode or a far tail. "+
			"Narrow the priors that are vague, raise %s, or try another %s.", option("ESS"), option("Method"))
	case UnfilteredEvidence:
		return fmt.Sprintf("The evidence needs particle filters that follow the data, and the posterior does not: run without %s for that alone. "+
			"Look for an outlier, a very precise observation or a very rare event, and give the model more noise there.", option("Evidence"))
	case Hopeless:
		return fmt.Sprintf("The run stopped at %d draws in all, as at their rate it would not have converged by its limit. "+
			"To go on regardless, set %s.", w.Count, option("Draws"))
	case ExactFit:
		return fmt.Sprintf("The model fits some of the data exactly, as when values repeat or lie on a line, so it has no posterior. "+
			"Give %s a prior that keeps it from 0, such as a lognormal, or add the data's rounding error to it.", w.Name)
	case Ridge:
		return fmt.Sprintf("The data settle only a combination of %s, so the chains crawl along a ridge. "+
			"Make that combination a parameter, give one of them a firmer prior, or fix it with %s.", w.Name, option("Set"))
	case VaguePrior:
		return fmt.Sprintf("The data do not bound %s, and a prior such as gamma(0.001, 0.001) has half its mass below 1e-300. "+
			"Give it a firmer prior, such as a half_normal.", w.Name)
	case UnmovedParameter:
		return fmt.Sprintf("Fix %s at each of its values in turn with %s, and weigh those by their prior and the evidence that %s gives.",
			w.Name, option("Set"), option("Evidence"))
	case UnmovedState:
		return fmt.Sprintf("Few particles tried another value of %s, though the data may call for one. Raise %s, give the rare event "+
			"a probability of at least one in some thousands, or write it as a heavy tail.", w.Name, particles)
	case ImpreciseEvidence:
		return fmt.Sprintf("Raise %s: four times as much halves the error.", option("ESS"))
	}
	return string(w.Kind)
}

// Problem says what is wrong in plain words. Figures are rounded away from the
// limit, so that none appears to meet it.
func (words Wording) Problem(p Problem) string {
	subject, value := p.Name, float64(p.Value)
	if p.Time > 0 {
		subject += " at " + words.time(p.Time)
	}
	switch {
	case p.Figure == Population && p.Time > 0:
		return fmt.Sprintf("at %s, %s", words.time(p.Time), p.Name)
	case p.Figure == Population:
		return p.Name
	case p.Figure == Divergences:
		return fmt.Sprintf("%.1f%% of the Hamiltonian trajectories diverged, so part of the posterior may have been missed", 100*value)
	case p.Figure == PathModes:
		return "the path has separate modes, which these chains may have missed; particles can cross between them"
	case p.Figure == NoEvidence:
		return "the run gives no log evidence, as " + p.Name
	case p.Figure == UnweighedModes && p.Time > 0:
		return fmt.Sprintf("at %s the path has a mode so far off that it changes an sd, but with a mass of about %.0e, too little to visit", words.time(p.Time), value)
	case p.Figure == UnweighedModes:
		return fmt.Sprintf("a search found %.0f modes of the path and had more to try, so some that have mass may be missing", value)
	case p.Figure == EvidenceError:
		return fmt.Sprintf("the log evidence has a standard error of %.2f, too much to rely on", value)
	case p.Figure == EvidenceGap:
		return fmt.Sprintf("two estimates of the log evidence differ by %.2f, more than their errors explain", value)
	case p.Figure == Extreme:
		return subject + " has a posterior that goes on beyond the range of floating point"
	case p.Figure == Unbounded:
		return "the likelihood grows without bound as " + subject + " goes to 0"
	case p.Figure == Unmoved:
		return subject + " can take values that the run hardly tried"
	case p.undefined():
		return subject + " cannot be judged: its draws are too few or not finite"
	case p.Figure == ESS:
		return fmt.Sprintf("%s has an effective sample size of %.0f, below the %.0f wanted", subject, math.Floor(value), p.Limit)
	case math.IsInf(value, 1):
		return subject + " is stuck at different values in different chains"
	default:
		return fmt.Sprintf("%s has R-hat %.3f, above %g: its chains disagree", subject, math.Ceil(value*1000)/1000, p.Limit)
	}
}

// Verdict gives the verdict as one sentence, with the three worst problems.
func (words Wording) Verdict(v Verdict) string {
	const shown = 3
	if v.Converged && v.MaxRHat == 0 {
		return "converged: every quantity is constant"
	}
	if v.Converged {
		return fmt.Sprintf("converged: the lowest effective sample size is %.0f and the highest R-hat %.3f", v.MinESS, v.MaxRHat)
	}
	var parts []string
	for _, problem := range v.Problems[:min(shown, len(v.Problems))] {
		parts = append(parts, words.Problem(problem))
	}
	if rest := len(v.Problems) - shown; rest > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", rest))
	}
	return "not converged: " + strings.Join(parts, "; ")
}
