name: epistream_test
description: Tests the candidates and gives each a verdict
keywords: [epistasis, gwas, test]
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
    - candidates:
        type: file
        description: The table from the search
        pattern: "*.parquet"
    - covar:
        type: file
        description: A table of covariates, or []
    - shard:
        type: string
        description: This shard of the permutations and their number, such as 3/16, or '' for all
    - null_model:
        type: file
        description: The table from the fit, or []
output:
  - results:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.${part}.parquet:
          type: file
          description: The tests and verdicts
          pattern: "*.parquet"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
