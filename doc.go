// Package mote is the front page of a library for sequential Monte Carlo. It
// holds no code: import the package for the job.
//
// Write a model in the language with package lang, or in Go with package ssm,
// helped by dist, random and vec. Then run it:
//
//   - fit: the posterior of parameters and states, and the evidence
//   - mle: the maximum of the likelihood, and its profiles
//   - smooth: the states given all the data
//   - filtering: the states given the data so far, and the likelihood
//   - forecast: what comes next
//   - rules: how well each selection rule of conditional SMC suits the model
//
// Beneath these lie smc, the particle filter's loop, and csmc, conditional SMC,
// which can be driven one step or one sweep at a time.
package mote
