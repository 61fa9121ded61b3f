name: epistream_filter
description: Quality control and the single-locus test
keywords: [epistasis, gwas, filter]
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
output:
  - variants:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.variants.parquet:
          type: file
          description: One row for each variant
          pattern: "*.parquet"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
