test_that("a forecast has draws, reports and scores", {
  skip_if_not_installed("posterior")
  ahead <- mote::forecast(
    fitted,
    actual = data.frame(year = 1971:1972, y = c(700, 900)), paths = TRUE,
    report = c(total = "sum(y)", least = "min(min(y), 800)"), quantiles = c(0.05, 0.5), draws = 10, seed = 1
  )
  draws <- posterior::as_draws_df(ahead)
  expect_equal(draws$`y[1]` + draws$`y[2]`, draws$total)
  expect_equal(mean(posterior::as_draws_rvars(ahead)$y), ahead$observations$mean, ignore_attr = TRUE)
  expect_equal(summary(ahead)$mean, c(mean(draws$total), mean(draws$least)))
  expect_equal(ahead$scores$actual, c(700, 900))
  expect_equal(subset(ahead$quantiles, name == "y" & probability == 0.5)$value, ahead$observations$q50)
})

test_that("a panel's draws count the steps ahead in each group", {
  skip_if_not_installed("posterior")
  model <- "group g\nfor (k in 1:2) x[t, k] ~ normal(10 * t + k, 0.01)\nobserve y[t] ~ normal(x[t, 1], 1)"
  run <- mote::smooth(model, data.frame(g = c("a", "b", "b"), y = c(11, 11, 21)))
  x <- posterior::as_draws_rvars(mote::forecast(run, steps = 3, paths = TRUE, draws = 10, seed = 1))$x
  expect_equal(dim(x), c(2, 3, 2))
  expect_equal(round(c(mean(x["a", 1, 2]), mean(x["b", 3, 1]))), c(22, 51))
})

test_that("predictive data take the fit's draws", {
  skip_if_not_installed("posterior")
  replicated <- mote::simulate(nile$model, params = fitted, replicates = 3, seed = 1)
  expect_equal(nrow(replicated), 300)
  expect_contains(posterior::as_draws_df(fitted)$sx, replicated$sx)
})

test_that("a backtest's summary is the mean of its table", {
  run <- mote::backtest(nile$model, nile$data, set = c(sx = 38, sy = 123), first = 90, steps = 2, seed = 1)
  expect_equal(summary(run)[c("horizon", "crps")], aggregate(crps ~ horizon, run$backtest, mean))
})

test_that("an update has the new rows", {
  earlier <- mote::fit(nile$model, nile$data[1:98, ], seed = 1, threads = 1)
  expect_equal(mote::update(earlier, nile$data, seed = 1, threads = 1)$states$year, nile$data$year)
})

test_that("a comparison keeps the runs' names", {
  runs <- lapply(c(poor = 40, good = 123), \(sy) mote::filter(nile$model, nile$data, set = c(sx = 38, sy = sy)))
  table <- mote::compare(runs, seed = 1)
  expect_equal(table$name, c("good", "poor"))
  expect_equal(table$log_evidence[2], runs$poor$info$log_likelihood)
  expect_equal(mote::compare(runs$poor, runs$good, seed = 1)$name[1], runs$good$folder)
})
