$schema: https://json-schema.org/draft/2020-12/schema
description: The configuration of the epistream workflow
type: object
required: [genotypes]
additionalProperties: false
properties:
  genotypes:
    description: The genotype files or folders of one cohort
    type: [string, array]
    minItems: 1
    items: {type: string}
  shards:
    description: The number of jobs that share the search, and the permutations
    type: integer
    minimum: 1
    default: 4
  program:
    description: The epistream program, if it is not on the PATH of every node
    type: string
    default: epistream
  import: &options
    description: A stage's options, by their names on the command line. The program checks the names and values
    type: [object, "null"]
    propertyNames:
      description: The workflow sets these itself
      not: {enum: [genotypes, out, variants, candidates, null-model, shard, threads, memory]}
    additionalProperties:
      type: [string, number, boolean, array, "null"]
      items: {type: [string, number]}
  filter: *options
  fit: *options
  score: *options
  test: *options
  report: *options
