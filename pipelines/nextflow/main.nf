#!/usr/bin/env nextflow
// Import, filter, fit, a scattered score, merge, test and report. The rows are those of `epistream scan`.

include { EPISTREAM_IMPORT } from './modules/epistream/import/main'
include { EPISTREAM_FILTER } from './modules/epistream/filter/main'
include { EPISTREAM_FIT    } from './modules/epistream/fit/main'
include { EPISTREAM_SCORE  } from './modules/epistream/score/main'
include { EPISTREAM_MERGE  } from './modules/epistream/merge/main'
include { EPISTREAM_TEST   } from './modules/epistream/test/main'
include { EPISTREAM_REPORT } from './modules/epistream/report/main'
include { EPISTREAM_MERGE as EPISTREAM_JOIN } from './modules/epistream/merge/main'

workflow EPISTREAM {
    take:
    cohorts // channel: [ meta, genotypes, companions, pheno ]
    shards  // integer
    covar   // file, or []
    genes   // file, or []

    main:
    EPISTREAM_IMPORT(cohorts)
    genotypes = EPISTREAM_IMPORT.out.genotypes

    EPISTREAM_FILTER(genotypes)
    variants = EPISTREAM_FILTER.out.variants

    EPISTREAM_FIT(genotypes.map { row -> row + [covar] })
    models = EPISTREAM_FIT.out.null_model

    EPISTREAM_SCORE(
        genotypes.join(variants).join(models).flatMap { meta, cohort, kept, model ->
            shardsOf(shards).collect { shard -> [meta, cohort, kept, shard, covar, model] }
        }
    )
    EPISTREAM_MERGE(EPISTREAM_SCORE.out.candidates.groupTuple(size: shards, sort: true))

    // With permutations, each of several tasks tests every candidate and does its share of them.
    parts = Math.min(shards, permutationsIn(params.test_args))
    EPISTREAM_TEST(
        genotypes.join(EPISTREAM_MERGE.out.candidates).join(models).flatMap { meta, cohort, candidates, model ->
            (parts > 1 ? shardsOf(parts) : ['']).collect { shard -> [meta, cohort, candidates, covar, shard, model] }
        }
    )
    tested = EPISTREAM_TEST.out.results
    if (parts > 1) {
        EPISTREAM_JOIN(tested.groupTuple(size: parts, sort: true))
        tested = EPISTREAM_JOIN.out.candidates
    }
    EPISTREAM_REPORT(variants.join(tested).map { row -> row + [genes] })

    emit:
    results  = tested
    report   = EPISTREAM_REPORT.out.report
    versions = EPISTREAM_IMPORT.out.versions.mix(
        EPISTREAM_FILTER.out.versions,
        EPISTREAM_FIT.out.versions,
        EPISTREAM_SCORE.out.versions.first(),
        EPISTREAM_MERGE.out.versions,
        EPISTREAM_TEST.out.versions.first(),
        EPISTREAM_REPORT.out.versions,
    )
}

def shardsOf(count) {
    (1..count).collect { i -> "${i}/${count}".toString() }
}

def permutationsIn(args) {
    def given = "${args}".toString().find(/--permutations[=\s]+\d+/)
    given ? given.find(/\d+/).toInteger() : 0
}

def optionalFile(path) {
    path ? file(path, checkIfExists: true, glob: false) : []
}

// The files that PLINK and BGEN keep beside the genotypes.
def companionsOf(path) {
    ['bim', 'fam', 'pvar', 'pvar.zst', 'psam', 'map', 'sample']
        .collect { extension -> path.resolveSibling("${path.baseName}.${extension}") }
        .findAll { sibling -> sibling.exists() }
}

workflow {
    if (!params.genotypes) {
        error("Name the cohort with --genotypes FILE, or a pattern in quotes such as 'chr*.bed'")
    }
    // A pattern's files come in no order, so those are sorted: chr2 before chr10.
    def paths = [params.genotypes].flatten().collectMany { pattern ->
        files(pattern, checkIfExists: true, type: 'any').sort { path -> path.name.replaceAll(/\d+/) { digits -> digits.padLeft(20, '0') } }
    }
    def cohort = [[id: params.id], paths, paths.collectMany { path -> companionsOf(path) }, optionalFile(params.pheno)]

    EPISTREAM(channel.of(cohort), params.shards as Integer, optionalFile(params.covar), optionalFile(params.genes))
    EPISTREAM.out.versions.collectFile(name: 'versions.yml', storeDir: params.outdir, sort: true)
}
