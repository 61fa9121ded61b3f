"""One rule for each stage. Change their resources with --set-threads and --set-resources, or in a profile."""

RESULTS = "results/results.parquet"


# A stage depends on this stamp and not on the user's files themselves, because Snakemake misquotes the names of a cluster
# job's inputs when they hold quotes.
rule watch_inputs:
    localrule: True
    input:
        user_files,
    output:
        touch("results/.inputs/{stage}"),


rule import_genotypes:
    input:
        "results/.inputs/import",
    output:
        "results/genotypes.arrow",
    log:
        "logs/import.log",
    threads: 4
    resources:
        mem_mb=4000,
        runtime=240,
    params:
        genotypes=lambda wildcards: shlex.join(GENOTYPES),
        flags=flags("import"),
        memory=memory,
    shell:
        "{PROGRAM:q} import {params.genotypes} {params.flags} --out {output:q}" + RESOURCES


rule filter:
    input:
        "results/.inputs/filter",
        genotypes=rules.import_genotypes.output,
    output:
        "results/variants.parquet",
    log:
        "logs/filter.log",
    threads: 4
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        flags=flags("filter"),
        memory=memory,
    shell:
        "{PROGRAM:q} filter {input.genotypes:q} {params.flags} --out {output:q}" + RESOURCES


rule fit:
    input:
        "results/.inputs/fit",
        genotypes=rules.import_genotypes.output,
    output:
        "results/null-model.parquet",
    log:
        "logs/fit.log",
    threads: 8
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        flags=flags("fit"),
        memory=memory,
    shell:
        "{PROGRAM:q} fit {input.genotypes:q} {params.flags} --out {output:q}" + RESOURCES


rule score:
    input:
        "results/.inputs/score",
        genotypes=rules.import_genotypes.output,
        variants=rules.filter.output,
        model=rules.fit.output,
    output:
        temp(r"results/shards/{shard,\d+}-of-{shards,\d+}.parquet"),
    log:
        "logs/score/{shard}-of-{shards}.log",
    threads: 8
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        flags=flags("score"),
        memory=memory,
    shell:
        "{PROGRAM:q} score {input.genotypes:q} --variants {input.variants:q} --null-model {input.model:q}"
        " --shard {wildcards.shard}/{wildcards.shards} {params.flags} --out {output:q}" + RESOURCES


rule merge:
    input:
        shard_files("shards", config["shards"]),
    output:
        "results/candidates.parquet",
    log:
        "logs/merge.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        memory=memory,
    shell:
        "{PROGRAM:q} merge {input:q} --out {output:q}" + RESOURCES


# With permutations, each of several jobs tests every candidate and does its share of them.
IS_SHARDED = permutation_shards() > 1


rule test:
    input:
        "results/.inputs/test",
        genotypes=rules.import_genotypes.output,
        candidates=rules.merge.output,
        model=rules.fit.output,
    output:
        temp(r"results/permutations/{shard,\d+}-of-{shards,\d+}.parquet") if IS_SHARDED else RESULTS,
    log:
        "logs/test/{shard}-of-{shards}.log" if IS_SHARDED else "logs/test.log",
    threads: 8
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        flags=flags("test"),
        shard=lambda wildcards: f"--shard {wildcards.shard}/{wildcards.shards}" if IS_SHARDED else "",
        memory=memory,
    shell:
        "{PROGRAM:q} test {input.genotypes:q} --candidates {input.candidates:q} --null-model {input.model:q}"
        " {params.shard} {params.flags} --out {output:q}" + RESOURCES


if IS_SHARDED:

    use rule merge as merge_permutations with:
        input:
            shard_files("permutations", permutation_shards()),
        output:
            RESULTS,
        log:
            "logs/merge_permutations.log",


rule write_report:
    input:
        "results/.inputs/report",
        rules.filter.output,
        RESULTS,
    output:
        "results/report.html",
    log:
        "logs/report.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        flags=flags("report"),
        memory=memory,
    shell:
        "{PROGRAM:q} report results {params.flags} --out {output:q}" + RESOURCES
