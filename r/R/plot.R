# Draws a run's series with base graphics.

plot.mote_run <- function(x, y = NULL, ...) {
  most_panels <- 6
  series <- c(split_series(x[["observations"]], "column"), split_series(x[["states"]], "state"))
  chosen <- y %||% utils::head(names(series), most_panels)
  if (length(chosen) == 0 || !all(chosen %in% names(series))) {
    stop("the series that can be drawn are: ", toString(names(series) %||% "none"), call. = FALSE)
  }
  if (length(chosen) > 1) {
    before <- graphics::par(mfrow = c(length(chosen), 1), mar = c(4, 4, 0.5, 1))
    on.exit(graphics::par(before))
  }
  for (name in chosen) plot_series(series[[name]], name, ...)
  invisible(x)
}

split_series <- function(table, kind) {
  if (!is.null(table)) split(table[names(table) != kind], factor(table[[kind]], unique(table[[kind]])))
}

# The mean, and a band from the 5% to the 95% quantile, in each group.
plot_series <- function(rows, name, ...) {
  time <- names(rows)[match("mean", names(rows)) - 1]
  if (is.character(rows[[time]])) time <- "t"
  heights <- range(rows$q05, rows$q95, rows$mean, finite = TRUE)
  frame <- list(x = range(rows[[time]]), y = heights, type = "n", xlab = time, ylab = name)
  do.call(plot, utils::modifyList(frame, list(...)))
  groups <- if (names(rows)[1] == "t") list(rows) else split(rows, rows[[1]])
  colours <- rep_len(grDevices::palette.colors()[c(6, 2, 4, 7, 8, 3)], length(groups))
  for (k in seq_along(groups)) {
    part <- groups[[k]]
    at <- as.numeric(part[[time]])
    shade <- grDevices::adjustcolor(colours[k], 0.25)
    graphics::polygon(c(at, rev(at)), c(part$q05, rev(part$q95)), col = shade, border = shade)
    graphics::lines(at, part$mean, type = if (length(at) == 1) "p" else "l", col = colours[k], lwd = 1.5)
  }
}
