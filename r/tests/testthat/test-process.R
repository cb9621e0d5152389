test_that("an error carries mote's message", {
  error <- expect_error(mote::fit("observe y[t] ~ nromal(0, 1)", nile$data), "mote:1.*nromal", class = "mote_error")
  expect_equal(error$status, 2)
  expect_error(mote::fit(nile$model, nile$data, sead = 1), 'did you mean "--seed"')
})

test_that("not converging is a warning", {
  expect_warning(
    run <- mote::fit(nile$model, nile$data, seed = 1, warmup = 20, draws = 10),
    "Not converged",
    class = "mote_not_converged"
  )
  expect_false(run$converged)
})

test_that("notes show unless hidden", {
  data <- data.frame(year = c(2001, 2002, 2004, 2005), y = 1)
  expect_silent(mote::smooth(walk, data, show_progress = FALSE))
  expect_match(capture_messages(mote::smooth(walk, data)), "1 absent row", all = FALSE)
})

test_that("an absent command is explained", {
  expect_match(mote::version(), "^mote ")
  before <- Sys.getenv("PATH")
  on.exit(Sys.setenv(PATH = before))
  Sys.setenv(PATH = "")
  expect_error(mote::version(), "go install")
})

test_that("progress shows, and an interrupt stops mote", {
  skip_on_os("windows")
  dax <- mote::example("dax")
  said <- character()
  interrupt_at_progress <- function(note) {
    if (!grepl("reading", conditionMessage(note))) {
      said <<- c(said, conditionMessage(note))
      if (length(said) == 1) tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    invokeRestart("muffleMessage")
  }
  ending <- tryCatch(
    withCallingHandlers(mote::fit(dax$model, dax$data, draws = 20000, threads = 1), message = interrupt_at_progress),
    interrupt = \(condition) "interrupted"
  )
  expect_identical(ending, "interrupted")
  expect_match(said[1], "^progress: ")
  expect_match(said, "mote resume", all = FALSE)
})
