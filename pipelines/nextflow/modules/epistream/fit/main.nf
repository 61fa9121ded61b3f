process EPISTREAM_FIT {
    tag "${meta.id}"
    label 'process_high'

    input:
    tuple val(meta), path(genotypes), path(covar)

    output:
    tuple val(meta), path("${prefix}.null-model.parquet"), emit: null_model
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def covar_arg = covar ? "--covar ${covar}" : ''
    def memory = task.memory ? "--memory ${(task.memory.toMega() * 0.75).intValue()}M" : ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    epistream fit \\
        ${genotypes} \\
        ${covar_arg} \\
        ${args} \\
        --threads ${task.cpus} \\
        ${memory} \\
        --out ${prefix}.null-model.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${prefix}.null-model.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
