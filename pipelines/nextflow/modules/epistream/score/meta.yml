name: epistream_score
description: Scores one shard of the combinations and keeps the best
keywords: [epistasis, gwas, score]
tools:
  - epistream:
      description: Finds SNP interactions for case-control and quantitative traits
      licence: [MIT, Apache-2.0]
input:
  - - meta:
        type: map
        description: Describes the cohort, such as `[id:'asthma']`
    - genotypes:
        type: file
        description: The imported cohort
        pattern: "*.arrow"
    - variants:
        type: file
        description: The table from the filter
        pattern: "*.parquet"
    - shard:
        type: string
        description: This shard and their number, such as 3/16
    - covar:
        type: file
        description: A table of covariates and exposures, or []
    - null_model:
        type: file
        description: The table from the fit, or []
output:
  - candidates:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.${part}.parquet:
          type: file
          description: The candidates of this shard
          pattern: "*.parquet"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
