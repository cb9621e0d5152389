# Turns R values into the words of a command line.

# A vector repeats these flags, whose values may hold commas. For any other it is joined by commas.
repeated_flags <- c("column", "init", "keep", "missing", "over", "report", "set", "where")

new_folder <- function() {
  folder <- tempfile("mote-")
  dir.create(folder)
  folder
}

# The path of a model, which is first written to a file if it is text.
model_file <- function(model) {
  if (!is.character(model)) stop("the model must be text or a path", call. = FALSE)
  model <- paste(model, collapse = "\n")
  if (!grepl("\n", model) && (!grepl(".~", model) || file.exists(model))) {
    return(model)
  }
  path <- file.path(new_folder(), "model.mote")
  write_text(model, path)
  path
}

# Named values are flags, and the others are arguments.
command_words <- function(values) {
  named <- nzchar(names(values) %||% character(length(values)))
  flags <- Map(flag_words, chartr("_.", "--", names(values)[named]), values[named])
  unname(c(unlist(flags), "--", vapply(values[!named], as_word, "")))
}

flag_words <- function(name, value) {
  if (isTRUE(value) || isFALSE(value)) {
    return(paste0("--", name)[value])
  }
  words <- if (is_table(value) || inherits(value, "mote_run") || !name %in% repeated_flags) {
    as_word(value, name)
  } else if (is.null(names(value))) {
    vapply(value, as_word, "", name)
  } else {
    paste0(sub("(.)$", "\\1=", names(value)), vapply(value, assigned_word, ""), recycle0 = TRUE)
  }
  paste0("--", name, "=", words, recycle0 = TRUE)
}

# What follows name=, where several numbers are an array.
assigned_word <- function(value) {
  if (is.data.frame(value)) value <- as.matrix(value)
  if (!is.numeric(value) || length(value) == 1 && !is.array(value)) {
    return(as_word(value))
  }
  elements <- if (is.matrix(value)) apply(value, 1, \(row) assigned_word(array(row))) else as_cells(value)
  paste0("[", paste(elements, collapse = ", "), "]")
}

as_word <- function(value, name = "data") {
  if (inherits(value, "mote_run")) {
    return(value$folder)
  }
  if (is_table(value)) {
    path <- file.path(new_folder(), paste0(name, ".csv"))
    write_table(as_frame(value), path)
    return(path)
  }
  cells <- as_cells(value)
  if (length(cells) != 1) {
    return(paste(quote_cells(cells), collapse = ","))
  }
  if (name %in% repeated_flags) cells else path.expand(cells)
}

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value
