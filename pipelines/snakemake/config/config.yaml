# Paths are relative to the folder that Snakemake works in, which gets results/ and logs/.
genotypes:
  - cohort.bed

# Jobs that share the search, and any permutations. `epistream score --dry-run` estimates the whole.
shards: 4

# The options of each stage, as in `epistream STAGE --help` without the dashes.
import: {}   # {pheno: traits.tsv, trait: asthma}
filter: {}   # {min-maf: 0.05}
fit: {}      # {covar: covariates.tsv}
score: {}    # {order: 3}
test: {}     # {permutations: 100}
report: {}   # {genes: genes.gtf.gz}
