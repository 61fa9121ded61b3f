name: epistream_fit
description: Fits the null model once, for every shard and test to share
keywords: [epistasis, gwas, fit]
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
    - covar:
        type: file
        description: A table of covariates, or []
output:
  - null_model:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.null-model.parquet:
          type: file
          description: One row for each sample
          pattern: "*.parquet"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
