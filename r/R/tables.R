# Data frames to and from the CSV files of the command.

is_table <- function(value) is.data.frame(value) || stats::is.ts(value)

# The argument data may also be a list of columns, or the numbers of the column y.
framed <- function(data) {
  if (is.null(data) || is.character(data) && !is.matrix(data) || is_table(data)) {
    return(data)
  }
  if (is.list(data) || is.matrix(data)) data.frame(data, check.names = FALSE) else data.frame(y = data)
}

# A single time series is the column y.
as_frame <- function(value) {
  if (!stats::is.ts(value)) {
    return(as.data.frame(value))
  }
  frequency <- stats::frequency(value)
  time <- as.numeric(stats::time(value))
  if (frequency %in% c(4, 12) && time[1] >= 1000) {
    month <- round(12 * time)
    time <- as.Date(sprintf("%04d-%02d-01", month %/% 12, month %% 12 + 1))
  }
  columns <- if (is.matrix(value)) as.data.frame(value) else data.frame(y = as.numeric(value))
  cbind(time = time, columns)
}

# Empty columns that stand for the types of those in a frame, or in the frames of a run.
column_types <- function(value) {
  if (inherits(value, "mote_run")) attr(value, "types") else if (is_table(value)) lapply(as_frame(value), `[`, 0)
}

as_cells <- function(values) {
  cells <- if (inherits(values, "POSIXt")) {
    time_cells(as.POSIXlt(values))
  } else if (is.double(values) && is.numeric(values)) {
    number_cells(as.vector(values))
  } else {
    as.character(values)
  }
  enc2utf8(replace(cells, is.na(values), "NA"))
}

# R's own 15 digits do not always read back as the same number.
number_cells <- function(numbers) {
  short <- sprintf("%.15g", numbers)
  ifelse(suppressWarnings(as.numeric(short)) == numbers, short, sprintf("%.17g", numbers))
}

time_cells <- function(times) {
  if (all(times$hour + times$min + times$sec == 0, na.rm = TRUE)) {
    return(format(times, "%Y-%m-%d"))
  }
  # %OS cuts off where it should round.
  seconds <- if (all(times$sec %% 1 == 0, na.rm = TRUE)) format(times, "%S") else sprintf("%09.6f", times$sec)
  paste0(format(times, "%Y-%m-%d %H:%M:"), seconds, sub("(..)$", ":\\1", format(times, "%z")))
}

quote_cells <- function(cells) {
  ifelse(grepl("[\",;\t\r\n]", cells), paste0('"', gsub('"', '""', cells), '"'), cells)
}

write_table <- function(frame, path) {
  nested <- !vapply(frame, \(column) is.null(dim(column)) || NCOL(column) == 1, NA)
  if (any(nested)) stop("the column ", names(frame)[nested][1], " holds several columns", call. = FALSE)
  columns <- lapply(frame, \(column) quote_cells(as_cells(column)))
  # Row names are written too, as mote can tell from them that rows were dropped.
  if (.row_names_info(frame) > 0) columns <- c(list(quote_cells(rownames(frame))), columns)
  write_text(c(paste(quote_cells(names(columns)), collapse = ","), do.call(paste, c(unname(columns), sep = ","))), path)
}

write_text <- function(lines, path) writeLines(enc2utf8(lines), path, useBytes = TRUE)

read_text <- function(path) paste0(readLines(path, encoding = "UTF-8", warn = FALSE), "\n", collapse = "")

# Reads a table, in which times and groups get the types that they had in the data.
read_table <- function(path, types = NULL) {
  table <- utils::read.csv(
    path,
    colClasses = "character", na.strings = character(), check.names = FALSE, encoding = "UTF-8"
  )
  names(table) <- unguard(names(table))
  # A panel's group comes before t, and the data's time after it.
  groups <- setdiff(names(table)[seq_len(match("t", names(table), 1) - 1)], "replicate")
  types <- c(types[names(types) != "t"], list(time = types[["t"]]))
  table[] <- Map(convert, table, types[names(table)], names(table) %in% c(groups, "state", "column", "name"))
  table
}

convert <- function(cells, type, is_name) {
  if (is_name && !is.numeric(type)) {
    return(unguard(cells))
  }
  if (!all(grepl("^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d:[0-9.]+(Z|[-+]\\d\\d:\\d\\d)?)?$", cells))) {
    numbers <- suppressWarnings(as.numeric(cells))
    return(if (all(!is.na(numbers) | cells == "NA")) numbers else unguard(cells))
  }
  if (all(nchar(cells) == 10) && !inherits(type, "POSIXt")) {
    return(as.Date(cells))
  }
  zone <- if (inherits(type, "POSIXt")) attr(type, "tzone")[1] %||% "" else "UTC"
  cells <- sub("^(.{10})$", "\\1 00:00:00", chartr("T", " ", cells))
  cells <- sub("([-+]\\d\\d):(\\d\\d)$", "\\1\\2", sub("Z$", "+00:00", cells))
  as.POSIXct(cells, tz = zone, format = paste0("%Y-%m-%d %H:%M:%OS", ifelse(grepl("[-+]\\d{4}$", cells), "%z", "")))
}

# Removes the apostrophe that keeps a spreadsheet from running a name as a formula.
unguard <- function(text) sub("^'(\\s*[-+=@])", "\\1", text)
