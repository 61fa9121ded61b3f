name: epistream_report
description: Writes the self-contained HTML report
keywords: [epistasis, gwas, report]
tools:
  - epistream:
      description: Finds SNP interactions for case-control and quantitative traits
      licence: [MIT, Apache-2.0]
input:
  - - meta:
        type: map
        description: Describes the cohort, such as `[id:'asthma']`
    - variants:
        type: file
        description: The table from the filter
        pattern: "*.parquet"
    - results:
        type: file
        description: The table from the tests
        pattern: "*.parquet"
    - genes:
        type: file
        description: Genes as BED, GTF or GFF3, or []
output:
  - report:
      - meta:
          type: map
          description: As in the input
      - ${prefix}.report.html:
          type: file
          description: The report
          pattern: "*.html"
  - versions:
      - versions.yml:
          type: file
          description: The version of the program
          pattern: "versions.yml"
