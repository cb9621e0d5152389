test_that("tables have the data's own times", {
  calendars <- list(
    as.Date("2024-02-26") + 0:6,
    seq(as.Date("2023-11-01"), by = "month", length.out = 7) - 1,
    as.POSIXct("2024-03-31", tz = "Europe/Berlin") + 3600 * 0:6,
    seq(as.POSIXct("2024-03-27", tz = "Europe/Berlin"), by = "DSTday", length.out = 7),
    as.POSIXct("2024-03-31 12:00", tz = "UTC") + 0.25 * 0:6,
    1990:1996
  )
  for (times in calendars) {
    run <- mote::smooth(walk, data.frame(t = times[c(1:3, 5)], y = c(1, NA, 2, 3)), seed = 1, show_progress = FALSE)
    expect_equal(run$states$time, times[1:5], tolerance = 1e-12)
    expect_equal(mote::forecast(run, steps = 2, draws = 10, show_progress = FALSE)$states$time, times[6:7],
      tolerance = 1e-12
    )
  }
})

test_that("a time series keeps its calendar", {
  expect_equal(mote::smooth(walk, ts(1:3, start = 1871))$states$time, 1871:1873)
  monthly <- mote::smooth(walk, ts(cbind(y = 1:3, z = 0), start = c(2020, 12), frequency = 12))
  expect_equal(monthly$states$time, as.Date(c("2020-12-01", "2021-01-01", "2021-02-01")))
})

test_that("plain numbers are data", {
  for (data in list(3, list(y = 3), cbind(y = 3))) expect_equal(mote::smooth(walk, data)$states$mean, 1.5)
})

test_that("rows dropped from a frame without times are noticed", {
  expect_error(mote::smooth(walk, na.omit(data.frame(y = c(1, 2, NA, 4, 5)))), "dropped")
})

test_that("posterior agrees with the summary", {
  skip_if_not_installed("posterior")
  draws <- posterior::as_draws_df(fitted)
  theirs <- posterior::summarise_draws(posterior::subset_draws(draws, c("sx", "sy")))
  for (figure in c("mean", "ess_bulk", "ess_tail", "rhat")) {
    expect_equal(as.numeric(theirs[[figure]]), summary(fitted)[[figure]], tolerance = 1e-6)
  }
  expect_equal(posterior::nchains(draws), 16)
  expect_equal(mean(posterior::as_draws_rvars(fitted)$x), fitted$states$mean)
})

test_that("a ragged panel of vectors keeps its shape", {
  skip_if_not_installed("posterior")
  model <- "group site
    param level[site] ~ normal(0, 1)
    for (k in 1:2) {
      x[t, k] ~ normal(level[site] + k, 1)
    }
    observe y[t] ~ normal(x[t, 1] - 2 * x[t, 2], 3)"
  data <- data.frame(site = rep(c("NA", "=x"), 2:3), year = c(2003:2004, 2001:2003), y = 1:5)
  run <- mote::fit(model, data, seed = 1, paths = TRUE, threads = 1)
  expect_equal(unique(run$states$site), c("NA", "=x"))
  x <- posterior::as_draws_rvars(run)$x
  expect_equal(dim(x), c(2, 3, 2))
  expect_equal(c(mean(x["=x", 3, 2])), subset(run$states, site == "=x" & t == 3 & state == "x[2]")$mean)
})

test_that("a plot spans the table", {
  pdf(NULL)
  on.exit(dev.off())
  plot(fitted, xaxs = "i", yaxs = "i")
  expect_equal(par("usr"), c(1871, 1970, min(fitted$states$q05), max(fitted$states$q95)))
  expect_error(plot(fitted, "z"), "drawn are: x")
})

test_that("a notebook gets the report in a frame", {
  skip_if_not_installed("repr")
  expect_match(repr::repr_html(fitted), '^<iframe sandbox srcdoc="[^"<>]*h1&gt;Converged[^"<>]*"[^<>]*></iframe>$')
})
