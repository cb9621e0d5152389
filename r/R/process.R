# Runs the command, and turns what it says into errors, warnings and messages.

executable <- function() {
  path <- Sys.which("mote")
  if (!nzchar(path)) {
    stop(
      "the mote command is not on the PATH. Unpack it from an archive of a release, ",
      "or run: go install github.com/mote/mote/cmd/mote@latest",
      call. = FALSE
    )
  }
  path
}

# Returns the path of a file that holds the standard output.
execute <- function(words, show_progress) {
  output <- tempfile("mote-")
  child <- processx::process$new(executable(), words, stdout = output, stderr = "|", encoding = "UTF-8")
  on.exit(stop_child(child))
  said <- listen(child, show_progress)
  judge(child$get_exit_status(), said)
  output
}

# Passes on progress and notes as they come, and returns the rest once mote has ended.
listen <- function(child, show_progress) {
  rest <- character()
  while (child$is_incomplete_error()) {
    child$poll_io(-1)
    lines <- child$read_error_lines()
    passing <- grepl("^(progress|note): ", lines)
    if (show_progress) lapply(lines[passing], message)
    rest <- c(rest, lines[!passing])
  }
  child$wait()
  rest
}

# Lets mote save its work, unless a second interrupt comes first.
stop_child <- function(child) {
  on.exit(child$kill())
  if (child$is_alive()) {
    child$interrupt()
    listen(child, show_progress = TRUE)
  }
}

judge <- function(status, said) {
  text <- paste(sub("^(warning|mote): ", "", said), collapse = "\n")
  not_converged <- 3
  if (!status %in% c(0, not_converged)) {
    if (!nzchar(text)) text <- paste("mote ended with status", status)
    stop(errorCondition(text, status = status, class = "mote_error"))
  }
  if (status == not_converged) {
    if (!nzchar(text)) text <- "Not converged."
    warning(warningCondition(text, class = c("mote_not_converged", "mote_warning")))
  } else if (nzchar(text)) {
    warning(warningCondition(text, class = "mote_warning"))
  }
}
