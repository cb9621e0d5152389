# Writes posterior.csv, the figures of R's posterior package for the draws that
# draws_test.go regenerates. Run it in this folder: Rscript posterior.R
suppressMessages(library(posterior))

# Every step is exact in floating point, so R and Go get the same draws: a Lehmer
# generator drives an autoregression on the integers.
autoregression <- function(chains, draws, phi) {
  state <- 1
  uniform <- function() {
    state <<- (state * 48271) %% 2147483647
    state
  }
  x <- matrix(0, draws, chains)
  for (chain in seq_len(chains)) {
    level <- 0
    for (i in seq_len(draws)) {
      level <- floor(phi * level) + uniform() - uniform()
      x[i, chain] <- level / 2^30
    }
  }
  x
}

shapes <- list(
  plain = function(x) x,
  far = function(x) x + 1e9,
  outlier = function(x) ifelse(row(x) == 7 & col(x) == 1, -1e9, x + 1e9),
  heavy = function(x) 1 / x,
  counts = function(x) floor(x),
  binary = function(x) (x > 1) + 0,
  repeats = function(x) x[(seq_len(nrow(x)) - 1) %/% 3 * 3 + 1, , drop = FALSE],
  apart = function(x) x + col(x),
  spread = function(x) x * col(x),
  trend = function(x) x + row(x) / 128
)

cases <- read.csv(text = "shape,chains,draws,phi
plain,4,1000,0
plain,4,1001,0.5
plain,1,999,0.7
plain,16,500,-0.5
plain,4,400,-0.95
plain,8,6000,0.9
plain,2,20001,0.995
plain,4,200,0.99
plain,4,4,0
plain,3,7,0
plain,4,12,0.3
plain,2,17,0.6
far,4,1000,0.5
outlier,4,501,0.5
heavy,4,1000,0.8
counts,4,1001,0.8
binary,8,300,0.6
repeats,4,999,0.3
apart,4,1000,0.2
spread,4,1000,0.2
trend,2,777,0.2")

figures <- function(shape, chains, draws, phi) {
  x <- shapes[[shape]](autoregression(chains, draws, phi))
  suppressWarnings(c(
    mean = mean(x), sd = sd(x), mcse = mcse_mean(x), quantile2(x, c(0.05, 0.5, 0.95)),
    ess_bulk = ess_bulk(x), ess_tail = ess_tail(x), rhat = rhat(x)
  ))
}
table <- t(mapply(figures, cases$shape, cases$chains, cases$draws, cases$phi, USE.NAMES = FALSE))
table[] <- sub("NA", "NaN", sprintf("%.17g", table))
write.csv(cbind(cases, table), "posterior.csv", row.names = FALSE, quote = FALSE)
