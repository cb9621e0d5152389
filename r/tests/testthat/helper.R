walk <- "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)"
nile <- mote::example("nile")
fitted <- mote::fit(nile$model, nile$data, seed = 1, paths = TRUE, threads = 1)
