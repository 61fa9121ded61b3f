process EPISTREAM_MERGE {
    tag "${meta.id}"
    label 'process_single'

    input:
    tuple val(meta), path(shards)

    output:
    tuple val(meta), path("${prefix}.${suffix}.parquet"), emit: candidates
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def memory = task.memory ? "--memory ${(task.memory.toMega() * 0.75).intValue()}M" : ''
    prefix = task.ext.prefix ?: "${meta.id}"
    suffix = task.ext.suffix ?: 'candidates'
    """
    epistream merge \\
        ${shards} \\
        ${args} \\
        --threads ${task.cpus} \\
        ${memory} \\
        --out ${prefix}.${suffix}.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    suffix = task.ext.suffix ?: 'candidates'
    """
    touch ${prefix}.${suffix}.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
