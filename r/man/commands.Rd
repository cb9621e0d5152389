\name{commands}
\alias{mote-package}
\alias{fit}
\alias{smooth}
\alias{filter}
\alias{mle}
\alias{profile}
\alias{forecast}
\alias{backtest}
\alias{update}
\alias{compare}
\alias{rules}
\alias{merge}
\alias{resume}
\alias{simulate}
\alias{check}
\alias{example}
\alias{version}
\title{Run the mote Command}
\description{
Each function runs the command of its name. Call them as \code{mote::fit()}, without
\code{library(mote)}, as several share a name with a function of base R.
}
\usage{
fit(model, data, ...)
smooth(model, data, ...)
filter(model, data, ...)
mle(model, data, ...)
profile(model, data, ...)
forecast(run, ...)
backtest(model, data, ...)
update(run, data, ...)
compare(runs, ...)
rules(model, ...)
merge(...)
resume(run, ...)
simulate(model, ...)
check(model, data = NULL, ...)
example(name)
version()
}
\arguments{
\item{model}{The text of a model, its lines, or the path of its file.}
\item{data}{A data frame, a list of columns, a time series, or the path of a file. A single series is the column \code{y}.}
\item{run}{A \link{mote_run}, or the path of its folder.}
\item{runs}{A list of runs or paths, whose names label the rows.}
\item{name}{The name of an example, such as \code{"nile"}.}
\item{...}{The command's flags, by name; for \code{merge}, the runs come first.
  \code{show_progress = FALSE} hides progress and notes.}
}
\details{
\tabular{ll}{
\code{max_draws = 10000} \tab \code{--max-draws=10000}\cr
\code{paths = TRUE} \tab \code{--paths}\cr
\code{set = list(sx = 38, w = c(0.2, 0.8))} \tab \code{--set=sx=38 --set='w=[0.2, 0.8]'}\cr
\code{time = c("Year", "Month")} \tab \code{--time=Year,Month}
}
A data frame may stand for any file, and a run for its folder.

mote's errors have the class \code{mote_error}, and its exit status as \code{status}. Its warnings have the class
\code{mote_warning}, and also \code{mote_not_converged} if the results should not be relied on.
}
\value{
A \link{mote_run}, except that \code{simulate} and \code{compare} return a data frame,
 \code{check} and \code{version} text, and
\code{example} a list of a \code{model} and its \code{data}.
}
\examples{
if (nzchar(Sys.which("mote"))) {
  nile <- mote::example("nile")
  run <- mote::fit(nile$model, nile$data, seed = 1, threads = 1)
  mote::forecast(run, steps = 3)$observations
}
}
