#!/usr/bin/env bash
# Runs the Nextflow workflow, under awkward file names, and compares its rows with those of `scan`.
# Needs nextflow and epistream on the PATH. Arguments go to `nextflow run`, such as -profile slurm.
set -euo pipefail
workflow=$(cd "$(dirname "$0")/../pipelines/nextflow" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

name="the \"first\" cohort's"
mkdir "$name"
cohort=$name/$name.bed genes=$name/$name.genes
epistream simulate --quiet --model DNME-70 --variants 300 --cases 400 --controls 400 --out "$cohort"
printf '1\t0\t2000000000\tWHOLE\n' >"$genes"
epistream scan --quiet "$cohort" --min-maf 0.1 --top 50 --condition snp1 --permutations 5 --out scan

options=(--genotypes "$cohort" --genes "$genes" --shards 3 --filter_args='--min-maf 0.1' --score_args='--top 50')
options+=(--fit_args='--condition snp1' --test_args='--permutations 5')
nextflow run "$workflow" "${options[@]}" --max_cpus 2 --outdir stubs -stub-run "$@"
nextflow run "$workflow" "${options[@]}" --max_cpus 2 --outdir "$name/results" "$@"

for table in variants candidates results; do
    epistream show --tsv "$name/results/cohort.$table.parquet" >found.tsv
    epistream show --tsv "scan/$table.parquet" | cmp - found.tsv
done
grep -q WHOLE "$name/results/cohort.report.html"
test -s "$name/results/versions.yml"
echo "The workflow's rows equal scan's."
