# One function for each command. Their flags are the named arguments in `...`.

fit <- function(model, data, ...) run_command("fit", list(model_file(model), framed(data)), ...)

smooth <- function(model, data, ...) run_command("smooth", list(model_file(model), framed(data)), ...)

filter <- function(model, data, ...) run_command("filter", list(model_file(model), framed(data)), ...)

mle <- function(model, data, ...) run_command("mle", list(model_file(model), framed(data)), ...)

profile <- function(model, data, ...) run_command("profile", list(model_file(model), framed(data)), ...)

forecast <- function(run, ...) run_command("forecast", list(run), ...)

backtest <- function(model, data, ...) run_command("backtest", list(model_file(model), framed(data)), ...)

update <- function(run, data, ...) run_command("update", list(run, framed(data)), ...)

compare <- function(runs, ...) {
  runs <- if (inherits(runs, "mote_run")) list(runs) else as.list(runs)
  found <- jsonlite::fromJSON(call_command("compare", unname(runs), ..., json = TRUE)$printed)
  table <- found$models
  given <- match(normalizePath(table$name), normalizePath(vapply(runs, as_word, "")))
  labels <- (names(runs) %||% character())[given]
  table$name <- ifelse(is.na(labels) | labels == "", table$name, labels)
  table[-1] <- lapply(table[-1], as.numeric)
  structure(table, ranked_by = found$ranked_by, notes = found$notes)
}

rules <- function(model, ...) run_command("rules", list(model_file(model)), ...)

merge <- function(...) run_command("merge", list(), ...)

resume <- function(run, ...) {
  said <- call_command("resume", list(run), ...)
  new_run(as_word(run), said$printed, said$types)
}

simulate <- function(model, ...) {
  said <- call_command("simulate", list(model_file(model)), ...)
  read_table(said$output, said$types)
}

check <- function(model, data = NULL, ...) {
  as_text(call_command("check", list(model_file(model), framed(data)), ...)$printed)
}

example <- function(name) {
  folder <- new_folder()
  call_command("example", list(name), out = folder)
  path <- file.path(folder, name)
  list(model = as_text(read_text(paste0(path, ".mote"))), data = read_table(paste0(path, ".csv")))
}

version <- function() trimws(read_text(execute("--version", show_progress = FALSE)))

run_command <- function(.command, .arguments, ..., out = NULL) {
  if (is.null(out)) out <- new_folder()
  said <- call_command(.command, .arguments, ..., out = out)
  new_run(out, said$printed, said$types)
}

call_command <- function(.command, .arguments, ..., show_progress = TRUE) {
  values <- Filter(Negate(is.null), c(.arguments, list(...)))
  output <- execute(c(.command, command_words(values)), show_progress)
  list(output = output, printed = read_text(output), types = do.call(c, unname(lapply(values, column_types))))
}

as_text <- function(text) structure(text, class = "mote_text")

print.mote_text <- function(x, ...) {
  cat(x)
  invisible(x)
}
