#!/bin/sh
#SBATCH --job-name=mote-merge
#SBATCH --cpus-per-task=1
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --kill-on-invalid-dep=yes
# The merge: see submit. One that was cut short starts again, but finished results are never replaced.
set -eu
if [ -e "$1/merged/summary.json" ]; then
	echo "$1/merged already holds the results."
	exit
fi
exec mote merge "$1"/shard-*/ --out "$1/merged" --force --threads "${SLURM_CPUS_PER_TASK:-1}"
