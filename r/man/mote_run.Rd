\name{mote_run}
\alias{mote_run}
\alias{read_run}
\alias{save_run}
\alias{report}
\alias{summary.mote_run}
\alias{plot.mote_run}
\title{The Results of a Command}
\description{
A run is a list of its \code{folder}, whether it \code{converged}, the contents of \file{summary.json} as
\code{info}, and a data frame for each of the folder's tables, such as \code{states}.

\code{posterior::as_draws_df(run)} gives its draws, which hold the states after \code{paths = TRUE}.
}
\usage{
read_run(folder)
save_run(run, folder)
report(run)
\method{summary}{mote_run}(object, ...)
\method{plot}{mote_run}(x, y = NULL, ...)
}
\arguments{
\item{folder}{The path of a run folder; for \code{save_run}, a new one.}
\item{run, object, x}{A run.}
\item{y}{The names of the series to draw. By default the first few.}
\item{...}{For \code{plot}, graphical parameters.}
}
\details{
Unless \code{out} was given, a run's folder lasts until R exits. \code{save_run} copies it.
}
\value{
\code{read_run} and \code{save_run} return a run, and \code{summary} a row for each parameter,
each report of a forecast, or each column and horizon of a backtest.
\code{report} shows the report in an interactive session, and returns its path.
\code{plot} draws each series' mean, with a band from its 5\% to its 95\% quantile.
}
\examples{
if (nzchar(Sys.which("mote"))) {
  run <- mote::fit(mote::example("nile")$model, Nile, seed = 1, threads = 1)
  plot(run)
  summary(run)
}
}
