// Package joint samples the parameters and the states together, from one smooth density.
//
// The model integrates out the states that it can, and writes the rest as a function
// of whitened innovations u. That function comes from a Gaussian approximation of the
// posterior, and is one to one whatever the approximation's quality, so the target in
// (parameters, u) is exact. Where the approximation is good, u is nearly standard
// normal and independent of the parameters.
//
// A pilot group (pilot.go) finds the most probable paths (start.go, paths.go), learns the
// approximation (approximation.go), and tunes one of two moves: independent proposals
// where the approximation is close (proposals.go), and else Hamiltonian Monte Carlo
// (hamiltonian.go). If a search (scouting.go) finds that the path has several modes, the chains
// hop between them (precisions.go). All the run's chains go on from the pilot's (sampler.go).
package joint
