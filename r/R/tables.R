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
  quoted <- grepl("[\",;\t\r\n]", cells, perl = TRUE)
  replace(cells, quoted, paste0('"', gsub('"', '""', cells[quoted]), '"'))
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

read_text <- function(path) `Encoding<-`(readChar(path, file.size(path), useBytes = TRUE), "UTF-8")

# Reads a table, in which times and groups get the types that they had in the data.
read_table <- function(path, types = NULL) {
  read <- function(...) utils::read.csv(path, check.names = FALSE, encoding = "UTF-8", ...)
  first <- read(colClasses = "character", nrows = 1)
  names <- unguard(names(first))
  # A panel's group comes before t, and the data's time after it.
  groups <- setdiff(names[seq_len(match("t", names, 1) - 1)], "replicate")
  is_name <- names %in% c(groups, "state", "column", "parameter", "name")
  is_text <- is_name | !vapply(first, are_numbers, NA)
  table <- stats::setNames(read(colClasses = unname(ifelse(is_text, "character", "numeric"))), names)
  types <- c(types[names(types) != "t"], list(time = types[["t"]]))
  convert_distinct <- function(cells, ...) {
    distinct <- unique(cells)
    convert(replace(distinct, is.na(distinct), "NA"), ...)[match(cells, distinct)]
  }
  table[is_text] <- Map(convert_distinct, table[is_text], types[names[is_text]], is_name[is_text])
  table
}

are_numbers <- function(cells) all(!is.na(suppressWarnings(as.numeric(cells))) | cells %in% c("NA", NA))

convert <- function(cells, type, is_name) {
  if (is_name && !is.numeric(type)) {
    return(unguard(cells))
  }
  if (!all(grepl("^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d:[0-9.]+(Z|[-+]\\d\\d:\\d\\d)?)?$", cells, perl = TRUE))) {
    return(if (are_numbers(cells)) suppressWarnings(as.numeric(cells)) else unguard(cells))
  }
  if (all(nchar(cells) == 10) && !inherits(type, "POSIXt")) {
    return(as.Date(cells))
  }
  zone <- if (inherits(type, "POSIXt")) attr(type, "tzone")[1] %||% "" else "UTC"
  cells <- sub("^(.{10})$", "\\1 00:00:00", chartr("T", " ", cells), perl = TRUE)
  cells <- sub("([-+]\\d\\d):(\\d\\d)$", "\\1\\2", sub("Z", "+00:00", cells, fixed = TRUE), perl = TRUE)
  formats <- c("%Y-%m-%d %H:%M:%OS", "%Y-%m-%d %H:%M:%OS%z")[1 + grepl("[-+]\\d{4}$", cells, perl = TRUE)]
  as.POSIXct(cells, tz = zone, format = formats)
}

# Removes the apostrophe that keeps a spreadsheet from running a name as a formula.
unguard <- function(text) sub("^'(\\s*[-+=@])", "\\1", text)
