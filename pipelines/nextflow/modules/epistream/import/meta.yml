name: epistream_import
description: Packs genotypes and trait into one Arrow file that later stages map
keywords: [epistasis, gwas, import]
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
        description: Genotype files or folders of one cohort, in any format that epistream reads
    - companions:
        type: file
        description: The files that belong beside them, such as .bim and .fam, or []
    - pheno:
        type: file
        description: A table with the trait, or []
output:
  - genotypes:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.arrow:
          type: file
          description: The packed cohort
          pattern: "*.arrow"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
