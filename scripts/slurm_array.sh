#!/usr/bin/env bash
# Spreads a backtest or a search over a Slurm job array, and gathers it when the array ends:
#
#   scripts/slurm_array.sh 8 backtest --config my.toml
#
# Run it from a folder that every node sees. sbatch takes its options from SBATCH_* variables, such
# as SBATCH_PARTITION. CORES sets each task's cores, and LSTM_FORECAST the program's path.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 SHARDS backtest|tune [OPTIONS]" >&2
  exit 2
fi
shards=$1
shift
cores=${CORES:-1}
job="#!/usr/bin/env bash
$(printf '%q ' "${LSTM_FORECAST:-lstm-forecast}" "$@" --threads "$cores")"

array=$(sbatch --parsable --cpus-per-task="$cores" --array="1-$shards" <<<"$job --shard \$SLURM_ARRAY_TASK_ID/$shards")
# afterany: the gathering job itself does whatever a failed task left undone.
gather=$(sbatch --parsable --cpus-per-task="$cores" --dependency="afterany:${array%%;*}" <<<"$job")
echo "Submitted array ${array%%;*}. The results will be in slurm-${gather%%;*}.out."
