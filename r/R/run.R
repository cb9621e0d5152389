# The results of a command, read from its run folder.

read_run <- function(folder) new_run(folder)

new_run <- function(folder, printed = NULL, types = NULL) {
  folder <- normalizePath(folder, mustWork = TRUE)
  info <- jsonlite::read_json(file.path(folder, "summary.json"), simplifyVector = TRUE)
  # Draws may be large, and are read only when asked for.
  files <- grep("^(input-|(draws|final|ancestors)\\.)", list.files(folder, "\\.csv$"), value = TRUE, invert = TRUE)
  tables <- stats::setNames(lapply(file.path(folder, files), read_table, types), sub("\\.csv$", "", files))
  structure(
    c(list(folder = folder, converged = info$converged, info = info), tables),
    printed = printed, types = types, class = "mote_run"
  )
}

save_run <- function(run, folder) {
  if (file.exists(folder)) stop(folder, " exists already", call. = FALSE)
  copied <- dir.create(folder, recursive = TRUE) &&
    all(file.copy(list.files(run$folder, full.names = TRUE), folder, recursive = TRUE))
  if (!copied) stop("the run could not be copied to ", folder, call. = FALSE)
  printed <- attr(run, "printed")
  invisible(new_run(folder, if (!is.null(printed)) sub(run$folder, folder, printed, fixed = TRUE), attr(run, "types")))
}

print.mote_run <- function(x, ...) {
  cat(attr(x, "printed") %||% paste0("The mote run in ", x$folder, "\n"))
  invisible(x)
}

summary.mote_run <- function(object, ...) {
  info <- object$info
  if (!is.null(info[["origins"]])) {
    by_horizon <- \(column, scores) data.frame(column = column, horizon = seq_len(info$horizon), scores)
    return(do.call(rbind, unname(Map(by_horizon, names(info$scores), info$scores))))
  }
  rows <- info[["parameters"]] %||% info[["reports"]]
  for (name in names(info[["profiles"]])) rows[[name]] <- c(rows[[name]], info$profiles[[name]][c("lower", "upper")])
  table <- data.frame(variable = as.character(names(rows)))
  for (figure in unique(unlist(lapply(rows, names)))) {
    table[[figure]] <- unlist(lapply(rows, \(row) row[[figure]] %||% NA), use.names = FALSE)
  }
  table
}

draws_of <- function(x, ...) {
  path <- file.path(x$folder, "draws.csv")
  if (!file.exists(path)) stop("the run has no draws; paths = TRUE keeps them", call. = FALSE)
  draws <- utils::read.csv(path, colClasses = "numeric", check.names = FALSE, encoding = "UTF-8")
  if (!is.null(x$info[["horizon"]])) {
    renamed <- c(names_ahead(x[["states"]], "state"), names_ahead(x[["observations"]], "column"))
    names(draws) <- ifelse(names(draws) %in% names(renamed), renamed[names(draws)], names(draws))
  }
  posterior::as_draws_df(draws[order(draws$.chain, draws$.iteration), , drop = FALSE])
}

# posterior would pad y[101] with a hundred missing elements, so a forecast's draws count the steps ahead from 1.
names_ahead <- function(table, kind) {
  if (is.null(table)) {
    return(NULL)
  }
  group <- if (names(table)[1] == "t") character(nrow(table)) else paste0(as_cells(table[[1]]), ",")
  array <- sub("\\[.*", "", table[[kind]])
  rest <- ifelse(array == table[[kind]], "]", sub(".*\\[", ",", table[[kind]]))
  name <- \(t) paste0(array, "[", group, as.integer(t), rest)
  stats::setNames(name(table$t - stats::ave(table$t, group, FUN = min) + 1), name(table$t))
}

report <- function(run) {
  path <- file.path(run$folder, "report.html")
  if (!file.exists(path)) stop("the run has no report", call. = FALSE)
  if (interactive()) getOption("viewer", utils::browseURL)(path)
  invisible(path)
}

# In a frame, the report's style sheet and a notebook's leave each other alone.
report_frame <- function(obj, ...) {
  path <- file.path(obj$folder, "report.html")
  if (!file.exists(path)) {
    return(NULL)
  }
  page <- gsub('href="#', 'href="about:srcdoc#', read_text(path), fixed = TRUE)
  entities <- c("&" = "&amp;", '"' = "&quot;", "<" = "&lt;", ">" = "&gt;")
  for (sign in names(entities)) page <- gsub(sign, entities[[sign]], page, fixed = TRUE)
  paste0('<iframe sandbox srcdoc="', page, '" title="mote" style="width:100%;height:720px;border:0"></iframe>')
}
