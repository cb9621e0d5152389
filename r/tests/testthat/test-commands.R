test_that("every command is a function", {
  help <- strsplit(processx::run("mote", "--help")$stdout, "\n")[[1]]
  commands <- sub("^  ([a-z]+) .*", "\\1", grep("^  [a-z]+ ", help[-seq_len(match("Commands:", help))], value = TRUE))
  expect_contains(commands, "fit")
  expect_contains(getNamespaceExports("mote"), commands)
})

test_that("a fit of a frame is the command's fit of the file", {
  folder <- new_folder()
  processx::run("mote", c("example", "nile"), wd = folder)
  processx::run("mote", c("fit", "nile.mote", "nile.csv", "--seed=1", "--out=run"), wd = folder)
  expected <- mote::read_run(file.path(folder, "run"))
  expect_true(fitted$converged)
  expect_identical(summary(fitted), summary(expected))
  expect_identical(fitted$states, expected$states)
  expect_equal(summary(fitted)$mean[2], expected$info$parameters$sy$mean)
  expect_output(print(fitted), "Converged: the lowest")
})

test_that("a model is text, lines or a path, and numbers lose no digits", {
  lines <- c("x[t] ~ normal(0, 3)", "observe y[t] ~ normal(x[t], 4)")
  path <- tempfile("a ~ b")
  writeLines(lines, path)
  for (model in list(lines, paste(lines, collapse = "\n"), path)) {
    run <- mote::filter(model, data.frame(y = 1 / 3))
    expect_equal(run$info$log_likelihood, dnorm(1 / 3, 0, 5, log = TRUE))
    expect_identical(run$predictions$observed, 1 / 3)
  }
  expect_output(print(mote::check(path)), "y: normal")
})

test_that("named arguments become flags", {
  model <- "w = [0, 0]
    M = [[1, 0], [0, 1]]
    x[t] ~ normal(w[2] + M[1, 2], 1)
    observe y[t] ~ multi_normal([x[t], x[t]], [[1, 0], [0, 1]])"
  data <- data.frame(Y = 2020, M = 1:3, "a, b" = c(-7, 1, 1), c = c(-8, 2, 2), check.names = FALSE)
  run <- mote::smooth(
    model, data,
    set = list(w = c(1, 2.5), M = rbind(c(1, 10), c(100, 1))), column = list(y = c("a, b", "c")),
    missing = c(-7, -8), time = c("Y", "M"), no_report = TRUE, paths = FALSE, seed = NULL
  )
  expect_equal(run$states$mean, c(12.5, 15.5 / 3, 15.5 / 3))
  expect_error(mote::report(run), "no report")
})

test_that("text reaches no shell and no flag", {
  before <- setwd(new_folder())
  on.exit(setwd(before))
  header <- "$(touch made); `touch made` '\u00e9\""
  write_table(setNames(data.frame(1:2), header), "--force")
  run <- mote::smooth(walk, "--force", column = c(y = header), out = "-a; touch made")
  expect_equal(nrow(run$states), 2)
  expect_setequal(list.files(), c("--force", "-a; touch made"))
})

test_that("a forecast takes future covariates from a frame", {
  day <- as.Date("2024-01-01") + 0:4
  model <- "data u\nx[t] ~ normal(u[t], 0.001)\nobserve y[t] ~ normal(x[t], 1)"
  run <- mote::smooth(model, data.frame(day = day[1:3], y = 0, u = 1:3), seed = 1)
  ahead <- mote::forecast(run, covariates = data.frame(day = day[4:5], u = c(40, 50)), draws = 100, seed = 1)
  expect_equal(ahead$states$day, day[4:5])
  expect_equal(round(ahead$states$mean, 2), c(40, 50))
})

test_that("simulated data can be read back", {
  data <- mote::simulate(nile$model, steps = 30, set = c(sx = 38, sy = 123), seed = 1)
  expect_named(data, c("t", "y", "x"))
  expect_equal(nrow(mote::smooth(nile$model, data, set = c(sx = 38, sy = 123))$states), 30)
})

test_that("estimates and profiles are found", {
  estimate <- mote::mle(nile$model, nile$data, seed = 1, threads = 1)
  expect_equal(mote::filter(nile$model, nile$data, params = estimate)$info$log_likelihood, estimate$info$log_likelihood)
  table <- summary(mote::profile(nile$model, nile$data, over = c(sx = "10:100:10", "sy"), seed = 1, threads = 1))
  expect_equal(table$lower < table$estimate & table$estimate < table$upper, c(TRUE, TRUE))
})

test_that("shards merge and resume", {
  part <- \(...) mote::fit(nile$model, nile$data, seed = 1, draws = 200, threads = 1, ...)
  merged <- mote::merge(part(shard = "1/2"), part(shard = "2/2"))
  expect_identical(summary(merged), summary(part()))
  expect_equal(mote::resume(merged, draws = 250, show_progress = FALSE)$info$draws, 250)
})

test_that("rules pass on a warning", {
  expect_warning(
    run <- mote::rules(walk, steps = 5, particles = c(2, 4), rule = c("bs", "cm-bs"), replicates = 50, seed = 1),
    "ESJD",
    class = "mote_warning"
  )
  expect_setequal(run$rules$particles, c(2, 4))
})

test_that("a folder is kept from harm", {
  folder <- tempfile()
  run <- mote::save_run(mote::smooth(walk, data.frame(y = 1:2)), folder)
  expect_error(mote::save_run(run, folder), "exists already")
  expect_error(mote::smooth(walk, data.frame(y = 1:3), out = folder), "--force")
  expect_equal(nrow(mote::read_run(folder)$states), 2)
})

test_that("a tilde is the home folder only in a path", {
  checked <- mote::check("observe y[t] ~ normal(0, 1)", list(y = c("1", "~", "2")), missing = "~")
  expect_match(checked, "1 missing")
})
