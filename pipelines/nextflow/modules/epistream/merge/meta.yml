name: epistream_merge
description: Joins the shards of a search, or of its permutations, into the unsharded result
keywords: [epistasis, gwas, merge]
tools:
  - epistream:
      description: Finds SNP interactions for case-control and quantitative traits
      licence: [MIT, Apache-2.0]
input:
  - - meta:
        type: map
        description: Describes the cohort, such as `[id:'asthma']`
    - shards:
        type: file
        description: The table of every shard
        pattern: "*.parquet"
output:
  - candidates:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.${suffix}.parquet:
          type: file
          description: The best combinations, or with shards of permutations their results
          pattern: "*.parquet"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
