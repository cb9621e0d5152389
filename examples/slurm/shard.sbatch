#!/bin/sh
#SBATCH --job-name=mote-shard
#SBATCH --cpus-per-task=1
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# One shard: see submit. With exec, Slurm's SIGTERM reaches mote, which saves its state.
set -eu
out=$1/shard-$SLURM_ARRAY_TASK_ID shard=$SLURM_ARRAY_TASK_ID/$2 threads=${SLURM_CPUS_PER_TASK:-1}
shift 2

for record in "$out/run.json" "$out"/mote-*/run.json; do
	if [ -e "$record" ]; then
		exec mote resume "$out" --threads "$threads" --use-copies
	fi
done
exec mote "$@" --shard "$shard" --out "$out" --threads "$threads"
